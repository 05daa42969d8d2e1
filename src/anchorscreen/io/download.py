"""Fetching a screen from the first of its mirrors that delivers it whole."""

import time
from pathlib import Path

import pooch
import requests

from anchorscreen.errors import InputError
from anchorscreen.files import atomic, sha256
from anchorscreen.progress import Progress

ATTEMPTS = 3
_TIMEOUT = 60


def download(urls: list[str], checksum: str | None, path: Path, pause: float = 2.0) -> None:
    """A file that is already at `path` with the right checksum is kept."""
    if checksum and path.exists() and sha256(path) == checksum.lower():
        return
    failures = {}
    for attempt in range(ATTEMPTS):
        time.sleep(pause * attempt)
        for url in urls:
            try:
                with atomic(path) as partial:
                    _fetch(url, checksum, partial)
                return
            except (requests.RequestException, InputError) as error:
                failures[url] = _reason(error)
    raise InputError(
        f"{path.name}: the download failed {ATTEMPTS} times. "
        + " ".join(f"{url}: {reason}." for url, reason in failures.items())
        + " Without internet, copy the file here and give it as DATA, or set `data`."
    )


def _fetch(url: str, checksum: str | None, path: Path) -> None:
    progress = Progress(f"bytes of {url}")
    pooch.HTTPDownloader(progressbar=progress, timeout=_TIMEOUT)(url, str(path), None)
    with path.open("rb") as file:
        start = file.read(512).lstrip().lower()
    if start.startswith((b"<!doctype html", b"<html", b"<head", b"<?xml")):
        raise InputError("it sent a web page in place of the file")
    if checksum and (found := sha256(path)) != checksum.lower():
        raise InputError(f"its sha256 is {found}, not {checksum.lower()}")


def _reason(error: Exception) -> str:
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the file was cut off"
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP status {error.response.status_code}"
    return "no answer" if isinstance(error, requests.RequestException) else str(error)
