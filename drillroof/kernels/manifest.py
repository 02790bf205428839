"""A kernel's manifest: its source, the problem it solves, and how to launch it."""

import os
import re
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from drillroof.errors import DrillroofError, suggest
from drillroof.files import read_text, read_toml
from drillroof.headers import with_headers
from drillroof.kernels.problem import LARGEST_INT, ProblemFile, built_in_problems

FORMAT = 2
MANIFEST_NAME = "kernel.toml"
RUNTIME_HEADERS = {"hip": "hip/hip_runtime.h", "cuda": "cuda_runtime.h"}

Identifier = Annotated[str, Meta(pattern=r"\A[A-Za-z_][A-Za-z0-9_]*\Z")]
Size = Annotated[int, Meta(ge=1, le=LARGEST_INT)]
_KernelName = Annotated[str, Meta(pattern=r"\A[A-Za-z_][\w:]*(<[^\n;]+>)?\Z")]
_CPP_SUFFIXES = (".hip", ".cu", ".cuh")
_Text = Annotated[str, Meta(pattern=r"\A[^\x00]+\Z", max_length=4096)]
_FEW = Meta(max_length=256)
_Constant = Annotated[int, Meta(ge=-LARGEST_INT, le=LARGEST_INT)]
_Counts = Annotated[dict[Identifier, str | Size], Meta(max_length=64)]
_Grid = Annotated[tuple[str | Size, ...], Meta(min_length=1, max_length=3)]
# A folder ends at the next option, so its name may hold spaces.
_INCLUDE = re.compile(r"(?<!\S)-I\s*(.+?)(?= -|$)", re.MULTILINE)
_Keys = TypeVar("_Keys", bound=Struct)


class LaunchTable(Struct, frozen=True, forbid_unknown_fields=True):
    """One `[[launch]]`, as written."""

    kernel: _KernelName
    args: Annotated[tuple[str | int, ...], _FEW]
    global_size: _Grid | None = field(name="global", default=None)
    local_size: _Grid | None = field(name="local", default=None)
    grid: _Grid | None = None
    block: _Grid | None = None
    shared_bytes: str | Annotated[int, Meta(ge=0)] = 0


class ManifestTable(Struct, frozen=True, forbid_unknown_fields=True):
    """A manifest, as written."""

    format: int
    problem: _Text
    source: _Text
    launch: Annotated[tuple[LaunchTable, ...], Meta(min_length=1, max_length=64)]
    name: str = ""
    options: Annotated[tuple[_Text, ...], _FEW] = ()
    requires: str | None = None
    bytes: str | int | None = None
    column_major: tuple[str, ...] = ()
    define: Annotated[dict[Identifier, _Constant], _FEW] = {}
    scratch: _Counts = {}
    local_memory: _Counts = {}


@dataclass(frozen=True, slots=True, kw_only=True)
class Manifest:
    """A manifest with the text of the files it names. `code` is the source with its headers."""

    name: str
    path: Path
    table: ManifestTable
    source_path: Path
    source: str
    folders: tuple[Path, ...]  # where headers are looked for, after the source's own
    code: str
    problem_file: ProblemFile
    shipped: bool  # It is a ladder's rung, whose results and counts the tests hold.

    @property
    def options(self) -> tuple[str, ...]:
        """The build options, with `[define]`. No driver is given a path with a space."""
        given = "\n".join(self.table.options)
        kept = _INCLUDE.sub(lambda found: "" if " " in found[1].strip() else found[0], given).split(
            "\n"
        )
        return (*filter(str.strip, kept), *(f"-D{k}={v}" for k, v in self.table.define.items()))

    @property
    def is_opencl(self) -> bool:
        """Whether it is OpenCL C. Otherwise it is HIP or CUDA, which are treated alike."""
        suffix = self.source_path.suffix.lower()
        return suffix == ".cl" or (suffix not in _CPP_SUFFIXES and "__global__" not in self.code)

    @property
    def checksum(self) -> str:
        """What changes whenever its code or its keys do, and not with comments or spaces."""
        text = re.sub(r"//.*|# .*|\s", "", self.source + read_text(self.path))
        return f"{zlib.crc32(text.encode()):08x}"


def read_table(path: Path, newest_format: int, shape: type[_Keys]) -> _Keys:
    """A TOML file, checked against the keys and types that it may hold."""
    try:
        return msgspec.convert(read_toml(path, newest_format), shape)
    except msgspec.ValidationError as error:
        fault = str(error).replace("`$.", "`").replace("Object", "The table")
        fault = re.sub("Expected `str` matching regex .* - at", "Not a valid name - at", fault)
        keys = ", ".join(each.encode_name for each in msgspec.structs.fields(shape))
        fix = "Mend that key." if " - at `" in fault else f"The top level takes {keys}."
        raise DrillroofError(f"{path}: {fault}. {fix}") from None


def manifest_at(path: Path) -> Path:
    """The manifest that a user means by this path, which may be its folder."""
    return path / MANIFEST_NAME if os.path.isdir(path) else path  # noqa: PTH112 (never raises)


def load_manifest(path: Path, rung_name: str = "") -> Manifest:
    """Read a manifest, its source and its problem's text. Nothing is run."""
    if path.suffix in (".cl", ".cpp", *_CPP_SUFFIXES):
        raise DrillroofError(
            f"{path}: this is source code. Give the .toml manifest that launches it; "
            "`drillroof new kernel` writes one."
        )
    table = read_table(path, FORMAT, ManifestTable)
    source_path, problem_path = _named_files(path, table)
    source, folders = read_text(source_path), _include_folders(path, table)
    return Manifest(
        name=rung_name or " ".join(table.name.split()) or source_path.stem,
        path=path,
        table=table,
        source_path=source_path,
        source=source,
        folders=folders,
        code=with_headers(source_path, folders, source)[0],
        problem_file=ProblemFile(problem_path, read_text(problem_path)),
        shipped=bool(rung_name),
    )


def files_of(path: Path) -> tuple[Path, ...]:
    """The files whose edits change a kernel: its manifest, and what that names if it is sound."""
    files = [path]
    with suppress(DrillroofError):
        table = read_table(path, FORMAT, ManifestTable)
        files += _named_files(path, table)
        files += with_headers(files[1], _include_folders(path, table))[1]
    return tuple(files)


def _include_folders(path: Path, table: ManifestTable) -> tuple[Path, ...]:
    """Each `-I`: from the manifest's folder, then from the current one. A toolkit's is left out."""
    named = [Path(each.strip().strip('"')) for each in _INCLUDE.findall("\n".join(table.options))]
    folders = [*(path.parent / each for each in named), *named]
    return tuple(each for each in folders if not _is_toolkit(each))


def _is_toolkit(folder: Path) -> bool:
    return any(map(os.path.isfile, (folder / header for header in RUNTIME_HEADERS.values())))


def _named_files(path: Path, table: ManifestTable) -> tuple[Path, Path]:
    if table.problem.endswith(".py"):
        return path.parent / table.source, path.parent / table.problem
    known = built_in_problems()
    if table.problem not in known:
        raise DrillroofError(
            f'{path}: there is no problem "{table.problem}". {suggest(table.problem, known)} '
            "For one of your own, name its .py file."
        )
    return path.parent / table.source, known[table.problem]
