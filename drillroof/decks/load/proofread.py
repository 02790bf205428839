"""Faults in what one draw says: a story that its card cannot bear, "1 bytes", and ugly figures."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from drillroof.decks.drill import Drill
from drillroof.decks.fields import Place, Slot, fill, parse_template
from drillroof.decks.hardware import GPU_NAMES, TRAITS, card_in_story, objection
from drillroof.decks.question import Question
from drillroof.decks.scope import NotRunError, Scope
from drillroof.expr.syntax import ExprError

# A word that ends in s after "1" is a plural, unless it is one of these.
_NOT_PLURAL = (
    "is|was|has|as|its|this|less|plus|minus|across|versus|[mnuµ]s|\\w+ss|does|goes|means|gives|"
    "leaves|fits|takes|makes|needs|holds|stays|remains|lies|moves|starts|comes|gets|feeds|allows"
)
_PLURAL = re.compile(rf" (?!(?:{_NOT_PLURAL})\b)[A-Za-z-]+s\b")


class Proofreader:
    """Reads the draws of one drill as a user would see them."""

    def __init__(self, drill: Drill) -> None:
        self._drill = drill
        # Each bare figure in its texts, with the words after it. "1 x 1 filters" is no count.
        self._figures = [
            (place, slot, "" if str(before).endswith(" x ") else str(after))
            for place, role, text in drill.written
            if role == "text"
            for (before, slot), (_, after) in pairwise(pairwise(parse_template(str(text))))
            if isinstance(slot, Slot) and not slot.unit
        ]

    def faults(self, question: Question) -> Iterator[tuple[Place, str]]:
        """The faults that this draw shows."""
        scope = question.scope
        if cause := objection(self._drill, question.roof, scope):
            fix = 'Draw a case that could, or give it more cards in "gpus".'
            yield ("needs",), f"This draw could not happen. {cause}. {fix}"
        # Arithmetic that fails is reported by the step that shows it.
        with suppress(ExprError, NotRunError):
            yield from self._story_faults(question)
        for place, slot, after in self._figures:
            with suppress(ExprError, NotRunError):
                if self._is_shown(place, scope) and (message := self._slip(slot, after, scope)):
                    yield place, message

    def _story_faults(self, question: Question) -> Iterator[tuple[Place, str]]:
        scope = question.scope
        card = card_in_story(question.roof, scope)
        lacking = {name: each for name, each in TRAITS.items() if card and not each.holds(card)}
        if not card or not lacking or self._drill.runs_kernels:
            return
        # A wrong option may say anything, so only the questions and their keys are read.
        said: list[tuple[Place, str]] = [(("prompt",), question.prompt)]
        for index, step in enumerate(self._drill.steps):
            if keys := step.keys(scope):
                text = f"{scope.text(step.ask)}\n{step.describe(keys[0], scope)}"
                said.append((("step", index, "ask"), text))
        for place, text in said:
            for name, trait in lacking.items():
                words = trait.words.replace("CARD", re.escape(card.name.partition(",")[0]))
                if found := re.search(words, text):
                    cause = f'It says "{found[0]}", and {card.name} is not {trait.means}'
                    yield place, f'{cause}. Add "needs.{name} = true" to the drill.'

    def _is_shown(self, place: Place, scope: Scope) -> bool:
        if place[0] != "step":
            return True
        step = self._drill.steps[int(place[1])]
        table = step.mistakes[int(place[3])] if place[2] == "mistake" else step
        return bool(scope.value(table.when))

    def _slip(self, slot: Slot, after: str, scope: Scope) -> str:
        value = slot.formula.value(scope.lookup)
        shown, source = fill(slot, value), slot.formula.text
        if shown == "1" and (noun := _PLURAL.match(after)):
            fix = f'{{if({source} == 1, "ONE", "MANY")}}'
            return f'It reads "1{noun[0]}". Choose the word with {fix}.'
        if isinstance(value, str) or "." not in shown:
            return ""
        # A given is printed as it is used, but a worked figure is long only by chance.
        reads = self._drill.reach(slot.formula.names)
        is_given = source.strip() in scope.fixed and not source.strip().startswith("gpu.")
        most_figures = 4 if reads.isdisjoint(GPU_NAMES) else 3
        figures = shown.partition("e")[0].replace(".", "").lstrip("-0")
        if not is_given and len(figures) > most_figures:
            return f'It prints "{shown}". Write {{{source}:}} for three figures.'
        return ""
