import random

import pytest
from markdown_it import MarkdownIt

from drillroof.decks.load.library import load_library
from drillroof.locations import bundled
from drillroof.study.mock import MOCK_MINUTES, mock_turns, verdict_on
from drillroof.study.study import open_study
from drillroof.views.sitting import save_debrief

pytestmark = pytest.mark.usefixtures("decks_read_once")

MIXED = ({"id": "warm", "level": 1}, "a", "b", "c", "d")
SPOKEN = """
format = 2
id = "talk"
title = "Talk"

[[drill]]
id = "fusion"
title = "Why fuse"
prompt = "Why fuse?"

[[drill.step]]
id = "reply"
kind = "spoken"
ask = "Answer aloud."
rubric = ["Bytes", "Launches", "Registers", "Measures"]
model = "It saves bytes."

[[drill.step]]
id = "after"
kind = "quantity"
ask = "Two kernels become one. How many are there?"
answer = 1
"""


@pytest.fixture(scope="module")
def shipped():
    entries = load_library([bundled("drills")]).entries.values()
    return [entry for entry in entries if not entry.drill.runs_kernels]


def mocks(entries, minutes):
    return [[t.entry for t in mock_turns(entries, minutes, random.Random(n))] for n in range(25)]


@pytest.mark.parametrize("minutes", [1, 14, *MOCK_MINUTES, 29, 120])
def test_mocks_of_the_shipped_decks_are_shaped_like_interviews(shipped, minutes):
    for entries in mocks(shipped, minutes):
        kinds = [entry.drill.kind for entry in entries]
        assert (entries[0].drill.level, kinds[0]) == (1, "drill")
        assert (kinds[1] == "case") == ("case" in kinds) == (minutes >= 15)
        assert "spoken" in [step.kind for step in entries[2].drill.steps]
        assert (kinds[3:4] == ["code"]) == ("code" in kinds) == (minutes >= 30)
        assert "lesson" not in kinds
        assert "basics/first-kernel" not in [entry.id for entry in entries]
        assert len(set(entries)) == len(entries)
        par_s = sum(entry.drill.par_s(scaffold=False) for entry in entries)
        assert minutes < 14 or 0.7 < par_s / (minutes * 60) <= 1


def test_without_exercises_code_is_read_in_their_place(shipped):
    for entries in mocks([entry for entry in shipped if entry.drill.kind != "code"], 30):
        drill = entries[3].drill
        assert drill.code or any(step.code for step in drill.steps)


@pytest.mark.parametrize(
    ("right", "steps", "words"),
    [(11, 16, "nearly there"), (17, 20, "strong"), (5, 16, "needs work"), (2, 2, "too little")],
)
def test_a_verdict_needs_enough_steps(right, steps, words):
    assert verdict_on(right, steps).startswith(words)


@pytest.mark.parametrize("ending", ["last question", "clock", "stop"])
def test_a_spoken_answer_is_marked_once_the_mock_is_over(deck, start, clock, ending):
    deck("d", {"id": "warm", "level": 1}).with_name("talk.toml").write_text(SPOKEN)
    study = start()
    practice = study.mock(15)
    practice.next(), practice.answer(practice.current.key), practice.next()
    clock.wait(seconds=80)
    practice.proceed("Fewer trips to DRAM.")
    assert practice.current.step.id == "after"
    if ending == "last question":
        practice.answer("1")
    clock.wait(minutes=20 if ending == "clock" else 0)
    assert practice.stop() if ending == "stop" else practice.next()
    posed = practice.request.posed
    assert (posed.model, posed.said) == ("It saves bytes.", "Fewer trips to DRAM.")
    clock.wait(minutes=30)
    assert practice.answer("1 2").verdict == "self"
    assert (practice.request, practice.next()) == (None, False)
    report = practice.finish()
    assert report.seconds == 80 + 1200 * (ending == "clock")
    assert report.practise_next[0].id == "talk/fusion"
    *earlier, spoken = report.questions[1].answers
    assert (spoken.said, spoken.score, spoken.mode) == ("Fewer trips to DRAM.", 0.5, "mock")
    # The question is rated once, when all of it is marked.
    assert spoken.last and not any(each.last for each in earlier)
    assert start().progress().summary.last_mock.right == 1 + len(earlier)
    debrief = save_debrief(report).read_text(encoding="utf-8")
    order = ["2 of 4 points", "Practise next", "Left out: Registers; Measures.", "It saves bytes."]
    assert sorted(order, key=debrief.index) == order
    assert "Fewer trips to DRAM." in debrief


