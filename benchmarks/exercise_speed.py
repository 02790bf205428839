"""How long `drillroof code --check` takes on each model solution, and on an endless loop.

Each is a whole run of the command, start-up and compiling included. The target is 3 s on an idle
machine; the CPU time of all its processes is printed as a guide for a busy one. Name exercises
to time only those.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from drillroof.decks.load.library import load_library
from drillroof.locations import bundled

TARGET_S = 3.0


def check_s(name: str, source: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "kernel.hip"
        path.write_text(source, encoding="utf-8")
        started_s, before = time.perf_counter(), os.times()
        command = [sys.executable, "-m", "drillroof", "code", name, "--check", str(path), "--json"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.stdout, done.stderr
        wall_s, cpu_s = time.perf_counter() - started_s, sum(os.times()[2:4]) - sum(before[2:4])
        print(f"{name}: {wall_s:.2f} s, and {cpu_s:.2f} s of CPU")
        return wall_s


def main() -> bool:
    exercises = load_library([bundled("drills")]).exercises
    sources = {e.drill.id: task.solution for e in exercises if (task := e.drill.coding)}
    times_s = {name: check_s(name, sources[name]) for name in sys.argv[1:] or sources}
    slowest = max(times_s, key=times_s.__getitem__)
    endless_s = check_s("reduce-tree", sources["reduce-tree"].replace("half > 0", "half >= 0"))
    print(f"Median of {len(times_s)} solutions: {statistics.median(times_s.values()):.2f} s")
    print(f"Slowest, {slowest}: {times_s[slowest]:.2f} s")
    print(f"An endless loop with a barrier in it: {endless_s:.2f} s")
    return max(*times_s.values(), endless_s) > TARGET_S


if __name__ == "__main__":
    sys.exit(main())
