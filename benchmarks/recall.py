"""Simulate recall on the interview day: the plan against random order and deck order.

The planner, the ratings, mocks and comebacks are the product's. The learners are models, and none
forgets by FSRS's curve. The rival orders run twice: with the product's comebacks, so that only the
order differs, and without, which gives them more drills for their minutes. It exits 1 unless the
plan beats every rival on the core, and on all drills for the learners who need to repeat one.
"""

import argparse
import math
import random
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from statistics import fmean
from typing import NamedTuple

from drillroof.decks.deck import Entry
from drillroof.decks.load.library import Library, load_library
from drillroof.locations import bundled
from drillroof.study.mock import mock_turns
from drillroof.study.planning.plan import plan_today
from drillroof.study.planning.progress import Progress
from drillroof.study.record.events import Answered, Settings
from drillroof.study.record.summary import Summary
from drillroof.study.sitting import Sitting, Turn

DAYS = (7, 21, 60)
START = datetime(2030, 1, 7, 19, tzinfo=UTC)
DAY_S = 86_400
# By level, the share of drills that the learner knows from the start.
KNOWN_SHARE = {1: 0.4, 2: 0.2, 3: 0.1}
# Even a drill that is known is sometimes fumbled.
BEST_RECALL = 0.95
# Time taken, in pars. A miss includes reading the working.
RIGHT_PARS, MISSED_PARS = 0.9, 1.4


class HalfLife:
    """Exponential forgetting. Solving teaches more than reading, and most when it was hard."""

    # The chance that reading the working clears up a miss, and the half-lives that first follow.
    grasp, read_days, solved_days = 0.6, 1.5, 3.0

    def __init__(self, ease: float) -> None:
        self._ease, self._peak, self._days, self._studied_s = ease, 0.0, self.read_days * ease, 0.0

    def recall(self, now_s: float) -> float:
        """The chance of answering now."""
        return self._peak * 2 ** ((self._studied_s - now_s) / DAY_S / self._days)

    def study(self, now_s: float, right: bool) -> None:
        """Answer, and read the working."""
        effort = math.sqrt(1 - self.recall(now_s) / self._peak) if self._peak else 0.0
        if right:
            self._peak = 1.0
            self._days = max(self._days * (1 + 3 * effort), self.solved_days * self._ease)
        else:
            self._peak += (1 - self._peak) * self.grasp
            self._days *= 1 + 0.5 * effort
        self._studied_s = now_s


class OneLook(HalfLife):
    """Someone who masters any drill by reading its working once. Comebacks only cost them time."""

    grasp, read_days = 1.0, 3.0


class Traces:
    """Each showing leaves a trace that fades by a power law, faster if the drill was fresh."""

    def __init__(self, ease: float) -> None:
        self._bias = 0.25 * math.log(ease)
        self._traces: list[tuple[float, float]] = []

    def recall(self, now_s: float) -> float:
        """The chance of answering now."""
        odds = (2 * self._strength(now_s)) ** 4
        return odds / (1 + odds)

    def study(self, now_s: float, right: bool) -> None:
        """Answer, and read the working."""
        self._traces.append((now_s, 0.18 + 0.22 * self._strength(now_s)))

    def _strength(self, now_s: float) -> float:
        # Age is in minutes, so that a comeback finds its trace still fresh.
        ages = ((1 + (now_s - at_s) / 60, decay) for at_s, decay in self._traces)
        return math.exp(self._bias) * sum(age**-decay for age, decay in ages)


Memory = Callable[[float], HalfLife | Traces]
LEARNERS: dict[str, Memory] = {
    "half-life": HalfLife,
    "power-law traces": Traces,
    "one look": OneLook,
}


class Result(NamedTuple):
    """Mean recall on the day, over all drills and over the core, and the time that it took."""

    recall: float
    core_recall: float
    minutes: float


