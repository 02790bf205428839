import math
import random
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from itertools import pairwise
from pathlib import Path

import pytest
from rich.color import Color, ColorSystem
from rich.console import Console

from drillroof.chart.palette import DARK, LIGHT, marker
from drillroof.chart.roofline import ChartRoof, Point, Ranges, Roofline, measured_roofline
from drillroof.chart.terminal import draw, point_at
from drillroof.chart.trend import Trend
from drillroof.chart.working_set import working_set_of
from drillroof.expr.figures import read_figure
from drillroof.roofs.store import load_measurement
from tests.chart.samples import sample_measurement

ROOF = ChartRoof(
    name="Device R", peaks_flops_per_s={"fp32": 60e12}, bandwidths_bytes_per_s={"DRAM": 4e12}
)
PLAIN = Roofline(roofs=(ROOF,))
MEASURED = measured_roofline(sample_measurement())
SIZES = [(78, 12), (80, 24), (200, 50)]
CONSOLE = Console()


def rows_of(chart, width=80, height=24):
    return [line.plain for line in draw(chart, width, height)]


def text_of(chart, width=80, height=24):
    return "\n".join(rows_of(chart, width, height))


def find(rows, sign):
    return next((line.index(sign), row) for row, line in enumerate(rows) if sign in line)


def tick_columns(rows):
    """The column of each tick on the x axis, by the figure under it."""
    _, row = find(rows, "└")
    return {
        figure[0]: rows[row].index("┬", figure.start())
        for figure in re.finditer(r"\S+", rows[row + 1])
    }


@pytest.mark.parametrize(("width", "height"), SIZES)
def test_ceilings_ridge_and_decades_are_labelled(width, height):
    shown = text_of(PLAIN, width, height)
    for words in ("Device R", "fp32 60 TFLOP/s", "DRAM 4 TB/s", "ridge 15 FLOP/B", "10 TFLOP/s┤"):
        assert words in shown
    assert "memory-bound ┊ compute-bound" in shown.splitlines()[-1]
    ticks = tick_columns(shown.splitlines())
    assert ticks["1"] - ticks["0.1"] == ticks["10"] - ticks["1"] == ticks["100"] - ticks["10"]


@pytest.mark.parametrize(("width", "height"), SIZES)
def test_a_point_lines_up_with_the_ticks_of_its_figures(width, height):
    rows = rows_of(replace(PLAIN, points=(Point("stencil", 10, 1e12),)), width, height)
    assert find(rows, "●") == (tick_columns(rows)["10"], find(rows, " 1 TFLOP/s┤")[1])
    assert "stencil" in rows[find(rows, "●")[1]]


@pytest.mark.parametrize(("dark", "palette"), [(True, DARK), (False, LIGHT)])
def test_the_line_follows_the_roof_and_only_what_is_under_it_is_tinted(dark, palette):
    lines = draw(PLAIN, 80, 24, dark)
    rows = [line.plain for line in lines]
    (left, bottom), one = find(rows, "└"), tick_columns(rows)["1"]
    across = tick_columns(rows)["10"] - one
    ten = find(rows, "10 TFLOP/s┤")[1]
    up = find(rows, " 1 TFLOP/s┤")[1] - ten
    inked = set()
    for row in range(bottom):
        for column in range(left + 1, 80):
            intensity, rate = 10 ** ((column - one) / across), 1e13 * 10 ** ((ten - row) / up)
            rows_above = math.log10(rate / min(60e12, 4e12 * intensity)) * up
            side = palette.memory_tint if intensity < 15 else palette.compute_tint
            side = side if rows_above >= math.log10(0.5) * up else palette.ground_tint
            tint = lines[row].get_style_at_offset(CONSOLE, column).bgcolor
            assert (tint and tint.name) == (side if rows_above <= 0 else None)
            if "⠁" <= rows[row][column] <= "⣿":
                # Half a row to the cell's edge, and a quarter each for slope, thickness and dot.
                assert abs(rows_above) <= 1.25
                inked.add(column)
    assert inked >= set(range(one, 80))


@pytest.mark.parametrize("palette", [DARK, LIGHT])
def test_the_colours_stay_apart_among_256(palette):
    colours = (palette.memory_tint, palette.compute_tint, *palette.marks, "#000000", "#ffffff")
    rounded = {Color.parse(each).downgrade(ColorSystem.EIGHT_BIT).number for each in colours}
    assert len(rounded) == len(colours)


@pytest.mark.parametrize("palette", [DARK, LIGHT])
def test_the_tints_stay_blue_and_amber_among_256(palette):
    blue, amber = (
        Color.parse(tint).downgrade(ColorSystem.EIGHT_BIT).get_truecolor()
        for tint in (palette.memory_tint, palette.compute_tint)
    )
    assert blue.blue > max(blue.red, blue.green)
    assert amber.red >= amber.green > amber.blue


