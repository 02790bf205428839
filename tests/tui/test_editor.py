"""Writing a kernel in the app."""

import random
from datetime import timedelta

from drillroof.study.sitting import Choices, Sitting, Turn
from drillroof.study.study import open_study
from drillroof.tui.widgets.syntax import highlighted
from drillroof.views.layout import text_of


def test_highlighting_changes_no_text():
    draws = random.Random(0)
    pieces = [
        *"\n\n\t\r\\\"'#{}( é漢\0",
        "/*",
        "*/",
        "//",
        "float ",
        "x",
        "1e3f",
        "#if 0",
        "@@",
        "+",
    ]
    for _ in range(300):
        text = "".join(draws.choices(pieces, k=draws.randint(0, 30)))
        lines = highlighted(text, draws.choice(["cuda", "c", "diff", "python", "no such"]))
        assert list(map(text_of, lines)) == text.split("\n")
    assert ("float", "memory") in [span[:2] for span in highlighted("float x;", "c")[0]]


async def begin(user, name):
    study = user.app.study
    user.app.practise(study.chosen([study.library.entries[name]]))
    await user.sees("Your kernel", "Goals:")


async def test_a_race_is_shown_at_its_line_mended_counted_and_compared(launch):
    async with launch(size=(140, 40)) as user:
        await begin(user, "code/reduce-race")
        await user.press("ctrl+t", "ctrl+t", "ctrl+s")
        await user.sees("(2 of 2)", "line 7 has a race", "◂ a race", within_s=60)
        await user.press("end", "enter", *"__syncthreads();", "ctrl+d")
        await user.sees("3 of 3 goals met", "how many bytes", within_s=60)
        await user.answer("16 KiB")
        await user.answer("1/4")
        await user.press("enter")
        await user.sees("Yours: correct", "The model")
        assert any(line.count("__global__ void sum") == 2 for line in user.lines)


async def test_a_draft_is_saved_as_it_is_typed_and_a_save_elsewhere_is_checked(launch, home):
    draft = home / "drafts" / "code.transpose.hip"
    async with launch() as user:
        await begin(user, "code/transpose")
        await user.press("ctrl+k", *"if (a ? b : c) {", "enter", *"x;", "enter", "}")
        for _ in range(200):
            if (
                draft.exists()
                and "\n    if (a ? b : c) {\n        x;\n    }\n" in draft.read_text()
            ):
                break
            await user.pilot.pause(0.05)
        kept = draft.read_text()
        assert "\n    if (a ? b : c) {\n        x;\n    }\n" in kept
        await user.press("ctrl+r", "ctrl+z", "escape")
        await begin(user, "code/transpose")
        await user.sees("if (a ? b : c)")
        draft.write_text(kept.replace("a ? b : c", "rows"))
        await user.sees("if (rows)", "Line 3:", "undeclared identifier 'x'", within_s=60)


async def test_a_draft_that_cannot_be_read_is_not_typed_over(launch, home):
    draft = home / "drafts" / "code.transpose.hip"
    draft.parent.mkdir()
    draft.write_bytes(b"// caf\xe9")
    async with launch() as user:
        await begin(user, "code/transpose")
        await user.press("x", "enter", "escape")
        assert draft.read_bytes() == b"// caf\xe9"
        await begin(user, "code/transpose")
        await user.press("ctrl+r", "escape")
        assert "__global__" in draft.read_text()


async def test_against_the_clock_there_is_no_hint_and_the_draft_is_handed_in(launch, clock):
    async with launch() as user:
        study = open_study(clock, random.Random(0))
        turns = [Turn(study.library.entries["code/coalesce-copy"])]
        practice = study._practice(Sitting(turns, "Mock", mode="mock", minutes=5), Choices())
        user.app.practise(practice)
        await user.sees("Your kernel", "5:00 left")
        assert "Hint" not in user.text
        clock.now += timedelta(seconds=297)
        await user.sees("how many bytes", within_s=60)
        assert "model" not in user.text and "k * 256" not in user.text


async def test_the_list_opens_an_exercise(launch):
    async with launch() as user:
        user.app.action_open("code")
        await user.sees("Add two vectors", "fill in")
        await user.press("enter")
        await user.sees("Fill in the two lines", "TODO")
        await user.press("ctrl+d")
        await user.sees("is never written", within_s=60)
        await user.press("ctrl+d")
        await user.sees("not correct", "See the model solution", within_s=60)
