"""The JSON API, on servers that the tests start on the loopback address."""

import json
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import urlopen

import pytest
from support import SMALL_MODEL, SPEMBED, TINY, TINY_OPTIONS, contents, refused, run_json, serving

import spembed
from spembed.senses import inducer

JSON = {"Content-Type": "application/json"}
DECISION = json.dumps({"word": "Cat", "entry": "feline", "decision": "accept"})


def ask(url, path, body=None, **headers):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=90)
    headers = {"Authorization": f"token {urlsplit(url).query.partition('=')[2]}"} | headers
    connection.request("POST" if body else "GET", f"/api/{path}", body, headers)
    with connection.getresponse() as response:
        answer = response.status, json.load(response)
    connection.close()
    return answer


@pytest.fixture
def url(tiny):
    with serving(Path("spembed-work/models/hybrid-beta10"), Path("review.tsv")) as address:
        yield address


@pytest.mark.slow
def test_the_command_serves_on_loopback_until_interrupted(tiny):
    before = contents(".")
    with subprocess.Popen(
        [*SPEMBED, "serve", "--port", "0", "--json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        address = json.loads(process.stdout.readline())["url"]
        found = ask(address, "word?word=Cats")[1]
        explained = ask(address, "explain?first=cat&second=dog")[1]
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert urlsplit(address).hostname == "127.0.0.1" and contents(".") == before
    assert [item["word"] for item in found["similar"]] == list(dict(tiny.most_similar("cat")))
    assert explained == run_json("explain cat dog")


def test_a_port_in_use_is_named(tiny):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused(f"serve --port {port}", f"Port {port}", "in use", "--port 0")


def test_bad_requests_get_a_4xx_and_write_nothing(url):
    answers = [
        (403, ask(url, "model", Host="example.invalid")),
        (403, ask(url, "review", DECISION, Origin="http://example.invalid", **JSON)),
        (403, ask(url, "word?word=cat", **{"Sec-Fetch-Site": "cross-site"})),
        (415, ask(url, "review", DECISION)),
        (413, ask(url, "review", " " * 5000, **JSON)),
        (422, ask(url, "review", "{", **JSON)),
        (422, ask(url, "review", DECISION.replace("accept", "perhaps"), **JSON)),
        (400, ask(url, "review", DECISION.replace("feline", " "), **JSON)),
        (400, ask(url, "review", DECISION.replace("feline", "fe\\u0001line"), **JSON)),
        (422, ask(url, f"word?word={'a' * 5000}")),
        (422, ask(url, "word")),
        (404, ask(url, "word?word=%00%ff&infer=1")),
    ]
    assert [status for status, _ in answers] == [found[0] for _, found in answers]
    assert all(found[1]["error"] for _, found in answers) and not Path("review.tsv").exists()
    assert ask(url, "word?word=hroses")[1]["suggestions"][0] == "horses"


def test_a_decision_reaches_the_thesaurus(url, tiny):
    assert ask(url, "review", DECISION, **JSON)[0] == 200
    assert ask(url, "review?word=cat")[1] == {"decisions": {"feline": "accept"}}
    assert "feline" in [entry.word for entry in tiny.thesaurus(review="review.tsv")["cat"]]
    assert "/api/review" in ask(url, "openapi.json")[1]["paths"]


@pytest.mark.slow
def test_twenty_clients_and_a_looping_command_lose_no_decision(url, tiny):
    loop = "import spembed\nmodel = spembed.Workspace().load()\n"
    loop += "while True: model.thesaurus(review='review.tsv'); print(flush=True)"

    def decide(number):
        return ask(url, "review", DECISION.replace("feline", f"feline{number}"), **JSON)[0]

    with subprocess.Popen([sys.executable, "-c", loop], stdout=subprocess.PIPE) as command:
        try:
            assert command.stdout.readline()
            with ThreadPoolExecutor(20) as clients:
                assert set(clients.map(decide, range(200))) == {200}
            assert command.poll() is None
        finally:
            command.kill()
    assert Path("review.tsv").read_text().count("accept\tcat\tfeline") == 200


@pytest.mark.slow
def test_twenty_clients_get_right_answers_while_the_model_is_rebuilt(url):
    def build(text):
        model = spembed.Workspace().build(text, name="hybrid-beta10", **TINY_OPTIONS)
        return [[word, round(score, 3)] for word, score in model.most_similar("cat")]

    def look_up(_=None):
        return [[item["word"], item["score"]] for item in ask(url, "word?word=cat")[1]["similar"]]

    right, answers = [look_up()], []
    with ThreadPoolExecutor(20) as clients:
        for text in (["cat and mice", "mice and rats"], [TINY, "cats and cows"]):
            pending = clients.map(look_up, range(100))
            right.append(build(text))
            answers += pending
            assert look_up() == right[-1] != right[-2]
    assert [answer for answer in answers if answer not in right] == []


def test_senses_come_from_a_model_that_is_already_there(url, monkeypatch):
    pytest.importorskip("transformers", reason="needs the extra senses")
    monkeypatch.setattr(inducer, "DEFAULT_MODEL", "no-such-owner/no-such-model")
    assert "nothing is downloaded" in ask(url, "senses?word=dog")[1]["error"]
    spembed.SenseInducer(SMALL_MODEL).induce("dog")
    monkeypatch.setattr(inducer, "DEFAULT_MODEL", SMALL_MODEL)
    senses = ask(url, "senses?word=dog")[1]["senses"]
    assert sum(sense["share"] for sense in senses) == pytest.approx(1, abs=0.01)


def test_only_those_who_have_the_address_are_answered(url):
    bare, _, token = url.partition("?token=")
    for path in ("model", "word?word=cat", "uses?word=cat", "download", "openapi.json"):
        assert ask(bare, path)[0] == ask(f"{bare}?token={token}x", path)[0] == 403
    assert ask(bare, "review", DECISION, **JSON)[0] == 403 and not Path("review.tsv").exists()
    assert "whole address" in ask(bare, "model")[1]["error"]
    assert ask(bare, f"word?word=cat&token={token}")[0] == 200
    with pytest.raises(HTTPError, match="403"):
        urlopen(bare)


def test_a_field_with_half_an_emoji_is_shown_and_years_are_found_in_any_case():
    rows = ({"text": "cats and dogs", "Year": year, "by": "Al \ud83d"} for year in (1850, 1900))
    Path("a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    spembed.Workspace().build("a.jsonl", name="m", **TINY_OPTIONS)
    with serving(Path("spembed-work/models/m"), Path("review.tsv")) as url:
        assert ask(url, "fields")[1]["by"] == "Year/5"
        assert ask(url, "uses?word=cats")[1]["uses"][0]["fields"]["by"].startswith("Al ")
