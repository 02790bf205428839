"""Draw a question from a drill. The same drill, seed and roof give the same question."""

import random
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain, count, islice

from drillroof.chart.roofline import Roofline
from drillroof.decks.deck import Entry
from drillroof.decks.drill import Drill
from drillroof.decks.fields import Place
from drillroof.decks.glossary import Vendor, vendors_in
from drillroof.decks.hardware import candidate_roofs, gpu_readings, objection, reads_gpu
from drillroof.decks.load.validate import static_faults
from drillroof.decks.scope import Known, NotRunError, Scope
from drillroof.errors import DrillroofError
from drillroof.expr.evaluate import Value
from drillroof.expr.syntax import ExprError
from drillroof.roofs.roof import Roof

LIMIT_REDRAWS = 400
_TRIES_A_ROOF = 20
# Draws times the characters of the drill's formulas, over all roofs. It is a few seconds' work.
_MOST_WORK = 15_000_000
# How many draws could not happen on the card. It is kept with the card's figures, so that a past
# question is drawn again as it was.
_PASSED_OVER = "gpu.passed_over"


class DrillError(DrillroofError):
    """A drill cannot be asked. The message gives its file, line, cause and fix."""


@dataclass(frozen=True, slots=True)
class Question:
    """A drill with its numbers drawn. `roof` is None if it reads no hardware."""

    entry: Entry
    seed: int
    roof: Roof | None
    scope: Scope
    chart: Roofline | None
    # The vendor that the user had chosen. Its words are those of `scope.vendor`.
    vendor: Vendor | None = None

    @property
    def drill(self) -> Drill:
        """What it was drawn from."""
        return self.entry.drill

    @property
    def title(self) -> str:
        """The drill's title, in this question's words."""
        return self.scope.worded(self.drill.title)

    @property
    def prompt(self) -> str:
        """The drill's prompt, with this draw's figures in it."""
        return self.scope.prompt

    @property
    def code(self) -> str:
        """The drill's code, with this draw's givens in it."""
        return self.scope.code(self.drill.code)

    @property
    def gpu(self) -> dict[str, Value]:
        """The `gpu` names that it was drawn with."""
        names = (name for name in self.scope.fixed if name.partition(".")[0] == "gpu")
        return {name: self.scope.lookup(name) for name in names}


@contextmanager
def blaming(entry: Entry, place: Place) -> Iterator[None]:
    """Report arithmetic that fails as a fault at this place in the drill."""
    try:
        yield
    except ExprError as error:
        raise DrillError(entry.fault(place, str(error))) from None
    except NotRunError as error:
        cause = f'It needs "{error}" from a step that was not run. Give both the same "when".'
        raise DrillError(entry.fault(place, cause)) from None


def draw(
    entry: Entry,
    seed: int,
    roof: Roof | None = None,
    *,
    estimate: bool = False,
    gpu: Mapping[str, Value] | None = None,
    vendor: Vendor | None = None,
) -> Question:
    """Draw on `roof` if it suits the drill, else on a datasheet. A lab draws only on `roof`.

    With a past question's `gpu`, no roof is chosen and those figures are used again.
    A `vendor`'s cards are drawn where the drill allows it.
    """
    if faults := static_faults(entry):
        raise DrillError("\n".join(faults))
    drill = entry.drill
    if drill.kind == "lesson":
        vendor = vendor or "amd"  # So that one lesson after another has the same card and words.
    salt = f"{drill.id}:{seed}"
    roofs: Iterator[Roof | None] = iter([None])
    if reads_gpu(drill) and not gpu:
        roofs = candidate_roofs(drill, roof, vendor, random.Random(salt))
        if not (first := next(roofs, None)):
            cause = "No roof has all that it reads and needs. Ask less, or give it in the prompt."
            raise DrillError(entry.fault(("require",), cause))
        roofs = chain([first], roofs)
    blank = Scope(drill.definitions, gpu or {}, salt, estimate, vendor)
    with blaming(entry, ("require",)):
        found = _again(drill, blank) if gpu else _likeliest(drill, roofs, blank)
    if not found:
        cause = f"require never held in {LIMIT_REDRAWS} draws. Loosen it, or widen the givens."
        raise DrillError(entry.fault(("require",), cause))
    roof, scope = found
    with blaming(entry, ("prompt",)):
        scope = replace(scope, vendor=None)
        if drill.swap_words:
            scope = replace(scope, vendor=_whose_words(scope.text(drill.prompt), scope, vendor))
        prompt = scope.text(drill.prompt)
    with blaming(entry, ("chart",)):
        chart = drill.chart.drawn(scope) if drill.chart else None
    return Question(entry, seed, roof, replace(scope, prompt=prompt), chart, vendor)


