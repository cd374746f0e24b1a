"""spembed replaces only what it made or was told to write, and outlives what happens to it."""

import ast
import errno
import fcntl
import json
import os
import pickle
import resource
import shutil
import subprocess
import sys
import threading
import time
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
from support import SPEMBED, TINY, TINY_FLAGS, TINY_OPTIONS, arrays, refused, run, run_json

import spembed
from spembed.embedding import recipes
from spembed.model.queries import model_of
from spembed.runner import Runner
from spembed.storage.folders import Folder
from spembed.storage.snapshot import Snapshot
from spembed.storage.targets import target_file
from spembed.storage.transaction import transaction
from spembed.text import shards

STAGES = Path("spembed-work/spembed-stages")


def shell(command):
    done = subprocess.run(
        f"{' '.join(SPEMBED)} {command}", shell=True, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "redirection"), [("/dev/stdout", ""), ("-", ""), ("/dev/fd/3", "3")]
)
def test_an_open_file_is_appended_to(tiny, name, redirection):
    run("thesaurus rules.txt")
    Path("syn.txt").write_text("mine => yours\n")
    shell(f"thesaurus {name} {redirection}>> syn.txt")
    assert Path("syn.txt").read_text() == "mine => yours\n" + Path("rules.txt").read_text()


def test_a_piped_export_holds_only_vectors(tiny):
    run("export file.txt")
    done = shell("export /dev/stdout")
    assert done.stdout == Path("file.txt").read_text() and "Wrote" in done.stderr
    refused("export - --format scipy", "several files")


def test_a_side_file_does_not_replace_the_users(tiny):
    Path("out.metadata.tsv").write_text("mine")
    refused("export out.tsv --format projector", "out.metadata.tsv", "--force")
    assert Path("out.metadata.tsv").read_text() == "mine" and not Path("out.tsv").exists()


def test_a_bare_name_is_removed_only_from_the_workspace(tiny):
    tiny.save("mine")
    refused("models --remove mine", "no model 'mine'")
    refused("models -w ws --remove mine", "no model 'mine'")
    assert len(spembed.load("mine")) == len(tiny)


def test_the_next_write_removes_a_dead_draft_but_not_a_live_one(tiny):
    script = (
        "import os, pathlib; from spembed.storage.targets import *\n"
        "with draft_folder(pathlib.Path('a')), target_file(pathlib.Path('b')): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    assert len(list(Path().glob("*.sp.part"))) == 2
    with target_file(Path("live.txt")) as live:
        live.write(b"kept")
        run("export out.txt")
    assert Path("live.txt").read_text() == "kept" and not list(Path().glob("*.sp.part"))


def answers(model):
    model.save("copy", text=True)
    asked = (
        model.antonyms("hot"),
        model.expand("cat"),
        model.thesaurus(),
        model.explain("cat", "dog"),
    )
    return *asked, arrays(spembed.load("copy"))


@pytest.mark.parametrize("recipe", ["sp", "hybrid"])
def test_an_open_model_outlives_its_folder_and_its_process(recipe):
    options = {"name": "m", "recipe": recipe, **TINY_OPTIONS}
    expected = answers(spembed.Workspace().build(TINY.split("\n"), **options))
    model = spembed.Workspace().load()
    spembed.Workspace().build(["oak and elm"], **options)
    shutil.rmtree("spembed-work")
    assert answers(model) == expected
    again = pickle.loads(pickle.dumps(model))
    assert (again.antonyms("hot"), again.expand("cat")) == expected[:2]


@pytest.mark.slow
def test_a_model_of_many_shards_holds_no_descriptors(monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 1500)
    spembed.build(TINY.split("\n") * 200, **TINY_OPTIONS).save("m", text=True)
    few = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))  # noqa: E731
    assert len(list(Path("m").glob("*/text-*"))) > 40
    subprocess.run([*SPEMBED, "explain", "cat", "dog", "--name", "./m"], preexec_fn=few, check=True)