@pytest.mark.parametrize(("width", "height"), SIZES)
def test_the_ground_is_called_neither_unless_a_question_may_ask(width, height):
    rows = rows_of(PLAIN, width, height)
    column, row = find(rows, "neither")
    assert point_at(PLAIN, width, height, column, row).flops_per_s < 30e12
    asked = text_of(replace(PLAIN, banded=False), width, height)
    assert "neither" not in asked and "bound" not in asked


def test_each_labelled_line_of_a_roofline_is_ten_times_the_last():
    chart = replace(PLAIN, hide_values=True)
    for width, height in (*SIZES, (75, 11), (54, 24), (62, 26), (136, 37), (300, 90)):
        rows = rows_of(chart, width, height)
        up = [read_figure("", row.split("┤")[0], "FLOP/s") for row in rows if "┤" in row][::-1]
        across = [float(figure.replace(",", "")) for figure in tick_columns(rows)]
        for figures in up, across:
            assert {round(b / a, 6) for a, b in pairwise(figures)} == {10}


def test_decades_are_evenly_spaced_wherever_two_rows_each_will_hold_them():
    rows = rows_of(replace(PLAIN, ranges=Ranges((0.03, 1e3), (6e10, 5e14))), 76, 11)
    assert [at for at, row in enumerate(rows) if "┤" in row] == [1, 3, 5, 7]


def test_a_point_s_weight_is_written_beside_it():
    assert "gemm 42%" in text_of(replace(PLAIN, points=(Point("gemm", 100, 1e12, 0.42),)))


def test_the_x_axis_has_its_title_at_its_end_and_never_between_ticks():
    for width in range(60, 100):
        rows = rows_of(PLAIN, width, 14)
        _, axis = find(rows, "└")
        assert re.fullmatch(r" *└[─┬]+( FLOP/B)?", rows[axis])
        assert sum(bool(re.search(r"\D FLOP/B$", row)) for row in rows[axis - 2 : axis + 1]) == 1


def test_a_slope_between_two_others_is_labelled_across_itself():
    measurement = load_measurement(Path(__file__).parents[1] / "data" / "h200.json")
    rows = rows_of(measured_roofline(measurement), 128, 27)
    assert find(rows, "L2 9.66 TB/s")[1] < find(rows, "└")[1]


@pytest.mark.parametrize(("width", "height"), SIZES[1:])
def test_a_measured_roof_names_every_ceiling_and_kernel(width, height):
    shown = text_of(MEASURED, width, height)
    ceilings = ("fp32 64 T", "fp64 32 T", "fp16 120 T", "fp16 matrix 640 T", "DRAM 4 T", "L2 9 T")
    for words in (*ceilings, "local 30 T", "saxpy", "gemm", "transpose: no FLOPs", "•"):
        assert words in shown
    assert "broken" not in shown


def test_a_low_chart_keeps_the_pair_in_focus_and_says_what_it_left_out():
    chart = measured_roofline(sample_measurement(), ceiling="fp16_matrix", level="l2")
    shown = text_of(replace(chart, points=()), 78, 12)
    assert all(words in shown for words in ("fp16 matrix 640", "L2 9", "71.1", "5 more ceilings"))
    assert "fp64" not in shown


def test_equal_peaks_share_a_line_and_a_second_roof_has_its_own_dashes():
    peaks = {"fp16 matrix": 1e15, "bf16 matrix": 1e15}
    other = replace(ROOF, name="Other", peaks_flops_per_s=peaks)
    shown = text_of(Roofline(roofs=(ROOF, other)))
    assert all(each in shown for each in ("⠶⠶⠶⠶ Device R", "⠒⠒ ⠒ Other", "fp16/bf16 matrix 1 P"))


def test_crowded_points_all_keep_their_marker_and_their_name():
    draws = random.Random(1)
    for _ in range(20):
        points = tuple(
            Point(f"kernel{n}", draws.choice([0.5, 0.6, 90]), draws.uniform(1e12, 2e12))
            for n in range(6)
        )
        rows = rows_of(replace(PLAIN, points=points))
        plot = "".join(rows[: find(rows, "└")[1]])
        assert [plot.count(marker(n)) for n in range(6)] == [1] * 6
        assert all("".join(rows).count(point.name) == 1 for point in points)


def test_a_legend_that_cannot_hold_everything_counts_the_rest():
    points = tuple(Point(f"a long kernel name {n}", 0, 0) for n in range(9))
    assert "+8 more" in rows_of(replace(PLAIN, points=points), 78, 8)[-1]


def test_selecting_a_point_reads_it_out_and_moves_nothing():
    before, after = rows_of(MEASURED), rows_of(replace(MEASURED, selected=1))
    legend = find(before, "└")[1] + 2
    assert before[:legend] == after[:legend]
    assert after[legend].startswith("■ gemm: 500 FLOP/B, 5 TFLOP/s")


def test_hidden_values_leave_only_names_and_axes():
    chart = replace(PLAIN, points=(Point("A", 3, 7e12),), selected=0, hide_values=True)
    shown = text_of(chart)
    assert all(name in shown for name in ("fp32", "DRAM", "ridge"))
    assert not re.search("60|TB/s|15|7", shown)


