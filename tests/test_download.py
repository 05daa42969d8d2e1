"""Downloads, from a server on the loopback address and from nowhere else."""

import gzip
import hashlib
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml
from helpers import cli, random_screen, scores

from anchorscreen import InputError
from anchorscreen.io.download import download

SCREEN = random_screen()
CONTENT = SCREEN.to_df().assign(perturbation=SCREEN.obs["perturbation"]).to_csv().encode()
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()
PACKED = gzip.compress(CONTENT)
BODIES = {
    "page": b"\n<!DOCTYPE html><p>Sign in",
    "other": b"a,b",
    "later": b"",
    "empty": b"",
    "encoded": PACKED,
    "packed": PACKED,
    "hdf5": b"\x89HDF\r\n",
    "packed_hdf5": gzip.compress(b"\x89HDF\r\n"),
}
HEADERS = {
    "encoded": ("Content-Encoding", "gzip"),
    "named": ("Content-Disposition", 'attachment; filename="../my screen.tsv"'),
}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    requests = Counter()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            kind = self.path.split("/")[1]
            requests[kind] += 1
            body = BODIES.get(kind, CONTENT)
            cut = kind == "cut" or (kind == "flaky" and requests[kind] == 1)
            self.send_response({"gone": 404, "later": 202}.get(kind, 200))
            if kind in HEADERS:
                self.send_header(*HEADERS[kind])
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:100] if cut else body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        running.url = lambda kind, name="screen.csv": (
            f"http://127.0.0.1:{running.server_port}/{kind}/{name}"
        )
        running.requests = requests
        yield running
        running.shutdown()


@pytest.mark.parametrize(
    ("kind", "checksum", "message"),
    [
        ("cut", None, "cut off"),
        ("page", None, "web page"),
        ("page", CHECKSUM, "web page"),
        ("other", CHECKSUM, "its sha256 is"),
        ("gone", CHECKSUM, "404"),
        ("later", None, "no file .HTTP status 202"),
        ("empty", None, "no file"),
    ],
)
def test_a_bad_download_leaves_nothing(kind, checksum, message, server, tmp_path):
    with pytest.raises(InputError, match=message):
        download([server.url(kind)], checksum, tmp_path, pause=0)
    assert server.requests[kind] == 3
    assert not list(tmp_path.iterdir())


def test_mirrors_and_retries(server, tmp_path):
    download([server.url("page"), server.url("flaky")], CHECKSUM, tmp_path, pause=0)
    assert (tmp_path / "screen.csv").read_bytes() == CONTENT
    assert server.requests == {"page": 2, "flaky": 2}


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("named", "my_screen.tsv"),
        ("good", "3577.txt"),
        ("packed", "3577.txt.gz"),
        ("hdf5", "3577.h5"),
        ("packed_hdf5", "3577.h5.gz"),
    ],
)
def test_the_name_says_the_format(kind, name, server, tmp_path):
    assert download([server.url(kind, "3577")], None, tmp_path) == tmp_path / name


@pytest.mark.parametrize(("content", "name"), [(CONTENT, "a.csv"), (PACKED, "a.csv.gz")])
def test_the_checksum_may_be_of_either_side_of_an_encoding(content, name, server, tmp_path):
    checksum = hashlib.sha256(content).hexdigest()
    path = download([server.url("encoded", "a.csv.gz")], checksum, tmp_path)
    assert (path.name, path.read_bytes()) == (name, content)


def test_files_in_the_folder_are_kept(server, tmp_path):
    (tmp_path / "screen.csv").write_text("mine")
    path = download([server.url("good")], None, tmp_path)
    assert download([server.url("gone"), server.url("good")], None, tmp_path) == path
    assert download([server.url("gone", "new.csv")], CHECKSUM.upper(), tmp_path) == path
    assert server.requests == {"good": 1}
    assert (path.read_bytes(), (tmp_path / "screen.csv").read_text()) == (CONTENT, "mine")


@pytest.mark.slow
def test_the_workflow_downloads_once_or_takes_a_local_file(server, tmp_path):
    config = {
        "url": [server.url("gone"), server.url("good")],
        "sha256": CHECKSUM,
        "methods": "correlation",
    }
    (tmp_path / "c.yaml").write_text(yaml.safe_dump(config))
    (tmp_path / "screen.csv").write_bytes(CONTENT)
    cli("run", "screen.csv", "--config", "c.yaml", "--out", "local", cwd=tmp_path)
    assert not server.requests
    for _ in range(2):
        cli("run", "--config", "c.yaml", cwd=tmp_path)
    assert server.requests == {"gone": 1, "good": 1}
    assert scores(tmp_path / "results/screen", "correlation").equals(
        scores(tmp_path / "local/screen", "correlation")
    )
