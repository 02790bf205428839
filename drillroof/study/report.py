"""How a sitting went: a summary, or after a mock the debrief."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from drillroof.decks.attempt import Attempt
from drillroof.decks.deck import Entry
from drillroof.study.planning.plan import plan_today
from drillroof.study.planning.progress import Progress
from drillroof.study.record.events import Answered
from drillroof.study.statistics import SlipCount, slip_counts
from drillroof.text import counted

_TO_PRACTISE = 3


@dataclass(frozen=True, slots=True)
class Played:
    """A question that was put, with the time for each step and what was logged."""

    attempt: Attempt
    step_seconds: list[float] = field(default_factory=list)
    answers: list[Answered] = field(default_factory=list)

    @property
    def entry(self) -> Entry:
        """Its drill."""
        return self.attempt.question.entry

    @property
    def par_s(self) -> float:
        """The par of the steps that were answered."""
        return sum(answer.par_s for answer in self.answers)

    @property
    def seconds(self) -> float:
        """The time for all its steps."""
        return sum(self.step_seconds)

    @property
    def missed(self) -> bool:
        """Whether any step was missed."""
        return any(answer.missed for answer in self.answers)

    @property
    def lost_s(self) -> float:
        """How much it cost: the par of each step, by the share of its marks that was lost."""
        return sum(answer.par_s * (1 - answer.score) for answer in self.answers)

    @property
    def weak_spoken(self) -> list[Answered]:
        """The self-marked answers that left out much of their rubric."""
        return [a for a in self.answers if a.verdict == "self" and a.is_weak]


@dataclass(frozen=True, kw_only=True)
class Report:
    """How a sitting went. In a debrief, a step that was not reached is an outcome with no mark."""

    title: str
    mode: str
    at: datetime
    seconds: float
    questions: tuple[Played, ...]
    # The questions that were never put.
    unreached: int
    unsaved_words: str
    progress: Progress

    @property
    def is_debrief(self) -> bool:
        """Whether it was a mock, which kept its marks back."""
        return self.mode == "mock"

    @property
    def answers(self) -> list[Answered]:
        """Every step that was answered or skipped."""
        return [answer for played in self.questions for answer in played.answers]

    @property
    def marked(self) -> list[Answered]:
        """Those that count towards the score: not a lesson's, and not self-marked."""
        return [each for each in self.answers if each.verdict != "self" and not each.is_lesson]

    @property
    def right(self) -> int:
        """How many of those were right, or carried from an earlier error."""
        return sum(not answer.missed for answer in self.marked)

    @property
    def headline(self) -> str:
        """The score, with self-marked answers apart."""
        lessons = sum(answer.is_lesson and answer.last for answer in self.answers)
        sentences = [f"{counted(lessons, 'lesson')} done."] if lessons else []
        if marked := self.marked:
            carried = sum(answer.verdict == "carried" for answer in marked)
            aside = f" ({carried} carried from an earlier error)" if carried else ""
            steps = counted(len(marked), "step")
            sentences.append(f"{self.right} of {steps} right{aside} in {clock_text(self.seconds)}.")
        if own := [a.score for a in self.answers if a.verdict == "self" and not a.is_lesson]:
            spoken = counted(len(own), "spoken answer")
            sentences.append(f"Self-marked: {sum(own) / len(own):.0%} of the points in {spoken}.")
        otherwise = "The lesson is unfinished." if self.answers else "Nothing was answered."
        return " ".join(sentences) or otherwise

    @property
    def remarks(self) -> tuple[str, ...]:
        """What the sitting has changed, or left undone."""
        remark = ""
        if self.mode == "placement":
            excused = filter(self.progress.is_excused, self.progress.library.entries.values())
            kinds = Counter(entry.drill.kind.replace("drill", "warm-up drill") for entry in excused)
            skipped = " and ".join(counted(count, kind) for kind, count in kinds.items())
            remark = f"Your plan now skips {skipped}." if skipped else "Your plan skips nothing."
        elif self.is_debrief and self.unreached:
            remark = f"You did not reach {counted(self.unreached, 'question')}."
        return tuple(filter(None, (remark, self.unsaved_words)))

    @property
    def slips(self) -> tuple[SlipCount, ...]:
        """The sitting's slips. A deck that was given by its path has its own cures."""
        made = Counter(answer.slip for answer in self.answers if answer.slip)
        decks = (played.entry.deck for played in self.questions)
        own = {name: cure for deck in decks for name, cure in deck.slips.items()}
        return slip_counts(made, lambda name: self.progress.library.cure(name) or own.get(name, ""))

    @cached_property
    def practise_next(self) -> tuple[Entry, ...]:
        """The worst answers, then drills that catch the same slips, slow answers, and the plan."""
        tried = [each for each in self.questions if each.answers and not each.answers[0].is_lesson]
        missed = [played for played in tried if played.missed or played.weak_spoken]
        slow = [played for played in tried if played.seconds > played.par_s]
        made = {answer.slip for played in missed for answer in played.answers}
        plan = plan_today(self.progress)
        planned = [turn.entry for turn in (*plan.turns, *plan.further)]
        ranked = [
            *(played.entry for played in sorted(missed, key=lambda played: -played.lost_s)),
            *(e for e in planned if e.drill.slips & made and not self.progress.waits_for(e)),
            *(played.entry for played in sorted(slow, key=lambda played: -played.seconds)),
            *planned,
        ]
        return tuple({entry.id: entry for entry in ranked}.values())[:_TO_PRACTISE]


def clock_text(seconds: float) -> str:
    """A time as minutes and seconds: `12:40`."""
    return "{}:{:02}".format(*divmod(round(seconds), 60))