class Run:
    """One learner's weeks of practice. The same seed gives the same learner in every order."""

    def __init__(self, library: Library, memory: Memory, days: int, minutes: int, seed: int):
        self.library, self.days, self.daily_s = library, days, minutes * 60
        self.entries = list(library.entries.values())
        self.generator = generator = random.Random(seed)
        self.known = {e for e in self.entries if generator.random() < KNOWN_SHARE[e.drill.level]}
        self.memories = {e: memory(generator.lognormvariate(0, 0.5)) for e in self.entries}
        self.summary = Summary(Settings(minutes, (), (START + timedelta(days)).date()))
        self.day, self.now_s, self.spent_s = 0, 0.0, 0.0

    def evenings(self) -> Iterator[int]:
        """Step through the days before the interview."""
        for day in range(self.days):
            self.day, self.now_s = day, day * DAY_S
            yield day

    @property
    def has_time(self) -> bool:
        """No order may run ahead of the minutes that the days so far allow."""
        return self.spent_s < (self.day + 1) * self.daily_s

    def progress(self) -> Progress:
        """What the product knows."""
        return Progress(self.library, self.summary, (START + timedelta(self.day)).date())

    def sit(self, sitting: Sitting, *, comebacks: bool = True) -> int:
        """Answer until the sitting or the time ends. Returns the turns asked, less comebacks."""
        asked, started_s = 0, self.spent_s
        while self.has_time and (turn := sitting.peek(self.spent_s - started_s)):
            sitting.advance()
            asked += not turn.is_comeback
            if not self._answer(turn, sitting.mode) and comebacks:
                sitting.bring_back(turn.entry)
        return asked

    def result(self) -> Result:
        """Recall at the usual hour of the interview day."""
        self.now_s = self.days * DAY_S
        core = [entry for entry in self.entries if entry.drill.core]
        return Result(
            fmean(map(self._recall, self.entries)),
            fmean(map(self._recall, core)),
            self.spent_s / 60,
        )

    def _recall(self, entry: Entry) -> float:
        return BEST_RECALL * (1 if entry in self.known else self.memories[entry].recall(self.now_s))

    def _answer(self, turn: Turn, mode: str) -> bool:
        right = self.generator.random() < self._recall(turn.entry)
        par_s = turn.entry.drill.par_s(scaffold=turn.scaffold)
        pars = (RIGHT_PARS if right else MISSED_PARS) * self.generator.lognormvariate(0, 0.3)
        self.now_s += pars * par_s
        self.spent_s += pars * par_s
        self.memories[turn.entry].study(self.now_s, right)
        answer = Answered(
            id="",
            at=START + timedelta(seconds=self.now_s),
            question="",
            drill=turn.entry.id,
            mode="comeback" if turn.is_comeback else mode,
            step="whole",
            kind="quantity",
            last=True,
            verdict="right" if right else "wrong",
            score=float(right),
            seconds=pars * par_s,
            par_s=par_s,
        )
        self.summary.fold([answer])
        return right


def follow_plan(run: Run) -> Result:
    """Press Enter each day until the plan is done."""
    for _ in run.evenings():
        while run.has_time and (plan := plan_today(run.progress())).seconds:
            if plan.turns:
                run.sit(Sitting(plan.turns, budget_s=plan.budget_s))
            else:
                taught = list(filter(plan.progress.is_taught, run.entries))
                turns = mock_turns(taught, plan.mock_minutes, run.generator)
                run.sit(Sitting(turns, mode="mock"), comebacks=False)
    return run.result()


def follow_order(run: Run, *, shuffled: bool, comebacks: bool) -> Result:
    """Go round the drills again and again. Mastered ones lose their scaffold here too."""
    entries, queue = run.entries, list[Entry]()
    for _ in run.evenings():
        if len(queue) < len(entries):
            queue += run.generator.sample(entries, len(entries)) if shuffled else entries
        progress = run.progress()
        turns = (Turn(entry, not progress.is_mastered(entry)) for entry in queue)
        del queue[: run.sit(Sitting(turns), comebacks=comebacks)]
    return run.result()


ORDERS: dict[str, Callable[[Run], Result]] = {
    "Plan": follow_plan,
    "Random order": partial(follow_order, shuffled=True, comebacks=True),
    "Deck order": partial(follow_order, shuffled=False, comebacks=True),
    "Random, no comebacks": partial(follow_order, shuffled=True, comebacks=False),
    "Deck, no comebacks": partial(follow_order, shuffled=False, comebacks=False),
}


def paper_drills() -> Library:
    """The shipped drills that need no device. The learners have no way to gain from a lesson."""
    library = load_library([bundled("drills")])
    for deck in library.decks.values():
        deck.entries[:] = [
            e for e in deck.entries if e.drill.kind == "drill" and not e.drill.runs_kernels
        ]
    return library


def compare(library: Library, memory: Memory, days: int, minutes: int, seeds: int) -> list[Result]:
    """The mean result of each of ORDERS, with the same learners."""
    means = []
    for follow in ORDERS.values():
        results = (follow(Run(library, memory, days, minutes, seed)) for seed in range(seeds))
        means.append(Result(*map(fmean, zip(*results, strict=True))))
    return means


def main() -> int:
    """Print a Markdown table of recall on the day: all drills, and the core in brackets."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=20, help="a day")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    library = paper_drills()
    drills = len(library.entries)
    print(f"Simulation: {drills} drills, {options.minutes} minutes a day, {options.seeds} seeds.\n")
    print(f"| Learner | Days | {' | '.join(ORDERS)} | Plan's share of the minutes |")
    print("|---" * (len(ORDERS) + 3) + "|")
    losses = 0
    for name, memory in LEARNERS.items():
        for days in DAYS:
            plan, *rivals = compare(library, memory, days, options.minutes, options.seeds)
            cells = [f"{each.recall:.1%} ({each.core_recall:.0%})" for each in (plan, *rivals)]
            used = plan.minutes / fmean(rival.minutes for rival in rivals)
            print(f"| {name} | {days} | {' | '.join(cells)} | {used:.0%} |")
            losses += any(rival.core_recall >= plan.core_recall for rival in rivals)
            losses += memory is not OneLook and any(rival.recall >= plan.recall for rival in rivals)
    return int(losses > 0)


if __name__ == "__main__":
    sys.exit(main())
