"""Where the user stands with each drill of today's library."""

import math
import zlib
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from functools import cached_property
from typing import Literal, TypeAlias

from msgspec.structs import replace

from drillroof.decks.deck import Entry
from drillroof.decks.load.library import Library
from drillroof.locations import measurements_dir
from drillroof.study.planning.dates import FURTHEST_DAYS
from drillroof.study.record.schedule import Schedule
from drillroof.study.record.summary import Day, DrillHistory, Summary

Standing: TypeAlias = Literal["new", "due", "learning", "mastered", "done"]

# A placement round this good vouches for the decks that it had no time to reach.
_CONVINCING_QUESTIONS, _CONVINCING_SHARE = 4, 0.8
_WHOLE_DAY_SHARE = 0.85
_STUCK_MISSES = 2


def prompt_checksum(entry: Entry) -> int:
    """A checksum of a drill's prompt, which helps to recognise it after a rename."""
    return zlib.crc32(entry.drill.prompt.encode())


class Progress:
    """Where the user stands with each drill on one day. Make a new one after any answer."""

    def __init__(self, library: Library, summary: Summary, today: date) -> None:
        self.library, self.summary, self.today = library, summary, today
        self.settings = summary.settings
        self.done_today = summary.days.get(today, Day())
        self.pace = summary.pace(today)
        self.last_practised = max((day for day in summary.days if day < today), default=None)
        self._schedules: dict[Entry, Schedule | None] = {}
        self._offers: dict[str, list[Entry]] = {}

    def history(self, entry: Entry) -> DrillHistory | None:
        """The drill's history, under its present id or a former one."""
        drills = self.summary.drills
        return drills.get(entry.id) or drills.get(self.former_ids.get(entry.id, entry.id))

    def schedule(self, entry: Entry) -> Schedule | None:
        """The drill's schedule. None until it has been finished or missed, and for a lesson."""
        if entry not in self._schedules:
            history = self.history(entry)
            schedule = history.schedule if history and entry.drill.kind != "lesson" else None
            if schedule and schedule.is_ahead_of(self.today):
                # It was last answered under a clock that ran ahead, so its due date means nothing.
                schedule = replace(schedule, reviewed=self.today - timedelta(1), due=self.today)
            self._schedules[entry] = schedule
        return self._schedules[entry]

    def standing(self, entry: Entry) -> Standing:
        """One word for where the user stands with a drill."""
        schedule = self.schedule(entry)
        if schedule is None:
            return "done" if self.is_done(entry) else "new"
        if schedule.due <= self.today:
            return "due"
        return "mastered" if schedule.mastered else "learning"

    def is_mastered(self, entry: Entry) -> bool:
        """Whether the drill is mastered, so that its scaffold steps are left out."""
        schedule = self.schedule(entry)
        return schedule is not None and schedule.mastered

    def was_just_missed(self, entry: Entry) -> bool:
        """Whether it was missed on the last day of practice before today."""
        schedule = self.schedule(entry)
        return (
            schedule is not None
            and not schedule.clean_days
            and schedule.reviewed == self.last_practised
        )

    @property
    def is_beginner(self) -> bool:
        """Whether the user chose that level, or chose none and did not come with a history."""
        level = self.settings.level
        return level == "beginner" if level else not self.summary.began_unasked

    @property
    def needs_placing(self) -> bool:
        """Whether the user says that they are experienced, and has yet to show it."""
        is_placed = any(history.placed is not None for history in self.summary.drills.values())
        return self.settings.level == "experienced" and not is_placed

    @cached_property
    def lessons(self) -> list[Entry]:
        """Every lesson, in the order of the decks."""
        return [entry for entry in self.library.entries.values() if entry.drill.kind == "lesson"]

    @property
    def next_lesson(self) -> Entry | None:
        """The first lesson that is not done. Those excused or in other tracks come last."""
        undone = (lesson for lesson in self.lessons if not self.is_done(lesson))
        return min(
            undone, key=lambda e: self.is_excused(e) or not self.is_in_tracks(e), default=None
        )

    def is_done(self, lesson: Entry) -> bool:
        """Whether the lesson has been played to its last question."""
        history = self.history(lesson)
        return history is not None and history.finished is not None

    @property
    def finished_today(self) -> list[Entry]:
        """The lessons played to their end today, then all else that was answered."""
        days = {
            e: schedule.reviewed
            for e in self.library.entries.values()
            if (schedule := self.schedule(e))
        }
        ended = {e: r.finished for e in self.lessons if (r := self.history(e))}
        return [entry for entry, day in (*ended.items(), *days.items()) if day == self.today]

    def is_excused(self, entry: Entry) -> bool:
        """Whether it is a lesson or an unseen warm-up that the user has no need of."""
        if entry.drill.kind == "lesson":
            return entry in self._excused_lessons
        is_warm_up = entry.drill.kind == "drill" and entry.drill.level == 1
        return is_warm_up and entry.deck.id in self._placed_decks and not self.schedule(entry)

    def is_met(self, entry: Entry) -> bool:
        """Whether the course is past it: it is done, tried or excused."""
        if self.schedule(entry):
            return not self.waits_for(entry)
        return self.is_done(entry) or self.is_excused(entry)

    def waits_for(self, entry: Entry) -> frozenset[Entry]:
        """What must still come before it. A drill that the user has practised waits for nothing."""
        history = self.schedule(entry) and self.history(entry)
        if history and (history.practised or self.summary.began_unasked):
            return frozenset()
        return self.library.before(entry) & self._unmet

    def is_taught(self, entry: Entry) -> bool:
        """Whether a planned mock may ask it: it waits for nothing, and is core or has been met."""
        return bool(entry.drill.core or self.schedule(entry)) and not self.waits_for(entry)

    def on_offer(self, kind: str) -> list[Entry]:
        """The entries of a kind in the user's tracks that can be asked on this machine."""
        if kind not in self._offers:
            entries = self.library.entries.values()
            able = [e for e in entries if e.drill.kind == kind and self._can_ask(e)]
            # The only deck of a chosen track may have gone since.
            has_tracks = any(map(self.is_in_tracks, entries))
            self._offers[kind] = list(filter(self.is_in_tracks, able)) if has_tracks else able
        return self._offers[kind]

    def cost_s(self, entry: Entry) -> float:
        """What it is likely to take. A drill goes at the user's pace, with any comeback."""
        pace = self.pace if entry.drill.kind == "drill" else 1
        return pace * entry.drill.par_s(scaffold=not self.is_mastered(entry))

    def total_s(self, entries: Iterable[Entry]) -> float:
        """The likely time for all of these."""
        return sum(map(self.cost_s, entries))

    def is_in_tracks(self, entry: Entry) -> bool:
        """Whether the drill is in a chosen track. One with no tags is in every track."""
        tracks, tags = self.settings.tracks, entry.drill.tags
        return not tracks or not tags or any(tag in tracks for tag in tags)

    @property
    def days_left(self) -> int | None:
        """Days until the interview: 0 on the day. None after it, or if a wrong clock set it."""
        days = (self.settings.interview - self.today).days if self.settings.interview else -1
        return days if 0 <= days <= FURTHEST_DAYS else None

    def left_today_s(self, set_aside_s: float = 0) -> float:
        """Time still to fill. Most of a day's questions finish the plan, however quickly done."""
        daily_s, done = self.settings.daily_minutes * 60, self.done_today
        done_s = max(done.par_s * self.pace, done.seconds)
        if done_s and done_s + set_aside_s >= _WHOLE_DAY_SHARE * daily_s:
            return 0
        return daily_s - set_aside_s - done.seconds

    @property
    def time_left_s(self) -> float:
        """Practice time from now to the interview's eve. With no date there is no end to it."""
        if self.days_left is None:
            return math.inf
        return self.left_today_s() + max(self.days_left - 1, 0) * 60 * self.settings.daily_minutes

    @cached_property
    def habits(self) -> list[str]:
        """The slips that keep being made, commonest first."""
        slips = self.summary.slips
        return sorted((s for s in slips if slips[s].is_habit), key=lambda s: -slips[s].count)

    @cached_property
    def former_ids(self) -> dict[str, str]:
        """For each drill with no history of its own, the vanished drill whose history it takes.

        That is the one that its deck names in `formerly`, or else one that looks like it.
        """
        entries, drills = self.library.entries, self.summary.drills
        vanished = {
            likeness: old_id
            for old_id, history in drills.items()
            if old_id not in entries
            for likeness in _likenesses(old_id, history.title, history.prompt_checksum)
        }
        unseen = {i: entry for i, entry in entries.items() if vanished and i not in drills}
        heirs: dict[str, str] = {}
        for new_id, entry in unseen.items():
            named = (self.summary.renamed.get(each, each) for each in entry.former_ids)
            if old_id := next((i for i in named if i in drills and i not in entries), None):
                heirs.setdefault(old_id, new_id)
        for new_id, entry in unseen.items():
            looks = _likenesses(new_id, entry.drill.title, prompt_checksum(entry))
            old_id = next((vanished[each] for each in looks if each in vanished), None)
            if old_id and new_id not in heirs.values():
                heirs.setdefault(old_id, new_id)
        return {new_id: old_id for old_id, new_id in heirs.items()}

    def _can_ask(self, entry: Entry) -> bool:
        if entry.drill.kind == "code":
            from drillroof.waves.build.compiler import available

            return available()
        if entry.drill.kind == "lesson" and not any(step.form for step in entry.drill.steps):
            return False  # Only an answer can record that it is done.
        # With no device, a shipped kernel's recorded time stands in for its run.
        return not any(step.needs_own_device for step in entry.drill.steps) or self._has_device

    @cached_property
    def _has_device(self) -> bool:
        if not measurements_dir().exists():
            return False  # Most users start without the readers of a measurement.
        from drillroof.roofs.store import saved_measurements

        return bool(saved_measurements())

    @cached_property
    def _unmet(self) -> frozenset[Entry]:
        needed = {each for e in self.library.entries.values() for each in self.library.before(e)}
        untried = (each for each in needed if self.standing(each) == "new")
        return frozenset(e for e in untried if not self.is_excused(e) and self._can_ask(e))

    @cached_property
    def _placed(self) -> dict[Entry, bool]:
        """Whether each drill that the placement round asked was passed."""
        histories = ((entry, self.history(entry)) for entry in self.library.entries.values())
        return {
            e: history.placed for e, history in histories if history and history.placed is not None
        }

    @property
    def _is_convincing(self) -> bool:
        passed = sum(self._placed.values())
        return passed >= max(_CONVINCING_QUESTIONS, _CONVINCING_SHARE * len(self._placed))

    @cached_property
    def _placed_decks(self) -> set[str]:
        results = {entry.deck.id: passed for entry, passed in self._placed.items()}
        return {deck for deck in self.library.decks if results.get(deck, self._is_convincing)}

    @cached_property
    def _excused_lessons(self) -> set[Entry]:
        """The lessons behind a drill that was passed.

        A user who is experienced, or placed well, is excused all but those behind a failed drill.
        """
        results = dict(self._placed)
        for entry in () if self.is_beginner else self.library.entries.values():
            if (schedule := self.schedule(entry)) and (
                schedule.clean_days or schedule.lapses >= _STUCK_MISSES
            ):
                results[entry] = bool(schedule.clean_days)
        shown, doubted = (
            {each for e in results if results[e] == passed for each in self.library.before(e)}
            for passed in (True, False)
        )
        trusted = not self.is_beginner or self._is_convincing
        return {e for e in self.lessons if e in shown or (trusted and e not in doubted)}


def _likenesses(full_id: str, title: str, checksum: int) -> Iterator[tuple[object, ...]]:
    """Any two of a drill's own id, its title and its prompt are enough to know it by."""
    own_id = full_id.partition("/")[2]
    yield own_id, title, None
    yield own_id, None, checksum
    yield None, title, checksum
