"""One go at one question: choose the next step, say what it needs of a face, and mark it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from drillroof.chart.roofline import Roofline
from drillroof.decks import MISSED_BELOW
from drillroof.decks.drill import marking_reads
from drillroof.decks.hardware import card_in_story
from drillroof.decks.marking import Earlier, Mark, carried_sets, mark_answer
from drillroof.decks.picture import LivePicture
from drillroof.decks.question import DrillError, Question, blaming
from drillroof.decks.scope import Known, NotRunError
from drillroof.decks.steps.base import Cue, Form, JobResult, KernelRunner, Step
from drillroof.expr.syntax import ExprError
from drillroof.text import printable


@dataclass(frozen=True, slots=True, kw_only=True)
class Posed:
    """A step in this draw's numbers. `key` is None if it has none, or if it awaits a job."""

    step: Step[Any]
    text: str
    label: str
    ask: str
    options: tuple[str, ...]
    hint: str
    key: str | None
    key_shown: str
    why: str
    model: str
    # What the user typed of their own answer, before they saw the model one.
    said: str
    chart: Roofline | None
    picture: LivePicture | None
    # The unit that a bare number is taken in.
    unit: str

    @property
    def source(self) -> str:
        """The model solution, if the step is answered with a source file."""
        return coding.solution if (coding := self.step.coding) else ""

    @property
    def tokens(self) -> tuple[str, ...]:
        """What to type for each of its options."""
        return form.tokens if (form := self.step.form) else ()


@dataclass(frozen=True, slots=True)
class Show:
    """A request to show a step until the user presses Enter, and then call `proceed`."""

    posed: Posed
    cue: Cue


@dataclass(frozen=True, slots=True)
class Ask:
    """A request to take an answer and pass it to `answer`."""

    posed: Posed
    form: Form


@dataclass(frozen=True, slots=True)
class Run:
    """A request to call `job`, which may take long, and pass what it returns to `ran`."""

    job: Callable[[KernelRunner], Any]
    # Why the user is waiting, if the step in hand does not tell them.
    says: str = ""


# All that a face is ever asked to do. A step can be skipped at a Show or an Ask.
Request: TypeAlias = Show | Ask | Run


@dataclass(frozen=True, slots=True, kw_only=True)
class Outcome:
    """A step that is over. One that took no answer has no mark."""

    posed: Posed
    mark: Mark | None
    typed: str = ""
    # The answer as it was understood, or with no answer, what the step's job found.
    answer_shown: str = ""
    # What the user found at another go, if the answer that was marked led nowhere.
    went_on_with: str = ""
    # From 0 to 1.
    score: float = 0.0
    hinted: bool = False
    chart: Roofline | None = None
    picture: LivePicture | None = None

    @property
    def headline(self) -> str:
        """The answer given, and the key where they differ."""
        given, key = self.answer_shown, self.posed.key_shown
        match self.mark.verdict if self.mark else None:
            case "wrong" if self.went_on_with:
                return f"{given} at first, and then {self.went_on_with}"
            case "wrong":
                return f"{given}, should be {key}"
            case "carried":
                return f"{given}; the true answer is {key}"
            case "skipped":
                return f"skipped; the answer is {key}" if key else "skipped"
            case None if not given:
                return f"not answered; the answer is {key}" if key else "not answered"
        return given


