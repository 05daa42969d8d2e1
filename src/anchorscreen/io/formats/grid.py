"""The cells of a text file or workbook, from the header row down, as people really save them."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xopen import xopen

from anchorscreen.errors import InputError
from anchorscreen.io.formats.workbooks import WORKBOOKS, workbook_rows
from anchorscreen.settings.reading import Reading

_NUMBER = r"[-+−]?(\d[\d.,]*|[.,]\d+)([eE][-+−]?\d+)?"
_MISSING = ["", "NA", "N/A", "n/a", "#N/A", "na", "NaN", "nan", "NAN", "null", "NULL", "None",
            "<NA>", "-", "."]  # fmt: skip
_GROUPED = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$"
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
        return self._mask(pc.match_substring_regex(self.cells, f"^{_NUMBER}$"))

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
            raise self._error(int(np.argmax(text)), "is not a finite number")
        present = wanted & self.is_number
        values = np.full((len(rows), len(columns)), np.nan)
        cells = self.cells.filter(present.ravel())
        try:
            parsed = cells.cast(pa.float64()) if self.decimal != "," else None
        except pa.ArrowInvalid:
            parsed = None
        if parsed is None:
            parsed = self._respelled(cells, np.flatnonzero(present)).cast(pa.float64())
        values[present[np.ix_(rows, columns)]] = parsed.to_numpy()
        return values

    def _respelled(self, cells: pa.Array, places: np.ndarray) -> pa.Array:
        """Numbers with decimal commas, thousands separators or a typeset minus, spelt plainly."""
        cells = pc.replace_substring(cells, "−", "-")
        with_comma = pc.match_substring(cells, ",")
        decimal = self.decimal
        if decimal is None:
            grouped = pc.all(pc.match_substring_regex(cells.filter(with_comma), _GROUPED)).as_py()
            points = pc.any(pc.match_substring(cells, ".")).as_py()
            if grouped and not points:
                raise self._error(
                    places[pc.index(with_comma, True).as_py()],
                    "could have a decimal comma or a thousands separator. Set `decimal`",
                )
            decimal = "." if grouped is not False else ","
        mark, group = (r"\.", ",") if decimal == "." else (",", r"\.")
        form = rf"^[-+]?([1-9]\d{{0,2}}({group}\d{{3}})+|\d*)({mark}\d*)?([eE][-+]?\d+)?$"
        if (bad := pc.index(pc.match_substring_regex(cells, form), False).as_py()) >= 0:
            raise self._error(places[bad], f"is not a number with the decimal mark {decimal!r}")
        return pc.replace_substring(pc.replace_substring(cells, group[-1], ""), ",", ".")

    def _error(self, place: int, problem: str) -> InputError:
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
        if delimiter == ";" and reading.decimal is None:
            _refuse_grouping_points(preview)
        lines: Iterable[str] = chain(preview, file)
        if delimiter == " ":
            lines = (line.strip() for line in lines)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")
        for row in reader:
            yield reader.line_num, row


def _refuse_grouping_points(lines: list[str]) -> None:
    """Where semicolons separate cells, 1.234 among whole numbers may well be a thousand."""
    cells = [cell.strip() for line in lines for cell in line.split(";")]
    numbers = [cell for cell in cells if re.fullmatch(_NUMBER, cell)]
    marked = [cell for cell in numbers if not cell.isdigit()]
    if 0 < len(marked) < len(numbers) and all(
        re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", c) for c in marked
    ):
        raise InputError(
            f"{marked[0]!r} could have a decimal point or a thousands separator. Set `decimal`."
        )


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

    lines, parts, footnotes, waiting = [], [], [], []
    for number, row in chain([(line, header)], body, rows):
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
        waiting += row[first:width]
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
