"""What a release saved opens in every later one. Never regenerate these archives; add to them."""

import itertools
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from support import (
    ROOT,
    SMALL_MODEL,
    TINY,
    TINY_FLAGS,
    TINY_OPTIONS,
    contents,
    refused,
    run,
    write_protected,
)

import spembed
from spembed.model import record
from spembed.senses import state
from spembed.storage import manifest

SAVED = ROOT / "tests" / "saved"
NEWEST = max(manifest.FORMAT, record.FORMAT, state.FORMAT)


@pytest.fixture(params=range(1, NEWEST + 1))
def unpacked(request, in_empty_folder):
    shutil.unpack_archive(SAVED / f"format-{request.param}.zip")


def check_answers():
    workspace, answers = (
        spembed.Workspace("workspace"),
        json.loads(Path("answers.json").read_text()),
    )
    assert {model.name for model in workspace.models()} == set(answers)
    for name, expected in answers.items():
        model = workspace.load(name)
        assert model.similarity("cats", "cows") == pytest.approx(expected["similarity"], abs=1e-5)
        assert [word for word, _ in model.antonyms("hot")] == expected["antonyms"]
        found = model.explain("cats", "dogs")
        assert found.count == expected["count"] and found.patterns[0].examples[0] in TINY


def test_saved_models_give_their_answers_and_their_folders_lose_the_text(unpacked):
    check_answers()
    assert not any(b"were in the" in data for data in contents("workspace/models").values())


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_model_outside_a_workspace_is_whole_and_unchanged(version):
    shutil.unpack_archive(SAVED / f"format-{version}.zip")
    before = contents(Path("workspace/models/sp-beta10").rename("mine"))
    model = spembed.load("mine")
    assert model.explain("cats", "dogs").patterns[0].examples and contents("mine") == before
    model.save("shared")
    assert not any(b"were in the" in data for data in contents("shared").values())


@pytest.mark.slow
@pytest.mark.parametrize("version", [1, 2])
def test_a_migration_that_is_killed_at_any_step_goes_on(version):
    def migrate(steps):
        """In a child process, which dies before one of its changes to the disk."""
        if child := os.fork():
            return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        left = iter(range(steps, -1, -1))
        changes = ("os.rename", "os.link", "os.remove", "os.mkdir", "os.rmdir")
        sys.addaudithook(lambda event, _: event in changes and not next(left) and os._exit(9))
        try:
            spembed.Workspace("workspace").models()
        finally:
            os._exit(0)

    shutil.unpack_archive(SAVED / f"format-{version}.zip", "warm")
    spembed.Workspace("warm/workspace").models()  # Loads the kernels once for all children.
    for steps in itertools.count(0, 3):
        shutil.rmtree("workspace", ignore_errors=True)
        shutil.unpack_archive(SAVED / f"format-{version}.zip")
        is_killed = migrate(steps) == 9
        check_answers()
        assert len(list(Path("workspace").glob("**/data-*"))) == 4
        if not is_killed:
            break
    assert steps > 50


@pytest.mark.slow
def test_a_saved_workspace_builds_and_grows(unpacked):
    workspace = spembed.Workspace("workspace")
    assert workspace.build(beta=2, **TINY_OPTIONS).explain("cats", "dogs").count == 3
    workspace.add(["cats and dogs"])
    assert workspace.build(recipe="hybrid", **TINY_OPTIONS).explain("cats", "dogs").count == 4


@pytest.mark.slow
def test_saved_senses_place_new_sentences(unpacked):
    found = spembed.load_senses("senses.json")
    assert (found.word, found.uses, found._state.splitter.source.name) == ("bass", 8, SMALL_MODEL)
    pytest.importorskip("transformers", reason="needs the extra senses")
    (placed,) = found.assign("We caught trout, bass and other fish.")
    assert "trout" in found.senses[placed.sense].examples[0]


