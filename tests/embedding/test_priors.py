"""Knowledge from outside the text, and vectors for words that a model lacks."""

import json
import os
import shutil
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pytest
from support import SMALL_MODEL, TINY, TINY_FLAGS, TINY_OPTIONS, contents, refused, run, run_json

import spembed
from spembed.embedding.pipeline import build_model
from spembed.embedding.recipes import recipe_for
from spembed.model.oov.inferring import Inferrer
from spembed.model.priors import encoder
from spembed.model.queries import model_of
from spembed.options import BuildOptions, ReadOptions, RuntimeOptions

pytestmark = pytest.mark.slow

HYBRID = f"build {TINY_FLAGS} --recipe hybrid"


def write_vectors(name, vectors):
    Path(name).write_text("".join(f"{w} {' '.join(map(str, v))}\n" for w, v in vectors.items()))


@pytest.fixture
def prior(tiny):
    """It has `tea` beside `cat`, which the text does not, and knows `kitten`."""
    words = list(spembed.Workspace().build(recipe="hybrid", name="plain", **TINY_OPTIONS))
    vectors = dict(zip(words, np.random.default_rng(0).normal(size=(len(words), 60)), strict=True))
    write_vectors("prior.txt", vectors | {"tea": vectors["cat"], "kitten": vectors["cat"]})


def test_a_prior_moves_words_is_recorded_and_can_then_go(prior):
    assert run_json(f"{HYBRID} --prior prior.txt")["settings"]["prior"][0].endswith("prior.txt")
    model = spembed.Workspace().load()
    assert (
        model.similarity("cat", "tea")
        > 0.5
        > spembed.Workspace().load("plain").similarity("cat", "tea")
    )
    assert run_json("similar kitten --infer")["neighbours"][0]["word"] in ("cat", "tea")
    Path("prior.txt").unlink()
    assert spembed.Workspace().load().most_similar("cat") == model.most_similar("cat")
    assert "Inferring without the prior" in run("similar doggy --infer").stderr


def test_a_priors_knowledge_of_a_word_needs_no_flag(prior):
    Path("pairs.txt").write_text("kitten cat 9\nkitten hot 1\ndog cow 5\n")
    model = spembed.Workspace().build(prior="prior.txt", language="en", **TINY_OPTIONS)
    assert model.similarity("kitten", "cat") > 0.8 and "kitten" not in model
    assert run_json("explain kitten cat")["inferred"] == ["kitten"]
    assert [
        run_json(f"eval pairs.txt {flag}")["results"][0]["covered"] for flag in ("", "--no-infer")
    ] == [3, 1]
    kitten, cat, cold = model.encode(["Kitten", "cat", "cold"])
    assert kitten @ cat > max(0.7, kitten @ cold)
    for unknown in (lambda: model["kitten"], lambda: model.similarity("kitten", "catx")):
        with pytest.raises(spembed.UnknownWordError, match="There is no vector"):
            unknown()


def test_inference_does_without_a_prior_whose_file_was_replaced(prior):
    run(f"{HYBRID} --prior prior.txt")
    Path("prior.txt").write_text(Path("prior.txt").read_text().replace("kitten", "catfish"))
    assert "Inferring without the prior" in run("similar catfish --infer").stderr


def test_a_prior_that_is_too_wide_is_refused(tiny):
    write_vectors("wide.txt", {"cat": [1] * 40_000, "dog": [2] * 40_000})
    refused(f"{HYBRID} --prior wide.txt --memory 2200M", "40,000", "8,192")


def test_priors_add_up_and_their_weight_can_be_set(prior):
    def score(**options):
        built = spembed.Workspace().build(recipe="hybrid", **options, **TINY_OPTIONS)
        return built.similarity("cat", "tea")

    both = ["prior.txt", "spembed-work/models/hybrid-beta10"]
    assert score(prior="prior.txt", prior_weight=0.1) < score(prior=both) < score(prior="prior.txt")


