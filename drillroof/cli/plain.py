"""Questions asked in plain text, one line a step: `--plain` and `--screen-reader`."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Protocol

import click

from drillroof.cli.output import has_screen_reader, progress_line, say, say_wrapped, show, warn
from drillroof.decks.attempt import Ask, Attempt, Outcome, Posed, Request, Run, Show
from drillroof.decks.glossary import Vendor, find_term
from drillroof.decks.marking import Mark
from drillroof.decks.picture import LivePicture
from drillroof.decks.steps.kernel import LIMIT_SOURCE_CHARACTERS
from drillroof.decks.steps.spoken import read_ticks
from drillroof.errors import DrillroofError, UsageError
from drillroof.files import read_text
from drillroof.study.practice import Practice
from drillroof.study.report import clock_text
from drillroof.text import counted
from drillroof.views.document import GAP
from drillroof.views.glossary import definitions
from drillroof.views.lessons import lesson_end
from drillroof.views.pictures import how_to_turn, turned_by_name
from drillroof.views.question import asked, figure, listed, marked, picture, revealed, rubric, step
from drillroof.views.sitting import closing_words

LIMIT_ANSWER_CHARACTERS = 10_000
_OTHER_WORDS = "`define WORD` explains a word, and `quit` stops."
# A longer line that opens with "define" is part of a spoken answer.
_LONGEST_TERM_WORDS = 3


class _Taker(Protocol):
    """What takes the answers: an Attempt, or a Practice that also records them."""

    @property
    def request(self) -> Request | None: ...
    def proceed(self, said: str = "") -> None: ...
    def answer(self, text: str) -> Mark | None: ...
    def skip(self) -> Mark | None: ...
    def hint(self) -> str: ...


class _Dialogue:
    """One question's steps: it prints each, reads the reply, and prints the outcome."""

    def __init__(self, taker: _Taker, vendor: Vendor | None) -> None:
        self._taker, self._vendor = taker, vendor
        # The latest picture, which `turn` acts on.
        self._latest: LivePicture | None = None

    def say_step(self, posed: Posed) -> None:
        show(step(posed))
        self._keep(posed.picture)

    def say_outcome(self, outcome: Outcome) -> None:
        # A spoken step that was skipped has yet to show its model answer.
        unseen = () if outcome.typed or outcome.posed.said else rubric(outcome.posed)
        show([*unseen, *marked(outcome), *revealed(outcome)])
        if outcome.picture != outcome.posed.picture:
            self._keep(outcome.picture)
        if outcome.chart and not outcome.picture:
            show(figure(outcome.chart))

    def serve(self, typed_early: str = "") -> None:
        """Read lines until they end a Show or an Ask. An answer typed at a Show is kept."""
        match self._taker.request:
            case Show(posed, cue) if posed.model:
                self._hear(posed, cue.how)
            case Show(posed, cue):
                line = self.read(cue.how)
                if posed.step.form:
                    self._taker.proceed()
                    self.serve(line)
                elif line.lower() == "skip":
                    self._taker.skip()
                else:
                    self._taker.proceed()
            case Ask(posed, form):
                show(rubric(posed))
                line = typed_early or self.read(form.how)
                while True:
                    mark = (
                        self._taker.skip() if line.lower() == "skip" else self._taker.answer(line)
                    )
                    if mark is None or mark.verdict != "unread":
                        return
                    say_wrapped(f"? Not read: {mark.says}", "  ")
                    line = self.read(form.how)

    def _hear(self, posed: Posed, how: str) -> None:
        """Take a spoken answer's lines. An empty one ends it, and so do the marks from a script."""
        started, said = time.monotonic(), ""
        while (line := self.read(how)) and line.lower() != "skip":
            if read_ticks(line, posed.tokens) is not None:
                break
            said = _within_limit(f"{said} {line}".lstrip())
            how = "go on, or end it with an empty line"
        if line.lower() == "skip" and not said:
            self._taker.skip()
            return
        if sys.stdin.isatty():
            say(f"  You took {counted(round(time.monotonic() - started), 'second')}.")
        self._taker.proceed(said)
        # A mock has moved on by now, and asks for the marks at its end.
        if isinstance(request := self._taker.request, Ask) and request.posed.step is posed.step:
            self.serve(line)

    def read(self, how: str) -> str:
        """The next line that is not a hint, a definition or a turn of a knob."""
        while True:
            line = _read_line(how)
            match line.lower().split():
                case ["hint"]:
                    say_wrapped(f"Hint: {self._taker.hint()}", "  ")
                case ["quit"]:
                    raise EOFError
                case ["define", *words] if 0 < len(words) <= _LONGEST_TERM_WORDS:
                    try:
                        show(definitions([find_term(" ".join(words))], self._vendor))
                    except UsageError as error:
                        say_wrapped(str(error), "  ")
                case _ if not self._turn(line):
                    return line

    def _turn(self, line: str) -> bool:
        """Obey a line such as `turn stride 4`. False if it is not one."""
        word, _, rest = line.partition(" ")
        if word.lower() != "turn" or not self._latest or not self._latest.knobs:
            return False
        try:
            self._latest = turned_by_name(self._latest, rest)
            show(picture(self._latest))
        except UsageError as error:
            say_wrapped(str(error), "  ")
        return True

    def _keep(self, live: LivePicture | None) -> None:
        self._latest = live or self._latest
        if live and live.knobs and not live.is_held:
            say_wrapped(how_to_turn(live), "  ")


