"""What is cached, what is kept, and what cannot change a result."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import TINY, TINY_FLAGS, TINY_OPTIONS, arrays, contents, refused, run, run_json

import spembed
from spembed import runner
from spembed.counting import corpus_stages, stages, word_stages
from spembed.embedding.blocks import window
from spembed.numeric import counter
from spembed.text import shards


def forbid(monkeypatch, module, *names):
    for name in names:
        monkeypatch.setattr(module, name, lambda *_, name=name, **__: pytest.fail(f"{name} ran"))


@pytest.mark.parametrize("recipe", ["sp", "hybrid"])
def test_another_beta_rereads_and_recounts_nothing(tiny, monkeypatch, recipe):
    first = spembed.Workspace().build(recipe=recipe, **TINY_OPTIONS)
    Path("tiny.txt").unlink()
    forbid(monkeypatch, corpus_stages, "read_corpus", "read_again", "build_vocabulary")
    forbid(monkeypatch, stages, "save_pairs")
    forbid(monkeypatch, word_stages, "build_lexicon")
    forbid(monkeypatch, window, "count_windows")
    second = spembed.Workspace().build(recipe=recipe, beta=-1, **TINY_OPTIONS)
    assert second.similarity("hot", "cold") > first.similarity("hot", "cold")


def test_an_edited_pattern_file_is_obeyed_and_never_lost(built, speeches):
    shutil.copytree(built.path, "spembed-work", ignore=shutil.ignore_patterns("models"))
    Path("spembed-work/patterns.txt").write_text("X or Y\n")
    run("build")
    assert [p["pattern"] for p in run_json("explain war peace")["patterns"]] == ["X or Y"]
    assert "patterns-1.txt" in run(f"extract-patterns {speeches}").stderr
    assert Path("spembed-work/patterns-1.txt").read_text() == "X or Y\n"


@pytest.mark.parametrize("recipe", ["sp", "hybrid", "window"])
def test_threads_chunks_and_budget_change_no_result(built, speeches, monkeypatch, recipe):
    monkeypatch.setattr(shards, "SHARD_BYTES", 700_000)
    monkeypatch.setattr(runner.Runner, "spare", 3 << 20)
    spills, spill = [], counter._spill
    monkeypatch.setattr(counter, "_spill", lambda *given: spills.append(1) or spill(*given))
    workspace = spembed.Workspace(jobs=1 if recipe == "sp" else 3, memory="2G")
    other = workspace.build(speeches, recipe=recipe, min_count=20)
    assert spills and arrays(other) == arrays(built.load(recipe))


def test_add_equals_a_build_from_all_the_text(built, speeches):
    text = speeches.read_bytes()
    cut = text.index(b"\n", len(text) // 2) + 1
    Path("first.txt").write_bytes(text[:cut])
    Path("second.txt").write_bytes(text[cut:])
    run("extract-patterns first.txt")
    Path("first.txt").unlink()
    words = run_json("add second.txt")["words"]
    assert arrays(spembed.Workspace().build(min_count=20)) == arrays(built.load("hybrid"))

    shutil.copy("second.txt", "copy.txt")
    again = run("add copy.txt --json")
    assert json.loads(again.stdout)["words"] == words and "already in the corpus" in again.stderr


def test_a_failed_add_leaves_the_corpus(tiny):
    Path("good.txt").write_text("cats and dogs")
    Path("bad.jsonl").write_text('{"text": "cats and dogs"}\n{"text"')
    before = contents("spembed-work")
    refused("add good.txt bad.jsonl", "bad.jsonl, line 2")
    assert contents("spembed-work") == before


def test_a_model_outlives_its_corpus(tiny):
    run(f"build - {TINY_FLAGS}", input="oak and elm\nash and elm")
    assert run_json("explain cats dogs --name hybrid-beta10")["patterns"][0]["examples"]


@pytest.mark.slow
def test_other_peoples_files_are_never_deleted():
    mine = [
        Path(name)
        for name in (
            "notes.txt",
            "models/m/a.npy",
            "spembed-stages/draft-0123456789abcdef/b",
            "keep/data-0123456789abcdef/c.json",
        )
    ]
    for file in mine:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("mine")
    for name in ("m", "m", "./keep", "./keep", "./"):
        run(f"build - {TINY_FLAGS} -w . --name {name}", input=TINY)
    for name in ("m", "./keep", "./"):
        run(f"models -w . --remove {name}")
    refused("models -w . --remove ./keep", "not a spembed model")
    assert [file.read_text() for file in mine] == ["mine"] * 4


@pytest.mark.parametrize(
    "record", ["spembed-workspace.json", "models/hybrid-beta10/spembed-model.json"]
)
def test_a_damaged_or_newer_record_is_named(tiny, record):
    file = Path("spembed-work", record)
    original = json.loads(file.read_text())
    file.write_text(json.dumps({**original, "format": 99}))
    refused("similar cat", file.name, "format 99", "Upgrade")
    for text in ("{", "[]", '{"format": 1}'):
        file.write_text(text)
        refused("similar cat", file.name, "damaged")


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_hybrid_stays_under_its_peak(speeches, built):
    """The kernels are compiled by now, which would take memory of its own."""
    script = f"import spembed; spembed.Workspace(jobs=2).build({str(speeches)!r})\n"
    script += "print(open('/proc/self/status').read())"
    status = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert int(status.partition("VmHWM:")[2].split()[0]) < 750 * 1024
