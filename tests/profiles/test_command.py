"""`drillroof profile`, its drills, its screen and its Python name."""

import json
import shutil

import pytest

import drillroof
from drillroof.study.study import open_study
from drillroof.tui.app import DrillroofApp
from drillroof.tui.screens.profile import ProfilePage
from drillroof.tui.widgets.chart_view import ChartView

pytestmark = pytest.mark.usefixtures("decks_read_once")

HOSTILE = "[bold]k\x1b[2J{1/0}`x`\"'''\\|<b>\n"
SQUARE = ("c10::BFloat16", [4096, 4096])


def test_json_has_every_row_and_the_fixed_keys(run, recorded_path):
    document = json.loads(run("profile", recorded_path("block-eager"), "--top", 1, "--json").stdout)
    assert (document["source"], document["gpu"], document["counted_share"]) == (
        "pytorch",
        "H100 SXM",
        1,
    )
    assert document["kernel_time_s"] == pytest.approx(1230.319e-6)
    assert len(document["rows"]) == 5
    assert document["rows"][0].items() >= {
        ("name", "aten::mm"),
        ("kind", "gemm"),
        ("dtype", "bf16"),
        ("calls", 1),
        ("flops", 2 * 16384 * 4096**2),
        ("bytes", 2 * (2 * 16384 * 4096 + 4096**2)),
        ("counted_by", "shapes"),
        ("ceiling", "bf16_matrix"),
        ("bound", "compute"),
    }
    assert document["rows"][0]["share_of_roof"] == pytest.approx(555.9 / 707.3, rel=0.001)


