"""What every kind of step has in common, and how a kind describes itself.

A step is played in up to three stages, and has those that it declares: its `cue` is shown until
the user presses Enter, an answer is taken in its `form`, and a job is `run` for its `readings`.
An answer is marked last, so its marking can read what the job found.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Generic, Literal, Protocol, TypeAlias, TypeVar, cast

from drillroof.chart.roofline import Roofline
from drillroof.decks.fields import DeckTable, FormulaField, Id, Place, TextField
from drillroof.decks.picture import StepPicture
from drillroof.decks.scope import Known, Scope
from drillroof.expr.options import read_options
from drillroof.expr.syntax import ExprError
from drillroof.roofs.placement import PlacementRecord
from drillroof.roofs.roof import Roof

if TYPE_CHECKING:
    from drillroof.waves.cards import RuledCard
    from drillroof.waves.exercise import Exercise, ExerciseReport

Answer = TypeVar("Answer")
# What a step has the user do. A mock is put together from these.
Skill: TypeAlias = Literal["recall", "calculate", "diagnose", "explain", "write"]
# Runs a source as the answer to an exercise, by the rules of a card.
Checker: TypeAlias = Callable[["Exercise", str, "RuledCard"], "ExerciseReport"]

# What later steps can read of any step's mark, each as `ID.NAME`.
MARK_NAMES = ("right", "missed", "slip")
_ACRONYMS = re.compile(
    r"(?i)\b(flop|kv|lds|mfu|hfu|dram|l2|gemm|gpu|vgpr|cu|sm|simd|fma|ttft)(s?)\b"
)


class Mistake(DeckTable, frozen=True, kw_only=True):
    """A foreseen answer that is not the key. With `accept`, it is right by another convention.

    `slip` names the habit behind it, which mistakes in many drills can share.
    """

    slip: Id | None = None
    says: TextField = ""
    accept: bool = False
    when: FormulaField = 1


class ValueMistake(Mistake, frozen=True, kw_only=True):
    """A mistake whose answer is one formula."""

    value: FormulaField


@dataclass(frozen=True, slots=True)
class Form:
    """How an answer is given. It is always text, and `way` says how the app helps to write it."""

    how: str
    way: Literal["line", "one", "several", "order", "chart", "source"] = "line"
    # What to type for each of the step's options.
    tokens: tuple[str, ...] = ()
    # The unit that a bare number is taken in.
    unit: str = ""
    # What to say in place of `how` where answers must be worked in the head.
    how_to_estimate: str = ""


@dataclass(frozen=True, slots=True)
class Cue:
    """A wait for Enter: `how` tells a reader of plain text, and `button` a user of the app."""

    how: str
    button: str
    # If above zero, the wait is timed, and the app ends it after this long.
    seconds: int = 0


@dataclass(frozen=True, slots=True)
class CodingTask:
    """A kernel to write. `task` is its form as a deck names it, and `title` the same in words."""

    task: str
    title: str
    minutes: float
    starter: str
    solution: str
    # Works out what the checker runs. It raises ExprError for a step that has faults.
    exercise: Callable[[], "Exercise"]


class KernelRunner(Protocol):
    """What a job may ask of the user's device. A face supplies it, since decks reach no device."""

    def roof(self) -> Roof:
        """The device's measured roof."""

    def place(self, kernel: str) -> PlacementRecord:
        """Where a rung, or the kernel of a manifest, lands on that roof."""

    def check(self, exercise: "Exercise", text: str) -> "ExerciseReport":
        """The report on a coding exercise's source."""


@dataclass(frozen=True, slots=True)
class JobResult:
    """What a step's job found: a value for each of its `readings`, and a line for the user."""

    readings: Mapping[str, Known]
    says: str


