"""Fetching a file from the first of its mirrors that delivers it whole."""

import gzip
import hashlib
import re
import shutil
import time
import zipfile
import zlib
from email.message import Message
from itertools import count
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

import requests
import urllib3

from anchorscreen.errors import InputError
from anchorscreen.files import PARTIAL, sha256, write_text
from anchorscreen.io.sources import format_suffix
from anchorscreen.progress import Progress

ATTEMPTS = 3
_TIMEOUT = 60
_GZIP = b"\x1f\x8b"
# How each binary format starts. Whatever else comes without a name is taken for text.
_SIGNATURES = {
    b"\x89HDF": ".h5", b"PAR1": ".parquet", b"RDX": ".RData", b"\xd0\xcf\x11\xe0": ".xls",
    b"%%MatrixMarket": ".mtx", b"PK\x03\x04": ".zip", b"BZh": ".txt.bz2", b"\xfd7zXZ": ".txt.xz",
}  # fmt: skip
_ZIP_MEMBERS = {"xl/workbook.xml": ".xlsx", "content.xml": ".ods", "var_names.npy": ".npz"}
_SUFFIXES = re.compile(
    r"\.(h5(ad|mu)?|hdf5|[ct]sv|txt|tab|parquet|pq|xls[xm]?|ods|npz|mtx|rd(ata|a|s)|zip|tar|loom"
    r"|gmt|gaf|obo|gff3?|gtf|bed)"
)
_FAILURES = (requests.RequestException, urllib3.exceptions.HTTPError, InputError)


def download(urls: list[str], checksum: str | None, folder: Path, pause: float = 2.0) -> Path:
    """The file, in `folder`. Its name is the server's, and ends as its format does.

    A file there with the checksum is taken as it is, and so, without a checksum, is one that came
    from one of `urls`. No file is replaced.
    """
    folder.mkdir(parents=True, exist_ok=True)
    if present := already_downloaded(urls, checksum, folder):
        return present
    failures = {}
    for attempt in range(ATTEMPTS):
        time.sleep(pause * attempt)
        for url in urls:
            try:
                with TemporaryDirectory(prefix=PARTIAL, dir=folder) as scratch:
                    file, name = _fetch(url, checksum and checksum.lower(), Path(scratch))
                    path = file.rename(_free_path(folder, _with_suffix(name, file)))
            except _FAILURES as error:
                failures[url] = _reason(error)
            else:
                write_text(_marker(folder, url), path.name)
                return path
    raise InputError(
        f"the download failed {ATTEMPTS} times. "
        + " ".join(f"{url}: {reason}." for url, reason in failures.items())
        + " Without internet, copy the file here and give its path in place of the address."
    )


def _marker(folder: Path, url: str) -> Path:
    return folder / f".from-{hashlib.sha256(url.encode()).hexdigest()[:16]}"


def already_downloaded(urls: list[str], checksum: str | None, folder: Path) -> Path | None:
    checksum = checksum and checksum.lower()
    markers = filter(Path.exists, (_marker(folder, url) for url in urls))
    files = [folder / marker.read_text(encoding="utf-8") for marker in markers]
    if checksum:
        files += sorted(folder.glob("[!.]*"))
    return next((f for f in files if f.is_file() and (not checksum or sha256(f) == checksum)), None)


def _fetch(url: str, checksum: str | None, scratch: Path) -> tuple[Path, str]:
    file, progress = scratch / "sent", Progress(f"bytes of {url}")
    headers = {"Accept-Encoding": "identity"}
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT) as reply:
        reply.raise_for_status()
        progress.total = int(reply.headers.get("Content-Length", 0))
        with file.open("wb") as out:
            for part in reply.raw.stream(2**20, decode_content=False):
                progress.update(out.write(part))
    if reply.status_code != 200 or file.stat().st_size == 0:
        raise InputError(f"it sent no file (HTTP status {reply.status_code})")
    # Servers say this both of a .gz file and of a file that they packed for the journey.
    if "gzip" in reply.headers.get("Content-Encoding", "") and sha256(file) != checksum:
        try:
            with gzip.open(file) as packed, (file := scratch / "unpacked").open("wb") as out:
                shutil.copyfileobj(packed, out)
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise InputError("the file was cut off") from None
    if _start(file).lstrip().lower().startswith((b"<!doctype html", b"<html", b"<head", b"<?xml")):
        raise InputError("it sent a web page in place of the file")
    if checksum and (found := sha256(file)) != checksum:
        raise InputError(f"its sha256 is {found}, not {checksum}")
    return file, _served_name(reply, url)


def _served_name(reply: requests.Response, url: str) -> str:
    header = Message()
    header["Content-Disposition"] = reply.headers.get("Content-Disposition", "")
    offered = [header.get_filename(""), *(unquote(urlsplit(u).path) for u in (reply.url, url))]
    found = [re.sub(r"^\W|[^\w.+-]", "_", PurePosixPath(name).name)[-150:] for name in offered]
    return next((name for name in found if name and _says_format(name)), found[-1] or "download")


def _says_format(name: str) -> bool:
    return bool(_SUFFIXES.fullmatch(format_suffix(Path(name))))


def _start(file: Path) -> bytes:
    with file.open("rb") as opened:
        return opened.read(2**16)


def _with_suffix(name: str, file: Path) -> str:
    start = _start(file)
    name, packed = name.removesuffix(".gz"), start.startswith(_GZIP)
    if not _says_format(name):
        start = zlib.decompressobj(wbits=31).decompress(start, 64) if packed else start
        suffix = next((end for sign, end in _SIGNATURES.items() if start.startswith(sign)), ".txt")
        if suffix == ".zip" and zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                suffix = next(filter(None, map(_ZIP_MEMBERS.get, archive.namelist())), suffix)
        name += suffix
    is_r = name.lower().endswith((".rdata", ".rda"))  # which R packs without saying so
    return name + ".gz" * (packed and not is_r)


def _free_path(folder: Path, name: str) -> Path:
    paths = (folder / (f"{k}-{name}" if k > 1 else name) for k in count(1))
    return next(path for path in paths if not path.exists() and not path.is_symlink())


def _reason(error: Exception) -> str:
    if isinstance(error, urllib3.exceptions.ProtocolError):
        return "the file was cut off"
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP status {error.response.status_code}"
    return str(error) if isinstance(error, InputError) else "no answer"
