"""The cells of a text file or workbook, from the header row down, as people really save them."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from xopen import xopen

from anchorscreen.errors import InputError
from anchorscreen.io.formats.workbooks import WORKBOOKS, workbook_rows
from anchorscreen.settings.reading import Reading

_SPACE = "[ \xa0\u2009\u202f'’]"  # between thousands
_NUMBER = (
    rf"[-+−]?((\d{{1,3}}({_SPACE}\d{{3}})+([.,]\d+)?|\d[\d.,]*|[.,]\d+)([eE][-+−]?\d+)?"
    r"|inf|Inf|Infinity)"
)
_MISSING = ["", "NA", "N/A", "n/a", "#N/A", "na", "NaN", "nan", "NAN", "null", "NULL", "None",
            "<NA>", "-", "."]  # fmt: skip
# Decimals would not have three digits this often while a fifth of the values have none.
_SURELY_GROUPED, _SMALL_SHARE = 20, 0.2
_PREVIEW = 60  # lines that decide the delimiter and the header
_BATCH = 2**18  # cells held as Python text at a time


@dataclass
class Grid:
    cells: pa.Array  # text, row after row; the first row is the header
    lines: list[int]  # of each row in the file
    decimal: str | None
    footnotes: list[int]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.lines), len(self.cells) // len(self.lines)

    def row(self, index: int) -> list[str]:
        return self.cells.slice(index * self.shape[1], self.shape[1]).to_pylist()

    def column(self, index: int) -> list[str]:
        return self.cells.take(np.arange(index, len(self.cells), self.shape[1])).to_pylist()

    def _mask(self, flags: pa.Array) -> np.ndarray:
        return flags.to_numpy(zero_copy_only=False).reshape(self.shape)

    @cached_property
    def is_number(self) -> np.ndarray:
        found = self._mask(pc.ascii_is_decimal(self.cells))  # counts need no slower test
        rest = self.cells.filter(~found.ravel())
        matches = pc.match_substring_regex(rest, f"^{_NUMBER}$")
        found[~found] = matches.to_numpy(zero_copy_only=False)
        return found

    @cached_property
    def is_text(self) -> np.ndarray:
        other = ~self.is_number
        missing = pc.is_in(self.cells.filter(other.ravel()), pa.array(_MISSING, self.cells.type))
        other[other] = ~missing.to_numpy(zero_copy_only=False)
        return other

    def numbers(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Some cells as numbers, and NaN where they are missing."""
        wanted = np.zeros(self.shape, dtype=bool)
        wanted[np.ix_(rows, columns)] = True
        if (text := wanted & self.is_text).any():
            raise self._error(int(np.argmax(text)), "is not a number")
        present = wanted & self.is_number
        values = np.full((len(rows), len(columns)), np.nan)
        cells = self.cells.filter(present.ravel())
        decimal = self.decimal or self._decimal_mark(cells, present)
        try:
            parsed = cells.cast(pa.float64()) if decimal == "." else None
        except pa.ArrowInvalid:
            parsed = None
        if parsed is None:
            parsed = self._respelled(cells, present, decimal).cast(pa.float64())
        values[present[np.ix_(rows, columns)]] = parsed.to_numpy()
        return values

    def _decimal_mark(self, cells: pa.Array, present: np.ndarray) -> str:
        """A mark that always has three digits after it may well separate thousands."""
        having = {mark: pc.match_substring(cells, mark) for mark in ",."}
        found = [mark for mark in having if pc.any(having[mark]).as_py()]
        for mark, other in (",.", ".,"):
            if mark not in found:
                continue
            first = pc.index(having[mark], True).as_py()
            grouped = rf"^[-+−]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{other}\d+)?$"
            if not re.match(grouped, cells[first].as_py()):
                return mark
            marked = cells.filter(having[mark])
            if not pc.all(pc.match_substring_regex(marked, grouped)).as_py():
                return mark
            twice = pc.max(pc.count_substring(marked, mark)).as_py() > 1
            # Zeros do not count: a writer of three decimals may leave them plain.
            small = pc.sum(pc.match_substring_regex(cells, r"^[1-9]\d{0,2}$")).as_py()
            are_counts = small >= _SMALL_SHARE * len(cells) and len(marked) >= _SURELY_GROUPED
            if twice or other in found or are_counts:
                return other
            if mark == "," or len(marked) < len(cells):
                problem = "could have a decimal mark or a thousands separator. Set `decimal`"
                raise self._error(np.flatnonzero(present)[first], problem)
        return "."

    def _respelled(self, cells: pa.Array, present: np.ndarray, decimal: str) -> pa.Array:
        """Numbers with decimal commas, thousands separators or a typeset minus, spelt plainly."""
        cells = pc.replace_substring_regex(pc.replace_substring(cells, "−", "-"), _SPACE, "")
        mark, group = (r"\.", ",") if decimal == "." else (",", r"\.")
        digits = rf"([1-9]\d{{0,2}}({group}\d{{3}})+|\d*)({mark}\d*)?([eE][-+]?\d+)?"
        fits = pc.match_substring_regex(cells, rf"^[-+]?({digits}|[iI]nf.*)$")
        if (bad := pc.index(fits, False).as_py()) >= 0:
            raise self._error(
                np.flatnonzero(present)[bad], f"is not a number with the decimal mark {decimal!r}"
            )
        return pc.replace_substring(pc.replace_substring(cells, group[-1], ""), ",", ".")

    def _error(self, place: int | np.integer, problem: str) -> InputError:
        row, column = divmod(int(place), self.shape[1])
        where = f"line {self.lines[row]}, column {self.row(0)[column]!r}"
        return InputError(f"{where}: {self.cells[int(place)].as_py()!r} {problem}.")


