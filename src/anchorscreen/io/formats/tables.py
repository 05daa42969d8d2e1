"""Tables of numbers with annotations along their edges: text, workbooks and parquet."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from anchorscreen.errors import InputError, naming, some
from anchorscreen.io.conventions import column_key, is_row_numbers, is_usual_annotation
from anchorscreen.io.formats import kemmeren
from anchorscreen.io.formats.effects import read_effects
from anchorscreen.io.formats.grid import Grid, read_grid
from anchorscreen.io.formats.orientation import orient
from anchorscreen.io.formats.strays import set_aside
from anchorscreen.io.raw import Raw, names
from anchorscreen.io.sources import COMPRESSIONS
from anchorscreen.settings.reading import Reading

SIMULATED_CORNER = "simulated_sample"
_SUMMARIES = {"total", "totals", "sum", "mean", "average", "grand_total"}
_ROW_NAMES = re.compile(r"|unnamed:_0|sample|cell|well|(.*_)?(id|name|barcode|index|no|number)")


def read_screen_table(path: Path, reading: Reading, sheet_names: set[str]) -> Raw:
    if path.suffix.lower() in (".parquet", ".pq"):
        frame = pd.read_parquet(path)
        if effects := _effects_in_frame(frame, reading):
            return effects
        table = _from_frame(frame, reading)
    else:
        grid = read_grid(path, reading)
        if kemmeren.is_deleteome(grid):
            return kemmeren.read_deleteome(grid)
        if effects := _effects_in_grid(grid, reading):
            return effects
        table = _from_grid(grid, reading)
    if is_row_numbers(table.obs.index.name or "", table.obs.index):  # names may be further right
        named = (
            column for _, column in table.obs.select_dtypes(object).items() if column.is_unique
        )
        table.obs.index = pd.Index(next(named, table.obs.index))
    table.simulated = table.obs.index.name == SIMULATED_CORNER
    return set_aside(orient(table, reading, sheet_names), reading)


def _effects_in_grid(grid: Grid, reading: Reading) -> Raw | None:
    header = grid.row(0)
    return read_effects(
        header,
        lambda name: grid.column(header.index(name))[1:],
        lambda name, rows: grid.numbers(rows + 1, np.array([header.index(name)]))[:, 0],
        reading,
    )


def _effects_in_frame(frame: pd.DataFrame, reading: Reading) -> Raw | None:
    flat = frame.reset_index(allow_duplicates=True).rename(columns=str)
    return read_effects(
        list(flat),
        lambda name: list(flat[name].astype(str).mask(flat[name].isna(), "")),
        lambda name, rows: flat[name].iloc[rows].to_numpy(dtype=np.float64, na_value=np.nan),
        reading,
    )


def read_records(path: Path, reading: Reading, numbers: tuple[str, ...] = ()) -> pd.DataFrame:
    """A table with a header and no matrix, such as a sample sheet: text, but for `numbers`."""
    if path.suffix.lower() in (".parquet", ".pq"):
        frame = pd.read_parquet(path)
        frame = frame.reset_index(drop=frame.index.dtype.kind == "i")
        text = [name for name in frame if name.lower() not in numbers]
        return frame.assign(**frame[text].astype(str).mask(frame[text].isna(), ""))
    grid = read_grid(path, reading)
    rows = np.arange(1, grid.shape[0])
    return pd.DataFrame(
        {
            name or "unnamed": grid.numbers(rows, np.array([k]))[:, 0]
            if name.lower() in numbers
            else grid.column(k)[1:]
            for k, name in enumerate(grid.row(0))
        }
    )


def with_numbers(text: pd.DataFrame) -> pd.DataFrame:
    """Annotations as numbers where all are plain numbers, so that `001` stays a name."""
    plain = r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?"
    numeric = [c for c in text if len(text) and text[c].astype(str).str.fullmatch(plain).all()]
    return text.assign(**{column: pd.to_numeric(text[column]) for column in numeric})


def read_conditions(folder: Path, reading: Reading, sheet_names: set[str]) -> Raw:
    """A table for each condition, with samples in rows. `obs.file` says where a sample is from."""
    files = sorted(p for p in folder.iterdir() if p.is_file() and not p.name.startswith("."))
    others = [
        Path(name) for name in (reading.sample_sheet, reading.labels, reading.aliases) if name
    ]
    files = [path for path in files if not any(map(path.samefile, others))]
    listed = [path for path in files if {path.name, _stem(path)} & sheet_names]
    files = listed or files
    if not files:
        raise InputError("this folder holds no 10x matrix, zarr store or table.")
    by_rows = reading.model_copy(update={"samples_in": reading.samples_in or "rows"})
    parts = []
    for path in files:
        with naming(path.name):
            part = read_screen_table(path, by_rows, set())
        part.obs["file"] = path.name if path.name in sheet_names or not listed else _stem(path)
        if not listed and "condition" not in part.obs:
            part.obs["condition"] = _stem(path)
        parts.append(part)
    raw = stack(parts, [path.name for path in files])
    return replace(raw, notes=[f"format: {len(files)} tables, one for each condition"])


def _stem(path: Path) -> str:
    """AC004.1 of AC004.1.csv.gz."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).stem