def test_the_cursor_is_read_out_and_a_click_on_it_finds_its_place():
    chart = replace(PLAIN, cursor=Point("", 10, 1e12))
    rows = rows_of(chart)
    assert rows[-1].startswith("╋ 10 FLOP/B, 1 TFLOP/s")
    assert point_at(chart, 80, 24, *find(rows, "╋")).figures == pytest.approx((10, 1e12))
    assert point_at(chart, 80, 24, 0, 3) is point_at(chart, 80, 24, 40, 23) is None


def test_a_trail_is_dotted_and_a_point_outside_fixed_ranges_is_said_to_be():
    chart = replace(
        PLAIN,
        trail=(Point("", 30, 1e12), Point("", 30, 1e13)),
        points=(Point("far", 1e9, 1e12),),
        ranges=Ranges((0.1, 100), (1e11, 1e14)),
    )
    rows = rows_of(chart)
    assert "".join(rows).count("•") == 2
    assert "far: off the chart" in rows[-1] and "earlier runs" in rows[-1]


def test_names_stay_text():
    names = ("[/bold]", "\x1b[31mred", "行列の積", "two\nlines\u200d")
    points = tuple(Point(name, 30, 10.0 ** (10 + n)) for n, name in enumerate(names))
    lines = draw(replace(PLAIN, points=points), 80, 24)
    shown = "".join(line.plain for line in lines)
    assert all(name in shown for name in ("[/bold]", r"\x1b[31mred", "行列の積", "two lines"))
    assert {line.cell_len for line in lines} == {80}


def test_a_long_device_name_still_says_it_is_a_cpu():
    chart = measured_roofline(sample_measurement("pthread-" + "very-long-" * 20, "cpu"))
    assert "(measured, CPU)" in text_of(chart, 78, 12)


def test_the_working_set_names_each_level_and_the_cache_size():
    shown = text_of(working_set_of(sample_measurement()))
    assert all(each in shown for each in ("L2 9 TB/s", "DRAM 4 TB/s", "L2 to 32 MB", " 1 MB "))
    assert "local" not in shown
    assert working_set_of(replace(sample_measurement(), working_set=())) is None


def test_a_trend_puts_each_day_at_its_value():
    days = ((date(2026, 3, 2), 0.5), (date(2026, 3, 6), 1.0))
    rows = rows_of(Trend("Right", "%", days, limits=(0, 1)), 80, 12)
    assert [line[:5] for line in rows if "•" in line] == ["100%┤", " 50%┤"]
    _, axis = find(rows, "└")
    assert rows[axis + 1][find(rows, "•")[0] - 2 :].startswith("6 Mar")
    assert "nothing to show yet" in text_of(Trend("Right", "%", ()))
    assert text_of(Trend("Time", "s", days[:1])).count("•") == 1


@pytest.mark.parametrize("value", [0, 5e-324, 1.7e308, -3, math.nan])
def test_a_trend_of_one_odd_value_still_has_axes(value):
    assert "└" in text_of(Trend("Time", "s", ((date(2026, 3, 2), value),)), 40, 8)


def test_any_chart_fills_any_size_exactly():
    draws = random.Random(2)
    odd = [0, -1, math.nan, math.inf, 5e-324, 1e-299, 1e299, 1.7e308]

    def figure():
        return draws.choice(odd) if draws.random() < 0.1 else 10 ** draws.uniform(-3, 15)

    def name():
        return "".join(
            draws.choices("ab 漢🙂\u200d\ufe0f\u0301\x1b\t[", k=draws.choice([0, 3, 12, 90]))
        )

    def points(most):
        return tuple(Point(name(), figure(), figure()) for _ in range(draws.randint(0, most)))

    def rates():
        return {name(): figure() for _ in range(draws.randint(1, 3))}

    for _ in range(120):
        roofline = Roofline(
            roofs=tuple(
                ChartRoof(name=name(), peaks_flops_per_s=rates(), bandwidths_bytes_per_s=rates())
                for _ in range(draws.randint(0, 3))
            ),
            points=points(8),
            selected=draws.randint(0, 8),
            trail=points(3),
            sweep=points(3),
            cursor=draws.choice([None, Point("", 1, 1e9), *points(1)]),
            hide_values=draws.random() < 0.2,
        )
        days = tuple((date.fromordinal(739_000 + draws.randint(0, 900)), figure()) for _ in "abc")
        chart = draws.choice([roofline, roofline, roofline, Trend(name(), "s", days)])
        width, height = draws.choice([1, 23, 24, 31, 78]), draws.choice([1, 5, 6, 7, 12, 19])
        assert [line.cell_len for line in draw(chart, width, height)] == [width] * height


def test_threads_do_not_spoil_each_others_charts():
    sizes = [(60 + n, 12) for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda size: rows_of(PLAIN, *size), sizes))
    assert together == [rows_of(PLAIN, *size) for size in sizes]