def test_a_waiting_writer_builds_after_the_first_fails():
    built = []
    second = threading.Thread(
        target=lambda: built.append(spembed.Workspace("new/ws").build([TINY], **TINY_OPTIONS))
    )
    with pytest.raises(spembed.SpembedError), transaction(Path("new/ws"), Runner()):
        second.start()
        time.sleep(0.5)
        assert not built
        raise spembed.SpembedError
    second.join()
    assert "cat" in built[0]


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_builds(monkeypatch, number):
    def flock(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(fcntl, "flock", flock)
    assert "Built" in run(f"build - {TINY_FLAGS}", input=TINY).stdout


def test_a_file_that_cannot_be_deleted_stops_nothing(tiny, monkeypatch):
    def unlink(path, missing_ok=False, original=Path.unlink):
        if path.suffix == ".npy":
            raise PermissionError(errno.EACCES, "in use", str(path))
        original(path, missing_ok)

    with monkeypatch.context() as windows:
        windows.setattr(Path, "unlink", unlink)
        run(f"build - {TINY_FLAGS} --name hybrid-beta10", input="oak and elm")
        refused("build - --patterns schwartz2015 --min-count 99", "keeps no words", input=TINY)
    run(f"build {TINY_FLAGS}")
    assert len(list(Path("spembed-work/models/hybrid-beta10").glob("data-*"))) == 1


def test_a_changed_constant_or_lemmatiser_makes_a_new_stage(tiny, monkeypatch):
    def width():
        vectors = spembed.Workspace().build(recipe="hybrid", **TINY_OPTIONS)
        return np.linalg.matrix_rank(vectors[list(vectors)], tol=0.01)

    before = width()
    narrow = recipes.HYBRID.changing({f"{b.name}.dimensions": 1 for b in recipes.HYBRID.blocks})
    monkeypatch.setitem(recipes.RECIPES, "hybrid", narrow)
    assert width() < before
    known = set(STAGES.glob("*-lexicon-*"))
    monkeypatch.setattr(metadata, "version", lambda _: "99")
    width()
    assert set(STAGES.glob("*-lexicon-*")) > known


@pytest.mark.slow
def test_any_garbled_stage_is_made_again(tiny):
    def build():
        return arrays(spembed.Workspace().build(recipe="hybrid", name="m", **TINY_OPTIONS))

    shutil.rmtree("spembed-work")
    run(f"build tiny.txt {TINY_FLAGS} --recipe hybrid")
    expected = build()
    files = [file for file in STAGES.glob("*/*.npy") if not file.name.startswith("text-")]
    assert len(files) > 20
    for file in files:
        garbled = np.full_like(np.load(file), 99)
        file.unlink()
        np.save(file, garbled)
        assert build() == expected, file


def test_garbled_text_is_named_and_can_be_read_again(tiny):
    file = next(STAGES.glob("*-text-*/text-0.sp.npy"))
    garbled = np.load(file)[::-1]
    file.unlink()
    np.save(file, garbled)
    refused(f"build {TINY_FLAGS}", "damaged", "not what was read")
    assert arrays(spembed.Workspace().build("tiny.txt", **TINY_OPTIONS)) == arrays(tiny)


@pytest.mark.parametrize(("recipe", "name"), [("sp", "base-values"), ("hybrid", "vectors")])
def test_a_model_with_a_nan_is_damaged(tiny, recipe, name):
    file = model_of(spembed.Workspace().build(recipe=recipe, **TINY_OPTIONS)).saved.files.file(name)
    values = np.load(file)
    values.flat[-1] = np.nan
    np.save(file, values)
    refused("export out.txt", name, "damaged")


@pytest.mark.parametrize("rows", [2 * 10**8, 3 * 10**7, 1])
def test_a_model_with_a_wrong_size_is_damaged(tiny, rows):
    file = Path("spembed-work/models/hybrid-beta10/spembed-model.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"counted_rows": rows}))
    refused("explain cat dog", "damaged")


def test_keeping_case_is_shown_and_can_be_undone(tiny):
    for flag in ("--keep-case", "--beta 1", "--no-keep-case --beta 2"):
        run(f"build {TINY_FLAGS} {flag}")
    kept = [model["settings"]["keep_case"] for model in run_json("models")["models"]]
    assert kept == [False, True, True, False] and run("models").stdout.count("--keep-case") == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "warns"),
    [
        (f"build {TINY_FLAGS} --recipe window --alpha 5", True),
        (f"build {TINY_FLAGS} --alpha 5", False),
        (f"build {TINY_FLAGS} --recipe window --beta 5", True),
        ("similar cat --name other --name hybrid-beta10", True),
        ("expand cat --against cow horse", False),
    ],
)
def test_an_option_without_effect_is_warned_about(tiny, command, warns):
    assert ("no effect" in run(command).stderr) == warns


