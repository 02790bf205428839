"""The app in a real pseudo-terminal, with keys that arrive together, bad bytes and signals."""

import json
import os
import random
import re
import select
import shutil
import signal
import subprocess
import sys
from contextlib import closing, suppress

import pytest

from drillroof.tui.places import SCREENS

pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")

ENTER, ESC, TAB = "\r", "\x1b", "\t"
CTRL_C, CTRL_G, CTRL_L, CTRL_N, CTRL_P, CTRL_S, CTRL_T = (chr(ord(c) - 64) for c in "CGLNPST")
UP, DOWN, RIGHT, LEFT, PAGE_UP, PAGE_DOWN = (f"\x1b[{end}" for end in (*"ABCD", "5~", "6~"))
HOME = ESC * 8
PATIENCE_S = 120


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


def go(title):
    return CTRL_P + pasted(title) + ENTER


# The keys that lead from Home to each screen. Those in SCREENS need no row of their own.
WAYS = {name: go(to.title) for name, to in SCREENS.items()} | {
    "home": "",
    "help": "?",
    "palette": CTRL_P,
    "deck": go("One of each"),
    "drill": go("One of each") + ENTER,
    "options": go("One of each") + DOWN * 4 + ENTER,
    "point": go("One of each") + DOWN * 5 + ENTER,
    "debrief": go("Mock interview") + ENTER + CTRL_S + ESC,
    "past miss": go("Past misses") + ENTER,
    "picker": go("Roofline") + "g",
    "ladder": go("Ladder: Softmax"),
}
KEYS = [
    *(ENTER, ENTER, ENTER, ESC, TAB, UP, DOWN, RIGHT, LEFT, PAGE_UP, PAGE_DOWN),
    *(CTRL_G, CTRL_N, CTRL_S, CTRL_S, CTRL_T, "\x7f", pasted("1\n2"), "\x1b[<0;9;5M\x1b[<0;9;5m"),
    *"abcefglnopsw15 ?é",
]

DECK = """format = 1
id = "mine"
title = "Mine"

[[drill]]
id = "five"
title = "Five"
prompt = "Count."
step = [
  { kind = "quantity", id = "first", ask = "Two and three?", answer = "5" },
  { kind = "quantity", id = "second", ask = "One and six?", answer = "7" },
  { kind = "quantity", id = "third", ask = "Four and four?", answer = "8" },
]
"""


class Terminal:
    """The app, running at the far end of a pseudo-terminal."""

    def __init__(self, *arguments, program=("-m", "drillroof"), size=(24, 80)):
        self.ours, self.theirs = pty.openpty()
        termios.tcsetwinsize(self.theirs, size)
        self.modes_before, self.output, self._seen = termios.tcgetattr(self.theirs), b"", 0
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs)
        self.app = subprocess.Popen([sys.executable, *program, *arguments], **streams)

    def send(self, keys):
        os.write(self.ours, keys if isinstance(keys, bytes) else keys.encode())

    def shows(self, text):
        """Wait for this to be written, after whatever was last waited for."""
        for _ in range(PATIENCE_S * 10):
            if (at := self.output.find(text.encode(), self._seen)) >= 0:
                self._seen = at + 1
                return
            assert self._read() or self.app.poll() is None, self.last_words
        pytest.fail(f"{text!r} never came:\n{self.last_words}")

    def status(self):
        for _ in range(PATIENCE_S * 10):
            if not self._read() and self.app.poll() is not None:
                return self.app.returncode
        pytest.fail(f"The app did not end:\n{self.last_words}")

    def is_restored(self):
        last_set = dict(re.findall(rb"\x1b\[\?(\d+)([hl])", self.output))
        left_on = {mode for mode, state in last_set.items() if state == b"h"}
        wrap_and_cursor = {b"7", b"25"}
        return left_on == wrap_and_cursor and termios.tcgetattr(self.theirs) == self.modes_before

    @property
    def last_words(self):
        return re.sub(r"\x1b\[[\d;?]*\w", "", self.output.decode(errors="replace"))[-3000:]

    def close(self):
        self.app.kill()
        self.app.wait()
        for end in (self.ours, self.theirs):
            with suppress(OSError):
                os.close(end)

    def _read(self):
        if not select.select([self.ours], [], [], 0.1)[0]:
            return False
        self.output += os.read(self.ours, 65536)
        return True


