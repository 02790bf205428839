"""Printing to the terminal: lines, documents, charts, JSON and a progress line."""

import os
import shutil
import sys
import textwrap
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click
import msgspec

from drillroof.text import printable
from drillroof.views.document import Code, Document, Figure, prose
from drillroof.views.layout import lay_out, text_of

if TYPE_CHECKING:
    from drillroof.bench.child import JobProgress, OnProgress

_WIDEST_TEXT, _ANY_WIDTH = 100, 1000
_CHART_WIDTHS, _CHART_HEIGHTS = (40, 140), (12, 30)
_ROWS_LEFT_FREE = 3
_BAR_CELLS = 20
_SAY_PROGRESS_AFTER_S, _SAY_PROGRESS_EVERY_S = 3, 15


def has_screen_reader() -> bool:
    """Whether the command was asked for words alone, by `--screen-reader` or its variable."""
    context = click.get_current_context(silent=True)
    return bool(context and context.meta.get("screen_reader"))


def report_width(widest: int = _WIDEST_TEXT) -> int:
    """The width for a report to fit. A screen reader's rows wrap, so nothing need be cut."""
    return _ANY_WIDTH if has_screen_reader() else min(shutil.get_terminal_size().columns, widest)


def show(document: Document, *, width: int | None = None) -> None:
    """Print a document at this width, or else the terminal's."""
    if has_screen_reader():
        from drillroof.views.aloud import aloud

        document, width = aloud(document), None
    for line in lay_out(document, width or min(shutil.get_terminal_size().columns, _WIDEST_TEXT)):
        if isinstance(line, Figure):
            _draw(line)
        elif isinstance(line, Code):
            say(textwrap.indent(line.text, " " * line.indent))
        else:
            say(text_of(line).rstrip())


def say(text: str = "") -> None:
    """Print a line to standard output. Escape codes in it are shown, not obeyed."""
    click.echo(printable(text))


def say_wrapped(text: str, indent: str = "") -> None:
    """Print paragraphs."""
    show(prose(text, indent=len(indent)))


def complain(text: str) -> None:
    """As `say`, to standard error."""
    click.echo(printable(text), err=True)


def warn(text: str) -> None:
    """Print a warning to standard error."""
    complain(f"Warning: {text}")


def say_json(document: object) -> None:
    """Print a document made of dataclasses, structs and plain values."""
    click.echo(msgspec.json.format(msgspec.json.encode(document), indent=2))


def _draw(figure: Figure) -> None:
    """Print a chart to fit the terminal. Colour is for terminals only, and never with NO_COLOR."""
    # Imported here, since most commands draw no chart.
    from rich.console import Console

    from drillroof.chart.terminal import draw

    console = Console()
    width = _clamped(console.width, _CHART_WIDTHS)
    height = figure.rows or _clamped(console.height - _ROWS_LEFT_FREE, _CHART_HEIGHTS)
    # Some terminals give their background as the last field of COLORFGBG; 7 and 15 are white.
    dark = os.environ.get("COLORFGBG", "").rpartition(";")[2] not in ("7", "15")
    for line in draw(figure.chart, width, height, dark=dark):
        if sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
            console.print(line, soft_wrap=True)
        else:
            say(line.plain.rstrip())


def _clamped(cells: int, limits: tuple[int, int]) -> int:
    return max(limits[0], min(cells, limits[1]))


@contextmanager
def progress_line() -> Iterator["OnProgress"]:
    """A listener that keeps a line of a terminal's standard error up to date, and wipes it."""
    if has_screen_reader():
        yield _occasional_sentences()
    elif sys.stderr.isatty():
        try:
            yield lambda progress: _overwrite(_describe(progress))
        finally:
            _overwrite("")
    else:
        yield lambda _: None


def _occasional_sentences() -> "OnProgress":
    """A screen reader would say a line again each time that it was rewritten."""
    next_at = time.monotonic() + _SAY_PROGRESS_AFTER_S

    def tell(progress: "JobProgress") -> None:
        nonlocal next_at
        if progress.text and time.monotonic() >= next_at:
            next_at = time.monotonic() + _SAY_PROGRESS_EVERY_S
            done = f": {progress.fraction:.0%} done" if progress.fraction else ""
            complain(f"{progress.text}{done}.")

    return tell


def _describe(progress: "JobProgress") -> str:
    text = " ".join(printable(progress.text).split())
    if progress.fraction is None:
        return text
    bar = ("#" * round(progress.fraction * _BAR_CELLS)).ljust(_BAR_CELLS, ".")
    return f"[{bar}] {progress.fraction:4.0%} {text}"


def _overwrite(line: str) -> None:
    width = shutil.get_terminal_size().columns - 1
    click.echo(f"\r{line[:width].ljust(width)}\r", nl=False, err=True)
