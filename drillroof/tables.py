"""CSV tables that other tools wrote, and that a spreadsheet may have saved again."""

import csv
import re
from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from pathlib import Path

from drillroof.errors import DrillroofError

# A profiled program's own output may come before the header.
_HEADER_WITHIN_CHARACTERS = 4_000_000
_ROWS_A_REPORT = 5000
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
_PLAIN = re.compile(r"\d+(\.\d*)?([eE][-+]?\d{1,2})?", re.ASCII)
_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}([., \u00a0\u202f'’])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_MARK = re.compile(r'[;\t"](?:\d+[.,])*\d+([.,])(?:\d{1,2}|\d{4,})(?:E[-+]\d+)?[;\t"\r\n]')
_LONGEST_NUMBER = 60
_SHOWN_DIGITS = 6  # What a spreadsheet keeps of a number that it writes as 8.10970E+14.


def column_key(name: str) -> str:
    """A column's name without what its spellings differ in: `Kernel_Name` is `kernelname`."""
    return re.sub(r"[\s_]", "", name).lower()


class CsvTable:
    """The rows under a header, which is the first line that names one of the `marks` columns."""

    def __init__(self, text: str, path: Path, marks: Collection[str], expected: str) -> None:
        self.path = path
        self.is_rounded = False  # Whether a number that was read had lost most of its digits.
        names = "|".join("[ _]?".join(map(re.escape, mark.split())) for mark in marks)
        cell = re.compile(rf'(?im)(?:^|([,;\t]))[ "]*(?:{names})[ "]*(?:([,;\t])|\r?$)')
        found = cell.search(text, 0, _HEADER_WITHIN_CHARACTERS)
        if not found:
            raise DrillroofError(f"{path}: {expected}")
        start = max(text.rfind(end, 0, found.start()) for end in "\r\n") + 1
        delimiter = found[1] or found[2] or ","
        # The decimal mark, for numbers such as 1,234. It is empty if the others do not settle it.
        seen = set(_DECIMAL_MARK.findall(text, start, start + 1_000_000))
        self._mark = seen.pop() if len(seen) == 1 else "." if delimiter == "," else ""
        self._lines_before = text.count("\n", 0, start)
        self._ends_in_newline = text.endswith(("\n", "\r"))
        self._position, self._size = start, len(text)
        self._reader = csv.reader(self._lines(text), delimiter=delimiter, strict=True)
        self.header = [name.strip() for name in next(self._parsed())]
        self._columns = {column_key(name): at for at, name in reversed([*enumerate(self.header)])}

    def column(self, *names: str) -> int | None:
        """The place of the first of these columns that the table has."""
        return next((self._columns[k] for k in map(column_key, names) if k in self._columns), None)

    def rows(self, on_progress: Callable[[float], None] = lambda _: None) -> Iterator[list[str]]:
        """Each row that is not blank, as long as the header."""
        least_cells = len(self.header)
        for count, row in enumerate(self._parsed(), 1):
            if count % _ROWS_A_REPORT == 0:
                on_progress(self._position / self._size)
            if not any(map(str.strip, row)) or row == self.header:
                continue
            is_last = self._position == self._size and not self._ends_in_newline
            if is_last and len(row) < least_cells:
                raise self.fault("the file is cut off in this row. Copy or record it again.")
            least_cells = min(least_cells, len(row))
            yield row + [""] * (len(self.header) - len(row))

    def cell(self, row: list[str], *names: str) -> str:
        """A row's text in the first of these columns, or nothing if the table has none."""
        at = self.column(*names)
        return "" if at is None else row[at].strip()

    def number(self, cell: str) -> Decimal | None:
        """A cell's exact value, or None if it is blank. Timestamps are too long for a float."""
        if cell.isdecimal() and len(cell) <= _LONGEST_NUMBER:
            return Decimal(cell)
        text = cell.strip().lstrip("'+")
        if text.lower() in ("", "n/a", "na", "nan", "-nan", "no data"):
            return None
        if _EITHER_WAY.fullmatch(text) and not self._mark:
            raise self.fault(
                f'"{text}" could be a fraction or thousands. Use the file as the profiler wrote it.'
            )
        is_fraction = _EITHER_WAY.fullmatch(text) and self._mark in text
        if not is_fraction and (grouped := _IN_THOUSANDS.fullmatch(text)):
            text = text.replace(grouped[1], "")
        text = text.replace(",", ".")
        if len(text) > _LONGEST_NUMBER or not _PLAIN.fullmatch(text):
            raise self.fault(
                f'"{cell[:40]}" is not a count or a time. Use the file as the profiler wrote it.'
            )
        value = Decimal(text)
        if "E" in text and len(value.as_tuple().digits) <= _SHOWN_DIGITS and value:
            self.is_rounded = True
        return value

    def fault(self, message: str) -> DrillroofError:
        """An error at the row that was read last."""
        return DrillroofError(
            f"{self.path}:{self._lines_before + self._reader.line_num}: {message}"
        )

    def _lines(self, text: str) -> Iterator[str]:
        for line in _LINE.finditer(text, self._position):
            self._position = line.end()
            yield line[0]

    def _parsed(self) -> Iterator[list[str]]:
        try:
            yield from self._reader
        except csv.Error as error:
            raise self.fault(
                f"the file is cut off or damaged here ({error}). Copy or record it again."
            ) from None
