"""How long `drillroof profile` takes on a large trace, and in how much memory, beside json.load.

The trace is a recorded training step, repeated with new ids and times. It has no Python stacks,
which cost little to skip, so most of its events are ones that must be kept.
"""

import gzip
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RECORDING = Path(__file__).parent.parent / "tests/profiles/recorded/llama-train-fused.json.gz"
MEGABYTES = (75, 300)
RUNS = 3
LOAD = "import json, sys; json.load(open(sys.argv[1]))"


def write_trace(path: Path, size_bytes: float) -> None:
    trace = json.loads(gzip.decompress(RECORDING.read_bytes()))
    events = [event for event in trace["traceEvents"] if "cat" in event]
    with path.open("w") as file:
        file.write(f'{{"deviceProperties": {json.dumps(trace["deviceProperties"])},\n')
        file.write('"traceEvents": [{}')
        while file.tell() < size_bytes:
            for event in events:
                event["ts"] = round(event["ts"] + 1e5, 3)
                for key in event.get("args", {}).keys() & {"External id", "correlation"}:
                    event["args"][key] += 100_000
                file.write(",\n" + json.dumps(event))
        file.write("]}")


def cost(*arguments: str | Path) -> tuple[float, float, float]:
    """A process's seconds on the clock and on the CPU, and its peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes


def verdict(name: str, ratio: float, limit: float) -> None:
    print(f"{name}: {ratio:.2f}x, target {limit}x: {'met' if ratio <= limit else 'MISSED'}")


def main() -> None:
    medians = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "trace.json"
        for megabytes in MEGABYTES:
            write_trace(path, megabytes * 1e6)
            commands = {"drillroof": ("-m", "drillroof", "profile"), "json.load": ("-c", LOAD)}
            runs = [{name: cost(*c, path) for name, c in commands.items()} for _ in range(RUNS)]
            for name in commands:
                figures = zip(*(run[name] for run in runs), strict=True)
                wall_s, cpu_s, peak = medians[name, megabytes] = [*map(statistics.median, figures)]
                print(
                    f"{megabytes} MB, {name}: {wall_s:.2f} s, {cpu_s:.2f} s of CPU, {peak:.0f} MB"
                )
    small, large = MEGABYTES
    ours, theirs = medians["drillroof", large], medians["json.load", large]
    verdict("Time beside json.load", ours[0] / theirs[0], 1)
    verdict("CPU time beside json.load", ours[1] / theirs[1], 1)
    verdict("Memory beside json.load", ours[2] / theirs[2], 0.5)
    growth = ours[1] / medians["drillroof", small][1] / (large / small)
    verdict(f"CPU time a megabyte, {large} MB beside {small} MB", growth, 1.1)


if __name__ == "__main__":
    main()