def test_the_report_leads_with_the_finding_and_fits_the_terminal(run, recorded_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = run("profile", recorded_path("llama-prefill"), "--top", 3).output
    assert text.index("Fuse") < text.index("the top 3 of") < text.index("#1 29%")
    assert "not measured traffic" in text
    assert max(map(len, text.splitlines())) <= 80


def test_a_row_shows_its_working_on_the_gpu_asked_for(run, recorded_path):
    path = recorded_path("block-eager")
    text = run("profile", path, "--row", 1, "--gpu", "mi300x").output
    assert "2*1*16384*4096*4096 = 550 GFLOP" in text
    assert "MI300X" in text
    assert "placed on MI300X" in " ".join(run("profile", path, "--gpu", "mi300x").output.split())
    assert run("profile", path, "--row", 6).exit_code == 2


def test_output_is_a_picture_or_markdown(run, recorded_path, tmp_path):
    for name in ("a.svg", "a.md"):
        assert run("profile", recorded_path("block-eager"), "-o", tmp_path / name).exit_code == 0
        assert "mm 16384×4096×4096 bf16" in (tmp_path / name).read_text(encoding="utf-8")
    assert run("profile", recorded_path("block-eager"), "-o", tmp_path / "a.txt").exit_code == 2
    assert run("profile", recorded_path("bert-one-graph"), "-o", tmp_path / "b.svg").exit_code == 1


def test_kernel_names_stay_text(run, table, flop_counters, tmp_path):
    times = {"Start_Timestamp": 0, "End_Timestamp": 9000}
    counters = flop_counters | {"SQ_INSTS_VALU_ADD_F32": 9, "FETCH_SIZE": 99, "WRITE_SIZE": 99}
    path = table("pmc_perf.csv", [{"Kernel_Name": HOSTILE + "z", **times, **counters}])
    for options in ([], ["--row", 1], ["--drill"], ["-o", tmp_path / "a.svg"]):
        result = run("profile", path, "--gpu", "mi300x", *options, input="")
        assert (result.exit_code, "\x1b" in result.output) == (0, False)
        assert r"[bold]k\x1b[2J{1/0}" in result.output
    assert json.loads(run("profile", path, "--json").stdout)["rows"][0]["name"] == HOSTILE + "z"


def test_drills_are_marked_and_remembered_under_ids_that_last(run, trace, tmp_path, home):
    path = trace.call("aten::mm", SQUARE, SQUARE, kernels=[("Cijk", 200)]).save()
    # 2 x 4096^3 FLOPs at 1,307 TFLOP/s take 105 µs.
    answers = "137.4\n100.7\n105\n52.6\nskip\n"
    text = run("profile", path, "--drill", "--plain", input=answers).output
    assert text.count("✓ Right") == 4
    assert text.index("Predict it") < text.index("200 µs")
    study = open_study()
    (entry,) = [each for each in study.library.entries.values() if "profile-" in each.id]
    assert study.progress().standing(entry) != "new"
    trace.events[-1]["dur"] = 150
    run("profile", shutil.copy(trace.save(), tmp_path / "again.json"), "--drill", input="")
    assert open_study().library.entries[entry.id].drill.given["real"] == 150e-6
    assert len(list((home / "drills").iterdir())) == 1


@pytest.mark.parametrize("name", ["layers", "attentions", "block-compiled", "ncu-raw"])
def test_the_drills_of_every_kind_of_row_pass_the_deck_check(run, recorded_path, home, name):
    run("profile", recorded_path(name), "--drill", "--top", 99, input="")
    result = run("decks", "check", "--draws", 1, *(home / "drills").iterdir())
    assert result.exit_code == 0, result.output


def test_with_nothing_to_ask_it_says_how_to_record_more(run, recorded_path):
    result = run("profile", recorded_path("bert-one-graph"), "--drill")
    assert result.exit_code == 1
    assert "graphs off" in result.stderr


def test_the_python_api(recorded_path):
    profile = drillroof.profile(recorded_path("block-eager"), drillroof.roof("mi300x"))
    assert isinstance(profile, drillroof.Profile)
    assert (profile.roof.name, profile.rows[0].name) == ("MI300X", "aten::mm")
    with pytest.raises(drillroof.DrillroofError, match="No such file"):
        drillroof.profile("nowhere.json")


def screen_text(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
async def test_table_and_chart_follow_one_cursor(recorded_path, size):
    app = DrillroofApp(open_study())
    async with app.run_test(size=size) as pilot:
        app.action_open("profile")
        await pilot.pause()
        app.screen.focused.value = str(recorded_path("block-eager"))
        await pilot.press("enter")
        await app.workers.wait_for_complete()
        while not isinstance(app.screen, ProfilePage):
            await pilot.pause()
        await pilot.pause()
        await pilot.press("down")
        chart = app.screen.query_one(ChartView).chart
        assert chart.points[chart.selected].name == "#2"
        assert chart.points[0].weight == pytest.approx(0.575, abs=0.001)
        assert "Fuse silu → mul → add" in screen_text(app)
        await pilot.press("enter")
        await pilot.pause()
        assert "aten::silu" in screen_text(app)
        await pilot.press("escape", "d")
        await pilot.pause()
        assert "This ran in your profile" in screen_text(app)


def test_a_gemm_near_the_achievable_rate_is_not_called_a_weak_kernel(run, trace):
    # 40% of the MI300X's paper peak is 74% of what tuned GEMMs reach.
    path = trace.call("aten::mm", SQUARE, SQUARE, kernels=[("Cijk", 263)]).save()
    assert "40%  compute*" in run("profile", path).output
    text = run("profile", path, "--drill", input="skip\n" * 5).output
    assert ('"Its roof binds it' in text, '"A weak kernel' in text) == (True, False)


def test_a_mark_is_explained_only_if_a_row_that_is_shown_has_it(run, trace):
    trace.call("aten::mm", SQUARE, SQUARE, kernels=[("Cijk", 263)])
    path = trace.call("aten::relu", SQUARE, kernels=[("relu", 900)]).save()
    assert "* is under half" in run("profile", path).output
    assert "* is under half" not in run("profile", path, "--top", 1).output
