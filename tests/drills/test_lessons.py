"""What holds for the shipped lessons: their order, their words, and their pictures."""

import re
from functools import cache

import pytest

from drillroof.decks.attempt import Attempt
from drillroof.decks.deck import all_before
from drillroof.decks.glossary import in_words_of, terms, terms_in
from drillroof.decks.load.library import load_library, slip_title
from drillroof.decks.load.order import wording_of
from drillroof.decks.question import draw
from drillroof.locations import bundled
from drillroof.views.document import Code, Figure, prose
from drillroof.views.layout import lay_out, text_of, width_of
from drillroof.views.lessons import answered, words_taught
from drillroof.views.pictures import drawn
from drillroof.views.question import reading, solution

LIBRARY = load_library([bundled("drills")])
LESSONS = {entry.drill.id: entry for entry in LIBRARY.decks["lessons"].entries}
# The narrowest that a picture is drawn: at the side of a terminal of 120 columns.
NARROWEST = 54


def leading_to(name):
    return {name, *(each.drill.id for each in all_before(LESSONS[name], LIBRARY.entries))}


def played(name, vendor):
    return Attempt(draw(LESSONS[name], 0, vendor=vendor)).work_through(iter(()))


def text_in(document):
    lines = (line for line in lay_out(document, 10_000) if not isinstance(line, Figure))
    return "\n".join(line.text if isinstance(line, Code) else text_of(line) for line in lines)


@cache
def printed(name, vendor):
    """A lesson's screens, without the list of words that closes it."""
    return text_in(solution(played(name, vendor)))


def test_the_lessons_are_those_of_the_glossary_and_none_needs_a_later_one():
    assert list(LESSONS) == list(dict.fromkeys(term.lesson for term in terms()))
    for at, name in enumerate(LESSONS):
        assert leading_to(name) <= set(list(LESSONS)[: at + 1])
    assert not leading_to("serving") & {"banks", "divergence", "occupancy", "coalescing"}


def test_no_definition_needs_a_word_that_is_still_to_come():
    for term in terms():
        assert {each.lesson for each in terms_in(term.means)} <= leading_to(term.lesson), term.word


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_is_short_and_ends_with_an_example_and_one_to_finish(name):
    drill = LESSONS[name].drill
    assert 3 <= round(drill.par_s(scaffold=True) / 60) <= 5
    assert [step.id for step in drill.steps[-2:]] == ["worked-example", "your-turn"]
    assert all(step.text and step.ask for step in drill.steps)


@pytest.mark.parametrize(
    ("vendor", "own", "foreign"), [("amd", "CU", "SM"), ("nvidia", "shared memory", "LDS")]
)
@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_says_its_own_words_and_none_that_is_untaught(name, vendor, own, foreign):
    """As it is printed, so that the pictures' words count too."""
    text = printed(name, vendor)
    used = terms_in(text.partition("\n")[2])
    assert [term.word for term in terms() if term.lesson == name and term not in used] == []
    assert [term.word for term in used if term.lesson not in leading_to(name)] == []
    with_foreign = [each for each in text.split(". ") if re.search(rf"\b{foreign}s?\b", each)]
    assert [each for each in with_foreign if own not in each] == []


# Words of the trade that are too small for the glossary. Each is explained where a lesson first
# says it.
SMALL_WORDS = (
    *("device", "floor", "float", "load", "instruction", "tuning", "speedup", "memory roof"),
    *("compute roof", "CPU", "warm-up", "on chip", "address", "aligned", "reuse"),
    *("benchmark", "baseline", "reference", "cycle", "GHz", "compiler", "driver", "pointer"),
    *("operator", "Instinct", "Radeon"),
)
# The drills that say what one of these means as they use it.
EXPLAINED_IN_PLACE = {
    "attention/mla-cache": {"MLA"},
    "attention/mla-decode": {"MLA"},
    "code/saxpy": {"gridDim"},
    "gemm/conv-as-gemm": {"im2col"},
    "llm/all-reduce": {"all-gather", "gather", "reduce-scatter", "scatter"},
    "llm/mfu": {"HFU"},
    "memory/csr-spmv": {"pointer"},
}
DRILLS = [entry for entry in LIBRARY.entries.values() if entry.drill.kind != "lesson"]


def lessons_before(entry):
    return {each.drill.id for each in LIBRARY.before(entry) if each.drill.kind == "lesson"}


def stem(words):
    """So that `tile` covers `tiled`, `CDNA` covers `CDNA3`, and `work-group` covers `workgroup`."""
    return re.sub(r"(ed|ing|e|ation|(?<=dna)\d)$|[- ]", "", words.lower())


def test_a_lesson_has_said_each_word_of_a_drill_whichever_vendor_was_chosen():
    """`decks check` proves that the word's lesson comes first. This, that the lesson says it.

    It holds for every drill, so for any day of any plan.
    """
    words = sorted({*SMALL_WORDS, *(form for term in terms() for form in term.forms)}, key=len)
    openings = (f"[{each[0]}{each[0].upper()}]{re.escape(each[1:])}" for each in reversed(words))
    pattern = re.compile(rf"(?<!\w)({'|'.join(openings)})(?:e?s)?(?!\w)")
    said = {(n, v): stem(printed(n, v)) for n in LESSONS for v in ("amd", "nvidia")}
    unsaid = {
        (entry.id, word)
        for entry in DRILLS
        for word in {*pattern.findall(wording_of(entry))} - EXPLAINED_IN_PLACE.get(entry.id, set())
        for vendor in ("amd", "nvidia")
        if not any(stem(word) in said[name, vendor] for name in lessons_before(entry))
    }
    assert sorted(unsaid) == []


