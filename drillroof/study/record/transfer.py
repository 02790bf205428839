"""`export` and `import`: the log, the measurements and the user's decks in one JSON file."""

import codecs
import re
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from drillroof.errors import DrillroofError, UsageError
from drillroof.files import LIMIT_BYTES, check_file, check_format, refuse_newer, write_whole
from drillroof.study.record.database import Database
from drillroof.study.record.events import FORMAT, Answered, Event, decode_event
from drillroof.study.record.log import Log

LIMIT_EXPORT_BYTES = 500_000_000
_CARRIED = (
    "drills/[!.]*.[tT][oO][mM][lL]",
    "measurements/[!.]*.json",
    "debriefs/[!.]*.md",
    "drafts/[!.]*.hip",
    "pinned-roof.json",
    "appearance.json",
)
# Nothing in the file's own name that any system takes for a path.
_SAFE_NAME = re.compile(r"(?:\w+/)?[^\x00-\x1f/\\:]{1,200}")


class Export(msgspec.Struct, kw_only=True):
    """All that an export file holds."""

    format: int
    events: list[Event]
    # By path within the data folder. JSON holds their bytes as base64.
    files: dict[str, bytes]


class _Envelope(msgspec.Struct):
    """An export whose parts are not yet read, so that its format can be checked first."""

    format: object = None
    events: msgspec.Raw = msgspec.Raw(b"null")
    files: msgspec.Raw = msgspec.Raw(b"null")


@dataclass(frozen=True, slots=True)
class Carried:
    """What an export holds, or what an import added, and the files that it left alone."""

    answers: int
    events: int
    files: list[str]
    left: list[str]


def export_progress(log: Log, target: Path) -> Carried:
    """Write everything in the data folder that is the user's."""
    home = log.path.parent
    paths = sorted(path for pattern in _CARRIED for path in home.glob(pattern) if path.is_file())
    if target.resolve() in (path.resolve() for path in (log.path, *paths)):
        raise UsageError(f"{target} is one of the files to be exported. Choose another name.")
    refuse_newer(target, FORMAT, LIMIT_EXPORT_BYTES)
    events = log.use(Database.events)
    files, left = {}, []
    for path in paths:
        name = path.relative_to(home).as_posix()
        try:
            if path.stat().st_size > LIMIT_BYTES or not _is_carried(name):
                left.append(f"{path} is not exported: it is too big, or its name is not portable.")
            else:
                files[name] = path.read_bytes()
        except OSError as error:
            left.append(f"{path} is not exported: {error.strerror}.")
    document = Export(format=FORMAT, events=events, files=files)
    write_whole(target, msgspec.json.Encoder().encode_lines([document]))
    return Carried(_answers(events), len(events), list(files), left)


def rescue_unsaved(log: Log) -> Path | None:
    """Export what the log could not save to the temporary folder, if there is room there."""
    with suppress(OSError, DrillroofError):
        target = Path(tempfile.mkdtemp(prefix="drillroof-")) / "unsaved.json"
        write_whole(
            target, msgspec.json.encode(Export(format=FORMAT, events=log.unsaved, files={}))
        )
        return target
    return None


def read_export(source: Path) -> Export:
    """An export, checked whole, so that a bad one changes nothing."""
    check_file(source, LIMIT_EXPORT_BYTES)
    try:
        document = _decode_export(source)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise _not_an_export(source, str(error)) from None
    except (MemoryError, OSError) as error:
        cause = getattr(error, "strerror", None) or "Not enough memory"
        raise DrillroofError(
            f"{source}: {cause}. Nothing was imported. Check the file, and the memory that is free."
        ) from None
    for name in document.files:
        if not _is_carried(name):
            raise _not_an_export(source, f'it names a file "{name[:200]}" that no export holds')
    return document


def import_progress(log: Log, document: Export) -> Carried:
    """Add what is missing here. No file is overwritten."""
    added = log.merge(document.events)
    written, left = [], []
    for name, content in document.files.items():
        path = log.path.parent / name
        try:
            if path.read_bytes() != content:
                left.append(f"{path} differs from the one in the export, and is kept as it is.")
        except FileNotFoundError:
            write_whole(path, content)
            written.append(name)
        except OSError as error:
            left.append(f"{path} is not imported: {error.strerror}.")
    return Carried(_answers(added), len(added), written, left)


def _decode_export(source: Path) -> Export:
    with source.open("rb") as stream:
        # Looking at its opening first refuses a large file of another kind in little memory.
        opening = stream.read(1024)
        if not opening.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
            raise _not_an_export(source, "it is not a JSON object in UTF-8")
        stream.seek(opening.index(b"{"))
        envelope = msgspec.json.decode(stream.read(), type=_Envelope)
    check_format({"format": envelope.format}, source, FORMAT)
    events = map(decode_event, msgspec.json.decode(envelope.events, type=list[msgspec.Raw]))
    files = msgspec.json.decode(envelope.files, type=dict[str, bytes])
    return Export(format=FORMAT, events=list(events), files=files)


def _is_carried(name: str) -> bool:
    patterns = (pattern for pattern in _CARRIED if pattern.count("/") == name.count("/"))
    return bool(_SAFE_NAME.fullmatch(name)) and any(map(Path(name).match, patterns))


def _answers(events: list[Event]) -> int:
    return sum(isinstance(event, Answered) for event in events)


def _not_an_export(source: Path, cause: str) -> DrillroofError:
    return DrillroofError(
        f"{source}: not a valid export: {cause}. Nothing was imported. "
        "Use a file as `drillroof export` wrote it."
    )
