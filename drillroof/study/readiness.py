"""Readiness by topic: how recent first tries went. A topic is a deck."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from drillroof.decks.deck import Deck
from drillroof.study.planning.progress import Progress

Verdict: TypeAlias = Literal["new", "begun", "stale", "shaky", "close", "ready"]

RECENT_DAYS = 14
# A topic is ready at this share right, over at least this many of its drills.
READY_SHARE, ENOUGH_DRILLS = 0.8, 5
_SHAKY_SHARE = 0.6


@dataclass(frozen=True, slots=True, kw_only=True)
class Topic:
    """A deck's recent first tries: `right` of `steps` with no hint, over `drills` of them.

    `covered` is how far those drills go towards enough. `begun` also counts lessons done for it.
    """

    deck: Deck
    drills: int
    steps: int
    right: int
    covered: float
    begun: float
    verdict: Verdict

    @property
    def share(self) -> float:
        """The share right, scaled down while it rests on too few drills."""
        return self.covered * self.right / max(self.steps, 1)


def readiness(progress: Progress) -> list[Topic]:
    """Each topic that the user's tracks hold, or in which something has been tried."""
    entries = (entry for entry in progress.library.entries.values() if entry.drill.kind != "lesson")
    offered = {entry.deck for entry in entries if progress.is_in_tracks(entry)}
    topics = (_topic(deck, progress) for deck in progress.library.decks.values())
    return [topic for topic in topics if topic.deck in offered or topic.steps]


def _topic(deck: Deck, progress: Progress) -> Topic:
    tries = [r.last_try for e in deck.entries if (r := progress.history(e)) and r.last_try]
    recent = [each for each in tries if (progress.today - each.day).days <= RECENT_DAYS]
    steps, right = sum(each.steps for each in recent), sum(each.right for each in recent)
    enough = max(min(ENOUGH_DRILLS, len(deck.entries)), 1)
    covered = min(len(recent) / enough, 1)
    lessons = {*progress.lessons} & {e for d in deck.entries for e in progress.library.before(d)}
    # All of a topic's lessons count as much as one of its drills.
    taught = sum(map(progress.is_done, lessons)) / max(len(lessons), 1) / enough
    verdict: Verdict
    if not steps:
        verdict = "stale" if tries else "new"
    elif right < _SHAKY_SHARE * steps:
        verdict = "shaky"
    elif covered < 1:
        verdict = "begun"
    else:
        verdict = "ready" if right >= READY_SHARE * steps else "close"
    return Topic(
        deck=deck,
        drills=len(recent),
        steps=steps,
        right=right,
        covered=covered,
        begun=max(covered, taught),
        verdict=verdict,
    )
