"""Choosing the reader for a path."""

import csv
import lzma
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import Any

import h5py
from xopen import xopen

from anchorscreen.errors import InputError, is_disk_full, naming, some
from anchorscreen.io.footprint import ADVICE
from anchorscreen.io.formats import annotated, kemmeren, tables, tenx
from anchorscreen.io.raw import Raw
from anchorscreen.io.sources import COMPRESSIONS, is_hdf5, is_zarr, kemmeren_parts
from anchorscreen.settings.reading import Reading

# What the libraries raise for a file that is cut off, or is not what its name says.
_DAMAGE = (OSError, EOFError, KeyError, ValueError, NotImplementedError, csv.Error,
           lzma.LZMAError, zipfile.BadZipFile, zlib.error)  # fmt: skip


@contextmanager
def reading_file(path: Path) -> Iterator[None]:
    """Turn any failure to read `path` into a message that names it."""
    with naming(path):
        if not path.exists():
            raise InputError("no such file.")
        try:
            yield
        except InputError:
            raise
        except MemoryError:
            raise InputError(f"there is not enough memory to read it. {ADVICE}") from None
        except UnicodeError:
            raise InputError(
                "this is not text in the expected encoding. Save it as UTF-8, or set `encoding` "
                "(Excel writes 'cp1252' for CSV and 'utf-16' for Unicode text)."
            ) from None
        except _DAMAGE as error:
            if is_disk_full(error):
                raise InputError(
                    f"its temporary copy does not fit in {gettempdir()}. Set TMPDIR to another."
                ) from None
            raise InputError(f"cannot be read; it may be damaged or cut off ({error}).") from None


def open_raw(path: Path, reading: Reading, sheet_names: set[str], opened: ExitStack) -> Raw:
    """`sheet_names` are the entries of the sample sheet, which tell samples from genes."""
    suffix = path.suffix.lower()
    if parts := kemmeren_parts(path):
        return kemmeren.read_csvs(parts, reading)
    if is_zarr(path):
        return annotated.read_zarr(path, reading, opened)
    if matrix := tenx.find_mtx(path):
        return tenx.read_mtx(matrix, reading)
    if path.is_dir():
        return tables.read_conditions(path, reading, sheet_names)
    if is_hdf5(path):
        return _read_hdf5(_open_hdf5(path, opened), reading, opened)
    if suffix in (".rdata", ".rda"):
        return kemmeren.read_rdata(path, reading)
    if suffix == ".npz":
        return annotated.read_causalbench(path)
    if suffix in (".zip", ".tar", ".rds", ".loom", ".h5seurat"):
        raise InputError(f"{suffix} files are not read. Unpack it, or save it as h5ad or a table.")
    return tables.read_screen_table(path, reading, sheet_names)


def _open_hdf5(path: Path, opened: ExitStack) -> h5py.File:
    """Through a Python file, so that no lock matters, be it this process's or another's."""
    file: Any = opened.enter_context(path.open("rb"))
    if path.suffix.lower() in COMPRESSIONS:  # HDF5 is not read front to back
        file = opened.enter_context(TemporaryFile())  # noqa: SIM115
        with xopen(path, "rb", threads=0) as packed:
            shutil.copyfileobj(packed, file)
    return opened.enter_context(h5py.File(file, "r"))


def _read_hdf5(file: h5py.File, reading: Reading, opened: ExitStack) -> Raw:
    if "obs" in file and "var" in file:
        return annotated.read_group(file, reading, opened)
    if "obser" in file:
        return kemmeren.read_hdf5(file, reading)
    if matrices := tenx.matrices_in(file):
        return tenx.read_h5(matrices)
    raise InputError(f"not AnnData, MuData, 10x or Kemmeren's layout: it holds {some(file)}.")
