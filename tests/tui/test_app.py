import json
import shutil
import subprocess
import sys

from drillroof.tui.places import SCREENS
from drillroof.tui.screens.drill import DrillPage


async def test_a_new_user_skips_four_questions_with_enter_and_is_asked_once(launch):
    async with launch(welcomed=False) as user:
        await user.sees("How well do you know GPUs?")
        await user.press(*["enter"] * 4)
        await user.sees("Start today's practice", "placement round", "Speed limits")
        assert user.app.study.progress().is_beginner
        await user.press("enter")
        assert isinstance(user.app.screen, DrillPage)
    async with launch(welcomed=False) as user:
        await user.sees("Start today's practice")
        assert len(user.app.screen_stack) == 1


async def test_the_first_minute_s_answers_shape_home(launch):
    async with launch(welcomed=False) as user:
        await user.press("right", "enter", *"soon", "enter")
        await user.sees("Not saved.")
        await user.press("ctrl+u", *"in 2 weeks", "enter", *"30", "enter", "a", "enter")
        await user.sees("AMD interview in 14 days · 0 of 30 min today", "› Skip ahead", "★")


async def test_a_drill_asked_for_by_name_is_not_held_back(launch):
    async with launch("sample/matmul", welcomed=False) as user:
        assert isinstance(user.app.screen, DrillPage)


async def test_home_has_a_key_for_every_screen_and_opens_a_topic_s_deck(launch):
    async with launch(size=(140, 40)) as user:
        await user.sees(
            "A drill is a short question",
            "M mock",
            "No mock interview yet",
            *(n.capitalize() for n in SCREENS.keys() - {"misses", "roofline"}),
            "r Roof",
        )
        await user.press("h")
        await user.sees("Formulas", "min(P, I * B)")
        await user.press("escape", "d", "enter")
        await user.sees("Practise this deck")


async def test_home_draws_a_roof_only_for_someone_who_can_read_one(launch):
    async with launch(size=(140, 40)) as user:
        await user.sees("How this works")
        assert "TFLOP/s" not in user.text
        user.app.study.choose(level="experienced")
        await user.press("h", "escape")
        await user.sees("Your roof", "MI300X", "TFLOP/s")


def test_home_s_first_frame_needs_no_deck():
    script = (
        "import sys, drillroof.cli.stored as stored, drillroof.tui.app\n"
        "progress = stored.open_study().progress()\n"
        "assert progress.is_beginner and not progress.needs_placing\n"
        "sys.exit(' '.join({'drillroof.decks.drill', 'drillroof.expr'} & {*sys.modules}) or 0)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


async def test_a_broken_deck_is_reported_and_its_markup_is_text(launch, home, sample_deck):
    text = sample_deck.read_text(encoding="utf-8").replace('id = "sample"', 'id = "odd"')
    text = text.replace("One of each", "[/b] \\u001b[31m odd").replace("code =", '"[/i]" =')
    (home / "drills" / "odd.toml").write_text(text, encoding="utf-8")
    async with launch(size=(140, 40)) as user:
        await user.sees('"[/i]"')
        await user.press("d", "end")
        await user.sees("[/b] \\x1b[31m odd")
        await user.press("ctrl+p", *"31m odd")
        await user.sees("Deck: [/b] \\x1b[31m odd")
        await user.press("enter")
        await user.sees("Practise this deck", "6 drills")


async def test_the_palette_reaches_every_screen_and_each_has_help(launch):
    screens = {
        "Mock interview": "45 minutes",
        "Roofline": "paper figures",
        "Labs": "transpose",
        "Statistics": "Misses",
        "Past misses": "missed nothing",
        "Plan": "Interview date",
        "Ladder: Softmax": "three-pass",
    }
    async with launch("sample/sizes") as user:
        for title, phrase in screens.items():
            await user.go(title)
            await user.sees(phrase)
            await user.press("?")
            await user.sees("Explain this screen")
        assert not any(isinstance(screen, DrillPage) for screen in user.app.screen_stack)


async def test_the_theme_is_remembered(launch):
    async with launch() as user:
        await user.press("ctrl+p", *"Theme")
        await user.sees("Theme: switch")
        await user.press("enter")
        await user.sees("Speed limits")
        await user.pilot.pause()
    async with launch() as user:
        assert not user.app.current_theme.dark


async def test_a_plan_that_is_not_saved_changes_nothing(launch):
    async with launch() as user:
        await user.press("p", *"blah", "down", "ctrl+a", "ctrl+k", *"99", "enter")
        await user.sees("Not saved.")
        assert user.app.study.settings.daily_minutes == 20


async def test_the_plan_takes_a_date_as_typed(launch):
    async with launch() as user:
        await user.press("p", *"2/3")
        await user.press("enter")
        await user.sees("Not saved.", "March", "February")
        await user.press("ctrl+u", *"18 jan")
        await user.sees("= Monday 18 January 2027")
        await user.press("down", "ctrl+a", "ctrl+k", *"35", "enter", "escape")
        await user.sees("Interview in 14 days · 0 of 35 min today")


async def test_a_measured_roof_is_explored_overlaid_and_pinned(launch, h200, run):
    async with launch() as user:
        await user.press("r")
        await user.sees("NVIDIA H200 (measured)", "ridge 14 FLOP/B", "gemm/naive")
        await user.press("left")
        await user.sees("Bound neither")
        await user.press("right", "c")
        await user.sees("ridge 7.08 FLOP/B")
        await user.press("w")
        await user.sees("working set")
        await user.press("o", "enter")
        await user.sees("Device R (datasheet)")
        await user.press("f")
        await user.sees("Beside the H200 SXM datasheet")
        await user.press("escape", "p")
        await user.sees("pinned")
    (drill,) = json.loads(run("decks", "show", "sample/matmul", "--json").stdout)["drills"]
    assert drill["gpu"] == "NVIDIA H200"


async def test_a_pinned_measurement_moves_with_an_export(launch, h200, run, home, monkeypatch):
    async with launch() as user:
        await user.press("r", "p")
        await user.sees("pinned")
    backup = home.parent / "backup.json"
    run("export", backup)
    shutil.rmtree(home)
    monkeypatch.setenv("DRILLROOF_HOME", str(home.parent / "other machine"))
    run("import", backup)
    (drill,) = json.loads(run("decks", "show", "sample/matmul", "--json").stdout)["drills"]
    assert drill["gpu"] == "NVIDIA H200"


async def test_the_chart_survives_any_resize_and_a_small_terminal_says_so(launch, h200):
    async with launch() as user:
        await user.press("r")
        for size in (200, 50), (1, 1), (72, 20), (300, 2), (3, 90), (60, 15):
            await user.pilot.resize_terminal(*size)
        await user.sees("too small")
        await user.pilot.resize_terminal(80, 24)
        await user.sees("ridge 14 FLOP/B")
        assert "too small" not in user.text