def ask(attempt: Attempt) -> bool:
    """Play one question that has no job, recording nothing. False if the input ended first."""
    show(asked(attempt.question))
    dialogue = _Dialogue(attempt, attempt.question.vendor)
    try:
        while posed := attempt.current:
            dialogue.say_step(posed)
            done = len(attempt.outcomes)
            while attempt.current is posed:
                dialogue.serve()
            for outcome in attempt.outcomes[done:]:
                dialogue.say_outcome(outcome)
    except EOFError:
        return False
    return True


def practise(practice: Practice, device: str | None = None) -> None:
    """Play a practice until it or the input ends, then print how it went."""
    say_wrapped(_introduction(practice))
    if sys.stdin.isatty() and not has_screen_reader():
        say_wrapped("To have charts and pictures said in words, add `--screen-reader`.")
    try:
        with suppress(EOFError):
            while practice.next():
                _say_notices(practice)
                _play(practice, device)
    finally:
        report = practice.finish()
        _say_notices(practice)
    if any(played.entry.drill.kind != "lesson" for played in practice.played):
        show(closing_words(report))


def _introduction(practice: Practice) -> str:
    if all(entry.drill.kind == "lesson" for entry in practice.upcoming):
        return f"Type an answer, `hint` or `skip`: a wrong one costs nothing. {_OTHER_WORDS}"
    clock = f" in {clock_text(practice.seconds_left)}" if practice.seconds_left else ""
    words = "`hint` or `skip`" if practice.gives_hints else "`skip`"
    sentences = [
        f"{practice.title}: {counted(practice.total, 'question')}{clock}.",
        f"Type an answer or {words}. {_OTHER_WORDS}",
        "Work in your head, and give one number. " * practice.estimate
        + "Marks come at the end." * (not practice.shows_marks),
    ]
    return " ".join(sentences).strip()


def _play(practice: Practice, device: str | None) -> None:
    """Serve the practice's requests until the question in hand is over."""
    attempt, shown, dialogue = practice.attempt, None, _Dialogue(practice, practice.vendor)
    outcomes = attempt.outcomes if attempt else []
    if attempt:
        again = ", again" * practice.is_comeback
        place = f"{practice.position} of {practice.total}{again}"
        say()
        show(asked(attempt.question, f" ({'mark your answer' if practice.is_marking else place})"))
    while request := practice.request:
        done = len(outcomes)
        if isinstance(request, Run):
            _run(practice, request, device)
        else:
            if request.posed is not shown:
                shown = request.posed
                dialogue.say_step(request.posed)
            if isinstance(request, Ask) and request.form.way == "source":
                _write_kernel(practice, request.posed, dialogue)
            else:
                dialogue.serve()
        _say_notices(practice)
        if len(outcomes) > done and practice.shows_marks:
            dialogue.say_outcome(outcomes[-1])
        if (left_s := practice.seconds_left) == 0:
            say("  Time is up.")
        elif left_s and len(outcomes) > done:
            say(f"  {clock_text(left_s)} left.")
    if practice.lesson and attempt and not attempt.current:
        show([GAP, *lesson_end(practice.lesson, practice.study.progress(), "drillroof learn")])


def _run(practice: Practice, request: Run, device: str | None) -> None:
    from drillroof.bench.workbench import DrillRunner

    say_wrapped(request.says)
    try:
        with progress_line() as on_progress:
            result = request.job(DrillRunner(device, on_progress, card=practice.card))
    except UsageError:
        raise
    except DrillroofError as error:
        practice.run_failed(str(error))
    else:
        practice.ran(result)


def _write_kernel(practice: Practice, posed: Posed, dialogue: _Dialogue) -> None:
    """Check the user's file at each empty line, until it passes or is handed in."""
    from drillroof.bench.exercising import check_exercise
    from drillroof.views.exercise import checker_report, terms

    draft, coding = practice.draft, posed.step.coding
    assert draft and coding
    exercise, path = coding.exercise(), draft.path
    show(terms(coding, practice.card))
    try:
        draft.write(text := draft.read())
        show(listed("It stands as", text))
        say(f"  Edit this file: {path}")
    except DrillroofError as error:
        warn(str(error))
        show(listed("It begins as", draft.starter))
    how = "an empty line checks the file, `done` hands it in, and a path names another file"
    while (line := dialogue.read(how)).lower() != "skip" and practice.request:
        is_done = line.lower() == "done"
        try:
            named = Path(os.path.expanduser(line)) if line and not is_done else path  # noqa: PTH111
            text, path = read_text(named, LIMIT_SOURCE_CHARACTERS), named
            with progress_line() as on_progress:
                report = check_exercise(exercise, text, practice.card, on_progress=on_progress)
        except DrillroofError as error:
            say_wrapped(f"? Not read: {error}", "  ")
            continue
        show(checker_report(report, exercise))
        if is_done or report.fast:
            practice.answer(text)
            return
    practice.skip()


def _say_notices(practice: Practice) -> None:
    for notice in practice.take_notices():
        warn(notice)


def _read_line(how: str) -> str:
    say_wrapped(f"({how})", "  ")
    click.echo("> ", nl=False)
    if not (line := sys.stdin.readline(LIMIT_ANSWER_CHARACTERS + 1)):
        say()
        raise EOFError
    line = _within_limit(line.lstrip("\ufeff").removesuffix("\n")).strip()
    if not sys.stdin.isatty():
        # A terminal shows what was typed. A transcript of a pipe should too.
        say(line)
    return line


def _within_limit(answer: str) -> str:
    if len(answer) > LIMIT_ANSWER_CHARACTERS:
        raise UsageError(
            f"An answer is over {LIMIT_ANSWER_CHARACTERS:,} characters. Check what is being piped "
            "in. Your earlier answers are saved."
        )
    return answer
