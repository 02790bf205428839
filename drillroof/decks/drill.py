"""A drill as a deck gives it: a template from which questions are drawn."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from typing import Annotated, Any, Literal, TypeAlias

import msgspec

from drillroof.chart.roofline import ChartRoof, Point, Roofline
from drillroof.decks.fields import (
    DeckTable,
    FormulaField,
    Id,
    NamedFormulas,
    Slot,
    TextField,
    Written,
    formula,
    parse_template,
    written_in,
)
from drillroof.decks.scope import Known, Scope
from drillroof.decks.steps.base import MARK_NAMES, CodingTask, Step
from drillroof.decks.steps.bound import BoundStep
from drillroof.decks.steps.choice import ChoiceStep
from drillroof.decks.steps.formula import FormulaStep
from drillroof.decks.steps.kernel import KernelStep
from drillroof.decks.steps.order import OrderStep
from drillroof.decks.steps.point import PointStep
from drillroof.decks.steps.quantity import QuantityStep
from drillroof.decks.steps.run import RunStep
from drillroof.decks.steps.show import ShowStep
from drillroof.decks.steps.spoken import SpokenStep
from drillroof.expr.syntax import ExprError

LIMIT_STEPS = 60

_READING_S = 20.0
_CHARACTERS_READ_PER_S = 20
# A step that is left out must still be worked, on the way to a later one.
_UNSHOWN_SHARE = 0.5
# How often a step with a `when` is taken to be asked, when a day is planned.
_CONDITIONAL_SHARE = 0.5
# Each step of a case has more to read, and must be weighed against all that came before.
_CASE_PACE = 1.4

AnyStep: TypeAlias = (
    QuantityStep
    | BoundStep
    | ChoiceStep
    | FormulaStep
    | OrderStep
    | PointStep
    | SpokenStep
    | RunStep
    | KernelStep
    | ShowStep
)
Cell: TypeAlias = float | str | bool
Given: TypeAlias = Cell | dict[str, Cell]


class ChartPoint(DeckTable, frozen=True, kw_only=True):
    """A named point on a drill's chart."""

    name: TextField
    intensity: FormulaField
    rate: FormulaField


class DrillChart(DeckTable, frozen=True, kw_only=True):
    """A roofline shown with the prompt. The first peak and bandwidth have the ridge."""

    peaks: NamedFormulas
    bandwidths: NamedFormulas
    points: tuple[ChartPoint, ...] = ()
    hide_values: bool = False

    def drawn(self, scope: Scope) -> Roofline:
        """The chart for one draw."""
        roof = ChartRoof(
            peaks_flops_per_s={name: scope.number(rate) for name, rate in self.peaks.items()},
            bandwidths_bytes_per_s={
                name: scope.number(rate) for name, rate in self.bandwidths.items()
            },
        )
        if not roof.drawable:
            raise ExprError("The chart has no roof. Give it a peak and a bandwidth above zero.")
        points = tuple(
            Point(scope.text(point.name), scope.number(point.intensity), scope.number(point.rate))
            for point in self.points
        )
        return Roofline(roofs=(roof,), points=points, hide_values=self.hide_values, banded=False)


