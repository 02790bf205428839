"""Every workaround for Textual's faults with a real terminal. Only this module uses its internals.

- It sends each key on before the last has been dealt with, so keys that arrive together overtake
  each other, or go to a screen that is closing. `SteadyApp` takes them one at a time.
- It paints on a timer, so a frame is late, or shows a key half dealt with. `SteadyScreen` paints
  once, as soon as the keys that have come are done.
- A byte that is not UTF-8 ends the app (Textual issue 6456), as does an old-style mouse report
  (6668), or a mouse move after a resize to 0x0 pixels (6706). It reads Escape and the next key
  as one key, and types out the sequences that it does not know. `InputReader` stands in front.
- It spins once the terminal has closed, leaves modes on after most signals, and can exit with 0
  after a crash. `_Driver` and `SteadyApp.run_to_the_end` see to those.
"""

import asyncio
import codecs
import gc
import os
import re
import select
import signal
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import IO, Any

from rich.console import RenderableType
from textual import events
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.driver import Driver
from textual.message import Message
from textual.messages import TerminalSupportsSynchronizedOutput
from textual.screen import Screen

from drillroof.errors import ENDING_SIGNALS

_PASTE_START, _PASTE_END = b"\x1b[200~", b"\x1b[201~"
_TOKEN = re.compile(
    rb"""(?P<paste>\x1b\[200~.*?\x1b\[201~)
    | (?P<unfinished>\x1b(?:\[200~.* | \[M.{0,2} | \[\[?[ -?]* | O)?\Z)
    | (?P<old_mouse>\x1b\[M...)
    | (?P<sequence>\x1b(?:\[\[?[ -?]*[@-~] | O[A-DFHMP-Sj-y]))
    | (?P<word_key>\x1b[bf\x7f])
    | (?P<escape>\x1b)
    | (?P<text>[^\x1b]+)""",
    re.DOTALL | re.VERBOSE,
)
# Terminals send Alt with a key just as they send Escape and then that key. In a text field these
# three move or delete a word. Any other pair is Escape and a key.
_WORD_KEYS = {"alt+b": "ctrl+left", "alt+f": "ctrl+right", "alt+backspace": "ctrl+w"}
# How long the rest of a sequence, or of a paste, may take to arrive.
_SEQUENCE_WAIT_S, _PASTE_WAIT_S = 0.1, 2.0
# An app that is never still takes its next key after this many turns of the event loop.
_MOST_TURNS = 2000
# A frame makes thousands of objects. At Python's own thresholds, every few frames would wait for
# a collection of the whole heap.
GC_THRESHOLDS = (10_000, 1, 300)


class InputReader:
    """Turns a terminal's bytes into events, and drops whatever it cannot read."""

    def __init__(self) -> None:
        self._waiting = bytearray()
        self._decode = codecs.getincrementaldecoder("utf-8")(errors="ignore").decode
        self._last_character = ""

    @property
    def patience_s(self) -> float:
        """How long to wait for more before calling `give_up`."""
        return _PASTE_WAIT_S if self._waiting.startswith(_PASTE_START) else _SEQUENCE_WAIT_S

    def feed(self, data: bytes) -> Iterator[Message]:
        """The events that these bytes complete."""
        latest = self._waiting[-len(_PASTE_END) :] + data
        self._waiting += data
        if self._waiting.startswith(_PASTE_START) and _PASTE_END not in latest:
            return  # Searching all of a long paste at each read would take minutes.
        data, self._waiting = bytes(self._waiting), bytearray()
        for token in _TOKEN.finditer(data):
            match token.lastgroup:
                case "unfinished":
                    self._waiting += token[0]
                case "paste":
                    text = token[0][len(_PASTE_START) : -len(_PASTE_END)].decode(errors="ignore")
                    yield events.Paste(text.replace("\0", ""))
                case "sequence":
                    yield from _parsed(token[0].decode())
                case "word_key":
                    (key,) = _parsed(token[0][1:].decode())
                    assert isinstance(key, events.Key)
                    yield events.Key(f"alt+{key.key}", None)
                case "escape":
                    yield events.Key("escape", "\x1b")
                case "text":
                    yield from self._typed(self._decode(token[0]))

    def give_up(self) -> Iterator[Message]:
        """Nothing more came: a lone Escape is the key, and a paste is over."""
        if self._waiting.startswith(_PASTE_START):
            yield from self.feed(_PASTE_END)
        elif self._waiting == b"\x1b":
            yield events.Key("escape", "\x1b")
        self._waiting.clear()

    def _typed(self, text: str) -> Iterator[Message]:
        """Any line end is one Enter. What is typed ahead of the app has line feeds."""
        for character in text:
            if self._last_character + character != "\r\n":
                yield from _parsed(character.replace("\n", "\r"))
            self._last_character = character


def _parsed(text: str) -> list[Message]:
    """One key or report. A new parser each time cannot be left in a bad state by the last."""
    wanted = (events.InputEvent, TerminalSupportsSynchronizedOutput)
    try:
        return [message for message in XTermParser().feed(text) if isinstance(message, wanted)]
    except (ValueError, OverflowError):
        return []