def test_what_is_shown_with_a_drill_has_no_word_that_is_still_to_come():
    """Its slips' names and cures, and its deck's title, less any word that is given in brackets."""
    early = set()
    for entry in DRILLS:
        slips = [f"{slip_title(slip)}. {LIBRARY.cure(slip)}" for slip in entry.drill.slips]
        used = terms_in(" ".join([entry.deck.title.partition(" (")[0], *slips]))
        early |= {(entry.id, t.word) for t in used if t.lesson not in lessons_before(entry)}
    assert sorted(early) == []


def test_no_prompt_opens_a_sentence_with_a_cards_bare_name():
    bare = re.compile(r'(^"?|[.?!]\s+)\{gpu\}')
    assert [entry.id for entry in DRILLS if bare.search(entry.drill.prompt)] == []


@pytest.mark.parametrize("vendor", ["amd", "nvidia"])
def test_a_lesson_is_in_the_chosen_vendors_words(vendor):
    """Or else it names both vendors in its prompt, and has no word that either would change."""
    for name, lesson in LESSONS.items():
        wording = wording_of(lesson)
        is_alike = in_words_of(vendor, wording) == wording
        assert is_alike or draw(lesson, 0, vendor=vendor).scope.vendor == vendor, name


def test_a_drill_with_c_in_it_follows_the_lesson_that_reads_c_or_says_that_it_is_c():
    with_c = [entry for entry in DRILLS if re.search(r";\s*$", entry.drill.code, re.MULTILINE)]
    early = [entry for entry in with_c if "threads" not in lessons_before(entry)]
    assert [entry.id for entry in early if "C++" not in entry.drill.prompt] == []


def test_a_lesson_ends_with_both_vendors_words():
    assert "CU (NVIDIA: SM)" in words_taught(LESSONS["threads"], None)
    assert "shared memory (AMD: LDS)" in words_taught(LESSONS["memory-levels"], "nvidia")


@pytest.mark.parametrize("vendor", ["amd", "nvidia"])
def test_every_position_of_every_knob_fits_and_changes_the_picture(vendor):
    for name in LESSONS:
        for outcome in played(name, vendor).outcomes:
            start = outcome.picture
            for knob, positions in start.knobs.items() if start else ():
                documents = [drawn(start.at(knob, each), NARROWEST, 10) for each in positions]
                lines = (line for each in documents for line in lay_out(each[1:], NARROWEST))
                where = name, outcome.posed.step.id, knob
                assert all(isinstance(e, Figure) or width_of(e) <= NARROWEST for e in lines), where
                is_flat = (name, knob) == ("roofline", "n")  # That is its lesson.
                assert is_flat or len({text_in(each[1:]) for each in documents}) > 1, where


def rows_of(document):
    lines = lay_out(document, 76, coloured=True)
    return sum(len(line.text.splitlines()) if isinstance(line, Code) else 1 for line in lines)


def picture_rows(picture):
    """At its tallest, with the gap under it. A chart takes what is left, but no fewer than 12."""
    if not picture or picture.name == "roofline":
        return 13 if picture else 0
    knobs = {} if picture.is_held else picture.knobs
    turned = [picture.at(knob, at[end]) for knob, at in knobs.items() for end in (0, -1)]
    return 1 + max(rows_of(drawn(each, 76, 10)) for each in (picture, *turned))


@pytest.mark.parametrize("vendor", ["amd", "nvidia"])
def test_every_screen_fits_80_by_24(vendor):
    """Counted here for speed. `tests/tui/test_lessons.py` holds the app to the fullest lesson."""
    too_tall = []
    for name, lesson in LESSONS.items():
        attempt = Attempt(draw(lesson, 0, vendor=vendor))
        opening = rows_of(prose(attempt.question.prompt)) + 1
        while posed := attempt.current:
            form, picture = posed.step.form, posed.picture
            knobs = len(picture.knobs) if picture and form and not picture.is_held else 0
            keys_wrap = knobs + bool(posed.options) > 1
            box = len(posed.options) + 1 if posed.options else 2 if form else 1
            text = rows_of([*reading(posed), *prose(posed.ask)])
            rows = [opening + text + picture_rows(picture) + box + keys_wrap]
            if form:
                wrong = [
                    posed.step.write(a, attempt.scope)
                    for _, a in posed.step.foreseen(attempt.scope)
                ]
                attempt.answer(wrong[0]) if wrong else attempt.skip()
                outcome = attempt.outcomes[-1]
                rows.append(picture_rows(outcome.picture) + rows_of(answered(outcome)) + 1)
            else:
                attempt.proceed()
            too_tall += [(name, posed.step.id, rows)] * (max(rows) > 20)
            opening = 0
    assert not too_tall, str(too_tall)
