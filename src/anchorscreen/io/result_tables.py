"""Result tables on disk: text that a spreadsheet will not run, and parquet with gene names."""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from anchorscreen.files import FORMAT_VERSION, atomic

_FORMULA = re.compile(r"^(?='*[=+\-@\t\r])")
_GUARD = re.compile(r"^'(?='*[=+\-@\t\r])")
_GENES = ("cause", "response")
# Columns of names, which stay text even where they look like numbers.
_NAMES = (
    *_GENES, "perturbation", "sample", "method", "gene", "guide", "control", "label", "read_as",
    "source", "like", "shared", "warning",
)  # fmt: skip


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Text that starts like a formula gets a leading apostrophe, which `read_table` takes off."""
    texts = {name: _as_text(column) for name, column in table.items() if column.dtype.kind in "Of"}
    with atomic(path) as partial:
        table.assign(**texts).to_csv(partial, sep="\t", index=False)


def _as_text(column: pd.Series) -> pd.Series:
    """Each distinct value is spelt only once."""
    values = column.dropna().unique().tolist()
    if column.dtype.kind == "f":
        return column.map({value: f"{value:.12g}" for value in values})
    guarded = {v: "'" + v for v in values if isinstance(v, str) and _FORMULA.match(v)}
    return column.map(lambda cell: guarded.get(cell, cell)) if guarded else column


def read_table(path: Path) -> pd.DataFrame:
    converters = dict.fromkeys(_NAMES, unguarded)
    table = pd.read_csv(
        path, sep="\t", converters=converters, keep_default_na=False, na_values=[""]
    )
    others = table.select_dtypes(object).columns.difference(_NAMES)
    return table.assign(**table[others].map(lambda c: unguarded(c) if isinstance(c, str) else c))


def unguarded(cell: str) -> str:
    return _GUARD.sub("", cell)


class Pairs(NamedTuple):
    """A table of gene pairs that may be too long to hold with its names spelt out.

    Each of `parts()` has `cause` and `response` as places in `names`, and the other `columns`.
    """

    names: pd.Index
    columns: Mapping[str, type]
    parts: Callable[[], Iterable[Mapping[str, np.ndarray]]]

    def frame(self) -> pd.DataFrame:
        parts, kinds = list(self.parts()), dict.fromkeys(_GENES, int) | dict(self.columns)
        table = {
            key: np.concatenate([np.empty(0, kind), *(part[key] for part in parts)], dtype=kind)
            for key, kind in kinds.items()
        }
        names = self.names.to_numpy(dtype=object)
        return pd.DataFrame(table | {key: names[table[key]] for key in _GENES}, copy=False)


def write_pairs(path: Path, pairs: Pairs) -> None:
    names, columns = pa.array(list(pairs.names), pa.string()), pairs.columns
    fields = [(key, pa.dictionary(pa.int32(), pa.string())) for key in _GENES]
    schema = pa.schema(
        [*fields, *((key, pa.from_numpy_dtype(kind)) for key, kind in columns.items())]
    )
    # Without Arrow's own schema in the file, readers see the names as plain text.
    options = {"store_schema": False, "use_dictionary": [*_GENES, "fold"]}
    with atomic(path) as partial, pq.ParquetWriter(partial, schema, **options) as writer:
        writer.add_key_value_metadata({"format_version": str(FORMAT_VERSION)})
        for part in pairs.parts():
            arrays = [
                pa.DictionaryArray.from_arrays(part[k].astype(np.int32), names) for k in _GENES
            ]
            arrays += [pa.array(np.asarray(part[key], dtype=kind)) for key, kind in columns.items()]
            writer.write_table(pa.table(arrays, schema=schema))
