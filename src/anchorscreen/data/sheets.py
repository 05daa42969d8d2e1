"""Joining a sample sheet to the samples, by names that the user wrote."""

import re

import pandas as pd

from anchorscreen.errors import InputError, some
from anchorscreen.io.conventions import (
    GUIDE_COLUMNS,
    LABEL_COLUMNS,
    LIST_MARK,
    column_key,
    is_row_numbers,
    plain_name,
)
from anchorscreen.io.formats.tables import with_numbers
from anchorscreen.io.raw import names
from anchorscreen.settings.reading import Reading

# Names repeat from one of these to the next.
_PLACES = re.compile(r"(plate|lane|batch|gem_?(group|well)|library|run|channel|sample)(_?id)?")
_CELL_COLUMN = re.compile(r"cell|barcode|^cbc?$")


def join_sheet(
    obs: pd.DataFrame, sheet: pd.DataFrame, reading: Reading
) -> tuple[pd.DataFrame, list[str]]:
    """Add the sheet's columns. Several rows for one cell, a guide each, become a combination."""
    numbering = [column for column in sheet if is_row_numbers(column, sheet[column])]
    sheet = sheet.drop(columns=numbering).drop_duplicates()
    own, key, left, right = _keys(obs, sheet, bool(numbering))
    labelling = [
        column
        for column in sheet.columns.drop(key)
        if column == reading.perturbation or column_key(column) in LABEL_COLUMNS + GUIDE_COLUMNS
    ]
    by, shown = [key], left
    repeats = own is None and left.has_duplicates
    if repeats or right.has_duplicates:
        shared = {column_key(str(column)): column for column in obs if column != own}
        for column in sheet.columns.drop([key, *labelling]):
            if (twin := shared.get(column_key(column))) and (
                repeats or _PLACES.fullmatch(column_key(column))
            ):
                left = left + ", " + _as_text(obs[twin])
                right = right + ", " + _as_text(sheet[column])
                by.append(column)
        if repeats and left.has_duplicates:
            raise InputError(
                f"several samples have the name {some(left[left.duplicated()].unique(), 3)}. Give "
                "the data and the sample sheet a column that tells them apart, such as `plate`."
            )
        if not left.isin(right).any():
            raise _mismatch(left, right)
    sheet = sheet.set_axis(right)[right.isin(left)]
    if sheet.index.has_duplicates:
        sheet = _one_row_each(sheet, key, labelling, reading.separator or LIST_MARK)
    added = with_numbers(sheet.drop(columns=by)).reindex(left).set_axis(obs.index)
    notes = [f"sample sheet: joined on {some(by)}"]
    if len(absent := shown[~left.isin(right)]):
        notes.append(f"not in the sheet: {len(absent):,} of the samples, {some(absent, 3)}")
    if key not in obs and not _as_text(sheet[key]).equals(sheet.index):  # it may hold the labels
        added[key] = sheet[key].reindex(left).to_numpy()
    return pd.concat([obs.drop(columns=added.columns, errors="ignore"), added], axis=1), notes


def name_columns(sheet: pd.DataFrame) -> list[str]:
    """Those that may name samples. Targets name genes, which would join the table's other side."""
    columns = [column for column in sheet if not is_row_numbers(column, sheet[column])]
    return [
        column
        for column in columns
        if column_key(column) not in LABEL_COLUMNS
        or (column == columns[0] and sheet[column].is_unique)
    ]


def _as_text(values: pd.Series | pd.Index) -> pd.Index:
    return names(values.to_numpy(dtype=object)).str.replace(r"^(\d+)\.0$", r"\1", regex=True)


def _keys(
    obs: pd.DataFrame, sheet: pd.DataFrame, numbered: bool
) -> tuple[str | None, str, pd.Index, pd.Index]:
    """The samples' column (None for their names) and the sheet's, and the names on both sides."""
    is_named = not is_row_numbers(obs.index.name or "", obs.index)
    columns = [c for c in obs if c != "file" and obs[c].dtype.kind != "f"]
    # A column of the data serves if it names each sample, or the sheet has one of the same name.
    sides = [*(["file"] if "file" in obs else []), *([None] if is_named else []), *columns]
    for own in sides:
        given = _as_text(obs.index if own is None else obs[own])
        offered = name_columns(sheet)
        if own in columns and not (given.is_unique and obs[own].dtype.kind == "O"):
            offered = [c for c in sheet if column_key(c) == column_key(str(own))]
        found = [(c, *_matched(given, _as_text(sheet[c]))) for c in offered]
        counts = [left.isin(right).sum() for _, left, right in found]
        best = [keys for keys, count in zip(found, counts, strict=True) if count == max(counts) > 0]
        best = [keys for keys in best if keys[0] == (own or obs.index.name)] or best
        if any(not keys[2].equals(best[0][2]) for keys in best):
            raise InputError(
                f"the sample sheet's columns {some(keys[0] for keys in best)} could each name the "
                "samples, and they differ. Remove the wrong one."
            )
        if best:
            key, left, right = best[0]
            if own in columns and left.has_duplicates and right.has_duplicates:
                continue  # a batch, say, and no name
            return None if own in columns and left.is_unique else own, key, left, right
    unique = max(sheet, key=lambda column: sheet[column].nunique(), default=None)
    listed = [] if unique is None else sheet[unique]
    raise _mismatch(obs.index, listed, numbered or not is_named)


def _matched(left: pd.Index, right: pd.Index) -> tuple[pd.Index, pd.Index]:
    """The names as they are, or without what programs add, if that confuses none of them."""
    if not left.isin(right).all():
        plain = [side.map({x: plain_name(x) for x in side.unique()}) for side in (left, right)]
        distinct = (plain[0].nunique(), plain[1].nunique()) == (left.nunique(), right.nunique())
        if distinct and plain[0].isin(plain[1]).sum() > left.isin(right).sum():
            return plain[0], plain[1]
    return left, right


def _mismatch(left: pd.Index, right: pd.Index, numbered: bool = False) -> InputError:
    return InputError(
        f"no column of the sample sheet names its samples. They are called {some(left[:3])}, and "
        f"the sheet has {some(list(right)[:3])}."
        + " Row numbers are no names: put the names under a heading such as `sample`."
        * numbered
    )


def _one_row_each(sheet: pd.DataFrame, key: str, labelling: list[str], mark: str) -> pd.DataFrame:
    repeated = sheet.index.duplicated(keep=False)
    groups = sheet[repeated].groupby(level=0)
    places = [c for c in sheet.columns.drop(key) if _PLACES.fullmatch(column_key(c))]
    varies = groups.nunique() > 1
    differ = varies[labelling or varies.columns.drop(places)].any(axis=1)
    lists_calls = _CELL_COLUMN.search(key.lower()) or sheet[key].str.contains("[ACGT]{12}").all()
    if lists_calls or any(column_key(column) in GUIDE_COLUMNS for column in sheet):
        differ &= varies[places].any(axis=1)
    if differ.any():
        raise InputError(
            f"the sample sheet has rows that disagree for {some(differ.index[differ], 3)}. If "
            "names repeat across plates or lanes, the data need that column too. A sheet with a "
            "row for each guide of a cell needs a column `guide` or `cell`."
        )
    joined = groups.agg(lambda cells: mark.join(sorted(set(cells) - {""})))
    return pd.concat([sheet[~repeated], joined])