@pytest.mark.parametrize(
    "name", ["sp", "hybrid", "paper", "window", "projected", "narrow", "cased"]
)
def test_every_kind_of_format_1_model_answers_as_it_did(name):
    shutil.unpack_archive(SAVED / "format-1-recipes.zip")
    expected = json.loads(Path("answers.json").read_text())[name]
    spembed.Workspace("workspace").load(name).save("copy", text=True)
    shutil.rmtree("workspace")
    model = spembed.load("copy")
    assert (
        list(model) == expected["words"] and model.settings.items() >= expected["settings"].items()
    )
    assert dict(model.most_similar("hot", topn=3)) == pytest.approx(
        dict(expected["similar"]), abs=1e-5
    )
    assert dict(model.antonyms("hot")) == pytest.approx(dict(expected["antonyms"]))
    asked = ["C++", "c", "new_york", "york", "Cats", "HORSES"]
    assert [word for word in asked if word in model] == expected["known"]
    found = model.explain("hot", "cold")
    assert [pattern.examples for pattern in found.patterns] == expected["examples"]
    if not model.settings["dim"]:  # That release left out the projection here.
        assert found.similarity_without_beta == pytest.approx(expected["neutral"], abs=1e-3)
    elif name == "projected":
        assert found.similarity_without_beta == pytest.approx(found.similarity, abs=0.01)


def unpack(version, folder="."):
    shutil.unpack_archive(SAVED / f"format-{version}.zip", folder)


@pytest.mark.parametrize("version", [1, 2])
def test_a_migration_says_that_it_runs_once(version):
    unpack(version)
    assert "Migrating the workspace" in run("similar cat -w workspace").stderr
    assert "Migrating" not in run("similar cat -w workspace").stderr


@pytest.mark.parametrize("change", ["copied", "moved", "read-only", "from elsewhere"])
def test_a_workspace_answers_wherever_it_lies(unpacked, change, monkeypatch):
    if change == "read-only":
        before = contents("workspace")
        with write_protected(Path("workspace")):
            check_answers()
        assert contents("workspace") == before
        return
    Path("other").mkdir()
    Path("answers.json").rename("other/answers.json")
    if change == "from elsewhere":
        Path("other/workspace").symlink_to(Path("workspace").absolute())
    else:
        (shutil.copytree if change == "copied" else shutil.move)("workspace", "other/workspace")
    monkeypatch.chdir("other")
    check_answers()


def test_one_write_protected_model_stops_no_build():
    unpack(2)
    with write_protected(Path("workspace/models/sp-beta10")):
        assert "cats" in spembed.Workspace("workspace").build(**TINY_OPTIONS, name="sp-beta10b")
        assert spembed.Workspace("workspace").load("sp-beta10").explain("cats", "dogs").count
    spembed.Workspace("workspace").load("sp-beta10")
    assert not any(b"were in the" in data for data in contents("workspace/models").values())


def test_a_migration_stays_inside_its_workspace():
    unpack(2)
    unpack(2, "other")
    Path("workspace/models/linked").symlink_to(Path("other/workspace/models/sp-beta10").absolute())
    before = contents("other")
    for command in ("similar cat --name linked", f"build {TINY_FLAGS}", "models"):
        run(f"{command} -w workspace")
    refused(f"build {TINY_FLAGS} --name linked -w workspace", "not replaced")
    assert contents("other") == before


@pytest.mark.parametrize(("content", "is_kept"), [(TINY, False), ("other text", True)])
def test_older_text_goes_only_if_its_file_has_the_same_content(content, is_kept):
    unpack(2)
    (record,) = Path("workspace/spembed-stages").glob("*-text-*/corpus.sp.json")
    record.write_text(record.read_text().replace("<sentences>", "corpus.txt"))
    Path("corpus.txt").write_text(content)
    os.utime("corpus.txt", (0, 0))
    refused("export corpus.txt -w workspace", "not replaced")
    run(f"build - {TINY_FLAGS} -w workspace", input="oak and elm")
    kept = [
        json.loads(line)["text"]
        for data in contents("workspace/kept").values()
        for line in data.splitlines()
    ]
    assert kept == TINY.splitlines() * is_kept


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_models_count_is_the_sum_of_its_patterns(version):
    unpack(version)
    for name in ("sp-beta10", "hybrid-beta10"):
        found = spembed.Workspace("workspace").load(name).explain("hot", "cold")
        assert any(one.within for one in found.patterns)
        assert found.count == sum(one.count for one in found.patterns)