@pytest.mark.parametrize("recipe", ["sp", "hybrid"])
@pytest.mark.parametrize("options", [{"dim": 3}, {"neighbours": 3, "alpha": 2}])
def test_a_tiny_beta_is_said_to_move_little(recipe, options):
    model = spembed.build([TINY], recipe=recipe, beta=0.001, **options, **TINY_OPTIONS)
    found = model.explain("cat", "cow")
    assert found.similarity == pytest.approx(found.similarity_without_beta, abs=0.01)


@pytest.mark.parametrize("recipe", recipes.RECIPES)
def test_every_vector_has_length_one(recipe):
    model = spembed.build([TINY, "alone", "from up to down"], recipe=recipe, beta=0, **TINY_OPTIONS)
    assert np.linalg.norm(model[list(model)], axis=1) == pytest.approx(1, abs=1e-3)


def test_rows_are_taken_by_array_and_by_number(tiny):
    assert (tiny[np.array(tiny.index_to_key[:2])] == tiny[[0, 1]]).all()
    assert (tiny[0] == tiny[tiny.index_to_key[0]]).all() and tiny[np.int64(-1)].ndim == 1
    with pytest.raises(KeyError, match="no row 999"):
        tiny[999]


def test_repeated_lines_are_named_as_the_cause():
    refused("extract-patterns -", "repeated lines count once", "10 of the 1,500", input=TINY * 150)


@pytest.mark.slow
def test_odd_surroundings_give_a_build_or_a_message(tiny):
    assert "Built" in shell(f"build tiny.txt {TINY_FLAGS} 2>&- <&-").stdout
    os.symlink("loop", "loop")
    refused("build loop", "loop")
    refused("build tiny.txt -w loop", "loop")
    refused("build tiny.txt --encoding idna", "idna", "utf-8")


def test_threads_take_turns_at_parsing_array_headers(monkeypatch):
    parsing, most, parse = [], [], ast.literal_eval

    def watched(text):
        parsing.append(text)
        time.sleep(0.01)
        most.append(len(parsing))
        parsing.pop()
        return parse(text)

    Folder(Path()).save("numbers", np.arange(3))
    monkeypatch.setattr(ast, "literal_eval", watched)
    Runner(4).each(lambda folder: folder.load("numbers"), [Folder(Path()), Snapshot(Path())] * 4)
    assert most == [1] * 8


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "value", "stage"),
    [
        ("counting.sampling.REACH", 5, "topicblock"),
        ("counting.function_words.CLOSING_SHARE", 0.2, "terms"),
        ("numeric.ranker.Ranker.digest", "refitted", "terms"),
    ],
)
def test_all_that_decides_a_stage_is_in_its_key(tiny, monkeypatch, target, value, stage):
    def stages():
        run(f"build {TINY_FLAGS} --terms auto")
        return set(Path("spembed-work").glob(f"*/*-{stage}-*"))

    before = stages()
    monkeypatch.setattr(f"spembed.{target}", value)
    assert stages() - before
