"""What spembed refuses to write over, and the text of which it keeps the only copy."""

import os
import shutil
from pathlib import Path

import pytest
from support import TINY, TINY_FLAGS, TINY_OPTIONS, contents, refused, run, run_json

import spembed
from spembed.storage import ledger

WRITERS = ["thesaurus", "export", "report"]


@pytest.fixture
def new_process(monkeypatch):
    """Call it to forget all that only this process knows."""
    return lambda: monkeypatch.setattr(ledger, "_seen", {})


@pytest.mark.parametrize("command", WRITERS)
def test_the_corpus_is_not_overwritten_under_any_name(tiny, new_process, command):
    os.symlink("tiny.txt", "link.txt")
    os.link("tiny.txt", "hard.txt")
    new_process()
    before = contents(".")
    for name in ("tiny.txt", "./link.txt", "hard.txt", Path("tiny.txt").absolute()):
        refused(f"{command} {name}", "read as a corpus", "--force")
    assert contents(".") == before
    run(f"{command} tiny.txt --force")
    new_process()
    run(f"{command} tiny.txt")
    assert Path("tiny.txt").read_text() != TINY


def test_every_kind_of_input_is_remembered(tiny, new_process):
    files = {"terms.txt": "hot tea", "words.txt": "cat", "more.txt": "oak and elm"}
    files |= {"ratings.csv": "cat,dog,7\nhot,cold,1\ncow,cat,3"}
    for name, text in files.items():
        Path(name).write_text(text)
    for command in ("add more.txt", f"build {TINY_FLAGS} --terms terms.txt", "eval ratings.csv"):
        run(command)
    refused("thesaurus words.txt --words words.txt", "read as a word list")
    run("thesaurus rules.txt --words words.txt")
    run(f"build - {TINY_FLAGS}", input=TINY)
    new_process()
    for name in (*files, "tiny.txt", "spembed-work/spembed-workspace.json"):
        refused(f"export {name}", name, "not replaced")


def test_python_has_the_same_gate():
    Path("tiny.txt").write_text(TINY)
    model = spembed.build("tiny.txt", **TINY_OPTIONS)
    for write in (
        model.export,
        lambda path: spembed.write_report(model, path),
        lambda path: spembed.write_thesaurus({}, path),
    ):
        with pytest.raises(spembed.SpembedError, match="read as a corpus"):
            write("tiny.txt")
    assert model.export("tiny.txt", force=True)


def test_an_output_that_was_read_since_can_be_written_again(tiny, new_process):
    run("export out.txt")
    Path("ratings.csv").write_text("cat,dog,7\nhot,cold,1\ncow,cat,3")
    run("eval ratings.csv --vectors out.txt")
    new_process()
    refused("thesaurus out.txt", "read as a vector file")
    run("export out.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("command", WRITERS)
def test_a_review_file_is_not_overwritten(tiny, command, encoding):
    Path("review.tsv").write_text("Decision;Word;Entry\naccept;cat;feline\n", encoding)
    refused(f"{command} review.tsv", "a review file", "--force")
    assert "feline" in Path("review.tsv").read_text(encoding)


def test_a_save_replaces_only_its_own_earlier_copy(tiny):
    run(f"build {TINY_FLAGS} --name a")
    run(f"build {TINY_FLAGS} --name b --beta 2")
    for _ in range(2):
        run("save shared --name a")
    before = contents(".")
    refused("save shared --name b", "another model", "--force")
    refused("save spembed-work/models/b --name a", "another model")
    refused("save spembed-work/models/a --name a --no-text", "with its text")
    refused("save other --name shared --text", "without its text")
    assert contents(".") == before
    run(f"build {TINY_FLAGS} --name a --beta 3")
    run("save shared --name a")
    run("save shared --name b --force")
    assert spembed.load("shared").settings["beta"] == 2


def removable():
    return [one["name"] for one in run_json("disk")["holdings"] if one["removable"]]


def test_piped_text_outlives_its_corpus_until_it_is_named(tiny):
    run("add -", input="oak and elm\nash and elm\n")
    assert "only copy of <stdin>" in run("disk").stdout
    assert "only copy of <stdin>" in run(f"build tiny.txt {TINY_FLAGS}").stderr
    run("disk --free")
    (name,) = removable()
    assert list(contents(f"spembed-work/{name}").values()) == [b"oak and elm\nash and elm\n"]
    run(f"add spembed-work/{name}")
    assert "oak" in spembed.Workspace().build(**TINY_OPTIONS)
    refused("disk --remove ../tiny.txt", name)
    run(f"disk --remove {name}")
    assert not removable()


@pytest.mark.parametrize(
    ("fate", "is_kept"),
    [(Path.unlink, True), (lambda path: path.write_text("tomorrow's"), True), (str, False)],
)
def test_an_added_file_is_kept_if_it_is_gone_or_reused(tiny, fate, is_kept):
    Path("today.txt").write_text("oak and elm")
    run("add today.txt")
    fate(Path("today.txt"))
    run(f"build tiny.txt {TINY_FLAGS}")
    assert bool(removable()) == is_kept


def test_text_goes_with_the_last_model_that_quotes_it(tiny):
    run(f"build {TINY_FLAGS} --name ./outside")
    shutil.copytree(f"spembed-work/models/{tiny.name}", "spembed-work/models/twin")
    Path("trees.txt").write_text("oak and elm")
    run(f"build trees.txt {TINY_FLAGS} --name trees")
    for name in (tiny.name, "twin", "./outside"):
        assert run_json(f"explain cat dog --name {name}")["patterns"][0]["examples"]
        run(f"models --remove {name}")
    assert not any(
        b"were in the" in data for data in contents(".").values() if data != TINY.encode()
    )


def test_the_same_text_keeps_its_edited_patterns(speeches):
    Path("corpus.txt").write_bytes(speeches.read_bytes()[:4_000_000])
    run("extract-patterns corpus.txt")
    Path("spembed-work/patterns.txt").write_text("X or Y\n")
    Path("corpus.txt").rename("renamed.txt")
    Path("renamed.txt").touch()
    assert "as edited" in run("build renamed.txt --recipe sp").stderr
    assert Path("spembed-work/patterns.txt").read_text() == "X or Y\n"
