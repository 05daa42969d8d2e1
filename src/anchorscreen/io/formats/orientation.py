"""Whether a table's samples are its rows or its columns. Only names are evidence, never values."""

import pandas as pd

from anchorscreen.errors import InputError, some
from anchorscreen.io.conventions import LABEL_COLUMNS, column_key, control_test, plain_name
from anchorscreen.io.raw import Raw
from anchorscreen.settings.reading import Reading

# Alone, "gene" could head the measured genes as well as the deleted ones.
_LABEL_WORDS = {*LABEL_COLUMNS} - {"gene"}
_SAMPLE_WORDS = {"sample", "samples", "sample_id", "simulated_sample", "cell", "barcode"}


def orient(table: Raw, reading: Reading, sheet_names: set[str]) -> Raw:
    """`table.obs` describes the file's rows, and `table.var` its columns."""
    samples_in, reason = _decide(table.obs, table.var, reading, sheet_names)
    table.notes.append(f"orientation: samples in {samples_in} ({reason})")
    if samples_in == "columns":
        if isinstance(table.obs.index, pd.RangeIndex):
            raise InputError("with samples in columns, the first column must name the genes.")
        table.matrix, table.obs, table.var = table.matrix.T, table.var, table.obs
        if len(table.obs) and table.obs.index[0] != "0":  # only pandas numbers a header, from 0
            table.obs.index = table.obs.index.rename("sample")
    return table


def _decide(
    rows: pd.DataFrame, columns: pd.DataFrame, reading: Reading, sheet_names: set[str]
) -> tuple[str, str]:
    if reading.samples_in:
        return reading.samples_in, "as set"
    if reading.row_per_gene or isinstance(rows.index, pd.RangeIndex):
        return "rows", "only the columns have names"
    is_control = control_test(reading.control)
    sides, corner = (rows, columns), column_key(str(rows.index.name))

    def has_controls(side: pd.DataFrame) -> bool:
        edges = [side.index, *(side[name] for name in side.select_dtypes(exclude="number"))]
        labels = (str(label) for edge in edges for label in edge.unique())
        return any(map(is_control, labels))

    def has_labels(side: pd.DataFrame) -> bool:
        # A label in the corner could head either the first row or the first column.
        titles = [name for name in side if name != rows.index.name]
        return any(
            name == reading.perturbation or column_key(name) in _LABEL_WORDS for name in titles
        )

    # A sheet names genes too, as its targets, but no more of them than it has samples.
    listed = {plain_name(name) for name in sheet_names}
    named = [sum(plain_name(x) in listed for x in side.index) if listed else 0 for side in sides]
    evidence = {
        "the sample sheet names them": [
            count == max(named) > len(side) / 2 for count, side in zip(named, sides, strict=True)
        ],
        "they have a column of labels": [has_labels(side) for side in sides],
        "the controls are among them": [has_controls(side) for side in sides],
        f"the first column is headed {rows.index.name!r}": [
            corner in _SAMPLE_WORDS | _LABEL_WORDS,
            False,
        ],
    }
    for reason, (in_rows, in_columns) in evidence.items():
        if in_rows != in_columns:
            return "rows" if in_rows else "columns", reason
    if listed and max(named) > 2 * min(named):  # a sheet of some of the cells
        return "rows" if named[0] > named[1] else "columns", "the sample sheet names more of them"
    if reading.sample_sheet:
        raise InputError(
            f"the sample sheet names neither its rows ({some(rows.index[:3])}) nor its columns "
            f"({some(columns.index[:3])}). Row numbers are no names, and the sheet's "
            f"other columns have {some(sorted(sheet_names), 8)}."
        )
    raise InputError(
        "nothing in it tells samples from genes: no controls and no column of labels were "
        "recognised. Give the labels in a `sample_sheet` (--sample-sheet) or, if the samples' "
        "names are the labels, set `samples_in` (--samples-in) to rows or columns."
    )
