"""What spembed refuses to write over, and the text of which it keeps the only copy."""

import os
import shutil
from pathlib import Path

import msgspec
import pytest
from support import TINY, TINY_FLAGS, TINY_OPTIONS, contents, refused, run, run_json

import spembed
from spembed.storage.folders import stamp_of
from spembed.storage.receipts import RECEIPTS
from spembed.thesaurus import writers

WRITERS = ["thesaurus", "export", "report"]


@pytest.mark.slow
@pytest.mark.parametrize("command", WRITERS)
def test_the_corpus_is_not_overwritten_under_any_name(tiny, command):
    os.symlink("tiny.txt", "link.txt")
    os.link("tiny.txt", "hard.txt")
    run("terms")
    before = contents(".")
    for name in ("tiny.txt", "./link.txt", "hard.txt", Path("tiny.txt").absolute()):
        refused(f"{command} {name}", "not spembed's own", "--force")
    assert contents(".") == before
    run(f"{command} tiny.txt --force")
    run(f"{command} tiny.txt")
    assert Path("tiny.txt").read_text() != TINY


@pytest.mark.slow
@pytest.mark.parametrize("command", WRITERS)
def test_no_file_of_the_users_is_replaced_whether_or_not_it_was_read(tiny, command):
    files = {"other-corpus.txt": "oak and elm", "glove.txt": "cat 1 0\ndog 0 1\n"}
    files |= {"ratings.csv": "cat,dog,7", "review.tsv": "decision\tword\tentry\naccept\ta\tb"}
    for name, text in files.items():
        Path(name).write_text(text)
    run(f"build other-corpus.txt {TINY_FLAGS} -w elsewhere")
    before = contents(".")
    for name in (*files, "spembed-work/spembed-workspace.json"):
        refused(f"{command} {name}", name, "not replaced")
    assert contents(".") == before
    Path("empty").touch()
    run(f"{command} empty")


def test_python_has_the_same_gate():
    Path("tiny.txt").write_text(TINY)
    model = spembed.build("tiny.txt", **TINY_OPTIONS)
    for write in (
        model.export,
        lambda path: spembed.write_report(model, path),
        lambda path: spembed.write_thesaurus({}, path),
    ):
        with pytest.raises(spembed.SpembedError, match="not spembed's own"):
            write("tiny.txt")
    assert model.export("tiny.txt", force=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "thesaurus out/a.txt --kinds related",
        "thesaurus out/a.tsv --kinds related",
        "terms out/a.tsv",
        "export out/a.txt.gz",
        "export out/a.npz",
        "export out/a --format spacy",
        "report out/a.html",
    ],
)
def test_its_own_output_is_replaced_from_any_workspace_until_it_is_edited(tiny, command):
    if "spacy" in command:
        pytest.importorskip("spacy")
    Path("first").mkdir()
    run(command.replace("out/", "first/"))
    shutil.copytree("first", "out")
    run(f"build - {TINY_FLAGS} -w fresh", input=TINY * 6 + "oak and elm")
    run(f"{command} -w fresh")
    assert contents("out") != contents("first")
    edited = max(name for name in contents("out") if name[0] != ".")
    with Path("out", edited).open("ab") as file:
        file.write(b"mine => yours\n")
    before = contents("out")
    refused(command, Path(edited).name, "edited", "--force")
    assert contents("out") == before


def test_one_kind_of_output_does_not_replace_another(tiny):
    run("export out.txt")
    refused("thesaurus out.txt", "another kind", "vectors")


def test_an_output_without_its_receipt_may_be_written_again_as_it_is(tiny):
    run("export out.txt")
    Path(RECEIPTS).unlink()
    refused("export out.txt --dim 2", "not spembed's own")
    run("export out.txt")
    run("export out.txt --dim 2")


def test_an_output_that_an_older_workspace_lists_is_its_own(tiny):
    Path("out.txt").write_text("1 1\ncat 1\n")
    listed = {b"out.txt": [stamp_of(Path("out.txt")), "", "vectors"]}
    Path("spembed-work/spembed-inputs.json").write_bytes(msgspec.json.encode(listed))
    refused("thesaurus out.txt", "another kind")
    run("export out.txt")


def test_the_files_of_a_long_thesaurus_have_the_same_gate(tiny, monkeypatch):
    monkeypatch.setattr(writers, "MOST_RULES", 8)
    Path("rules-2.txt").write_text("mine => yours")
    refused("thesaurus rules.txt --kinds related", "rules-2.txt", "--force")
    assert not Path("rules.txt").exists()
    Path("rules-2.txt").unlink()
    assert len(run_json("thesaurus rules.txt --kinds related")["files"]) > 2
    Path("rules-2.txt").write_text("mine => yours")
    assert "rules-2.txt is no part" in run("thesaurus rules.txt").stderr
    assert sorted(map(str, Path().glob("rules*"))) == ["rules-2.txt", "rules.txt"]


@pytest.mark.parametrize(
    "command",
    ["export a.npy", "export a.parquet", "export a.csv.gz", "thesaurus a.xlsx", "terms a.json"],
)
def test_no_file_is_written_under_another_formats_name(tiny, command):
    refused(command, "a format that is not written", "word2vec" * command.startswith("export"))
    assert not list(Path().glob("a.*"))


def test_a_folders_outputs_are_no_corpus(tiny):
    run("thesaurus synonyms.txt --kinds related")
    run("export vectors.npz")
    found = run_json(f"build . {TINY_FLAGS}")
    assert found["input"]["files"] == 1 and found["vocabulary"] == len(tiny)
    assert "synonyms.txt" in {one["file"] for one in found["input"]["skipped"]}


@pytest.mark.slow
@pytest.mark.parametrize("saving", ["shared", "shared --text", "spembed-work/models/a --text"])
def test_a_build_does_not_replace_a_saved_copy(tiny, saving):
    run(f"save {saving}")
    folder = saving.split()[0]
    before = contents(folder)
    refused(f"build {TINY_FLAGS} --name {folder}/", "not replaced", "--force")
    assert contents(folder) == before
    run(f"build {TINY_FLAGS} --name {folder}/ --force")
    run(f"build tiny.txt {TINY_FLAGS} --name {folder}/ --beta 2 -w fresh")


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


@pytest.mark.slow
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


def test_an_overwritten_corpus_is_kept_and_one_that_only_grew_is_not(tiny):
    Path("tiny.txt").write_text(TINY + "oak and elm\n")
    run(f"build tiny.txt {TINY_FLAGS} --name {tiny.name}")
    assert not removable()
    status = Path("tiny.txt").stat()
    Path("tiny.txt").write_text(TINY.replace("cows", "hens") + "oak and elm\n")
    os.utime("tiny.txt", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "only copy of tiny.txt" in run(f"build tiny.txt {TINY_FLAGS} --name {tiny.name}").stderr
    assert b"horses and cows" in b"".join(contents("spembed-work/kept").values())


def test_kept_text_keeps_its_documents_and_fields(tiny):
    Path("a.csv").write_text('review,year\n"oak and elm\nash and elm",1850\nfir and yew,1900\n')
    run("add a.csv --field review")
    Path("a.csv").unlink()
    run(f"build tiny.txt {TINY_FLAGS}")
    run(f"add spembed-work/{removable()[0]}")
    model = spembed.Workspace().build(**TINY_OPTIONS)
    assert [use.fields for use in model.uses("elm")] == [{"year": "1850"}] * 2
    assert model.uses("and", where="year=1900").count == 1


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
