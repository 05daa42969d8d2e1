"""Digests of the code and of input files. They name the working files, so none is ever stale."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from anchorscreen.files import digest, sha256
from anchorscreen.resources import PACKAGE, bundled

_HASHED_BYTES = 2**26


@cache
def code_digest() -> str:
    """Of the whole package, which holds every default, and of the scripts."""
    sources = [
        *PACKAGE.rglob("*.py"),
        *PACKAGE.glob("report/templates/*"),
        *bundled("scripts").glob("*.py"),
    ]
    return digest(sorted({sha256(path) for path in sources if path.is_file()}))


def files_digest(paths: Iterable[Path]) -> str:
    """Of the content or, where that would take long at every start, of the size and time."""
    stats = [(path, path.stat()) for path in paths if path.is_file()]
    if sum(stat.st_size for _, stat in stats) <= _HASHED_BYTES:
        return digest([(path, sha256(path)) for path, _ in stats])
    return digest([(path, stat.st_size, stat.st_mtime_ns) for path, stat in stats])