class Step(DeckTable, Generic[Answer], tag_field="kind", frozen=True, kw_only=True):
    """One part of a drill. Code outside `steps/` knows a kind only by these members."""

    # The time that it takes someone who knows it, apart from a timed cue.
    par_s: ClassVar[float]
    # Whether a quick right answer may be luck.
    guessable: ClassVar[bool] = False
    # Whether formulas can read this step's id, and so carry its answer forward.
    has_value: ClassVar[bool] = False
    # What its job finds. Later steps read each as `ID.NAME`. A step with none has no job.
    readings: ClassVar[tuple[str, ...]] = ()
    needs_device: ClassVar[bool] = False

    id: Id
    # What is read before the question: a few sentences, and code that stands as it is.
    text: TextField = ""
    code: str = ""
    picture: StepPicture | None = None
    ask: TextField
    hint: TextField = ""
    why: TextField = ""
    scaffold: bool = False
    when: FormulaField = 1

    @property
    def kind(self) -> str:
        """The `kind` that a deck gives it."""
        return str(self.__struct_config__.tag)

    @property
    def needs_own_device(self) -> bool:
        """Whether its job has no recording that could stand in for a device."""
        return False

    @property
    def label(self) -> str:
        """The id as a heading: `kv_bytes` is "KV bytes"."""
        words = re.sub("[_-]+", " ", self.id).strip().capitalize()
        return _ACRONYMS.sub(lambda found: found[1].upper() + found[2], words)

    @property
    def is_conditional(self) -> bool:
        """Whether it has a `when`."""
        return self.when != 1

    @property
    def only_shows(self) -> bool:
        """Whether it has neither an answer nor a job, and so nothing to report."""
        return not self.form and not self.readings

    @property
    def cue(self) -> Cue | None:
        """The wait before its answer or its job, if there is one."""
        return None

    @property
    def form(self) -> Form | None:
        """How it is answered. With None, it takes no answer and is neither marked nor logged."""
        return None

    @property
    def coding(self) -> CodingTask | None:
        """The kernel that it has the user write, if any. That needs the `inspect` extra."""
        return None

    @property
    def skill(self) -> Skill:
        """What it has the user do."""
        return "recall"

    @property
    def hints(self) -> tuple[str, ...]:
        """Its hints, in the order that they are given."""
        return (self.hint,) if self.hint else ()

    @property
    def mistakes(self) -> tuple[Mistake, ...]:
        """Its `mistake` tables, if its kind takes any."""
        return getattr(self, "mistake", ())

    @property
    def slips(self) -> Mapping[Place, str]:
        """The slips that it can catch, by the place in its table that names each."""
        return {("mistake", at, "slip"): m.slip for at, m in enumerate(self.mistakes) if m.slip}

    @property
    def reply_names(self) -> tuple[str, ...]:
        """What later steps can read of the user's answer, each as `ID.NAME`."""
        return ("answer",) if self.has_value else ()

    def reply(self, answer: Answer, scope: Scope) -> Mapping[str, Known]:
        """The value of each of `reply_names`."""
        return dict.fromkeys(self.reply_names, cast(Known, answer))

    def run(self, runner: KernelRunner, scope: Scope, typed: str) -> JobResult:
        """Do its job, which may take long. Raises DrillroofError if it cannot be done."""
        raise NotImplementedError

    def keys(self, scope: Scope) -> tuple[Answer, ...]:
        """The right answers, the one to show first. Empty if the user marks it, or nobody does."""
        return ()

    def model_answer(self, scope: Scope) -> str:
        """What the user marks their own answer against."""
        return ""

    def read(self, text: str, scope: Scope) -> tuple[Answer, ...]:
        """What typed text could mean, or ExprError with the reason."""
        raise ExprError("This step takes no answer. Press Enter.")

    def write(self, answer: Answer, scope: Scope) -> str:
        """Text that reads back as this answer."""
        raise NotImplementedError

    def describe(self, answer: Answer, scope: Scope) -> str:
        """An answer as feedback shows it."""
        return self.write(answer, scope)

    def describe_key(self, key: Answer, scope: Scope) -> str:
        """The key as feedback shows it."""
        return self.describe(key, scope)

    def dead_end(self, answer: Answer, scope: Scope) -> str:
        """What a wrong answer leads to, if the user is to read that and have another go."""
        return ""

    def echo(self, readings: tuple[Answer, ...], scope: Scope) -> str:
        """What was read, shown while typing. It never depends on the key."""
        return self.describe(readings[0], scope)

    def matches(self, answer: Answer, expected: Answer, scope: Scope) -> bool:
        """Whether an answer is near enough to an expected one."""
        return answer == expected

    def score(self, answer: Answer, is_sound: bool) -> float:
        """From 0 to 1. An answer is sound if it is right, or follows from an earlier error."""
        return float(is_sound)

    def likeliest(self, readings: tuple[Answer, ...], scope: Scope) -> Answer:
        """The reading to carry forward when none matches anything."""
        return readings[0]

    def foreseen(self, scope: Scope) -> Iterator[tuple[Mistake, Answer]]:
        """The mistakes that apply to this draw, each with the answer that it gives."""
        return iter(())

    def shows(self, answer: Answer, mistaken: Answer, scope: Scope) -> bool:
        """Whether an answer shows the mistake that gives `mistaken`."""
        return self.matches(answer, mistaken, scope)

    def remark(self, answer: Answer, scope: Scope) -> str:
        """What there is to say about an answer that shows no mistake."""
        return ""

    def convention(self, text: str, scope: Scope) -> tuple[str, Answer] | None:
        """If the text is the key under a convention that holds in any deck: why, and as what."""
        return None

    def choices(self, scope: Scope) -> tuple[str, ...]:
        """What the user picks from, in the order shown."""
        return ()

    def picked(self, text: str, scope: Scope) -> Sequence[int]:
        """The positions of the options that text picks, even if it is not yet a whole answer."""
        try:
            return read_options(text, options) if (options := self.choices(scope)) else ()
        except ExprError:
            return ()

    def chart(self, drawn: Roofline | None, scope: Scope) -> Roofline | None:
        """The chart to answer on, given the drill's own."""
        return drawn

    def answer_chart(
        self, drawn: Roofline | None, answer: Answer | None, scope: Scope
    ) -> Roofline | None:
        """A chart that shows the key, once the step is marked."""
        return None

    def own_names(self) -> Mapping[str, Known]:
        """Names that only this step's formulas know."""
        return {}

    def faults(self) -> Iterable[tuple[str, str]]:
        """Each key of its table that is wrong whatever is drawn, with the cause and the fix."""
        return ()

    def drawn_faults(self, scope: Scope, *, measured: bool) -> Iterable[tuple[str, str]]:
        """As `faults`, for one draw. `measured` says whether a job came before it."""
        return ()

    def proof_faults(self, check: Checker) -> Iterable[tuple[str, str]]:
        """As `faults`, for those that only running its own kernels shows."""
        return ()
