"""Times launches: warm up, repeat, and use the device's clock if it agrees with the wall's."""

import math
from collections.abc import Sequence

from drillroof.bench.messages import Effort, Timing
from drillroof.bench.worker.backend import Backend, Elapsed, Launch

# A batch must be long enough for the host's overhead around it to be a small part.
_BATCH_S = 0.004
_MOST_PASSES = 256
_PLAUSIBLE_SHARE_OF_WALL = (0.75, 1.05)


def time_launches(device: Backend, launches: Sequence[Launch], effort: Effort) -> Timing:
    """Time one pass through the launches."""
    passes, warmed_s = 1, 0.0
    while True:
        last = device.run(launches, passes)
        wall_s = last.wall_s
        warmed_s += wall_s
        filled = wall_s >= _BATCH_S or passes == _MOST_PASSES
        if filled and warmed_s >= effort.warm_up_s:
            break
        if not filled:
            passes = min(_MOST_PASSES, math.ceil(passes * 1.25 * _BATCH_S / max(wall_s, 1e-6)))
    batches = [] if effort.warm_up_s else [last]
    sampled_s = sum(batch.wall_s for batch in batches)
    # On the wall clock a whole batch is one sample, so that clock needs more batches.
    while (
        not batches
        or sampled_s < effort.sample_s
        or summarise(batches).samples < effort.least_samples
    ):
        batches.append(device.run(launches, passes))
        sampled_s += batches[-1].wall_s
    return summarise(batches)


def summarise(batches: Sequence[Elapsed]) -> Timing:
    """Reduce batches to a timing, by the wall clock if the device's disagrees with it."""
    on_device = [each_s for batch in batches for each_s in batch.passes_s]
    # A busy host only ever adds wall time, so the batch that agrees best decides.
    share_of_wall = max(batch.span_s / batch.wall_s for batch in batches)
    low, high = _PLAUSIBLE_SHARE_OF_WALL
    trusted = min(on_device) > 0 and low <= share_of_wall <= high
    times_s = on_device if trusted else [batch.wall_s / len(batch.passes_s) for batch in batches]
    host_cores = sum(each.cpu_s for each in batches) / sum(each.wall_s for each in batches)
    return Timing.of(times_s, "device" if trusted else "wall", host_cores)
