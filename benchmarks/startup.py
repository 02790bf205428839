"""How soon the app is usable: beside an empty Textual app, with more decks, and with a long log.

Each program runs in turn in a pseudo-terminal of 140x40, and is timed until its text shows.
"""

import compileall
import os
import pty
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

from long_log import fill_log

import drillroof
from drillroof.locations import bundled

ROUNDS = 5
SHORT_LOG_ANSWERS, LONG_LOG_ANSWERS = 200, 100_000
APP = [sys.executable, "-m", "drillroof"]
EMPTY_APP = [
    sys.executable,
    "-c",
    "from textual.app import App\nfrom textual.widgets import Static\n"
    "class Empty(App):\n def compose(self): yield Static('Waiting')\n"
    " def on_key(self): self.query_one(Static).update('Taken')\nEmpty().run()",
]
# The text of the first frame, the keys to type then, and the text that shows they were taken.
EMPTY = ("Waiting", "j", "Taken")
WELCOME = ("Welcome to", "e", "● Experienced")
# With no placement behind them, an experienced user has two lines to move between.
HOME = ("› Skip ahead", "j", "› Start today")


def run_once(command: list[str], script: tuple[str, str, str], home: Path) -> dict[str, float]:
    """Milliseconds from the start to the first frame and to a key's effect, and the memory then."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, 140))
    environment = os.environ | {"DRILLROOF_HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
    started_s = time.perf_counter()

    seen = bytearray()

    def wait_ms(text: str) -> float:
        while text.encode() not in re.sub(rb"\x1b\[[\d;]*m", b"", seen):
            seen.extend(os.read(ours, 65536))
        return (time.perf_counter() - started_s) * 1e3

    with subprocess.Popen(
        command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment
    ) as app:
        frame, keys, effect = script
        figures = {"first frame, ms": wait_ms(frame)}
        seen.clear()
        os.write(ours, keys.encode())
        figures["takes keys, ms"] = wait_ms(effect)
        if script is HOME:
            figures["every panel, ms"] = wait_ms("Readiness")
        time.sleep(0.5)
        resident_kib = subprocess.check_output(["ps", "-o", "rss=", "-p", str(app.pid)])
        figures["memory, MiB"] = int(resident_kib) / 1024
        if script is HOME:
            started_s = time.perf_counter()
            seen.clear()
            os.write(ours, b"\r")
            figures["first question, ms"] = wait_ms("esc ")
        app.kill()
    os.close(ours)
    os.close(theirs)
    return figures


def add_half_again(home: Path) -> None:
    """Copy shipped decks into a data folder under new ids, until there is half as much again."""
    paths = sorted(bundled("drills").glob("*.toml"))
    room = sum(path.stat().st_size for path in paths) / 2
    (home / "drills").mkdir()
    while room > 0:
        path = paths.pop(1)
        text = path.read_text(encoding="utf-8").replace('\nid = "', '\nid = "more-', 1)
        (home / "drills" / f"more-{path.name}").write_text(text, encoding="utf-8")
        room -= path.stat().st_size


def next_question_ms(home: Path) -> float:
    """The median time to save a question's last answer and draw the next, on a copy of the log."""
    from drillroof.study.sitting import Choices
    from drillroof.study.study import open_study

    with tempfile.TemporaryDirectory() as copy:
        os.environ["DRILLROOF_HOME"] = shutil.copytree(home, f"{copy}/home")
        study = open_study()
        practice = study.chosen(study.library.decks["gemm"].entries, Choices(seed=0))
        times_ms = []
        started_s = time.perf_counter()
        while practice.next():
            times_ms.append((time.perf_counter() - started_s) * 1e3)
            while posed := practice.current:
                started_s = time.perf_counter()
                practice.answer(posed.key or "all")
        return statistics.median(times_ms)


def main() -> None:
    """Print the medians, and each ratio against its target."""
    compileall.compile_dir(Path(drillroof.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        empty, short, more, long = (
            Path(folder, name) for name in ("none", "short", "more", "long")
        )
        for home, answers in (short, SHORT_LOG_ANSWERS), (long, LONG_LOG_ANSWERS):
            fill_log(home, answers)
            environment = os.environ | {"DRILLROOF_HOME": str(home)}
            subprocess.check_output([*APP, "plan", "--level", "experienced"], env=environment)
        add_half_again(shutil.copytree(short, more))
        # The first round only fills the caches.
        _, *rounds = (
            {
                "Textual": run_once(EMPTY_APP, EMPTY, empty),
                "first run": run_once(APP, WELCOME, empty),
                "Home": run_once(APP, HOME, short) | {"next question, ms": next_question_ms(short)},
                "more decks": run_once(APP, HOME, more),
                "long log": run_once(APP, HOME, long)
                | {"next question, ms": next_question_ms(long)},
            }
            for _ in range(ROUNDS + 1)
        )
    against_textual = ((case, "Textual", 1.5) for case in ("first run", "Home", "more decks"))
    for ours, base, limit in (*against_textual, ("long log", "Home", 1.2)):
        for name in rounds[0][base]:
            mine, theirs = (
                statistics.median(r[case][name] for r in rounds) for case in (ours, base)
            )
            verdict = "met" if mine <= limit * theirs else "MISSED"
            print(
                f"{name:<20}{ours:>10} {mine:7.1f}{base:>9} {theirs:7.1f}  "
                f"{mine / theirs:.2f}x, at most {limit}x: {verdict}"
            )


if __name__ == "__main__":
    main()