def test_a_typed_answer_is_kept_with_its_miss(deck, start):
    deck("d", "a").with_name("talk.toml").write_text(SPOKEN)
    study = start()
    practice = study.chosen([study.library.entries["talk/fusion"]])
    practice.next(), practice.proceed(" It is \x1b[1m faster. "), practice.answer("none")
    (miss,) = start().misses()
    assert miss.answers[0].said == "It is \\x1b[1m faster."


def test_a_mock_has_estimates_and_no_scaffold_hints_or_comebacks(deck, start):
    deck("d", *MIXED)
    practice = start().mock(15)
    practice.next()
    attempt = practice.attempt
    assert (len(attempt.steps), practice.shows_marks) == (1, False)
    assert practice.hint() == "There are no hints in a mock interview."
    assert practice.answer("2 * 3").verdict == "unread"
    assert practice.answer(f"{1.15 * attempt.scope.number('total'):.0f}").verdict == "right"
    practice.next()
    practice.skip()
    assert practice.total == 5


def test_a_seed_gives_the_same_mock(deck, start, play):
    deck("d", *MIXED)
    first, again = ([a.question.prompt for a in play(start().mock(15, seed=3))] for _ in range(2))
    assert first == again


def test_the_clock_ends_a_mock_and_the_debrief_covers_what_was_put(deck, start, clock):
    deck("d", *MIXED)
    practice = start().mock(15)
    clock.wait(hours=1)
    practice.next()
    missed = practice.attempt.question.entry
    clock.wait(minutes=5)
    practice.answer("1")
    practice.next()
    assert practice.seconds_left == 600
    clock.wait(minutes=10)
    assert (practice.request, practice.answer("1"), practice.next()) == (None, None, False)
    report = practice.finish()
    assert report.headline == "0 of 1 step right in 15:00."
    assert report.remarks == ("You did not reach 3 questions.",)
    assert [played.step_seconds for played in report.questions] == [[300], []]
    assert [len(played.attempt.outcomes) for played in report.questions] == [1, 1]
    assert report.practise_next[0] is missed
    assert len(set(report.practise_next)) == 3


@pytest.mark.parametrize(
    "text",
    ["2*M*N*K <b>x</b> a[i](j) __k__ &amp;", "# one", "1. one", "---", "- ![a](b)", "a ``` \\* |"],
)
def test_text_stays_text_in_markdown(deck, start, play, home, text):
    path = deck("d", {"id": "a", "level": 1})
    quoted = f"'''{text}'''"
    source = path.read_text().replace('"Title a d"', quoted).replace('"Twice a, plus b?"', quoted)
    source = source.replace('prompt = "a d', f"code = {quoted}\nprompt = {quoted} #")
    path.write_text(source + f"why = {quoted}\n")
    practice = start().mock(15)
    play(practice)
    saved = [save_debrief(practice.finish()) for _ in range(2)]
    assert sorted((home / "debriefs").iterdir()) == saved
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(saved[0].read_text(encoding="utf-8"))
    plain = [t.content for t in tokens if t.type == "fence"] + [
        child.content for token in tokens for child in token.children or () if child.type == "text"
    ]
    # The heading, prompt, code, ask, working and advice, and the list unless that clips it.
    assert sum(text in each for each in plain) == 6 + (len(text) < 26)


def test_placement_excuses_the_warm_ups_of_the_decks_passed(deck, start, play):
    for name in ("known", "unknown"):
        deck(name, {"id": "warm", "level": 1}, "hard", "harder")
    study = start()
    practice = study.placement()
    assert practice.seconds_left == 600
    assert len(play(practice, slip={"unknown/hard"})) == 2
    assert practice.finish().remarks == ("Your plan now skips 1 warm-up drill.",)
    planned = [turn.entry.id for turn in start().plan().turns]
    assert planned == ["unknown/warm", "known/harder", "unknown/harder"]


def test_a_flawless_placement_vouches_for_decks_it_had_no_time_for(deck, start, play):
    for name in "abcdefgh":
        deck(name, {"id": "warm", "level": 1}, "hard")
    study = start()
    assert len(play(study.placement(), seconds=125)) == 5
    assert sum(map(study.progress().is_excused, study.library.entries.values())) == 8


def test_a_kernel_left_half_done_in_one_mock_does_not_open_the_next(clock):
    for _ in range(2):
        practice = open_study(clock).mock(30, seed=1)
        while practice.next() and not practice.draft:
            pass
        assert practice.draft.read() == practice.draft.starter
        practice.draft.write("// half done")