class Attempt:
    """A question being played. Serve its `request` until that is None.

    Any method raises DrillError if the drill's own arithmetic fails for this draw.
    """

    def __init__(self, question: Question, *, scaffold: bool = True) -> None:
        self.question, self.scope = question, question.scope
        self.outcomes: list[Outcome] = []
        # The steps that may be asked. Each is asked if its `when` holds in its turn.
        self.steps = question.drill.steps_shown(scaffold=scaffold)
        self.current: Posed | None = None
        # Spoken steps that have been answered, and wait to be marked.
        self.unmarked: list[Step[Any]] = []
        self._said: dict[str, str] = {}
        self._to_come = list(self.steps)
        self._requests: list[Request] = []
        self._earlier: list[Earlier] = []
        self._typed: str | None = None
        # For each step, what its wrong answers led to, and the text of each.
        self._dead_ends: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._hints_taken, self._is_on_paper = 0, False
        self._advance()
        if not self.current:
            cause = 'No step applies to this draw. Give one no "when", or tighten "require".'
            raise DrillError(question.entry.fault(("step", 0, "when"), cause))

    @property
    def request(self) -> Request | None:
        """What the current step needs next. None once the question is over."""
        return self._requests[0] if self._requests else None

    def path(self) -> list[Step[Any]]:
        """The steps that the answers so far lead through, scaffold included. It never raises."""
        return [step for step in self.question.drill.steps if self._may_apply(step)]

    def off_path(self) -> list[Step[Any]]:
        """The steps that only other answers, or another draw, would lead to."""
        return [step for step in self.question.drill.steps if not self._may_apply(step)]

    def has_more_to_mark(self) -> bool:
        """Whether the current step, or one that it leads to, takes an answer."""
        ahead = [self.current.step, *self._to_come] if self.current else []
        return any(step.form and self._may_apply(step) for step in (*ahead, *self.unmarked))

    def pose(self, step: Step[Any]) -> Posed:
        """Any step of the drill with its worked solution, as far as the jobs so far allow."""
        scope = self.scope
        with self._blaming(step):
            try:
                keys, chart = step.keys(scope), step.chart(self.question.chart, scope)
            except NotRunError:
                keys, chart = (), self.question.chart
            return Posed(
                step=step,
                text="\n\n".join(filter(None, (scope.text(step.text), *self._dead_ends[step.id]))),
                label=scope.worded(step.label),
                ask=scope.text(step.ask),
                options=step.choices(scope),
                hint=scope.text(step.hint),
                key=scope.worded(step.write(keys[0], scope)) if keys else None,
                key_shown=scope.worded(step.describe_key(keys[0], scope)) if keys else "",
                why=scope.text(step.why),
                model=step.model_answer(scope),
                said=self._said.get(step.id, ""),
                chart=chart,
                picture=self._picture(step, answered=False),
                unit=scope.worded(form.unit) if (form := step.form) else "",
            )

    def echo(self, text: str) -> str:
        """What the current step reads in this text. Raises ExprError with the reason if nothing."""
        step = self._posed.step
        return self.scope.worded(step.echo(step.read(text, self.scope), self.scope))

    def picked(self, text: str) -> list[str]:
        """The tokens of the options that this text picks so far, in its order."""
        step = self._posed.step
        return [self._posed.tokens[at] for at in step.picked(text, self.scope)]

    def hint(self) -> str:
        """The current step's next hint, or its last again. Taking one is noted in its outcome."""
        if not (hints := self._posed.step.hints):
            return "This step has no hint."
        self._hints_taken = min(self._hints_taken + 1, len(hints))
        place = f" ({self._hints_taken} of {len(hints)})" * (len(hints) > 1)
        with self._blaming(self._posed.step):
            return self.scope.text(hints[self._hints_taken - 1]) + place

    def proceed(self, said: str = "") -> None:
        """Go on from a Show. At a spoken step, `said` is as much of the answer as was typed."""
        if (posed := self._posed).model:
            self._said[posed.step.id] = printable(said).strip()
            self._begin(posed.step)
        self._served(Show)

    def put_off_marking(self) -> None:
        """Leave a spoken step that has been answered, without showing its model answer."""
        self.unmarked.append(self._posed.step)
        self._advance()

    def take_up_marking(self) -> None:
        """Ask for the marks of the first step that was put off. No other step follows it."""
        self._to_come.clear()
        self._begin(self.unmarked.pop(0))
        self._served(Show)

    def answer(self, text: str) -> Mark | None:
        """Take an answer. If its mark is `unread`, it is asked again; if None, there is more to do.

        A wrong answer that leads somewhere gives another go, unless it was tried before.
        """
        step = self._posed.step
        try:
            answer = step.read(text, self.scope)[0]
        except ExprError as error:
            return Mark("unread", says=str(error))
        with self._blaming(step):
            dead_end = step.dead_end(answer, self.scope)
        if dead_end and dead_end not in self._dead_ends[step.id]:
            self._dead_ends[step.id][dead_end] = text
            self._begin(step)
            return None
        self._typed = text
        return self._served(Ask)

    def ran(self, result: JobResult) -> None:
        """Go on from a Run, with what its job returned."""
        self._learn(result.readings)
        self._served(Run, result.says)

    def cancel_run(self) -> None:
        """Go back to the start of a step whose job was stopped."""
        self._begin(self._posed.step)

    def skip(self) -> Mark:
        """Give up on the current step. Later steps need a job's readings, so that ends it all."""
        step, mark = self._posed.step, Mark("skipped")
        if step.readings:
            self._to_come.clear()
        self._learn_reply(mark, 0.0, {})
        with self._blaming(step):
            chart = step.answer_chart(self.question.chart, None, self.scope)
        self._finish(mark=mark, chart=chart)
        return mark

    def pass_over(self, mark: Mark | None = None) -> None:
        """Move on with no answer and no job, along the path that the key would take."""
        self._is_on_paper = True
        self._finish(mark=mark)

    def work_through(self, answers: Iterator[str]) -> "Attempt":
        """Play it on paper: one answer a step while they last, none asked twice, and no job run."""
        while posed := self.current:
            text = next(answers, None)
            if text is None or posed.step.readings or (posed.key is None and not posed.model):
                self.pass_over()
            elif text.strip().lower() == "skip":
                self.skip()
            elif (mark := self.answer(text)) and mark.verdict == "unread":
                self.pass_over(mark)
        return self

    @property
    def _posed(self) -> Posed:
        assert self.current, "the attempt is over"
        return self.current

    def _applies(self, step: Step[Any]) -> bool:
        with self._blaming(step):
            try:
                return not step.is_conditional or bool(self.scope.value(step.when))
            except NotRunError:
                # On paper no job is run, so every step that might follow one is shown.
                return self._is_on_paper

    def _may_apply(self, step: Step[Any]) -> bool:
        try:
            return self._applies(step)
        except DrillError:
            return False

    def _advance(self) -> None:
        self.current, self._requests, self._hints_taken = None, [], 0
        while self._to_come and not self.current:
            if self._applies(step := self._to_come.pop(0)):
                self._begin(step)

    def _begin(self, step: Step[Any]) -> None:
        posed = self.pose(step)
        self.current, self._requests, self._typed = posed, [], None
        if cue := step.cue:
            self._requests.append(Show(posed, cue))
        if form := step.form:
            how = (self.scope.estimate and form.how_to_estimate) or form.how
            self._requests.append(Ask(posed, replace(form, how=how)))
        if step.readings:
            self._requests.append(Run(lambda on: step.run(on, self.scope, self._typed or "")))

    def _served(self, request: type[Request], job_says: str = "") -> Mark | None:
        """Cross off the requests up to this one. After the last, the step is over."""
        del self._requests[: [type(each) for each in self._requests].index(request) + 1]
        if self._requests:
            return None
        if self._typed is not None:
            return self._mark(self._typed)
        self._finish(mark=None, answer_shown=job_says)
        return None

    def _mark(self, last_text: str) -> Mark:
        """The first go is marked, and later steps follow the last."""
        step, drill, scope = self._posed.step, self.question.drill, self.scope
        text = next(iter(self._dead_ends[step.id].values()), last_text)
        carried = carried_sets(drill, step, self._earlier)
        reads = drill.reach(marking_reads(step))
        left_out = [s for s in drill.steps if s.id in reads and s not in self.steps]
        with self._blaming(step):
            mark, answer = mark_answer(step, text, scope, carried, left_out)
            shown = scope.worded(step.describe(answer, scope))
            chart = step.answer_chart(self.question.chart, answer, scope)
        if step.has_value:
            self._earlier.append(Earlier(step, answer, mark.verdict == "right"))
        score = step.score(answer, mark.verdict in ("right", "carried"))
        last = answer if text == last_text else step.read(last_text, scope)[0]
        is_stuck = bool(step.dead_end(last, scope))
        self._learn_reply(mark, score, {} if is_stuck else step.reply(last, scope))
        self._finish(
            mark=mark,
            typed=text.strip(),
            answer_shown=shown,
            went_on_with="" if is_stuck or last is answer else step.describe(last, scope),
            score=score,
            chart=chart,
        )
        return mark

    def _learn_reply(self, mark: Mark, score: float, reply: Mapping[str, Known]) -> None:
        missed = float(score < MISSED_BELOW)
        self._learn({**reply, "right": 1 - missed, "missed": missed, "slip": mark.slip or ""})

    def _learn(self, values: Mapping[str, Known]) -> None:
        """Let formulas read these of the current step. Its own `why` may, so it is posed again."""
        step, reads = self._posed.step, self.question.drill.all_reads
        named = {f"{step.id}.{name}": value for name, value in values.items()}
        if step.readings or not reads.isdisjoint(named):
            self.scope = self.scope.given(named)
            self.current = self.pose(step)

    def _finish(self, **details: Any) -> None:
        picture, hinted = self._picture(self._posed.step, answered=True), self._hints_taken > 0
        self.outcomes.append(Outcome(posed=self._posed, hinted=hinted, picture=picture, **details))
        self._advance()

    def _picture(self, step: Step[Any], *, answered: bool) -> LivePicture | None:
        if not step.picture or (step.picture.later and not answered):
            return None
        question, place = self.question, ("step", self.question.drill.steps.index(step), "picture")
        with blaming(question.entry, place), suppress(NotRunError):
            roof = card_in_story(question.roof, self.scope)
            vendor = self.scope.vendor or question.vendor
            return step.picture.drawn(self.scope, roof, vendor, answered=answered)
        return None

    def _blaming(self, step: Step[Any]) -> AbstractContextManager[None]:
        return blaming(self.question.entry, ("step", self.question.drill.steps.index(step)))
