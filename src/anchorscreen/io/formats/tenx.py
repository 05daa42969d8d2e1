"""Cell Ranger's matrices. Guide calls come from the sample sheet."""

from pathlib import Path

import h5py
import pandas as pd
import scipy.io
import scipy.sparse

from anchorscreen.errors import InputError, some
from anchorscreen.io.formats.grid import read_rows
from anchorscreen.io.raw import Matrix, Raw, names
from anchorscreen.settings.reading import Reading


class _CellsOnDisk:
    """Genes by cells in CSC, which is cells by genes in CSR."""

    def __init__(self, group: h5py.Group) -> None:
        self.group, self.starts = group, group["indptr"][:]
        self.shape = tuple(int(size) for size in group["shape"][:][::-1])

    def __getitem__(self, rows: slice) -> scipy.sparse.csr_matrix:
        starts = self.starts[rows.start : rows.stop + 1]
        values, columns = (self.group[key][starts[0] : starts[-1]] for key in ("data", "indices"))
        shape = (len(starts) - 1, self.shape[1])
        return scipy.sparse.csr_matrix((values, columns, starts - starts[0]), shape=shape)


def matrices_in(file: h5py.File) -> list[h5py.Group]:
    """Cell Ranger 3 has one group, `matrix`. Earlier versions have one for each genome."""
    groups = [group for group in file.values() if isinstance(group, h5py.Group)]
    return [group for group in groups if "barcodes" in group and "indptr" in group]


def read_h5(groups: list[h5py.Group]) -> Raw:
    if len(groups) > 1:
        genomes = some(group.name.lstrip("/") for group in groups)
        raise InputError(f"it holds several genomes, {genomes}. Give the mtx folder of one.")
    group = groups[0]
    keys = ["features/id", "features/name", "features/feature_type"]
    columns = (names(group[k][:]) for k in (keys if keys[0] in group else ["genes", "gene_names"]))
    features = pd.DataFrame(dict(enumerate(columns)))
    return _assemble(_CellsOnDisk(group), names(group["barcodes"][:]), features)


def find_mtx(path: Path) -> Path | None:
    """The matrix file that `path` is, or holds."""
    if not path.is_dir():
        return path if ".mtx" in path.suffixes else None
    found = sorted(path.glob("*matrix.mtx*"))
    if len(found) > 1:
        raise InputError(f"it holds several matrices. Name one: {some(p.name for p in found)}.")
    return found[0] if found else None


def read_mtx(path: Path, reading: Reading) -> Raw:
    prefix = path.name.partition("matrix.mtx")[0] if "matrix.mtx" in path.name else ""

    def listing(*stems: str) -> pd.DataFrame:
        for name in (f"{prefix}{stem}.tsv{ending}" for stem in stems for ending in (".gz", "")):
            if (file := path.with_name(name)).exists():
                rows = [[cell.strip() for cell in row] for _, row in read_rows(file, reading)]
                return pd.DataFrame(rows or [[""]]).fillna("")
        raise InputError(f"{prefix}{stems[0]}.tsv is missing beside the matrix.")

    barcodes, features = listing("barcodes"), listing("features", "genes")
    matrix = scipy.sparse.csr_matrix(scipy.io.mmread(path).T)
    return _assemble(matrix, names(barcodes[0]), features)


def _assemble(matrix: Matrix, barcodes: pd.Index, features: pd.DataFrame) -> Raw:
    var = features.iloc[:, :3].rename(columns={0: "gene_ids", 1: "symbol", 2: "feature_types"})
    symbols = var.get("symbol", var["gene_ids"])
    # An antibody or a guide that is named after a gene leaves that gene its name.
    kinds = var.get("feature_types", pd.Series("", var.index))
    shared = pd.concat([symbols, kinds], axis=1).duplicated(keep=False)
    notes = ["format: 10x Genomics"]
    if shared.any():
        notes.append(f"genes: those that share a symbol go by id: {some(symbols[shared].unique())}")
    var.index = names(symbols.mask(shared, var["gene_ids"]))
    return Raw(matrix, pd.DataFrame(index=barcodes), var, notes)
