"""`drillroof plot`: draw roofs and points, in the terminal or to a file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from drillroof.chart.roofline import ChartRoof, Point, Roofline, chart_roof, measured_roofline
from drillroof.chart.working_set import WorkingSet, working_set_of
from drillroof.cli.options import bandwidth_option, ceiling_option, level_option, peak_option
from drillroof.cli.output import say, show
from drillroof.errors import DrillroofError, UsageError
from drillroof.expr.figures import read_figure
from drillroof.roofs.lookup import find_measurement, find_roof, own_roof
from drillroof.roofs.roof import given_roof
from drillroof.views.document import Figure

MOST_ROOFS, MOST_POINTS = 4, 60


@click.command(
    "plot", epilog='Example: drillroof plot --gpu mi300x --point "softmax; 0.625; 2 TFLOP/s"'
)
@click.option(
    "--gpu",
    "gpus",
    metavar="G",
    multiple=True,
    help="A datasheet such as mi300x, a saved measurement, or `mine`. Repeat it to overlay roofs.",
)
@ceiling_option
@level_option
@peak_option
@bandwidth_option
@click.option(
    "--point", "points", metavar='"NAME; INTENSITY; RATE"', multiple=True, help="A point to mark."
)
@click.option("--working-set", is_flag=True, help="Draw measured bandwidth against working set.")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Write an SVG or PNG instead. Needs matplotlib, the plot extra.",
)
def command(
    gpus: tuple[str, ...],
    ceiling: str | None,
    level: str,
    peak: str | None,
    bandwidth: str | None,
    points: tuple[str, ...],
    working_set: bool,
    output: Path | None,
) -> None:
    """Draw roofs and points. With no roof named, draws your own."""
    if working_set and any((ceiling, level != "dram", peak, bandwidth, points)):
        raise UsageError("--working-set goes only with --gpu and -o. Leave out the other options.")
    chart = (
        _requested_working_set(gpus)
        if working_set
        else _requested_roofline(
            gpus, peak=peak, bandwidth=bandwidth, points=points, ceiling=ceiling, level=level
        )
    )
    if output is None:
        show([Figure(chart)])
    else:
        from drillroof.chart.picture import save_picture

        save_picture(chart, output)
        say(f"Wrote {output}")


def _requested_roofline(
    gpus: Sequence[str],
    *,
    peak: str | None,
    bandwidth: str | None,
    points: Sequence[str],
    ceiling: str | None,
    level: str,
) -> Roofline:
    """One roof with all its lines, or several with a pair each. With none named, the user's own."""
    given = _given(peak, bandwidth)
    if len(gpus) + len(given) > MOST_ROOFS or len(points) > MOST_POINTS:
        raise UsageError(f"A chart holds {MOST_ROOFS} roofs and {MOST_POINTS} points. Give fewer.")
    marks = tuple(map(_point, points))
    if not (gpus or given):
        gpus = [_own_spec()]
    if not gpus and (ceiling is not None or level != "dram"):
        raise UsageError("--ceiling and --level choose among a GPU's figures. Add --gpu.")
    alone = len(gpus) + len(given) == 1
    roofs = [chart_roof(find_roof(g), ceiling=ceiling, level=level, every_line=alone) for g in gpus]
    chart = Roofline(roofs=())
    if gpus and (measurement := find_measurement(gpus[0])):
        chart = measured_roofline(measurement)
    return replace(chart, roofs=(*roofs, *given), points=(*marks, *chart.points))


def _requested_working_set(gpus: Sequence[str]) -> WorkingSet:
    """The curve of one measurement: by default, the user's own."""
    if len(gpus) > 1:
        raise UsageError("--working-set draws one measurement. Give --gpu once.")
    spec = gpus[0] if gpus else "mine"
    measurement = find_measurement(spec)
    if chart := measurement and working_set_of(measurement):
        return chart
    raise DrillroofError(
        f"{find_roof(spec).label} has no working-set curve. Make one with `drillroof measure`."
    )


def _own_spec() -> str:
    if own_roof() is None:
        raise UsageError(
            "Nothing to draw yet. Measure your own roof with `drillroof measure`, name a datasheet "
            'with --gpu mi300x, or give --peak "60 TFLOP/s" --bandwidth "4 TB/s".'
        )
    return "mine"


def _given(peak: str | None, bandwidth: str | None) -> tuple[ChartRoof, ...]:
    if peak is None and bandwidth is None:
        return ()
    if peak is None or bandwidth is None:
        raise UsageError("--peak and --bandwidth make one roof. Give both.")
    roof = given_roof(peak, bandwidth)
    return (
        ChartRoof(
            name=roof.label,
            peaks_flops_per_s={"peak": roof.peak_flops_per_s()},
            bandwidths_bytes_per_s={"memory": roof.bandwidth_bytes_per_s()},
        ),
    )


def _point(text: str) -> Point:
    name, *figures = (part.strip() for part in text.rsplit(";", 2))
    if len(figures) != 2:
        raise UsageError(
            f'"{text}" is not a point. Write NAME; INTENSITY; RATE, '
            'as in "softmax; 0.625; 2 TFLOP/s".'
        )
    return Point(
        name,
        read_figure(f'The intensity of "{name}"', figures[0], "FLOP/B", zero_ok=True),
        read_figure(f'The rate of "{name}"', figures[1], "FLOP/s", zero_ok=True),
    )
