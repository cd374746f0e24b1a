"""The script that fetches the benchmarks' data, against a server on this computer."""

import hashlib
import runpy
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support import ROOT

SCRIPT = runpy.run_path(str(ROOT / "benchmarks" / "fetch.py"))
RAW = " = Title = \n \n" + " A well @-@ known sum of 1 @,@ 000 . \n" * 12


@pytest.fixture
def source(monkeypatch):
    """Returns a source for a served file, with that file's checksum."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (served := Path("served").absolute()).mkdir()
    (served / "pairs.val").write_text("hot\tcold\t1\n")
    with zipfile.ZipFile(served / "text.zip", "w") as archive:
        archive.writestr("raw/train", RAW)
    with tarfile.open(served / "more.tar.gz", "w:gz") as archive:
        archive.add(served / "pairs.val", "inner/pairs")
    handler = partial(SimpleHTTPRequestHandler, directory=served)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def made(file, member=""):
            checksum = hashlib.sha256((served / file).read_bytes()).hexdigest()
            url = f"http://127.0.0.1:{server.server_port}/{file}"
            return SCRIPT["Source"](file.partition(".")[0], url, checksum, member)

        yield made
        server.shutdown()


def test_text_and_ratings_are_fetched_once(source):
    sources = (
        source("text.zip", "raw/train"),
        [source("pairs.val"), source("more.tar.gz", "inner/pairs")],
    )
    assert SCRIPT["fetch"](Path("data"), *sources) == []
    parts = [file.read_text() for file in sorted(Path("data/text").iterdir())]
    assert parts == ["A well-known sum of 1,000 .\n" * 2] * 6
    assert [file.read_text() for file in Path("data/ratings").iterdir()] == ["hot\tcold\t1\n"] * 2
    Path("served").rename("gone")
    assert SCRIPT["fetch"](Path("data"), *sources) == []


def test_a_changed_or_missing_file_is_named_and_the_others_arrive(source):
    sources = (
        source("text.zip", "raw/train"),
        [source("pairs.val"), source("more.tar.gz", "inner/pairs")],
    )
    Path("served/pairs.val").write_text("changed")
    Path("served/text.zip").unlink()
    missing, changed = SCRIPT["fetch"](Path("data"), *sources)
    assert "text.zip" in missing and "404" in missing
    assert "pairs.val" in changed and "hash" in changed
    assert [file.name for file in Path("data/ratings").iterdir()] == ["more"]
