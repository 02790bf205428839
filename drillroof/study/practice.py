"""The one practice loop, under both the app and plain text."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from drillroof.decks.attempt import Ask, Attempt, Posed, Request, Run
from drillroof.decks.deck import Entry
from drillroof.decks.marking import Mark
from drillroof.decks.question import DrillError, draw
from drillroof.errors import DrillroofError
from drillroof.roofs.roof import Roof
from drillroof.study.drafts import Draft, draft_of
from drillroof.study.record.events import Asked, Event
from drillroof.study.record.history import answer_event, question_events
from drillroof.study.report import Played, Report
from drillroof.study.sitting import Choices, Sitting, Turn
from drillroof.waves.build.compiler import require_clang
from drillroof.waves.cards import RuledCard, card_for

if TYPE_CHECKING:
    from drillroof.study.study import Study

_SEEDS = 1_000_000
# The most that one question takes from the day's minutes, in case the user has walked away.
_LONGEST_QUESTION_S = 600

_FIND_ROOF = Run(
    lambda runner: runner.roof(),
    "A lab runs real kernels on your device. The first time, it is measured.",
)


class Practice:
    """A sitting being played: it draws questions, keeps the clock, and logs each answer.

    A face calls `next`, serves `request` until that is None, and goes round again until `next` is
    false. Then it calls `finish`. A reply that comes after time is up is not taken.

    A mock keeps its model answers back. So once it is over, `next` brings each spoken answer round
    again, off the clock, to be marked.
    """

    def __init__(self, study: "Study", sitting: Sitting, choices: Choices) -> None:
        self.study = study
        self.title, self.estimate = sitting.title, choices.estimate
        self.shows_marks, self.gives_hints = sitting.mode != "mock", sitting.minutes is None
        # The question in hand. There is none while a lab waits for its device's roof.
        self.attempt: Attempt | None = None
        self.is_comeback = False
        self._sitting, self._roof, self.vendor = sitting, choices.roof, choices.vendor
        self._log, self._clock = study.log, study.now
        self._generator = study.generator_for(choices.seed)
        self._device_roof: Roof | None = None
        self._played: list[Played] = []
        self._asked: dict[Attempt, Asked] = {}
        # A mock's spoken answers that wait to be marked, with the time that each took.
        self._unmarked: list[tuple[Played, timedelta]] = []
        self._is_open = False
        self._started_at: datetime | None = None
        self._stopped_s: float | None = None
        self._question_at = self._step_at = study.now()
        self._notices: list[str] = []
        self._report: Report | None = None

    @property
    def position(self) -> int:
        """The number of the question in hand, from 1."""
        return self._sitting.position

    @property
    def total(self) -> int:
        """Questions asked and to come. A miss can add one."""
        return self._sitting.total

    @property
    def played(self) -> Sequence[Played]:
        """The questions put so far, with the one in hand."""
        return self._played

    @property
    def upcoming(self) -> Sequence[Entry]:
        """The drills that are still to come, as things stand."""
        return self._sitting.upcoming

    @property
    def request(self) -> Request | None:
        """What the face must do now. None once the question is over, dropped, or out of time."""
        if not self._is_open or self.seconds_left == 0:
            return None
        return self.attempt.request if self.attempt else _FIND_ROOF

    @property
    def current(self) -> Posed | None:
        """The step that the request is for."""
        return self.attempt.current if self.attempt and self.request else None

    @property
    def card(self) -> RuledCard:
        """The card by whose rules a kernel is marked."""
        return card_for(self._roof, self.vendor)

    @property
    def draft(self) -> Draft | None:
        """The file for the kernel in hand, if the question has one."""
        entry = self.attempt.question.entry if self.attempt else None
        if entry and (coding := entry.drill.coding):
            return draft_of(entry, coding.starter, in_mock=not self.shows_marks)
        return None

    @property
    def lesson(self) -> Entry | None:
        """The lesson in hand, if the question is one."""
        entry = self.attempt and self.attempt.question.entry
        return entry if entry and entry.drill.kind == "lesson" else None

    @property
    def seconds_left(self) -> float | None:
        """What is left on the clock, if there is one."""
        if self._sitting.minutes is None or self.is_marking:
            return None
        return max(self._sitting.minutes * 60 - self._since(self._started_at), 0)

    @property
    def is_marking(self) -> bool:
        """Whether a mock's questions are over, and its spoken answers are being marked."""
        return self._stopped_s is not None

    @property
    def question_seconds(self) -> float:
        """The time on the question in hand. It stops with the last answer."""
        if self._played and not self.current:
            return self._played[-1].seconds
        return self._since(self._question_at)

    def next(self) -> bool:
        """Move on to the next question. False when there are no more."""
        self.attempt, self._is_open = None, False
        self._started_at = self._started_at or self._clock()
        spent_s = sum(min(played.seconds, _LONGEST_QUESTION_S) for played in self._played)
        is_over = bool(self._report) or self.is_marking
        while self.seconds_left != 0 and not is_over and (turn := self._sitting.peek(spent_s)):
            try:
                if self._device_roof or not turn.entry.drill.runs_kernels:
                    self._open(turn)
            except DrillroofError as error:
                self._leave_out(turn.entry, str(error))
            else:
                self._is_open = True
                return True
        return self.stop()

    def stop(self) -> bool:
        """Ask no more. True if there is now a spoken answer to mark, before `finish`."""
        self._is_open = bool(self._unmarked) and not self._report
        if self._is_open:
            self._stopped_s = self._sitting_s()
            played, spoken = self._unmarked.pop(0)
            self.attempt = played.attempt
            self._question_at = self._step_at = self._clock() - spoken
            self.attempt.take_up_marking()
        return self._is_open

    def hint(self) -> str:
        """The current step's hint."""
        if not self.gives_hints:
            return f"There are no hints in a {self.title.lower()}."
        return self._played[-1].attempt.hint()

    def proceed(self, said: str = "") -> None:
        """Reply to a Show. See `Attempt.proceed`."""
        self._step(lambda attempt: attempt.proceed(said))
        request = self.request
        if isinstance(request, Ask) and request.posed.model and not self.shows_marks:
            self._unmarked.append((self._played[-1], self._clock() - self._step_at))
            self._step_at = self._clock()
            self._step(Attempt.put_off_marking)

    def answer(self, text: str) -> Mark | None:
        """Reply to an Ask, and save the answer once it is marked. See `Attempt.answer`."""
        return self._step(lambda attempt: attempt.answer(text))

    def skip(self) -> Mark | None:
        """Give up on the current step. If it takes an answer, that counts as a miss."""
        return self._step(Attempt.skip)

    def ran(self, result: Any) -> None:
        """Reply to a Run with what its job returned."""
        if self.attempt:
            self._step(lambda attempt: attempt.ran(result))
        else:
            self._device_roof, self._is_open = result, False

    def run_failed(self, reason: str) -> None:
        """Reply to a Run whose job raised. What needed it is left out, at no cost to the user."""
        if self.attempt:
            self._leave_out(self.attempt.question.entry, reason)
            return
        self._is_open = False
        self._sitting.drop(lambda entry: entry.drill.runs_kernels)
        self._notices.append(f"Labs are left out: they need a working device. {reason}".strip())

    def cancel_run(self) -> None:
        """Reply to a step's Run that the user stopped. The step begins again."""
        self._step(Attempt.cancel_run)

    def take_notices(self) -> list[str]:
        """What the user has not yet been told, storage trouble included."""
        notices, self._notices = self._notices, []
        return [*notices, *self._log.take_warnings()]

    def finish(self) -> Report:
        """End the sitting, at any point, and say how it went."""
        self._report = self._report or self._wind_up()
        return self._report

    def _open(self, turn: Turn) -> None:
        if turn.entry.drill.coding:
            require_clang()
        seed = self._generator.randrange(_SEEDS) if turn.seed is None else turn.seed
        is_lab = turn.entry.drill.runs_kernels
        roof, gpu = (self._device_roof, None) if is_lab else (self._roof, turn.gpu)
        question = draw(turn.entry, seed, roof, estimate=self.estimate, gpu=gpu, vendor=self.vendor)
        self.attempt = Attempt(question, scaffold=turn.scaffold)
        if self.draft and not self.shows_marks:
            self.draft.put_away()  # An earlier mock may have run out of time with it half done.
        self._sitting.advance()
        self._played.append(Played(self.attempt))
        self.is_comeback = turn.is_comeback
        self._question_at = self._step_at = self._clock()

    def _step(self, reply: Callable[[Attempt], Mark | None]) -> Mark | None:
        if not self.current:
            return None
        played = next(each for each in reversed(self._played) if each.attempt is self.attempt)
        attempt, mark = played.attempt, None
        try:
            mark = reply(attempt)
        except DrillError as error:
            self._leave_out(attempt.question.entry, str(error))
        if len(attempt.outcomes) > len(played.step_seconds):
            played.step_seconds.append(self._since(self._step_at))
            self._step_at = self._clock()
            if attempt.outcomes[-1].posed.step.form:
                self._save(played)
            # If the drill proved faulty, that was in the next step, and this mark stands.
            return attempt.outcomes[-1].mark
        return mark

    def _save(self, played: Played) -> None:
        question = played.attempt.question
        opening: tuple[Event, ...] = ()
        if not (asked := self._asked.get(played.attempt)):
            formerly = self.study.progress().former_ids.get(question.entry.id, "")
            version, asked = question_events(question, self._question_at, formerly)
            opening, self._asked[played.attempt] = (version, asked), asked
        mode = "comeback" if self.is_comeback else self._sitting.mode
        mode = "lesson" if question.drill.kind == "lesson" else mode
        opens = not any(each.answers for each in self._played)
        seconds = played.step_seconds
        answer = answer_event(played.attempt, asked, mode, self._step_at, seconds, opens)
        self._log.append(*opening, answer)
        played.answers.append(answer)
        if answer.kind == "kernel" and self.draft:
            self.draft.put_away()
        if answer.missed and mode == "practice" and self._is_open:
            self._sitting.bring_back(question.entry)

    def _leave_out(self, faulty: Entry, reason: str) -> None:
        self._is_open = False
        self._sitting.drop(lambda entry: entry.id == faulty.id)
        self._notices.append(f"“{faulty.title(self.vendor)}” is left out. {reason}")

    def _wind_up(self) -> Report:
        is_debrief, self._is_open = not self.shows_marks, False
        questions = [played for played in self._played if played.answers or is_debrief]
        seconds = sum(played.seconds for played in questions)
        if is_debrief:
            seconds = self._sitting_s()
            for played in questions:
                with suppress(DrillError):
                    while played.attempt.current:
                        played.attempt.pass_over()
        self._log.checkpoint()
        return Report(
            title=self.title,
            mode=self._sitting.mode,
            at=self._started_at or self._clock(),
            seconds=seconds,
            questions=tuple(questions),
            unreached=self.total - self.position,
            unsaved_words=self._log.unsaved_words if self._log.unsaved else "",
            progress=self.study.progress(),
        )

    def _sitting_s(self) -> float:
        return self._since(self._started_at) if self._stopped_s is None else self._stopped_s

    def _since(self, moment: datetime | None) -> float:
        return max((self._clock() - moment).total_seconds(), 0) if moment else 0.0
