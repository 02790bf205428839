"""Slow work on a thread: its progress display, and the base of the screens that start some."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol, TypeVar

from textual.message import Message

from drillroof.bench.child import CancelledError, JobProgress, OnProgress
from drillroof.errors import DrillroofError
from drillroof.tui.screens.page import Page
from drillroof.tui.widgets.prose import Prose
from drillroof.views.document import Paragraph, Span, Words, bar

_Done = TypeVar("_Done")
_Done_co = TypeVar("_Done_co", covariant=True)

_BAR_CELLS = 20


class Task(Protocol[_Done_co]):
    """A blocking call into `bench`."""

    def __call__(self, *, on_progress: OnProgress, cancel: threading.Event) -> _Done_co: ...


class Job(Prose):
    """A progress display that runs one task at a time, and cancels it when its screen closes."""

    @dataclass
    class _Call(Message, bubble=False):
        """Carries a call from the worker's thread to the app's."""

        function: Callable[[], None]
        cancel: threading.Event

    def __init__(self, findings_shown: int, failed: Callable[[str], None]) -> None:
        super().__init__()
        self._findings_shown, self._failed = findings_shown, failed
        self._findings: list[str] = []
        self._cancel: threading.Event | None = None

    @property
    def busy(self) -> bool:
        """Whether work is under way."""
        return self._cancel is not None

    def start(
        self,
        work: Task[_Done],
        done: Callable[[_Done], object],
        failed: Callable[[str], None] | None = None,
    ) -> None:
        """Begin, in place of any work under way. The app's thread then calls `done` or `failed`."""
        self.on_unmount()
        self._cancel = cancel = threading.Event()
        self._findings = []
        self._show_progress(JobProgress("Starting"))
        self.screen.refresh_bindings()

        def post(function: Callable[..., None], *arguments: object) -> None:
            self.post_message(self._Call(partial(function, *arguments), cancel))

        def run() -> None:
            try:
                result = work(on_progress=partial(post, self._show_progress), cancel=cancel)
            except DrillroofError as error:
                post(self._end, partial(failed or self._failed, str(error)))
            except CancelledError:
                return
            else:
                post(self._end, partial(done, result))

        self.run_worker(run, thread=True)

    def cancel(self) -> None:
        """Stop the work and its child process."""
        self.on_unmount()
        self._end(lambda: None)

    def on_unmount(self) -> None:
        if self._cancel:
            self._cancel.set()

    def on_job__call(self, call: _Call) -> None:
        if not call.cancel.is_set():
            call.function()

    def _end(self, then: Callable[[], object]) -> None:
        self._cancel = None
        self.show(())
        then()
        self.screen.refresh_bindings()

    def _show_progress(self, progress: JobProgress) -> None:
        self._findings += [progress.found] if progress.found else []
        lead: Words = ""
        if progress.fraction is not None:
            lead = [bar(progress.fraction, _BAR_CELLS), f" {progress.fraction:4.0%} "]
        recent = self._findings[max(len(self._findings) - self._findings_shown, 0) :]
        found = [Paragraph(text, Span("✓ ", "good")) for text in recent]
        self.show([*found, Paragraph(f"{progress.text}…", lead)])


class JobPage(Page):
    """A screen with a job, whose failure is shown as a warning. Escape stops the job first."""

    def __init__(self, title: str, findings_shown: int = 0) -> None:
        super().__init__(title)
        self.job = Job(findings_shown, lambda reason: self.warn([reason]))

    def action_back(self) -> None:
        if self.job.busy:
            self.job.cancel()
        else:
            self.leave()

    def leave(self) -> None:
        """What Escape does when no job runs."""
        self.app.pop_screen()
