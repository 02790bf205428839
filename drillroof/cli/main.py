"""The `drillroof` command: finds subcommands, and turns errors into exit statuses."""

import gc
import io
import signal
import sys
from contextlib import suppress
from importlib import import_module
from keyword import iskeyword

import click

from drillroof import __version__
from drillroof.cli.output import complain, has_screen_reader
from drillroof.errors import ENDING_SIGNALS, DrillroofError, UsageError

# The commands, by what a user wants to do. Each is the `command` of its module in `commands/`,
# which is imported only when needed so that the app starts quickly.
_COMMANDS = {
    "Learn": {
        "learn": "Take a lesson of a few minutes.",
        "define": "Say what a word means, by AMD's name or NVIDIA's.",
    },
    "Practise": {
        "drill": "Answer today's questions, or those of one deck.",
        "code": "Write, mend or speed up a kernel.",
        "mock": "Sit a timed mock interview.",
        "plan": "Show today's plan, or set your date and minutes.",
        "stats": "See how ready you are, and your commonest slips.",
        "sheet": "Print one page for the last day.",
    },
    "Look into your own work, with no GPU": {
        "inspect": "See what each lane of a kernel does, and find its faults.",
        "profile": "Find where a PyTorch, rocprof or Nsight profile loses time.",
        "calc": "Count an operator or a whole model, with the working.",
        "plot": "Draw roofs and points.",
    },
    "Measure": {
        "measure": "Measure your device's roofline.",
        "lab": "Compare kernels for one problem, from naive to tuned.",
        "place": "Check and time your own kernel, and put it on the roofline.",
        "devices": "List the devices, and say why one is missing.",
    },
    "Look after your files": {
        "decks": "List, show or check decks.",
        "new": "Write a working deck or kernel to start from.",
        "export": "Save your progress, measurements and decks in one file.",
        "import": "Add what an export holds.",
        "completion": "Print a shell's completion script.",
    },
}


def _note_screen_reader(ctx: click.Context, _: click.Parameter, is_on: bool) -> None:
    if is_on:
        ctx.meta["screen_reader"] = True


_SCREEN_READER = click.Option(
    ["--screen-reader"],
    is_flag=True,
    envvar="DRILLROOF_SCREEN_READER",
    is_eager=True,
    expose_value=False,
    callback=_note_screen_reader,
    help="Say charts, pictures and tables in words, and never open the app. "
    "DRILLROOF_SCREEN_READER=1 keeps it on.",
)


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for group in _COMMANDS.values() for name in group]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = cmd_name + "_" * iskeyword(cmd_name)
        command: click.Command = import_module(f"drillroof.cli.commands.{module}").command
        for each in (command, *getattr(command, "commands", {}).values()):
            if _SCREEN_READER not in each.params:
                each.params.append(_SCREEN_READER)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for heading, group in _COMMANDS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), does) for name, does in group.items()])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except DrillroofError as error:
            complain(f"Error: {error}")
            ctx.exit(2 if isinstance(error, UsageError) else 1)


@click.group(
    cls=_LazyGroup,
    params=[_SCREEN_READER],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Example: drillroof calc gemm m=8192 n=8192 k=128 --dtype bf16 --gpu mi300x",
)
@click.version_option(__version__, prog_name="drillroof", message="%(prog)s %(version)s")
@click.pass_context
def cli(ctx: click.Context) -> None:
    """Get ready for a GPU performance interview. With no command, opens the app."""
    if ctx.invoked_subcommand is None and has_screen_reader():
        ctx.invoke(import_module("drillroof.cli.commands.plan").command)
    elif ctx.invoked_subcommand is None:
        # Starting makes many objects and no garbage. The app collects again once it is drawn.
        gc.disable()
        from drillroof.cli.stored import study_to_practise
        from drillroof.tui.app import run_app

        with study_to_practise() as study:
            run_app(study)


def main() -> None:
    """Run the command line."""
    sys.stdin = sys.stdin or io.StringIO()
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace", newline=None)
    # Unwind as for Ctrl+C, so that child processes stop and the terminal is restored.
    for ending in ENDING_SIGNALS:
        if signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        cli(prog_name="drillroof")
    except OSError as error:
        # A failed write to standard output names no file.
        where = error.filename or "The output could not be written"
        _die(f"{where}: {error.strerror or error}. Check the permissions and the free space.")
    except MemoryError:
        _die("There is not enough memory for that. Free some, or use a smaller file.")


def _die(message: str) -> None:
    with suppress(OSError):
        complain(f"Error: {message}")
    # Python would otherwise try again, on its way out, to write what is left in the buffers.
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.close()
    sys.exit(1)
