"""The course: the lessons and drills still to be met, in the order that a teacher would take."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from drillroof.decks.deck import Entry
from drillroof.study.planning.progress import Progress

# New work gets about this share of the minutes left. Reviews, exercises and mocks take the rest.
NEW_SHARE = 0.4
# How many drills follow each lesson: the most that leave time to reach the last lesson.
_FOLLOWING = (3, 2, 1)


@dataclass(frozen=True, slots=True)
class Course:
    """The lessons and drills that are still to be met, in three lists that each extend the last."""

    # Each lesson, with the drills that follow it.
    lessons: list[Entry]
    # Those, and then the core drills.
    main: list[Entry]
    # Those, and then every other drill.
    whole: list[Entry]
    # Whether the days left are too few for a full set of drills after every lesson.
    is_hurried: bool


def course_of(progress: Progress) -> Course:
    """What is left of the course in the user's tracks."""
    drills = _teaching_order(progress.on_offer("drill"))
    lessons = [lesson for lesson in progress.on_offer("lesson") if not progress.is_excused(lesson)]
    places = {lesson: at for at, lesson in enumerate(progress.lessons)}
    users: defaultdict[Entry | None, list[Entry]] = defaultdict(list)
    for drill in drills:
        needed = places.keys() & progress.library.before(drill)
        users[max(needed, key=places.__getitem__, default=None)].append(drill)
    for following in _FOLLOWING:
        steps = [each for lesson in lessons for each in (lesson, *users[lesson][:following])]
        taught = _with_groundwork(steps, progress)
        if progress.total_s(taught) <= NEW_SHARE * progress.time_left_s:
            break
    main = _with_groundwork([*taught, *(drill for drill in drills if drill.drill.core)], progress)
    return Course(
        taught, main, _with_groundwork([*main, *drills], progress), following < _FOLLOWING[0]
    )


def _teaching_order(entries: Iterable[Entry]) -> list[Entry]:
    """Core first, then easier first, and within those a drill from each deck in turn."""
    places: Counter[tuple[str, bool, int]] = Counter()
    ranks = {}
    for entry in entries:
        drill = entry.drill
        places[entry.deck.id, drill.core, drill.level] += 1
        ranks[entry] = (not drill.core, drill.level, places[entry.deck.id, drill.core, drill.level])
    return sorted(ranks, key=ranks.__getitem__)


def _with_groundwork(wanted: Iterable[Entry], progress: Progress) -> list[Entry]:
    """Those that have not been met, each after whatever it still waits for."""
    before = progress.library.before
    ordered: dict[Entry, None] = {}
    for entry in wanted:
        if entry not in ordered and not progress.is_met(entry):
            # What comes earlier has fewer before it, so this order is a sound one.
            groundwork = sorted(progress.waits_for(entry), key=lambda e: (len(before(e)), e.id))
            ordered |= dict.fromkeys([*groundwork, entry])
    return list(ordered)