def stack(parts: list[Raw], titles: list[str]) -> Raw:
    """The samples of several tables of the same genes, in any order."""
    genes, blocks = parts[0].var.index, []
    for part, title in zip(parts, titles, strict=True):
        if part.var.index.equals(genes):
            blocks.append(part.matrix)
        elif len(odd := genes.symmetric_difference(part.var.index)) or not genes.is_unique:
            raise InputError(f"{title} and {titles[0]} differ in their genes: {some(odd)}.")
        else:
            blocks.append(part.matrix[:, part.var.index.get_indexer(genes)])
    return replace(parts[0], matrix=np.vstack(blocks), obs=pd.concat(p.obs for p in parts))


def _is_annotation(name: str, reading: Reading) -> bool:
    named = (reading.perturbation, reading.control_column, *reading.annotations)
    return name in named or is_usual_annotation(name)


def _is_summary(name: str) -> bool:
    return column_key(name) in _SUMMARIES


def _textual(text: np.ndarray, number: np.ndarray) -> np.ndarray:
    """Columns of text alone. One that mixes text and numbers is data, and will be refused."""
    return np.logical_and(text.any(axis=0), ~number.any(axis=0))


def _from_grid(grid: Grid, reading: Reading) -> Raw:
    header, leading = np.array(grid.row(0), np.object_), np.array(grid.column(0), np.object_)
    if sum("." in name or "," in name for name in header[grid.is_number[0]]) > len(header) / 2:
        raise InputError(f"line {grid.lines[0]} holds numbers where a header should name columns.")
    text, number = grid.is_text[1:], grid.is_number[1:]
    side = _textual(text, number) | [_is_annotation(h, reading) or _is_summary(h) for h in header]
    side[0] |= text[:, 0].sum() > number[:, 0].sum() or bool(
        _ROW_NAMES.fullmatch(column_key(header[0]))
    )
    columns = np.flatnonzero(~side & ((header != "") | number.any(axis=0)))
    top, totals = _textual(text[:, columns].T, number[:, columns].T), np.zeros(len(text), bool)
    if side[0]:
        top |= [_is_annotation(name, reading) for name in leading[1:]]
        totals |= [_is_summary(name) for name in leading[1:]]
    has_numbers = np.asarray(number[:, columns].any(axis=1))
    between = np.maximum.accumulate(has_numbers) & np.maximum.accumulate(has_numbers[::-1])[::-1]
    for k in (np.flatnonzero(top & between & ~has_numbers) + 1).tolist():
        if leading[k] == header[0] or not _is_annotation(leading[k], reading):
            raise InputError(
                f"line {grid.lines[k]} seems to head a second table, with other columns than line "
                f"{grid.lines[0]}: {some(grid.row(k), 4)}. Give one table, or a folder of them."
            )
    rows = 1 + np.flatnonzero(~top & ~totals & ((leading[1:] != "") | number.any(axis=1)))
    if len(rows) == 0 or len(columns) == 0:
        raise InputError("there is no block of numbers in it.")
    if unnamed := [k + 1 for k in columns if not header[k]]:
        raise InputError(f"column {unnamed[0]} holds numbers but has no name.")

    index = names(leading[rows]).rename(header[0]) if side[0] else pd.RangeIndex(len(rows))
    side[0] &= _is_annotation(header[0], reading)
    obs = _edge({header[k]: grid.column(k) for k in np.flatnonzero(side).tolist()}, rows, index)
    lines = (1 + np.flatnonzero(top)).tolist()
    var = _edge({leading[k]: grid.row(k) for k in lines}, columns, names(header[columns]))
    notes = ["format: table", *(f"dropped: line {line}, as a footnote" for line in grid.footnotes)]
    if aside := [*obs.columns, *var.columns]:
        notes.append(f"annotations: {some(aside, 12)}")
    if totals.any():
        notes.append(f"dropped: the summary rows {some(leading[1:][totals])}")
    values = grid.numbers(rows, columns)
    if missing := np.isnan(values).sum():
        notes.append(f"missing values: {missing:,} of {values.size:,}")
    return Raw(values, obs, var, notes)


def _edge(lines: dict[str, list[str]], kept: np.ndarray, index: pd.Index) -> pd.DataFrame:
    cells = {name or "unnamed": np.array(line, np.object_)[kept] for name, line in lines.items()}
    return with_numbers(pd.DataFrame(cells, range(len(kept)))).set_axis(index)


def _from_frame(frame: pd.DataFrame, reading: Reading) -> Raw:
    if isinstance(frame.index, pd.MultiIndex):
        frame = frame.reset_index()
    frame.columns = names(frame.columns)
    summaries = [[_is_summary(str(name)) for name in axis] for axis in frame.axes]
    frame = frame.loc[~np.array(summaries[0]), ~np.array(summaries[1])]
    numeric = np.array(
        [
            dtype.kind in "iuf" and not _is_annotation(name, reading)
            for name, dtype in frame.dtypes.items()
        ]
    )
    obs = frame.loc[:, ~numeric]
    for name, column in obs.select_dtypes(object).items():
        parsed = pd.to_numeric(column, errors="coerce")
        if parsed.notna().mean() > 0.5 and not _is_annotation(name, reading):
            example = [*column[parsed.isna()].dropna(), column.iloc[0]][0]
            raise InputError(f"column {name!r} holds text among its numbers: {example!r}.")
    if frame.index.dtype.kind == "i":
        obs = obs.reset_index(drop=True)
    values = frame.loc[:, numeric].to_numpy(dtype=np.float64, na_value=np.nan)
    return Raw(values, obs, pd.DataFrame(index=frame.columns[numeric]), ["format: parquet"])
