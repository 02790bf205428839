"""What is in view, and what can be reached, at each size."""

import pytest

from drillroof.tui.screens.picker import Picker
from drillroof.tui.screens.reader import Reader
from drillroof.views.document import prose

NARROW, WIDE = (80, 24), (140, 40)


async def test_on_a_narrow_terminal_the_side_is_behind_tab_and_typing_goes_on(launch):
    async with launch("sample/matmul", NARROW) as user:
        assert "Device R (datasheet)" not in user.text
        await user.press("1", "tab", "7")
        await user.sees("Device R (datasheet)", "bf16 matrix 1.2 PFLOP/s", "FLOPs?", "= 17 GFLOP")
        await user.press("tab")
        assert "Device R (datasheet)" not in user.text


async def test_a_short_question_and_its_mark_stay_in_view_over_the_chart(launch):
    async with launch("sample/matmul", NARROW) as user:
        await user.press(*["ctrl+s"] * 3, "m", "enter")
        await user.sees("Multiply 8192", "✓ Verdict memory", "ridge 300 FLOP/B", "Next step")


async def test_the_side_gives_no_answer_away(launch):
    async with launch("sample/matmul", WIDE) as user:
        await user.sees("Device R (datasheet)", "DRAM 4 TB/s bandwidth", "This sitting")
        assert "300" not in user.text
        await user.press(*["ctrl+s"] * 5)
        await user.sees("ridge 300 FLOP/B peak / bandwidth")


async def test_a_mock_s_side_shows_no_marks_or_titles(launch):
    async with launch(size=WIDE) as user:
        practice = user.app.study.mock(15, seed=1)
        user.app.practise(practice)
        await user.press(*["ctrl+s"] * 6)
        await user.sees("They come at the end")
        assert practice.position > 1
        hidden = ["✗", *(played.attempt.question.drill.title for played in practice.played)]
        assert not any(text in user.text for text in hidden)


@pytest.mark.parametrize("size", [(72, 20), WIDE])
async def test_the_end_of_a_long_dialog_can_be_reached(launch, size):
    lines = [f"line {number}." for number in range(1, 91)]
    async with launch(size=size) as user:
        user.app.push_screen(Reader("Long", prose("\n".join(lines))))
        await user.press("end")
        await user.sees("line 90.")
        picked = []
        user.app.push_screen(Picker("Which?", lines, picked.append))
        await user.press("up")
        await user.sees("› line 90.")
        await user.press(*"42 LINE", "enter")
        assert picked == [41]


async def test_a_debrief_is_paged_through_with_one_key(launch):
    async with launch(size=NARROW) as user:
        user.app.practise(user.app.study.mock(15, seed=1))
        await user.press(*["ctrl+s"] * 6, "escape", "space")
        await user.sees("Working, 1 of")
        await user.press(*["space"] * 3)
        assert "Working, 1 of" not in user.text


async def test_the_roofline_starts_with_one_roof_and_has_the_rest_on_a_key(launch, h200):
    async with launch(size=(110, 40)) as user:
        await user.press("r")
        await user.sees("fp32 65.9 TFLOP/s", "neither")
        assert "fp64" not in user.text
        await user.press("a")
        await user.sees("fp64 33.2 TFLOP/s", "L2 9.66 TB/s")


async def test_comments_fold_away_before_the_prompt_or_a_mark_scrolls(launch):
    async with launch("gemm/thin-k", NARROW) as user:
        await user.answer("1 kB")
        for _ in range(8):
            if "Next question" not in user.text:
                await user.press("enter" if "Next step" in user.text else "ctrl+s")
            assert "peaks at" in user.text
        await user.sees("✗ Bytes 1 kB", "– Fix", "Next question", "^f Full")
        assert "A and B are" not in user.text
        await user.press("ctrl+f")
        await user.sees("A and B are")


async def test_a_long_comment_is_read_before_the_next_step_takes_its_room(launch):
    async with launch("diagnosis/stall-reasons", NARROW) as user:
        await user.press("ctrl+s")
        await user.sees("Long Scoreboard is a wait", "Next step")
        await user.press("enter")
        await user.sees(
            "– Meaning", "( ) a)", user.app.screen._practice.attempt.question.prompt[:20]
        )


async def test_with_no_measurement_the_roofline_is_the_chosen_vendor_s(launch):
    async with launch() as user:
        user.app.study.choose(vendor="nvidia")
        await user.press("r")
        await user.sees("H100 SXM (datasheet)")


async def test_enter_on_an_empty_line_says_how_to_go_on_and_costs_nothing(launch):
    async with launch("sample/sizes") as user:
        await user.press(*"17 GB", "enter", "enter")
        await user.sees("✓ Size", "Time?", "Answer the question above", "^l Words")
        assert "skipped" not in user.text


async def test_a_drill_has_its_words_defined_unless_it_asks_what_they_mean(launch):
    async with launch("operators/saxpy", WIDE) as user:
        await user.sees("─ Words ─")
    async with launch("execution/vocabulary", WIDE) as user:
        await user.sees("What does NVIDIA call")
        assert "─ Words ─" not in user.text
