"""What a screen reader gets."""

import re
from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from drillroof.bench.child import JobProgress
from drillroof.chart.roofline import ChartRoof, Point, Roofline
from drillroof.chart.trend import Trend
from drillroof.cli import output
from drillroof.decks.attempt import Attempt
from drillroof.decks.load.library import load_library
from drillroof.decks.question import draw
from drillroof.views.aloud import aloud
from drillroof.views.document import Figure, Paragraph, Span, Table, bar, prose
from drillroof.views.lanes import lanes_on_banks, lanes_on_blocks
from drillroof.views.layout import lay_out, text_of, title_in
from drillroof.views.question import solution
from drillroof.waves.cards import flagship

pytestmark = pytest.mark.usefixtures("decks_read_once")

# Box drawing, blocks, shapes, dingbats and braille.
DRAWING = re.compile("[\u2500-\u28ff]")
ROOF = ChartRoof(peaks_flops_per_s={"fp32": 1e13}, bandwidths_bytes_per_s={"DRAM": 1e11})


def said(*document):
    return [text_of(line) for line in lay_out(aloud(document), 1000)]


def test_a_table_is_a_sentence_a_row_with_no_bar_and_no_title_cut_short():
    row = [title_in(6, "A long title"), [bar(0.5, 4), " 50%"], "-", Span("✗ race", "bad")]
    assert said(Table([["Name", "Share", "Time", ""], row])) == [
        "Name: A long title; Share: 50%; race."
    ]


def test_a_deck_s_own_signs_stay_and_its_rows_of_cells_are_counted():
    assert said(*prose("query 2   ■ ■ · · ·")) == ["query 2   2 filled, 3 empty"]
    assert said(*prose("`a`·`b` ≈ 3")) == ["`a`·`b` ≈ 3"]
    assert said(Paragraph(bar(1, 3))) == []


def test_a_roofline_gives_its_figures_and_each_point_s_height():
    points = (Point("a", 10, 5e11), Point("b", 1000, 2e13), Point("copy", 0, 0))
    assert said(Figure(Roofline(roofs=(ROOF,), points=points))) == [
        "The roofline has fp32 10 TFLOP/s and DRAM 100 GB/s, with its ridge at 100 FLOP/B.",
        "Point “a” is at 10 FLOP/B and 500 GFLOP/s, at 50% of the DRAM roof.",
        "Point “b” is at 1,000 FLOP/B and 20 TFLOP/s, above the fp32 roof.",
        "Point “copy” is at 0 FLOP/B and 0 FLOP/s.",
    ]


def test_a_chart_to_be_read_gives_places_on_its_axes_and_leaves_the_working():
    chart = Roofline(roofs=(ROOF,), points=(Point("K", 10**0.5, 1e10),), hide_values=True)
    assert said(Figure(chart))[1:] == [
        "The flat line, fp32, is at 10 TFLOP/s.",
        "The slope, DRAM, rises to meet fp32 at 100 FLOP/B.",
        "Point “K” is at 50% of the way from 1 FLOP/B to 10 FLOP/B and 10 GFLOP/s, "
        "under the DRAM roof.",
    ]


def test_a_long_trend_gives_its_first_day_and_its_last_week():
    days = tuple((date(2030, 3, 1) + timedelta(n), n / 100) for n in range(20))
    (line,) = said(Figure(Trend("Steps right", "%", days)))
    assert line.startswith("Steps right, by day: 1 March, 0%; 12 more days; 14 March, 13%;")
    assert line.endswith("20 March, 19%.")


def test_lanes_on_blocks_and_banks():
    rules = flagship("amd").rules
    # Two bytes of every four.
    halves = [4 * lane for lane in range(64)]
    assert said(*lanes_on_blocks(rules, halves, 2))[0] == (
        "block 0 has 64 of its 128 B used, by lanes 0-31"
    )
    every_other = [8 * lane for lane in range(64)]
    assert said(*lanes_on_banks(rules, every_other))[0] == (
        "The lanes want 2 words of each of 16 banks."
    )


def test_no_shipped_chart_or_picture_is_left_as_a_drawing():
    entries = load_library().entries.values()
    drawn = [e for e in entries if e.drill.chart or any(step.picture for step in e.drill.steps)]
    assert len(drawn) > 30
    for entry in drawn:
        attempt = Attempt(draw(entry, 1)).work_through(iter(()))
        parts = [part for part in aloud(solution(attempt)) if isinstance(part, Paragraph)]
        # A sentence may name one square.
        assert not re.search(f"{DRAWING.pattern} ?[·{DRAWING.pattern[1:]}", "\n".join(said(*parts)))


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("--screen-reader", "Lesson: What a GPU does; 5 min."),
        ("--screen-reader learn coalescing --seed 0", "A picture of the MI300X; offset: 0."),
        ("drill charts/read-the-roof --screen-reader", "The flat line, peak, is at"),
        ("decks show charts/log-axis --screen-reader", "“K” is at 50% of the way"),
        ("plot --gpu device-r --screen-reader", "with its ridge at 15 FLOP/B"),
        ("inspect transpose/naive --screen-reader", "Global memory: store y;"),
    ],
)
def test_any_command_takes_the_option_before_or_after_it(run, command, says):
    result = run(*command.split(), input="")
    assert says in " ".join(result.stdout.split())
    assert (result.exit_code, DRAWING.search(result.output)) == (0, None)


def test_the_variable_keeps_it_on_for_a_sitting_and_its_statistics(run, monkeypatch):
    monkeypatch.setenv("DRILLROOF_SCREEN_READER", "1")
    heard = run("mock", "--minutes", 15, "--seed", 1, input="skip\n" * 60).stdout
    heard += run("stats").stdout
    assert "Debrief" in heard and "Steps right, by day" in heard
    assert not DRAWING.search(heard)
    monkeypatch.setenv("DRILLROOF_SCREEN_READER", "0")
    assert DRAWING.search(run("stats").stdout)


def test_a_long_job_says_how_far_it_is_now_and_then(monkeypatch, capsys):
    seconds = 0
    monkeypatch.setattr(output, "time", SimpleNamespace(monotonic=lambda: seconds))
    monkeypatch.setattr(output, "has_screen_reader", lambda: True)
    with output.progress_line() as on_progress:
        for seconds in range(20):
            on_progress(JobProgress("Measuring", seconds / 20))
    assert capsys.readouterr().err == "Measuring: 15% done.\nMeasuring: 90% done.\n"
