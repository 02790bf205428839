"""Questions on their way into the log, and misses on their way back out."""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

from drillroof.decks.attempt import Attempt
from drillroof.decks.deck import Deck, DeckFile, Entry
from drillroof.decks.load import FORMAT as DECK_FORMAT
from drillroof.decks.load.read import read_drill, write_drill
from drillroof.decks.question import Question
from drillroof.errors import DrillroofError
from drillroof.study.planning.progress import prompt_checksum
from drillroof.study.record.events import LONGEST_STEP_S, Answered, Asked, DrillVersion, new_id
from drillroof.study.record.log import Log
from drillroof.text import printable


@dataclass(frozen=True, slots=True)
class Miss:
    """A past question with a missed step, in the words that were printed."""

    asked: Asked
    answers: tuple[Answered, ...]

    @property
    def slips(self) -> tuple[str, ...]:
        """The slips that it showed."""
        return tuple(dict.fromkeys(answer.slip for answer in self.answers if answer.slip))


def question_events(
    question: Question, at: datetime, formerly: str = ""
) -> tuple[DrillVersion, Asked]:
    """All that is needed to print a question, or draw it again, without its deck."""
    definition = write_drill(question.drill)
    checksum = hashlib.sha256(definition.encode()).hexdigest()[:24]
    version = DrillVersion(id=checksum, at=at, definition=definition, deck_format=DECK_FORMAT)
    return version, Asked(
        id=new_id(),
        at=at,
        drill=question.entry.id,
        formerly=formerly,
        deck_title=question.entry.deck.title,
        title=question.drill.title,
        prompt_checksum=prompt_checksum(question.entry),
        prompt=question.prompt,
        code=question.code,
        source=version.id,
        seed=question.seed,
        gpu=question.gpu,
        estimate=question.scope.estimate,
        vendor=question.vendor,
    )


def answer_event(
    attempt: Attempt, asked: Asked, mode: str, at: datetime, step_seconds: list[float], opens: bool
) -> Answered:
    """The step that has just been marked. Its time includes what was shown on the way to it."""
    *earlier, outcome = attempt.outcomes
    shown = takewhile(lambda each: each.posed.step.only_shows, reversed(earlier))
    span = range(len(earlier) - len(list(shown)), len(attempt.outcomes))
    step_par_s = attempt.question.drill.step_par_s
    posed, mark = outcome.posed, outcome.mark
    assert mark
    return Answered(
        id=new_id(),
        at=at,
        question=asked.id,
        drill=asked.drill,
        mode=mode,
        step=posed.step.id,
        kind=posed.step.kind,
        guessable=posed.step.guessable,
        last=not attempt.has_more_to_mark(),
        opens_sitting=opens,
        verdict=mark.verdict,
        score=outcome.score,
        hinted=outcome.hinted,
        slip=None if mode == "lesson" else mark.slip,
        catches=tuple(sorted(set(posed.step.slips.values()))),
        seconds=round(min(sum(step_seconds[n] for n in span), LONGEST_STEP_S), 2),
        par_s=sum(
            step_par_s(attempt.outcomes[n].posed.step, attempt.steps, is_first=not n) for n in span
        ),
        label=posed.label,
        ask=posed.ask,
        options=posed.options,
        typed=printable(outcome.typed),
        said=posed.said,
        headline=outcome.headline,
        says=mark.says,
        key=posed.key_shown,
        why=posed.why or posed.model,
    )


def past_misses(log: Log, limit: int, skip: int) -> list[Miss]:
    """Missed questions, newest first."""
    return [
        Miss(asked, tuple(event for event in events if isinstance(event, Answered)))
        for events in log.try_to(lambda database: database.missed_questions(limit, skip)) or ()
        for asked in events
        if isinstance(asked, Asked)
    ]


def entry_as_asked(log: Log, asked: Asked) -> Entry:
    """The drill as it was then, whatever has become of its deck."""
    kept = log.use(lambda database: database.event(asked.source))
    drill = isinstance(kept, DrillVersion) and read_drill(kept.definition, kept.deck_format)
    if not drill:
        raise DrillroofError(
            f"“{asked.title}” can no longer be drawn as it was. Practise it from its deck."
        )
    deck = Deck(asked.drill.partition("/")[0], asked.deck_title, DeckFile(log.path, ""))
    return Entry(deck, drill, 0)