def read_rows(path: Path, reading: Reading) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty or a comment, with its line number."""
    rows = _text_rows(path, reading)
    if path.suffix.lower() in WORKBOOKS:
        rows = enumerate(workbook_rows(path, reading.worksheet), start=1)
    for line, row in rows:
        if any(cell.strip() for cell in row) and not (row[0].startswith("#") and not any(row[1:])):
            yield line, row


def _text_rows(path: Path, reading: Reading) -> Iterator[tuple[int, list[str]]]:
    with xopen(path, "rt", encoding=reading.encoding, newline="", threads=0) as file:
        preview = list(islice(file, _PREVIEW))
        delimiter = max("\t;,| ", key=lambda mark: _plausibility(preview, mark))
        lines: Iterable[str] = chain(preview, file)
        if delimiter == " ":
            lines = (line.strip() for line in lines)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")
        for row in reader:
            yield reader.line_num, row


def _plausibility(lines: list[str], delimiter: str) -> tuple[int, int]:
    """The right delimiter splits most lines, and leaves the most cells that are numbers."""
    rows = [
        next(csv.reader([line[:2000].strip("\r\n")], delimiter=delimiter), []) for line in lines
    ]
    rows = [row for row in rows if row]
    splits = 2 * sum(len(row) > 1 for row in rows) > len(rows)
    numbers = sum(bool(re.fullmatch(_NUMBER, cell.strip())) for row in rows for cell in row)
    # Spaces are a last resort, and tabs never occur by chance.
    return splits * {"\t": 3, " ": 1}.get(delimiter, 2), numbers if splits else 0


def read_grid(path: Path, reading: Reading) -> Grid:
    rows = read_rows(path, reading)
    preview = list(islice(rows, _PREVIEW))
    if len(preview) < 2:
        raise InputError("there is no table in it: it needs a header and rows of values.")
    top, first = _corner([row for _, row in preview])
    (line, header), body = preview[top], preview[top + 1 :]
    longer = [row for _, row in body if len(row) == len(header) + 1]
    if 2 * len(longer) > len(body) and any(row[-1] for row in longer):
        header = ["", *header]  # R leaves out the corner
    width = max(k for k, cell in enumerate(header) if cell.strip()) + 1

    lines: list[int] = []
    footnotes: list[tuple[int, list[str]]] = []
    waiting: list[str] = []
    parts = []
    titles, order = [cell.strip() for cell in header[first:width]], None
    known = set(titles)
    for number, row in chain([(line, header)], body, rows):
        if (
            lines and row[min(width, len(row)) - 1].strip() in known
        ):  # tables saved one below another
            again = [cell.strip() for cell in [""] * (width - len(row)) + row][first:width]
            if again == titles or (set(again) == known and len(known) == len(titles)):
                order = None if again == titles else first + pd.Index(again).get_indexer(titles)
                footnotes = []  # the next table's title
                continue
        if width > 2 and not any(row[first + 1 :]) and (len(row) < width or " " in "".join(row)):
            footnotes.append((number, row))  # unless the table goes on below it
            continue
        if footnotes or len(row) < width or "".join(row[:first] + row[width:]).strip():
            number, row = footnotes[0] if footnotes else (number, row)
            raise InputError(
                f"line {number} has {sum(map(bool, row))} filled cells, which do not fit the "
                f"header on line {line}. Is the file cut off, or a column without a name?"
            )
        lines.append(number)
        waiting += row[first:width] if order is None else [row[k] for k in order]
        if len(waiting) > _BATCH:
            parts.append(_packed(waiting))
            waiting = []
    cells = pa.concat_arrays([*parts, _packed(waiting)])
    return Grid(cells, lines, reading.decimal, [number for number, _ in footnotes])


def _packed(cells: list[str]) -> pa.Array:
    return pc.utf8_trim_whitespace(pa.array(cells, pa.large_string()))


def _corner(rows: list[list[str]]) -> tuple[int, int]:
    """The header's row and the first column. A title above fills fewer cells than the table."""
    filled = [[k for k, cell in enumerate(row) if cell.strip()] for row in rows]
    typical = np.median([len(cells) for cells in filled[len(filled) // 2 :]])
    least, edge = max(typical * 0.8 - 1, min(typical, 2)), min(cells[0] for cells in filled)
    # The header's corner may be empty.
    top = next(
        k
        for k, cells in enumerate(filled)
        if len(cells) >= least or (typical == 2 and cells == [edge + 1])
    )
    return top, min(cells[0] for cells in filled[top:])
