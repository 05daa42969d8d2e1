"""The memory that reading takes, known before anything is read."""

import math
import resource
import zipfile
from functools import cache
from pathlib import Path

from anchorscreen.errors import InputError
from anchorscreen.io.sources import COMPRESSIONS, is_hdf5, is_zarr

ADVICE = "Save it as h5ad, zarr or 10x h5, which are streamed."
# Measured on tables of counts and of decimals: bytes for each cell, and for each byte of text.
_CELL_BYTES, _TEXT_BYTES = 44, 2.5
# As multiples of a file's size: the least, and the most that is likely. HDF5 is streamed.
_GROWTH = {".hdf5": (0, 4), ".parquet": (1, 4), ".gz": (2, 30), ".xlsx": (2, 30)}
_OTHERWISE = (2, 10)


@cache
def _in_zarr(folder: Path) -> bool:
    return any(map(is_zarr, (folder, *folder.parents)))


def _bounds(path: Path) -> tuple[int, int]:
    if is_hdf5(path) and path.suffix.lower() != ".hdf5":  # which is Kemmeren's, read whole
        return 0, 0
    least, most = _GROWTH.get(path.suffix.lower(), _OTHERWISE)
    size = 0 if _in_zarr(path.parent) else path.stat().st_size
    return least * size, most * size


def likely_bytes(files: list[Path]) -> int:
    return sum(_bounds(path)[1] for path in files)


def check_room(files: list[Path], limit_gb: float | None) -> None:
    """Refuse what is read whole and cannot fit the limit, or what `ulimit -v` leaves."""
    limit = math.inf if limit_gb is None else limit_gb * 2**30
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        import psutil

        limit = min(limit, max(address_space - psutil.Process().memory_info().vms, 0))
    if limit == math.inf:
        return
    # Of a folder, only the largest file is sure to be read.
    if (needed := max((_least_bytes(path, limit) for path in files), default=0)) > limit:
        raise InputError(
            f"this format is read whole, which needs at least {needed / 2**30:.3g} GB, and the "
            f"limit is {limit / 2**30:.3g} GB. {ADVICE}"
        )


def _least_bytes(path: Path, limit: float) -> int:
    """From the header where that says how much a file holds. Text is counted, up to the limit."""
    if ".mtx" in path.suffixes:
        from scipy.io import mminfo  # the workflow imports this module, and must start at once

        return 24 * mminfo(path)[2]  # each value with two indices, and then with one
    if path.suffix.lower() in (".npz", ".xlsx", ".xlsm"):
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist())
    if path.suffix.lower() in (".parquet", ".pq"):
        from pyarrow.parquet import read_metadata

        return 16 * (found := read_metadata(path)).num_rows * found.num_columns  # float64, twice
    if _bounds(path)[0] == 0 or path.suffix.lower() in (".rdata", ".rda", ".xls", ".ods"):
        return _bounds(path)[0]
    most = (_CELL_BYTES + _TEXT_BYTES) * path.stat().st_size
    if path.suffix.lower() not in COMPRESSIONS and most < limit:
        return 0
    from xopen import xopen

    needed = 0
    with xopen(path, "rb", threads=0) as file:
        while needed <= limit and (text := file.read(2**22)):
            cells = max(map(text.count, b"\t,;| ")) + text.count(b"\n")
            needed += _CELL_BYTES * cells + int(_TEXT_BYTES * len(text))
    return needed