@pytest.fixture
def five(home):
    (home / "drills").mkdir(parents=True)
    (home / "drills" / "mine.toml").write_text(DECK)
    with closing(Terminal("drill", "mine")) as terminal:
        terminal.shows("Two and three?")
        yield terminal


def marks(run):
    stats = json.loads(run("stats", "--json").stdout)
    return stats["answers"], stats["accuracy"]


def test_bursts_on_every_screen(home, sample_deck, h200, monkeypatch, tmp_path):
    (home / "drills").mkdir()
    shutil.copy(sample_deck, home / "drills")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    seed = int(os.environ.get("BURST_SEED", 0))
    generator = random.Random(seed)
    with closing(Terminal(size=(40, 140) if seed % 2 else (24, 80))) as terminal:
        terminal.shows("drillroof")
        # The way out of the first run's questions, if there are any, then two known crashes.
        terminal.send(HOME + "rg" + ENTER * 3 + HOME + CTRL_P + PAGE_DOWN + HOME)
        for name, way in WAYS.items():
            # Enter in the palette might choose Quit.
            keys = [key for key in KEYS if (name, key) != ("palette", ENTER)]
            # The words come over whatever screen the keys led to, so that is painted too.
            terminal.send(way + "".join(generator.choices(keys, k=12)) + CTRL_L)
            terminal.shows("Words on this screen")
            terminal.send(HOME)
        terminal.send(CTRL_C)
        assert terminal.status() == 0, terminal.last_words
        assert terminal.is_restored()


def test_a_burst_is_marked_as_it_was_typed(five, run):
    help_and_back, right_then_skip = f"?{ESC}", f"5{ENTER}{CTRL_S}"
    edit_then_skip_the_last_step_twice = f"1{CTRL_S}{CTRL_S}"
    five.send(help_and_back + right_then_skip + edit_then_skip_the_last_step_twice + CTRL_C)
    assert five.status() == 0, five.last_words
    assert marks(run) == (3, pytest.approx(1 / 3))


def test_what_cannot_be_read_is_dropped_and_a_key_after_enter_is_not_marked(five, run):
    not_utf8, old_mouse_at_column_100 = b"\xff\xe9", b"\x1b[M#\x84%"
    no_pixels_then_a_move = b"\x1b[?2048;1$y\x1b[48;24;80;0;0t\x1b[<35;10;5M"
    no_such_keys = b"\x1b[99999999999u\x1b[1:2;3u\x1b[?5;5z"
    five.send(not_utf8 + old_mouse_at_column_100 + no_pixels_then_a_move + no_such_keys)
    five.send(f"5{ENTER}0{CTRL_C}")
    assert five.status() == 0, five.last_words
    assert marks(run) == (1, 1)
    assert five.is_restored()


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGQUIT"])
def test_a_signal_leaves_the_terminal_as_it_was(five, name):
    assert not five.is_restored()
    five.app.send_signal(signal.SIGCONT)
    five.app.send_signal(getattr(signal, name))
    assert five.status() == 128 + getattr(signal, name)
    assert five.is_restored()
    assert b"Traceback" not in five.output


def test_the_app_ends_with_its_terminal(five):
    # It is not the app's controlling terminal, so no signal comes: as under `make run`.
    os.close(five.ours)
    five.ours = -1
    assert five.app.wait(PATIENCE_S) != 0


def test_a_crash_does_not_exit_with_0():
    script = (
        "from drillroof.tui.workarounds import InputReader; InputReader.feed = None\n"
        "from drillroof.cli.main import main; main()"
    )
    with closing(Terminal(program=("-c", script))) as terminal:
        terminal.shows("drillroof")
        terminal.send("x" + CTRL_C)
        assert terminal.status() == 1
        assert b"TypeError" in terminal.output
        assert terminal.is_restored()
