"""The child process as its parent sees it. It can be killed, so a bad driver costs one result."""

import math
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import IO, ParamSpec, Self, TypeVar, cast

from drillroof.bench.messages import DEADLINE_S, ChildError, Reply, StepStarted, relay, send

_SERVE = "from drillroof.bench.worker.serve import serve; serve()"
_POLL_S = 0.05
_EXIT_GRACE_S = 5.0
_LOG_TAIL_BYTES = 600
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # idle BLAS threads spin, and disturb a CPU device's timings
    "PYOPENCL_NO_CACHE": "1",  # its cache takes a lock that would outlive a kill
}

_P = ParamSpec("_P")
_T = TypeVar("_T")


class CancelledError(Exception):
    """The caller set the cancel event. Not a DrillroofError: no handler should carry on."""


class ChildHungError(ChildError):
    """A step outlasted its deadline."""


@dataclass(frozen=True, slots=True)
class JobProgress:
    """A long job's report: what it is doing, the share done, and any result just found."""

    text: str
    fraction: float | None = None
    found: str = ""


OnProgress = Callable[[JobProgress], None]


def ignore_progress(_: JobProgress) -> None:
    """The listener for callers that show nothing."""


class Child:
    """A worker process, started by the first call and again by the call after a failure.

    Functions, arguments and results are pickled. The functions are those of `worker.calls`, and
    `on_progress` hears of each step that they take.
    """

    def __init__(
        self, cancel: threading.Event | None = None, on_progress: OnProgress = ignore_progress
    ) -> None:
        self.on_progress = on_progress
        self._fraction: float | None = None
        self._reports_steps = True
        self._cancel = cancel or threading.Event()
        self._worker: _Process | None = None
        self._ends_at_s = math.inf

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def call(self, function: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
        """Run a module-level function there. Any error ends the process: its driver is suspect."""
        try:
            self._check_cancel()
            self._worker = self._worker or _Process()
            self._worker.ask((function, args, kwargs))
            outcome = self._await_outcome(self._worker)
            if outcome.error:
                raise outcome.error
        except BaseException:
            self.stop()
            raise
        return cast(_T, outcome.value)

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """Take any call in the block for hung, once the whole block has lasted this long."""
        self._ends_at_s = time.monotonic() + seconds
        try:
            yield
        finally:
            self._ends_at_s = math.inf

    @contextmanager
    def reporting(self, fraction: float | None = None, *, steps: bool = True) -> Iterator[None]:
        """Report the block's steps with this share of the job done, or do not report them."""
        before = self._fraction, self._reports_steps
        self._fraction, self._reports_steps = fraction, steps
        try:
            yield
        finally:
            self._fraction, self._reports_steps = before

    def stop(self) -> None:
        """End the process, if there is one, and wait for it."""
        worker, self._worker = self._worker, None
        if worker:
            worker.kill()

    def _check_cancel(self) -> None:
        if self._cancel.is_set():
            raise CancelledError

    def _await_outcome(self, worker: "_Process") -> Reply:
        current = StepStarted("Starting", DEADLINE_S)
        # Counting polls, not reading a clock, keeps a suspended parent from seeing a hang.
        waited_s = 0.0
        while waited_s < current.deadline_s and time.monotonic() < self._ends_at_s:
            self._check_cancel()
            try:
                message = worker.messages.get(timeout=_POLL_S)
            except Empty:
                waited_s += _POLL_S
                continue
            if isinstance(message, Reply):
                return message
            if not isinstance(message, StepStarted):
                raise ChildError(f"{current.text}: {worker.cause_of_death()}")
            current, waited_s = message, 0.0
            if self._reports_steps:
                self.on_progress(JobProgress(current.text, self._fraction))
        raise ChildHungError(
            f"{current.text}: no answer in {current.deadline_s:.3g} s, so it was stopped."
        )


class _Process:
    """The process and its pipes. Whatever it or its driver prints goes to a log."""

    def __init__(self) -> None:
        self.messages: SimpleQueue[object] = SimpleQueue()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        search_path = os.pathsep.join(filter(None, sys.path))  # "" would be the user's folder
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _SERVE],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | _ENVIRONMENT | {"PYTHONPATH": search_path},
            start_new_session=True,  # Ctrl+C reaches the parent alone, which then kills it
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        try:
            with cast(IO[bytes], self._process.stdout) as replies:
                relay(replies, self.messages)
        finally:
            self.messages.put(None)

    def ask(self, request: object) -> None:
        with suppress(OSError):  # the listener reports a dead process
            send(self._requests, request)

    def cause_of_death(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_GRACE_S)
        code = self._process.returncode or 0
        how = (signal.strsignal(-code) if code < 0 else None) or f"exit status {code}"
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
        last_words = " ".join(self._log.read().decode(errors="replace").split())
        said = f" It said: {last_words}" if last_words else ""
        return f"the child process crashed ({how}).{said}"

    def kill(self) -> None:
        self._process.kill()
        # A process stuck inside a kernel driver cannot die until that call returns.
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_GRACE_S)
        with suppress(OSError):
            self._requests.close()
        self._log.close()
