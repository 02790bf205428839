import random

import pytest
from textual import events

from drillroof.tui.workarounds import InputReader


def read(*chunks):
    reader = InputReader()
    found = [event for chunk in chunks for event in reader.feed(chunk)] + list(reader.give_up())
    return [
        getattr(each, "key", getattr(each, "text", None)) or type(each).__name__ for each in found
    ]


CASES = {
    b"5\r0": ["5", "enter", "0"],
    b"a\r\nb\n": ["a", "enter", "b", "enter"],
    b"\x1b": ["escape"],
    b"\x1bs\x1b\x1b\x1b[B": ["escape", "s", "escape", "escape", "down"],
    b"\x1bOA\x1b[6~\x1b[1;2B\x1b[13u": ["up", "pagedown", "shift+down", "enter"],
    b"\x1bb\x1b\x7f": ["alt+b", "alt+backspace"],
    "µ²".encode(): ["µ", "²"],
    b"\xff1\xe92": ["1", "2"],
    b"\x1b[M#\xc3\x801": ["1"],
    b"\x1b[<0;3;4M1": ["MouseDown", "1"],
    b"\x1b[48;24;80;0;0t\x1b[<35;3;4M": ["MouseMove"],
    b"\x1b[200~1 \x1b[A\r2\x1b[201~\r": ["1 \x1b[A\r2", "enter"],
    b"\x1b[200~cut short": ["cut short"],
}


@pytest.mark.parametrize("data", CASES)
def test_bytes_read_the_same_however_they_are_split(data):
    for at in range(len(data)):
        assert read(data[:at], data[at:]) == CASES[data]


def test_a_long_paste_arrives_whole():
    assert read(b"\x1b[200~", *[b"x" * 4096] * 256, b"\x1b[20", b"1~") == ["x" * 2**20]


def test_no_bytes_raise_or_swallow_the_next_key():
    generator = random.Random(0)
    pieces = [b"\x1b", b"\x1b[", b"\x1b[<", b";", b":", b"u", b"M", b"~", b"9" * 12, b"1", b"-"]
    for _ in range(400):
        junk = b"".join(generator.choices([*pieces, generator.randbytes(2)], k=8))
        reader = InputReader()
        list(reader.feed(junk)), list(reader.give_up())
        (key,) = reader.feed(b"x")
        assert isinstance(key, events.Key) and key.key == "x"