class _Output:
    """The terminal's screen. Once it has closed, what is written goes nowhere."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._file.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._file.flush()


if sys.platform != "win32":
    from textual.drivers.linux_driver import LinuxDriver

    class _Driver(LinuxDriver):
        """Textual's driver for Linux and macOS, with input of our own."""

        def start_application_mode(self) -> None:
            # Textual paints on standard error, which need not be the terminal.
            self._file = _Output(sys.__stdout__)  # type: ignore[assignment, arg-type]
            super().start_application_mode()  # type: ignore[no-untyped-call]

        def _query_in_band_window_resize(self) -> None:
            """Never asked for, so the mouse reports cells. Textual leaves pixel mode on."""

        def _sigcont_application(self, *arguments: object) -> None:
            # After SIGSTOP it would start again, and save its own modes as those to restore.
            if self._must_signal_resume:
                super()._sigcont_application(*arguments)

        def run_input_thread(self) -> None:
            reader = InputReader()
            while not self.exit_event.is_set():
                if not select.select([self.fileno], [], [], reader.patience_s)[0]:
                    messages = reader.give_up()
                elif data := self._read():
                    messages = reader.feed(data)
                else:
                    self._loop.call_soon_threadsafe(self._app.exit, None, 128 + signal.SIGHUP)
                    return
                for message in messages:
                    self.process_message(message)

        def _read(self) -> bytes:
            """Nothing, once the terminal has closed."""
            with suppress(OSError):
                return os.read(self.fileno, 4096)
            return b""


class SteadyScreen(Screen[None]):
    """A screen that is not painted while its app is dealing with keys."""

    def _compositor_refresh(self) -> None:
        app = self.app
        if isinstance(app, SteadyApp) and app.is_taking_keys and self is app.screen:
            self._dirty_widgets.clear()  # The compositor keeps their regions for the next frame.
        else:
            super()._compositor_refresh()


class SteadyApp(App[None]):
    """An app that deals with each key in full, screens and focus included, before the next."""

    def __init__(self) -> None:
        super().__init__()
        self._inputs: deque[events.Event] = deque()
        self._admitted: events.Event | None = None
        self._admitting: asyncio.Task[None] | None = None
        self._crashed = self.is_taking_keys = False

    def run_to_the_end(self) -> int:
        """Run until the user quits, the terminal closes or a signal comes. Returns the status."""

        async def run() -> None:
            loop = asyncio.get_running_loop()

            # Leaving through the app is what puts the terminal back as it was.
            def leave(number: int, _: object) -> None:
                loop.call_soon_threadsafe(self.exit, None, 128 + number)

            ending = (signal.SIGINT, *ENDING_SIGNALS)
            before = {number: signal.signal(number, leave) for number in ending}
            try:
                await self.run_async()
            finally:
                for number, handler in before.items():
                    signal.signal(number, handler)

        gc.set_threshold(*GC_THRESHOLDS)
        asyncio.run(run())
        return 1 if self._crashed or self._exception else self.return_code or 0

    def get_driver_class(self) -> type[Driver]:
        usual = super().get_driver_class()
        if sys.platform != "win32" and usual is LinuxDriver:
            return _Driver
        return usual

    def panic(self, *renderables: RenderableType) -> None:
        self._crashed = True
        super().panic(*renderables)

    async def on_event(self, event: events.Event) -> None:
        is_input = isinstance(event, (events.InputEvent, events.Paste)) and not event.is_forwarded
        if not is_input or event is self._admitted:
            await super().on_event(event)
            return
        self._inputs.append(event)
        if not self._admitting or self._admitting.done():
            self._admitting = asyncio.create_task(self._admit())

    async def _admit(self) -> None:
        self.is_taking_keys = True
        try:
            await self.keys_handled()
            while self._inputs and not self._exit:
                self._admitted = self._next_input()
                self.post_message(self._admitted)
                await self.keys_handled()
            if self._running and not self._exit:
                self.screen._on_timer_update()
                self.is_taking_keys = False
                self.screen._compositor_refresh()
        except Exception as error:
            self._handle_exception(error)

    def _next_input(self) -> events.Event:
        event = self._inputs.popleft()
        if not isinstance(event, events.Key) or event.key not in _WORD_KEYS:
            return event
        if self.focused and self.focused.check_consume_key("a", "a"):
            return events.Key(_WORD_KEYS[event.key], None)
        self._inputs.appendleft(events.Key(event.key.removeprefix("alt+"), None))
        return events.Key("escape", "\x1b")

    async def _press_keys(self, keys: Iterable[str]) -> None:
        """Textual's test pilot presses keys through this, and expects them dealt with."""
        await super()._press_keys(keys)
        await self.keys_handled()

    async def keys_handled(self) -> None:
        """Wait until no task can run, and the screen is laid out and has made its calls."""
        loop: Any = asyncio.get_running_loop()
        for _ in range(_MOST_TURNS):
            await asyncio.sleep(0)
            admitting = self._admitting
            if admitting and not admitting.done() and admitting is not asyncio.current_task():
                await asyncio.shield(admitting)
                continue
            if loop._ready:
                continue
            screen = self.screen if self._running and self.screen_stack else None
            if not screen or not (screen._layout_required or screen._callbacks):
                return
            # Its next frame would do these, up to a sixtieth of a second from now.
            screen._on_timer_update()
