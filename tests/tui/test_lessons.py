from drillroof.decks.attempt import Ask


async def test_knobs_turn_without_fighting_the_answer(launch):
    async with launch() as user:
        await user.go("lesson: what a gpu")
        await user.sees("How many kernels")
        await user.press(*["ctrl+s", "enter"] * 4)
        await user.sees("Turn the knob up", "1 GFLOP")
        await user.press("right", "right")
        await user.sees("16 GFLOP")
        await user.press("2", "6", "left", "5", "shift+right")
        await user.sees("64 GFLOP", "= 256")
        await user.click("▸")
        await user.sees("256 GFLOP", "set by the arithmetic")


async def test_a_prediction_is_seen_and_the_end_starts_the_next_lesson(launch):
    async with launch(size=(140, 40)) as user:
        await user.go("lesson: bank")
        await user.press("5", "enter", "enter", "right")
        await user.sees("No bank is asked", "This lesson", "bank: On-chip")
        await user.answer("9")
        await user.sees("should be 2", "want 2 different words of bank 0")
        await user.press("enter", *["ctrl+s", "enter"] * 3, "enter", "ctrl+s", "enter")
        await user.sees("You have finished “Bank conflicts”", "“What a GPU does”, 5 minutes")
        await user.press("enter")
        await user.sees("How many kernels")
        await user.go("lessons")
        await user.sees("1 of 20 done", "✓ done")


async def test_one_key_defines_the_words_in_view_and_the_palette_any_word(launch):
    async with launch() as user:
        await user.go("lesson: the roofline")
        await user.sees("How many FLOPs can it do")
        await user.press("ctrl+l")
        await user.sees("Words on this screen", "ridge: Peak divided")
        assert "ceiling" not in user.text
        await user.press("ctrl+l", "ctrl+p", *"warp", "enter")
        await user.sees("wave (NVIDIA: warp)", "“Threads, groups and waves” teaches it")
        await user.press("escape")
        await user.sees("How many FLOPs can it do")
        await user.press("escape", "g", *"warp")
        await user.sees("wave (NVIDIA: warp): Neighbouring")
        await user.press("enter")
        await user.sees("Threads, groups and waves", "Submit")


async def test_the_fullest_screens_fit_without_scrolling(launch):
    async with launch() as user:
        study = user.app.study
        practice = study.chosen([study.library.entries["lessons/roofline"]])
        user.app.practise(practice)
        await user.sees("How many FLOPs can it do")
        while posed := practice.current:
            keys = ["ctrl+s", "enter"] if isinstance(practice.request, Ask) else ["enter"]
            for key in keys:
                assert not user.app.screen.query_one("_Sheet").max_scroll_y, posed.step.id
                await user.press(key)
