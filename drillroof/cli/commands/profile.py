"""`drillroof profile`: place the kernels of a real program's profile."""

import gc
import sys
from pathlib import Path

import click

from drillroof.bench.child import JobProgress
from drillroof.chart.picture import save_picture
from drillroof.cli.options import gpu_option, json_option, plain_option, seed_option
from drillroof.cli.output import complain, progress_line, report_width, say, say_json, show
from drillroof.errors import DrillroofError, UsageError
from drillroof.files import write_whole
from drillroof.profiles.profile import Profile, read_profile
from drillroof.roofs.lookup import find_roof
from drillroof.views.markdown import as_markdown
from drillroof.views.profile import USUAL_ROWS, profile_json, report, roofline, row_working


@click.command("profile", epilog="Example: drillroof profile trace.json.gz --top 5")
@click.argument("path", type=click.Path(path_type=Path))
@gpu_option
@click.option(
    "--top",
    metavar="N",
    type=click.IntRange(min=1),
    help="Show N kernels, or ask about N. Default: 10 shown, 5 asked.",
)
@click.option(
    "--row", metavar="N", type=click.IntRange(min=1), help="Print the working of row N alone."
)
@click.option("--drill", is_flag=True, help="Answer questions about the top kernels.")
@seed_option
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Also write the chart as .svg or .png, or the report as .md.",
)
@plain_option
@json_option
def command(
    path: Path,
    gpu: str | None,
    top: int | None,
    row: int | None,
    drill: bool,
    seed: int | None,
    output: Path | None,
    plain: bool,
    as_json: bool,
) -> None:
    """Rank a profile's kernels by the time that they lose to their roof.

    PATH is a PyTorch trace, a rocprof-compute folder, or a CSV of rocprofv3 or Nsight Compute.
    """
    if drill + as_json + bool(row) > 1:
        raise UsageError("--drill, --row and --json each print something else. Give one of them.")
    if output and output.suffix.lower() not in (".svg", ".png", ".md"):
        raise UsageError(f"{output}: the name must end in .svg, .png or .md.")
    profile = _read(path, gpu)
    if output:
        _write(profile, output, top or USUAL_ROWS)
    in_app = not plain and sys.stdin.isatty() and sys.stdout.isatty()
    if as_json:
        say_json(profile_json(profile))
    elif drill:
        _ask(profile, top, seed, in_app=in_app)
    elif row:
        if row > len(profile.rows):
            raise UsageError(f"There is no row {row}. The last is {len(profile.rows)}.")
        show(row_working(profile, profile.rows[row - 1]))
    elif in_app and not (output or top):
        from drillroof.cli.stored import study_to_practise
        from drillroof.tui.app import run_app
        from drillroof.tui.screens.profile import ProfilePage

        with study_to_practise() as study:
            run_app(study, first_page=ProfilePage(profile))
    else:
        width = report_width()
        show(report(profile, top or USUAL_ROWS, width), width=width)
    if output:
        (complain if as_json else say)(f"Wrote {output}")


def _read(path: Path, gpu: str | None) -> Profile:
    roof = find_roof(gpu) if gpu else None
    gc.disable()  # Reading makes a great many objects and no garbage.
    try:
        with progress_line() as on_progress:
            text = f"Reading {path.name}"
            return read_profile(path, roof, lambda share: on_progress(JobProgress(text, share)))
    finally:
        gc.freeze()
        gc.enable()


def _write(profile: Profile, path: Path, top: int) -> None:
    if path.suffix.lower() == ".md":
        write_whole(path, as_markdown(report(profile, top, width=140)))
    elif chart := roofline(profile, range(top), named=True):
        save_picture(chart, path)
    else:
        lack = "There is no chart to write: a point needs FLOPs, bytes, a time and a roof."
        raise DrillroofError("\n".join((lack, *profile.notes)))


def _ask(profile: Profile, top: int | None, seed: int | None, *, in_app: bool) -> None:
    from drillroof.cli.stored import play, study_to_practise
    from drillroof.profiles.drills import USUAL_DRILLS, save_drills
    from drillroof.study.sitting import Choices

    deck = save_drills(profile, top or USUAL_DRILLS)
    study = click.get_current_context().with_resource(study_to_practise())
    play(study.chosen(deck.entries, Choices(seed=seed)), plain=not in_app)
    say(f"Your plan will bring these drills back. To drop them, delete {deck.file.path}")