def _whose_words(prompt: str, scope: Scope, chosen: Vendor | None) -> Vendor | None:
    """The vendor of the card in the question, or else the user's. With both in it, neither."""
    named = vendors_in(f"{prompt} {scope.fixed.get('gpu.vendor', '')}")
    return chosen if not named else named[0] if len(named) == 1 else None


def _again(drill: Drill, past: Scope) -> tuple[None, Scope] | None:
    passed_over = int(past.number(_PASSED_OVER)) if _PASSED_OVER in past.fixed else 0
    draws = enumerate(_draws(drill, past, count()))
    return next(((None, scope) for at, scope in draws if at == passed_over), None)


def _likeliest(
    drill: Drill, roofs: Iterable[Roof | None], blank: Scope
) -> tuple[Roof | None, Scope] | None:
    """The first draw that could happen. If none could, the first that meets `require`.

    A draw that is replaced keeps its verdicts, or moves to the next roof. Otherwise a card that
    sustains little of its peak would never be compute-bound, and its name would be the answer.
    """
    first = possible = None
    tries = count()
    for roof in roofs:
        hardware = blank.given(gpu_readings(roof)) if roof else blank
        verdicts = None
        for passed_over, drawn in enumerate(islice(_draws(drill, hardware, tries), _TRIES_A_ROOF)):
            scope = drawn.given({_PASSED_OVER: float(passed_over)}) if passed_over else drawn
            first = first or (roof, scope)
            if not objection(drill, roof, scope):
                if verdicts is None or verdicts == _verdicts(drill, scope):
                    return roof, scope
                possible = possible or (roof, scope)
            elif verdicts is None:
                verdicts = _verdicts(drill, scope)
    return possible or first


def _verdicts(drill: Drill, scope: Scope) -> list[Known]:
    with suppress(ExprError):
        return [scope.known(step.id) for step in drill.steps if step.guessable and step.has_value]
    return []


def _draws(drill: Drill, hardware: Scope, tries: Iterator[int]) -> Iterator[Scope]:
    """Each new draw of the givens that meets `require`, those with another vendor's card last.

    `tries` counts the draws made for this question, on any roof.
    """
    generator = random.Random(f"{hardware.seed}:given")
    lists = drill.given_choices.values()
    characters = sum(len(str(each.source)) for each in drill.written if each.role == "formula")
    tried, foreign = set(), []
    for _ in range(LIMIT_REDRAWS):
        picks = tuple(generator.randrange(len(choices)) for choices in lists)
        if picks not in tried:
            tried.add(picks)
            if next(tries) * characters > _MOST_WORK:
                raise ExprError('It takes too long to draw. Loosen "require", or shorten formulas.')
            values: dict[str, Known] = {}
            for choices, pick in zip(lists, picks, strict=True):
                values |= choices[pick]
            if not (scope := hardware.given(values)).value(drill.require):
                continue
            if hardware.vendor and set(vendors_in(str(list(values.values())))) - {hardware.vendor}:
                foreign.append(scope)
            else:
                yield scope
    yield from foreign
