"""Downloads, from a small hub that the tests run on the loopback address."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from spembed import SpembedError
from spembed.embedding.pretrained import ENGLISH, MULTILINGUAL
from spembed.model import hub
from spembed.model.hub import Checkpoint
from spembed.senses.language_model import DEFAULT_MODEL, MULTILINGUAL_MODEL
from spembed.senses.states import STATES_MODEL

client = pytest.importorskip("huggingface_hub", reason="needs the extra prior")
NAME, OLD, NEW = "sentence-transformers/small", "a" * 40, "b" * 40
FILES = "config.json", "model.safetensors"


class Hub(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    def do_GET(self):
        path, state = urlsplit(self.path).path, self.server
        revision = next(iter(re.findall("[ab]{40}", path)), state.latest)
        if NAME not in path:
            return self.reply(403 if "private" in path else 404)
        if "/tree/" in path:
            listed = [{"type": "file", "path": n, "size": 43, "oid": revision} for n in FILES]
            return self.reply(200, json.dumps(listed).encode())
        if path.startswith("/api/"):
            siblings = [{"rfilename": name} for name in FILES]
            return self.reply(
                200, json.dumps({"id": NAME, "sha": revision, "siblings": siblings}).encode()
            )
        if path.endswith(FILES[1]) and self.command == "GET" and state.is_broken:
            return self.reply(400)
        body = f"{revision}{path[-3:]}".encode()
        self.reply(200, body, **{"X-Repo-Commit": revision, "ETag": hashlib.sha1(body).hexdigest()})

    do_HEAD = do_GET


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as running:
        running.latest, running.is_broken = OLD, False
        address = f"http://127.0.0.1:{running.server_port}"
        monkeypatch.setattr(client.constants, "ENDPOINT", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(client.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(client.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(client.hf_api.api, "endpoint", address)
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


def checkpoint(name=NAME, **options):
    return Checkpoint(name, "prior", "prior", "", **options)


def test_every_recommended_model_is_pinned():
    recommended = {DEFAULT_MODEL, MULTILINGUAL_MODEL, STATES_MODEL}
    recommended |= {one for m in (ENGLISH, MULTILINGUAL) for one in (*m.priors, m.judge, m.teacher)}
    assert recommended == set(hub.REVISIONS)


def test_a_model_stays_at_its_revision_when_the_hub_has_a_newer(server):
    identity = checkpoint().identity
    server.latest = NEW
    assert (checkpoint().folder.name, checkpoint().identity) == (OLD, identity)


def test_a_pinned_revision_is_fetched_and_a_finished_model_keeps_its_own(server, monkeypatch):
    identity = checkpoint().identity
    monkeypatch.setitem(hub.REVISIONS, NAME, NEW)
    assert checkpoint().folder.name == NEW and checkpoint().identity != identity
    assert checkpoint(offline=True, known_as=identity).identity == identity


def test_a_failed_download_is_named_and_harms_nothing(server, monkeypatch):
    server.is_broken = True
    for _ in range(2):
        with pytest.raises(SpembedError, match=r"could not be downloaded.*Bad ?[Rr]equest"):
            _ = checkpoint().folder
    server.is_broken = False
    assert checkpoint().folder.name == OLD
    server.is_broken, server.latest = True, NEW
    monkeypatch.setitem(hub.REVISIONS, NAME, NEW)
    assert checkpoint().folder.name == checkpoint(offline=True).folder.name == OLD
    assert OLD in client.try_to_load_from_cache(NAME, FILES[1])


@pytest.mark.parametrize(("name", "cause"), [("a/typo", "no such model"), ("a/private", "403")])
def test_each_refusal_has_its_cause(server, monkeypatch, name, cause):
    with pytest.raises(SpembedError, match=cause):
        _ = checkpoint(name).folder
    monkeypatch.setattr(client.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(SpembedError, match="HF_HUB_OFFLINE"):
        _ = checkpoint(name).folder


def test_a_name_without_an_owner_may_be_one_of_sentence_transformers(server):
    assert checkpoint("small").folder == checkpoint().folder


def test_the_device_can_be_chosen_and_the_precision_keys_the_answers(server, monkeypatch):
    pytest.importorskip("torch")
    assert checkpoint(device="cpu").placement[0] == "cpu"
    key = checkpoint().answers_key
    monkeypatch.setenv("SPEMBED_DEVICE", "cuda:99")
    with pytest.raises(SpembedError, match=r"cuda:99.*cpu"):
        _ = checkpoint().placement
    monkeypatch.setattr(hub, "fastest_device", lambda *_: ("cpu", "float64"))
    assert checkpoint().answers_key != key
