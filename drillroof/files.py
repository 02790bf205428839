"""Reading and writing the versioned files that users keep."""

import json
import os
import stat
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli

from drillroof.errors import DrillroofError

LIMIT_BYTES = 5_000_000


def check_file(path: Path, limit_bytes: int) -> None:
    """Raise unless this is a file of at most this size."""
    try:
        status = path.stat()
    except OSError as error:
        raise DrillroofError(f"{path}: {error.strerror}. Check the path.") from None
    except ValueError:
        raise DrillroofError(f"{path}: no file can have this name. Check the path.") from None
    if not stat.S_ISREG(status.st_mode):
        raise DrillroofError(f"{path}: this is not a file. Give the path of a file.")
    if status.st_size > limit_bytes:
        raise DrillroofError(
            f"{path}: the file is over the limit of {limit_bytes / 1e6:g} MB. "
            "Check the path, or split the file."
        )


def files_in(folder: Path, pattern: str) -> list[Path]:
    """The paths that match, in order. A folder that cannot be read has none."""
    try:
        return sorted(folder.glob(pattern))
    except OSError:
        return []


def read_text(path: Path, limit_bytes: int = LIMIT_BYTES) -> str:
    """A UTF-8 file's text, without its byte-order mark and with `\\n` line ends."""
    check_file(path, limit_bytes)
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise DrillroofError(f"{path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DrillroofError(f"{path}:{line}: this is not UTF-8 text. Save it as UTF-8.") from None


def parse_toml(text: str, path: Path, newest_format: int) -> dict[str, Any]:
    """The document in a TOML file's text, if this release knows its format."""
    try:
        document = tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise DrillroofError(
            f"{path}:{error.lineno}: not valid TOML: {error.msg} (column {error.colno}). "
            "Check the quotes and brackets there."
        ) from None
    except (RecursionError, ValueError):
        raise DrillroofError(f"{path}: a value is too deep or too long. Simplify it.") from None
    check_format(document, path, newest_format)
    return document


def read_toml(path: Path, newest_format: int) -> dict[str, Any]:
    """A TOML file's document, if this release knows its format."""
    return parse_toml(read_text(path), path, newest_format)


def parse_json(text: str, path: Path, fix: str) -> Any:
    """The value in a JSON file's text."""
    try:
        return json.loads(text)
    except (RecursionError, ValueError) as error:
        raise DrillroofError(f"{path}: not valid JSON: {error}. {fix}") from None


def read_json(path: Path, newest_format: int, limit_bytes: int = LIMIT_BYTES) -> dict[str, Any]:
    """A JSON file's object, if this release knows its format."""
    document = parse_json(read_text(path, limit_bytes), path, "Use the file as drillroof wrote it.")
    if not isinstance(document, dict):
        raise DrillroofError(f"{path}: not a JSON object. Use a file that drillroof wrote.")
    check_format(document, path, newest_format)
    return document


def check_format(document: Mapping[str, object], path: Path, newest: int) -> None:
    """Raise unless the document names a format that this release reads."""
    found = document.get("format")
    if type(found) is not int or found < 1:
        raise DrillroofError(
            f'{path}: "format" is missing or is not a version number. '
            f"Set it to {newest} at the top of the file."
        )
    if found > newest:
        raise DrillroofError(
            f"{path}: format {found} is newer than this drillroof reads ({newest}). "
            "Upgrade drillroof; the file is untouched."
        )


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file and its folders, so that a failure leaves any earlier version intact."""
    draft = path.parent / f".{path.name}.{os.getpid()}.tmp"
    try:
        if path.exists() and not path.is_file():
            raise DrillroofError(f"{path}: this is not a file. Give the path of a file.")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as stream:
                stream.write(content.encode() if isinstance(content, str) else content)
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise DrillroofError(
            f"{path}: cannot write it: {error.strerror}. Check the path, its permissions "
            "and the free space."
        ) from None


def refuse_newer(path: Path, newest_format: int, limit_bytes: int = LIMIT_BYTES) -> None:
    """Raise if a later release wrote this JSON file. A missing or damaged one may be replaced."""
    try:
        document = read_json(path, sys.maxsize, limit_bytes)
    except DrillroofError:
        return
    check_format(document, path, newest_format)
