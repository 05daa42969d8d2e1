"""The error that users can act on, and the wording that its messages share."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Data or settings that cannot be used. The message says why, and needs no traceback."""


class MethodError(RuntimeError):
    """A user's own method raised an error, which is this one's cause."""


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Start the message of any InputError raised inside with the file it is about, if any."""
    try:
        yield
    except InputError as error:
        if source is None or str(error).startswith(f"{source}:"):
            raise
        raise InputError(f"{source}: {error}") from None


def some(names: Iterable[object], most: int = 5) -> str:
    """The first few names, quoted, and how many more there are."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest if quoted else "none"


def nearest(word: object, choices: Iterable[object]) -> str:
    """A sentence that offers the closest valid choice, or else lists the choices."""
    valid = [str(choice) for choice in choices]
    close = get_close_matches(str(word).lower(), [name.lower() for name in valid], n=1, cutoff=0.5)
    if not close:
        return f"Choices: {some(valid, 12)}."
    return f"Did you mean {next(name for name in valid if name.lower() == close[0])!r}?"


def is_disk_full(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