def test_a_word_that_the_text_uses_in_its_own_way_follows_the_text(built):
    shutil.copytree(built.path, "spembed-work", ignore=shutil.ignore_patterns("models"))
    text = built.load("hybrid")
    text.export("rows.txt", dim=100)
    rows = spembed.load("rows.txt")
    vectors, rare = {word: rows[word] for word in text}, text.index_to_key[-5]
    write_vectors("prior.txt", vectors | {"army": rows["wheat"], rare: rows["cotton"]})
    options = {"recipe": "hybrid", "min_count": 20, "prior": "prior.txt"}
    model = spembed.Workspace().build(**options)
    recipe = recipe_for(BuildOptions(**options)).changing({"prior.least_share": 1.0})
    unyielding = build_model(RuntimeOptions(), None, ReadOptions(), recipe, BuildOptions())[0]
    common, scarce = unyielding.cosines([("army", "wheat"), (rare, "cotton")])
    assert model.similarity("army", "wheat") < common - 0.05
    assert model.similarity(rare, "cotton") == pytest.approx(scarce, abs=0.02)


def test_an_encoder_is_asked_once_and_serves_inference(tiny, monkeypatch):
    pytest.importorskip("sentence_transformers", reason="needs the extra prior")
    run(f"{HYBRID} --prior {SMALL_MODEL}")
    assert run_json("similar puppies --infer")["inferred"] is True
    monkeypatch.setattr(encoder.Encoder, "__init__", lambda *_: pytest.fail("It was loaded again."))
    for options in ("--beta 3", "tiny.txt"):
        again = run_json(f"{HYBRID} {options} --prior {SMALL_MODEL}")
        assert again["settings"]["prior"] == [SMALL_MODEL]


def test_a_rare_term_is_a_real_word_and_a_mash_of_keys_is_not(built):
    inferrer = Inferrer(model_of(built.load("hybrid")))
    assert inferrer._is_attested("transcontinentalisation") and not inferrer._is_attested("asdfgh")
    assert inferrer._is_attested("鳄鱼")


