"""One writer to a folder at a time, on any file system.

Lustre and NFS are often mounted without `flock`, so each writer leaves a file of its own and then
looks for the others'. One whose process is gone, or on another machine has stopped touching it,
does not count. So a killed run never needs unlocking.
"""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from anchorscreen.errors import InputError

_PREFIX = ".in-use-"
_TOUCH_SECONDS, _STALE_SECONDS = 10, 90  # NFS clients cache a file's times for up to a minute
_DYING_SECONDS = 1  # a run that was just killed needs a moment to go


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    own, released = folder / f"{_PREFIX}{os.getpid()}@{socket.gethostname()}", threading.Event()

    def keep_fresh() -> None:
        while not released.wait(_TOUCH_SECONDS):
            with suppress(OSError):
                os.utime(own)

    own.touch()
    try:
        if _rivals(own):
            time.sleep(_DYING_SECONDS)
        if rivals := _rivals(own):
            raise InputError(
                f"{folder}: another run is using this folder (process {rivals[0]}). Wait for it, "
                "or choose another --out."
            )
        threading.Thread(target=keep_fresh, daemon=True).start()
        yield
    finally:
        released.set()
        own.unlink(missing_ok=True)


def _rivals(own: Path) -> list[str]:
    """Times are compared with `own`'s, since the file server's clock may not be this machine's."""
    rivals, now = [], own.stat().st_mtime
    for path in set(own.parent.glob(f"{_PREFIX}*@*")) - {own}:
        pid, _, host = path.name.removeprefix(_PREFIX).partition("@")
        with suppress(FileNotFoundError):
            fresh = now - path.stat().st_mtime < _STALE_SECONDS
            if fresh if host != socket.gethostname() else _is_alive(int(pid), path):
                rivals.append(f"{pid} on {host}")
            else:
                path.unlink()
    return rivals


def _is_alive(pid: int, lock: Path) -> bool:
    """A process that started well after the lock was last touched has only inherited its number."""
    try:
        process = psutil.Process(pid)
        is_holder = process.create_time() < lock.stat().st_mtime + _STALE_SECONDS
        return is_holder and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
