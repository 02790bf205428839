"""The shipped ladders: kernels for one problem, from naive to tuned. Needs no device."""

import difflib
import itertools
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from drillroof.errors import DrillroofError, UsageError, suggest
from drillroof.files import read_text
from drillroof.kernels.manifest import Manifest, Size, load_manifest, read_table
from drillroof.kernels.problem import Sizes
from drillroof.locations import bundled

FORMAT = 1


class _RungTable(Struct, forbid_unknown_fields=True):
    name: str
    title: str
    change: str
    effect: str = ""
    against: str = ""
    starter: bool = False
    sizes: dict[str, Size] = {}


class _LadderTable(Struct, forbid_unknown_fields=True):
    format: int
    title: str
    lesson: str
    rung: Annotated[list[_RungTable], Meta(min_length=1)]
    order: int = 100


@dataclass(frozen=True, slots=True, kw_only=True)
class Rung:
    """One kernel of a ladder. `against` is the earlier rung that it changes one thing in."""

    name: str
    title: str
    change: str
    effect: str
    against: "Rung | None"
    starter: bool
    sizes: Sizes
    manifest: Manifest

    @property
    def short_name(self) -> str:
        """Its name within the ladder."""
        return self.manifest.path.stem

    @property
    def source(self) -> str:
        """Its OpenCL C."""
        return self.manifest.source

    @property
    def comment(self) -> str:
        """The comment that opens its source, without the slashes."""
        lines = itertools.takewhile(lambda line: line.startswith("//"), self.source.splitlines())
        return "\n".join(line[2:].removeprefix(" ") for line in lines)

    @property
    def body(self) -> str:
        """Its source after that comment."""
        return "\n".join(self.source.split("\n")[len(self.comment.splitlines()) :])

    @property
    def diff(self) -> str:
        """How its code and manifest differ from `against`'s, as a unified diff."""
        if not self.against:
            return ""
        pairs = zip(_files(self.against), _files(self), strict=True)
        return "\n".join(
            line
            for (old_name, old), (new_name, new) in pairs
            for line in difflib.unified_diff(old, new, old_name, new_name, lineterm="")
        )


@dataclass(frozen=True, slots=True)
class Ladder:
    """Rungs in order, naive first."""

    name: str
    title: str
    lesson: str
    order: int
    rungs: tuple[Rung, ...]


def list_ladders() -> list[Ladder]:
    """Every ladder, in the order in which to study them."""
    return sorted(map(load_ladder, _paths()), key=lambda ladder: ladder.order)


@cache
def load_ladder(name: str) -> Ladder:
    """One ladder, with its rungs' sources."""
    paths = _paths()
    if name not in paths:
        raise UsageError(f'There is no ladder "{name}". {suggest(name, paths)}')
    path = paths[name]
    table = read_table(path, FORMAT, _LadderTable)
    rungs: dict[str, Rung] = {}
    for each in table.rung:
        if each.against and each.against not in rungs:
            raise DrillroofError(
                f'{path}: "{each.against}" is not an earlier rung. {suggest(each.against, rungs)}'
            )
        full_name = f"{name}/{each.name}"
        rungs[each.name] = Rung(
            name=full_name,
            title=each.title,
            change=each.change,
            effect=each.effect,
            against=rungs.get(each.against) or next(reversed(rungs.values()), None),
            starter=each.starter,
            sizes=each.sizes,
            manifest=load_manifest(path.with_name(f"{each.name}.toml"), full_name),
        )
    return Ladder(name, table.title, table.lesson, table.order, tuple(rungs.values()))


def ladder_of(kernel_name: str) -> Ladder:
    """The ladder that holds `LADDER/RUNG`."""
    return load_ladder(kernel_name.partition("/")[0])


def rung_named(name: str) -> Rung:
    """The rung called `LADDER/RUNG`."""
    by_name = {rung.name: rung for rung in ladder_of(name).rungs}
    if name not in by_name:
        raise UsageError(f'There is no kernel "{name}". {suggest(name, by_name)}')
    return by_name[name]


def ladder_for(problem_path: Path) -> Ladder | None:
    """The first ladder that solves the problem in this module."""
    for ladder in list_ladders():
        if ladder.rungs[0].manifest.problem_file.path == problem_path:
            return ladder
    return None


def _paths() -> dict[str, Path]:
    return {path.parent.name: path for path in sorted(bundled("kernels_cl").glob("*/ladder.toml"))}


def _files(rung: Rung) -> list[tuple[str, list[str]]]:
    """What a diff compares. Opening comments and the `source` key always differ, so not those."""
    manifest = rung.manifest
    keys = [line for line in read_text(manifest.path).splitlines() if line[:8] != "source ="]
    return [(manifest.source_path.name, rung.body.splitlines()), (manifest.path.name, keys)]
