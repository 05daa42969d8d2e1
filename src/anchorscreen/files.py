"""Writing files so that a reader sees all of one or none of it."""

import hashlib
import json
import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

FORMAT_VERSION = 1
PARTIAL = ".partial-"
DIGEST_LENGTH = 12


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A temporary path with the same suffix, which takes the place of `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL}{socket.gethostname()}-{os.getpid()}-{path.name}")
    try:
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())  # a network file system may report a full disk only here
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """A temporary folder, which becomes `path` on success."""
    with TemporaryDirectory(prefix=PARTIAL, dir=path.parent) as temporary:
        (partial := Path(temporary, path.name)).mkdir()
        yield partial
        partial.replace(path)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, values: dict[str, Any]) -> None:
    write_text(path, json.dumps({"format_version": FORMAT_VERSION, **values}, indent=1) + "\n")


def read_json(path: Path | str) -> dict[str, Any]:
    values = json.loads(Path(path).read_bytes())
    del values["format_version"]
    return values


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(value: object) -> str:
    """A short name for anything that JSON can hold, and for paths."""
    text = json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:DIGEST_LENGTH]


def link_or_copy(source: Path, target: Path) -> None:
    """A second name costs no space, but not every file system has them."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)