def test_an_encoders_own_code_is_never_run(tiny):
    pytest.importorskip("sentence_transformers", reason="needs the extra prior")
    classes = dict.fromkeys(["AutoConfig", "AutoModel"], "own.Own")
    Path("model").mkdir()
    Path("model/config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    Path("model/own.py").write_text(f"open({str(Path('sprung').absolute())!r}, 'w')")
    refused(f"{HYBRID} --prior model", "could not be loaded")
    assert not Path("sprung").exists()


def test_a_bad_prior_is_named_before_the_text_is_read(prior):
    Path("damaged.txt").write_text("cat 1 2\ndog 1 x\n")
    before = contents(".")
    for source, cause in [("missing.vec", "no file"), ("damaged.txt", "line 2")]:
        refused(f"{HYBRID} - --prior {source}", source, cause, input=b"\0\0\0")
    refused(f"build {TINY_FLAGS} --recipe sp --prior prior.txt", "no part in sp")
    assert contents(".") == before


def test_a_prior_that_covers_little_is_told_with_its_share(tiny):
    write_vectors("few.txt", {"cat": [1, 0], "dog": [0, 1], "hot": [1, 1], "chien": [2, 1]})
    assert "covers only 7%" in run(f"{HYBRID} --prior few.txt").stderr


def test_a_prior_of_other_meanings_is_told_where_the_text_can_show_it(built, speeches):
    words = built.load("hybrid").index_to_key
    noise = np.random.default_rng(0).normal(size=(len(words), 20))
    write_vectors("noise.txt", dict(zip(words, noise, strict=True)))
    shutil.copytree(built.path, "spembed-work", ignore=shutil.ignore_patterns("models"))
    command = "build --recipe hybrid --min-count 20 --prior noise.txt"
    assert "agrees with the text on only" in run(command).stderr
    thin = run(f"{command} -", input=speeches.read_bytes()[:600_000].decode(errors="ignore"))
    assert "agrees" not in thin.stderr and "thin" not in thin.stderr


def test_without_the_flag_an_unknown_word_stays_unknown(model):
    assert model.most_similar("goverment", topn=1, infer=True)[0][0] == "government"
    assert "goverment" not in model
    with pytest.raises(KeyError, match="--infer"):
        model.most_similar("goverment")
    assert np.linalg.norm(model.infer("army officer")) == pytest.approx(1, abs=1e-3)
    assert np.allclose(model.infer("army"), model["army"])


def test_a_guess_says_what_it_rests_on_and_only_a_sure_one_needs_no_flag(built):
    model, where = built.load("hybrid"), f"-w {built.path} --name hybrid"
    assert (model.inference("goverment").basis, model.inference("army")) == ("misspelling", None)
    assert "misspelling of 'government'" in run(f"similar goverment {where}").stderr
    for word in ("selfie", "unpeacefulness", "warcraft"):
        assert model.inference(word).weak
        refused(f"similar {word} {where}", "--infer")
        assert "weak guess from its spelling" in run(f"similar {word} --infer {where}").stderr
    refused(f"similar qwzxkj --infer {where}", "No vector can be inferred")


def test_a_rare_words_few_sentences_place_it(built, speeches):
    lines, renamed, hidden = speeches.read_text().split("\n"), [], {}
    for letter, word in zip(
        ascii_lowercase, built.load("hybrid").index_to_key[400::40], strict=False
    ):
        hidden[word] = f"qxzq{letter}v"
        uses = [line for line in lines if f" {word} " in line][::3][:4]
        renamed += [line.replace(f" {word} ", f" {hidden[word]} ") for line in uses]
    model = spembed.build(lines + renamed, min_count=20, patterns="schwartz2015")
    near = {
        word: dict(model.most_similar(name, topn=50, infer=True)) for word, name in hidden.items()
    }
    assert not any(name in model for name in hidden.values())
    assert sum(word in found for word, found in near.items()) >= 10  # Of 26. Chance gives none.


def test_inference_is_marked_and_works_everywhere(built):
    where = f"--infer -w {built.path} --name hybrid"
    assert run_json(f"similar goverment {where}")["inferred"] is True
    found = run_json(f"explain goverment government {where}")
    assert found["inferred"] == ["goverment"] and found["similarity"] > 0.8
    assert run_json(f"eval simlex999 {where}")["results"][0]["covered"] > 990


@pytest.mark.parametrize("word", ["''", "a" * 100_000, "?!"], ids=["empty", "long", "marks"])
def test_what_is_no_word_gets_a_clear_answer(word):
    run(f"build - {TINY_FLAGS}", input=TINY)
    refused(f"similar {word} --infer", "No vector can be inferred", "up to 200")


def test_a_prior_that_was_edited_in_place_gives_a_new_name(prior):
    names = [run_json(f"{HYBRID} --prior prior.txt")["name"] for _ in range(2)]
    Path("prior.txt").write_text(Path("prior.txt").read_text().replace("tea", "teas"))
    assert names[0] == names[1] != run_json(f"{HYBRID} --prior prior.txt")["name"]


def test_a_prior_from_a_pipe_is_refused(tiny):
    os.mkfifo("pipe")
    refused(f"{HYBRID} --prior pipe", "a pipe", "Save it")


def test_a_joint_model_lists_the_neighbours_of_a_word_that_only_the_other_has(prior):
    joint = spembed.JointModel(spembed.Workspace().load(), spembed.load("prior.txt"))
    assert {word for word, _ in joint.most_similar("kitten", topn=2)} == {"cat", "tea"}
    with pytest.raises(spembed.UnknownWordError):
        joint.most_similar("puppy")


def test_a_judged_recipe_has_one_part_of_each_name_and_one_beta():
    recipe = recipe_for(BuildOptions(judge="a/judge", beta=3)).changing({"antonyms.siblings": 0})
    assert recipe.part("antonyms").siblings == 0
    assert recipe.part("antonyms").beta == recipe.part("verdicts").beta == 3
