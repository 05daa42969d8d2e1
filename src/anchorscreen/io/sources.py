"""Which files make up a screen. Light enough to run whenever the workflow is parsed."""

import re
from pathlib import Path

from anchorscreen.settings.reading import PATH_SETTINGS, Reading

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")


def format_suffix(path: Path) -> str:
    """The suffix that says the format: `.csv` for `a.CSV.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def is_hdf5(path: Path) -> bool:
    return format_suffix(path) in (".h5ad", ".h5mu", ".h5", ".hdf5")


def kemmeren_parts(path: Path) -> list[Path] | None:
    """The Obs, Int and IntPos tables, given any of them or their folder."""
    if path.is_dir():
        path = next(iter(sorted(path.glob("*IntPos.csv*"))), path)
    match = re.fullmatch(r"(.*)(Obs|Int|IntPos)(\.csv.*)", path.name)
    if match is None:
        return None
    parts = [path.with_name(match[1] + part + match[3]) for part in ("Obs", "Int", "IntPos")]
    return parts if match[1] == "Kemmeren" or all(part.exists() for part in parts) else None


def is_zarr(path: Path) -> bool:
    return path.suffix == ".zarr" or (path / "zarr.json").exists() or (path / ".zgroup").exists()


def input_files(reading: Reading) -> list[Path]:
    """Every file whose content the dataset depends on."""
    files: list[Path] = []
    for name in filter(None, (getattr(reading, key) for key in PATH_SETTINGS)):
        path = Path(name)
        if ".mtx" in path.suffixes:
            files += sorted(path.parent.glob("*.tsv*"))
        # Only a zarr store has data in subfolders. Others may hold the results.
        inside = sorted(path.rglob("*") if is_zarr(path) else path.glob("[!.]*"))
        files += kemmeren_parts(path) or (inside if path.is_dir() else [path])
    return [path for path in dict.fromkeys(files) if path.is_file()]