class Drill(DeckTable, frozen=True, kw_only=True, dict=True):
    """A prompt, the names that it draws and derives, and its steps."""

    id: Id
    title: str
    prompt: TextField
    step: Annotated[tuple[AnyStep, ...], msgspec.Meta(min_length=1, max_length=LIMIT_STEPS)]
    level: Annotated[int, msgspec.Meta(ge=1, le=3)] = 2
    core: bool = False
    tags: tuple[str, ...] = ()
    code: str = ""
    given: dict[str, Given | Annotated[list[Given], msgspec.Meta(min_length=1)]] = {}  # noqa: RUF012
    let: NamedFormulas = {}  # noqa: RUF012
    require: FormulaField = 1
    needs: Annotated[dict[str, bool | float | str], "formula"] = {}  # noqa: RUF012
    gpus: tuple[str, ...] = ()
    chart: DrillChart | None = None
    # Ids that it had before, as `DRILL` or `DECK/DRILL`. Their history is its own.
    formerly: tuple[str, ...] = ()
    kind: Literal["drill", "lesson", "code", "case"] = "drill"
    # The lessons and drills that the plan puts before it, as `DRILL` or `DECK/DRILL`.
    after: tuple[str, ...] = ()
    # Whether its text may be put in either vendor's words: wave or warp, LDS or shared memory.
    swap_words: bool = False

    @property
    def steps(self) -> tuple[Step[Any], ...]:
        """The steps, as what they have in common."""
        return self.step

    def steps_shown(self, *, scaffold: bool) -> tuple[Step[Any], ...]:
        """The steps to pose. Without scaffold, jobs stay, and so does a drill of nothing else."""
        bare = tuple(step for step in self.steps if step.readings or not step.scaffold)
        return self.steps if scaffold or not bare else bare

    def step_par_s(self, step: Step[Any], shown: Sequence[Step[Any]], *, is_first: bool) -> float:
        """A step's par. The first includes reading the prompt, and working the steps left out."""
        unshown_s = sum(_likely_s(each) for each in self.steps if each not in shown)
        return self._pace * (_par_s(step) + is_first * (_READING_S + _UNSHOWN_SHARE * unshown_s))

    def par_s(self, *, scaffold: bool) -> float:
        """How long a whole question should take someone who knows it."""
        return self._pace * self._pars_s[scaffold]

    @property
    def _pace(self) -> float:
        return _CASE_PACE if self.kind == "case" else 1

    @cached_property
    def _pars_s(self) -> Mapping[bool, float]:
        whole_s = sum(map(_likely_s, self.steps))
        bare_s = sum(map(_likely_s, self.steps_shown(scaffold=False)))
        without_s = bare_s + _UNSHOWN_SHARE * (whole_s - bare_s)
        return {True: _READING_S + whole_s, False: _READING_S + without_s}

    @property
    def runs_kernels(self) -> bool:
        """Whether it is a lab, which needs a working device."""
        return any(step.needs_device for step in self.steps)

    @property
    def coding(self) -> CodingTask | None:
        """The kernel that it has the user write, if it is a coding exercise."""
        return next(filter(None, (step.coding for step in self.steps)), None)

    @cached_property
    def given_choices(self) -> Mapping[str, list[dict[str, Known]]]:
        """For each given, every value that can be drawn, as the names that it fixes."""
        lists = {
            key: each if isinstance(each, list) else [each] for key, each in self.given.items()
        }
        return {name: [_names_of(name, each) for each in lists[name]] for name in lists}

    @cached_property
    def written(self) -> tuple[Written, ...]:
        """Every formula and text in it."""
        return tuple(written_in(self))

    @cached_property
    def slips(self) -> frozenset[str]:
        """The slips that it can catch."""
        return frozenset(slip for step in self.steps for slip in step.slips.values())

    @cached_property
    def late_names(self) -> Mapping[str, int]:
        """The names that a step gives once it is over, such as `ID.right`, with its position."""
        return {
            f"{step.id}.{name}": position
            for position, step in enumerate(self.steps)
            for name in (*step.readings, *_reply_names(step))
        }

    @cached_property
    def definitions(self) -> Mapping[str, Callable[[Scope], Known]]:
        """How to work out each `let`, each step's value, and each reply that has not been given."""
        return {
            **{name: partial(Scope.value, source=source) for name, source in self.let.items()},
            **{step.id: partial(_key_of, step) for step in self.steps if step.has_value},
            **{
                f"{step.id}.{name}": partial(_model_reply, step, name)
                for step in self.steps
                for name in _reply_names(step)
            },
        }

    @cached_property
    def direct_reads(self) -> Mapping[str, frozenset[str]]:
        """The names that each `let` and each step's value reads."""
        reads = {name: formula(source).names for name, source in self.let.items()}
        for step in self.steps:
            if step.has_value:
                own = (written for written in _marking_formulas(step) if len(written.place) == 1)
                reads[step.id] = names_read(own, step)
        return reads

    @cached_property
    def all_reads(self) -> frozenset[str]:
        """Every name that any formula or text in it reads."""
        return names_read(self.written)

    def reach(self, names: Iterable[str], stop_at: Container[str] = ()) -> set[str]:
        """These names, and all that their definitions read in turn."""
        reached, pending = set(), list(names)
        while pending:
            if (name := pending.pop()) not in reached:
                reached.add(name)
                pending += () if name in stop_at else self.direct_reads.get(name, ())
        return reached


@lru_cache(maxsize=256)
def marking_reads(step: Step[Any]) -> frozenset[str]:
    """The names that a step's key and its mistakes read."""
    return names_read(_marking_formulas(step), step)


def names_read(written: Iterable[Written], step: Step[Any] | None = None) -> frozenset[str]:
    """The drill's names that these formulas and texts read, less those of the step's own."""
    names: set[str] = set()
    for place, role, source in written:
        if role == "text":
            slots = (part for part in parse_template(str(source)) if isinstance(part, Slot))
            names.update(*(slot.formula.names for slot in slots))
        else:
            # A bound step's own names are the three answers, which only its mistakes give.
            knows_own = step and place[-1] in ("answer", "value")
            names |= formula(source).names - set(step.own_names() if step and knows_own else ())
    return frozenset(names)


def _names_of(name: str, given: Given) -> dict[str, Known]:
    """A value fixes its own name. A row fixes `name.field` for each field, and prints as `name`."""
    cells = (
        {name: given} if not isinstance(given, dict) else {f"{name}.{k}": given[k] for k in given}
    )
    if f"{name}.name" in cells:
        cells[name] = cells[f"{name}.name"]
    return {key: cell if isinstance(cell, str) else float(cell) for key, cell in cells.items()}


def _marking_formulas(step: Step[Any]) -> list[Written]:
    formulas = (each for each in written_in(step) if each.role == "formula")
    return [each for each in formulas if each.place[0] not in ("when", "picture")]


def _par_s(step: Step[Any]) -> float:
    reading_s = len(step.text + step.code) / _CHARACTERS_READ_PER_S
    return step.par_s + reading_s + (cue.seconds if (cue := step.cue) else 0)


def _likely_s(step: Step[Any]) -> float:
    return _par_s(step) * (_CONDITIONAL_SHARE if step.is_conditional else 1)


def _reply_names(step: Step[Any]) -> tuple[str, ...]:
    return (*MARK_NAMES, *step.reply_names) if step.form else ()


def _model_reply(step: Step[Any], name: str, scope: Scope) -> Known:
    """A step with no answer counts as given its key. Off the path, it is only that key."""
    if name in ("missed", "slip"):
        return "" if name == "slip" else 0.0
    if not (step.has_value and name == "answer") and not scope.value(step.when):
        return 0.0
    return 1.0 if name == "right" else step.reply(step.keys(scope)[0], scope)[name]


def _key_of(step: Step[Any], scope: Scope) -> Known:
    key: Known = step.keys(scope)[0]
    return key
