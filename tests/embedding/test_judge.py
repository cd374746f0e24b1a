"""The judge: what it changes, what it is asked, and which models are refused."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import SMALL_MODEL, TINY_FLAGS, refused, run, run_json

import spembed
from spembed.embedding import pretrained
from spembed.embedding.judge import deberta
from spembed.embedding.judge.entailment import EntailmentModel, questions
from spembed.embedding.judge.judging import Judge
from spembed.embedding.pipeline import build_model
from spembed.embedding.recipes import recipe_for
from spembed.model.hub import Checkpoint
from spembed.model.queries import model_of
from spembed.options import BuildOptions, ReadOptions, RuntimeOptions
from spembed.patterns.languages import load_language
from spembed.runner import Runner

pytestmark = pytest.mark.slow

torch = pytest.importorskip("torch", reason="needs the extra prior")
JUDGE = pretrained.ENGLISH.judge
BUILD = f"build {TINY_FLAGS} --language en"


def checkpoint():
    return Checkpoint(JUDGE, "judge", "prior", "")


@pytest.fixture(scope="module")
def judged(built, tmp_path_factory):
    """The speeches, of which the judge reads a few pairs."""
    folder = tmp_path_factory.mktemp("judged") / "work"
    shutil.copytree(built.path, folder, ignore=shutil.ignore_patterns("models"))
    recipe = recipe_for(BuildOptions(judge=JUDGE, min_count=20)).changing({"judge.pairs": 1500})
    assert Judge.pairs > 1500
    model, _ = build_model(RuntimeOptions(folder), None, ReadOptions(), recipe, BuildOptions())
    return spembed.Vectors(model)


@pytest.fixture
def asked(monkeypatch):
    """Every question that reaches the model."""
    found, answer = [], EntailmentModel.answer

    def noting(self, new, runner):
        found.extend(new)
        return answer(self, new, runner)

    monkeypatch.setattr(EntailmentModel, "answer", noting)
    return found


def test_it_raises_the_score_and_confirms_synonyms(judged, built):
    scores = [spembed.evaluate(m, "simlex999").spearman for m in (built.load("hybrid"), judged)]
    assert scores[1] > scores[0] + 0.03
    found = judged.thesaurus(kinds="synonym")
    pairs = {(word, entry.word) for word, entries in found.items() for entry in entries}
    assert {entry.confirmed_by for entries in found.values() for entry in entries} == {"judge"}
    assert ("freedom", "liberty") in pairs
    assert not pairs & {("increase", "decrease"), ("army", "navy"), ("two", "three")}
    assert not built.load("hybrid").thesaurus(kinds="synonym")


def test_it_reads_a_pair_twice_only_where_once_leaves_it_open(judged):
    model = model_of(judged)
    read = {(x, y) for x in range(len(judged)) for y in model.scores_of("entails", x)}
    once = sorted(pair for pair in read if pair[::-1] not in read)
    assert 0 < len(once) < len(read)
    first, second = (judged.index_to_key[row] for row in once[0])
    assert judged.explain(first, second).verdict.entails[1] is None
    assert judged.explain(second, first).verdict.entails[0] is None


def test_it_reads_the_doubtful_pairs_of_a_query_in_their_sentences(judged, asked):
    words = ["ship", "purchase", "enormous", "nation", "army"]
    usual, found = judged.thesaurus(), judged.thesaurus(words)
    added = {(w, e.word) for w in found for e in found[w] if e not in usual.get(w, ())}
    assert added and ("army", "navy") not in added
    assert all(len(question.split()) > 4 for question in asked) and asked
    asked.clear()
    assert judged.thesaurus(words) == found and not asked


def test_a_saved_model_gives_its_verdicts_without_it(judged, monkeypatch):
    monkeypatch.setattr(EntailmentModel, "__init__", lambda *_: pytest.fail("It was loaded."))
    judged.save("copy")
    assert "synonyms" in run("explain freedom liberty --name copy").stdout
    assert run_json("explain war peace --name copy")["verdict"]["reading"] == "opposites"
    assert spembed.load("copy").explain("war", "wheat").verdict is None


def test_only_new_questions_are_asked_and_an_interruption_loses_none(tiny, asked, monkeypatch):
    answer = EntailmentModel.answer

    def interrupted(self, new, runner):
        yield from answer(self, new[:10], runner)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(EntailmentModel, "answer", interrupted)
        spembed.Workspace().build(judge=JUDGE, patterns="schwartz2015", min_count=1, language="en")
    run(f"{BUILD} --judge {JUDGE}")
    first = len(asked)
    run(f"{BUILD} --judge {JUDGE} --beta 3")
    assert len(asked) == first > 10
    spembed.Workspace().add(["They keep goats and sheep, sheep and cows."])
    run(f"{BUILD} --judge {JUDGE}")
    assert len(set(asked)) == len(asked) > first


def test_pretrained_names_its_models_and_nothing_else_fetches_any(tiny, monkeypatch):
    monkeypatch.setattr(
        pretrained, "ENGLISH", pretrained.Models((SMALL_MODEL,), JUDGE, SMALL_MODEL)
    )
    named = f"the prior {SMALL_MODEL}, the teacher {SMALL_MODEL} and the judge {JUDGE}"
    assert named in run(f"{BUILD} --pretrained").stderr
    monkeypatch.setattr(Checkpoint, "_download", lambda _: pytest.fail("It went to the hub."))
    assert run_json(BUILD)["settings"]["judge"] is None


def test_a_text_with_no_pair_to_judge_builds():
    options = {"patterns": "schwartz2015", "min_count": 1, "language": "en"}
    assert "b1" in spembed.build(["a1 and b1"], judge=JUDGE, **options)


def test_a_bad_judge_is_refused_with_the_fix(tiny):
    refused(f"{BUILD} --judge {SMALL_MODEL}", "is no entailment model", JUDGE)
    refused(f"{BUILD} --judge {JUDGE} --language ru", "does not know Russian")
    Path("swapped").mkdir()
    for file in checkpoint().folder.iterdir():
        Path("swapped", file.name).symlink_to(file)
    config = json.loads(Path("swapped/config.json").read_text())
    labels = list(config["id2label"].values())[::-1]
    config |= {
        "id2label": dict(enumerate(labels)),
        "label2id": {n: labels.index(n) for n in labels},
    }
    Path("swapped/config.json").unlink()
    Path("swapped/config.json").write_text(json.dumps(config))
    refused(f"{BUILD} --judge swapped", "another order", "0 contradiction, 1 entailment")


def test_without_a_network_the_cache_serves_or_what_is_missing_is_named(tiny, monkeypatch):
    folder = checkpoint().folder

    def unreachable(_):
        raise ConnectionError("no route")

    monkeypatch.setattr(Checkpoint, "_download", unreachable)
    assert checkpoint().folder == folder
    refused(f"{BUILD} --judge no-owner/no-model", "no-owner/no-model", "not on this computer")


def test_the_quick_model_answers_as_the_plain_one(monkeypatch):
    english = load_language("en")
    pairs = [("big", "large"), ("hot", "cold"), ("dog", "animal"), ("running shoes", "sneakers")]

    def answers():
        found = EntailmentModel(checkpoint(), english).answer(questions(pairs, english), Runner())
        places, rows = map(np.concatenate, zip(*found, strict=True))
        return rows[np.argsort(places)]

    quick = answers()
    monkeypatch.setattr("spembed.embedding.judge.entailment.accelerate", lambda *_: None)
    exact = answers()
    monkeypatch.setattr(deberta, "speed_up", lambda *_: None)
    assert exact == pytest.approx(answers(), abs=1e-4)
    assert quick == pytest.approx(exact, abs=0.15)


def test_a_device_that_is_not_there_is_refused(tiny):
    refused(f"{BUILD} --judge {JUDGE} --device cuda:99", "cuda:99", "cpu")
    refused(f"{BUILD} --prior {SMALL_MODEL} --device abacus", "abacus", "cpu")
