"""The memory that reading takes, known before anything is read."""

import zipfile
from functools import cache
from pathlib import Path

from anchorscreen.io.sources import is_zarr

# As multiples of a file's size: the least, and the most that is likely. HDF5 is streamed.
_GROWTH = {
    ".h5ad": (0, 0), ".h5": (0, 0), ".hdf5": (0, 4), ".parquet": (1, 4), ".gz": (2, 30),
    ".xlsx": (2, 30),
}  # fmt: skip
_OTHERWISE = (2, 10)


@cache
def _in_zarr(folder: Path) -> bool:
    return any(map(is_zarr, (folder, *folder.parents)))


def _bounds(path: Path) -> tuple[int, int]:
    least, most = _GROWTH.get(path.suffix.lower(), _OTHERWISE)
    size = 0 if _in_zarr(path.parent) else path.stat().st_size
    return least * size, most * size


def likely_bytes(files: list[Path]) -> int:
    return sum(_bounds(path)[1] for path in files)


def least_bytes(path: Path) -> int:
    """Of one file, from its header where that says how much it holds."""
    if ".mtx" in path.suffixes:
        from scipy.io import mminfo  # the workflow imports this module, and must start at once

        return 24 * mminfo(path)[2]  # each value with two indices, and then with one
    if path.suffix.lower() == ".npz":
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist())
    return _bounds(path)[0]
