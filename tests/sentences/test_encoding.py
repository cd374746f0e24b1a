"""Vectors for whole texts: `encode`, `embed`, `find`, the export and the teacher."""

import json
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas
import pytest
from support import ROOT, SMALL_MODEL, TINY, TINY_FLAGS, contents, refused, run, run_json

import spembed
from spembed.embedding.pipeline import build_model
from spembed.embedding.recipes import HYBRID
from spembed.embedding.teacher import Teacher
from spembed.model.priors.encoder import Encoder
from spembed.options import BuildOptions, ReadOptions, RuntimeOptions


@pytest.fixture(scope="module")
def hybrid(built):
    return built.load("hybrid")


@pytest.fixture(scope="module")
def sentences(speeches):
    return speeches.read_text().replace("\n", " ").split(". ")[::40]


def test_a_negated_word_lies_near_its_opposite(hybrid):
    pairs = [("strong", "weak"), ("public", "private"), ("fair", "unfair"), ("rich", "poor")]
    for word, opposite in pairs:
        asked, *others = hybrid.encode([f"they are {w}" for w in (f"not {word}", opposite, word)])
        assert asked @ others[0] > asked @ others[1], word
    plain, idiom, negated = hybrid.encode(["strong", "not only strong", "not at all strong"])
    assert plain @ idiom > 0.8 > 0.5 > plain @ negated


def test_a_negated_word_without_an_opposite_keeps_its_topic(hybrid):
    words = [word for word in hybrid.index_to_key[500:1500] if not hybrid.antonyms(word)]
    negated, same = hybrid.encode([f"no {word}" for word in words]), hybrid.encode(words)
    near = hybrid.encode([hybrid.most_similar(word)[0][0] for word in words])
    to_same, to_near, to_far = ((negated * one).sum(axis=1) for one in (same, near, same[::-1]))
    assert np.quantile(to_same, 0.99) < 0.9 and np.median(to_same) > 0.2
    assert to_near.mean() > to_far.mean() + 0.05


def test_unknown_words_count_by_their_letters(hybrid):
    words = hybrid.index_to_key[:3000]
    known = hybrid.encode(words)
    for typed, meant in (("goverment", "government"), ("responsibilty", "responsibility")):
        assert meant in [words[at] for at in np.argsort(-known @ hybrid.encode(typed))[:3]]
    first, again, other = hybrid.encode(["the zyxwvu", "a Zyxwvu!", "the qjkplm"])
    assert first @ again > 0.9 > 0.5 > first @ other


def test_a_missing_text_is_zeros_and_is_counted(model, caplog):
    found = model.encode(["war", "", None, float("nan"), pandas.NA, "?!", "\0", ["a", "war"]])
    assert np.linalg.norm(found, axis=1).round(4).tolist() == [1, 0, 0, 0, 0, 0, 0, 1]
    assert "6 of 8 texts" in caplog.text and found.dtype == np.float32
    assert found.shape[1] <= 512 and model.encode([]).shape == (0, found.shape[1])
    with pytest.raises(spembed.SpembedError, match="'7' is no text"):
        model.encode([7])


def test_a_text_of_a_million_words_is_the_sum_of_its_parts(hybrid):
    long, short = hybrid.encode(["not good, but peace. " * 250_000, "not good, but peace."])
    assert long @ short > 0.999


def test_an_earlier_releases_model_encodes_and_says_what_a_rebuild_adds(caplog):
    shutil.unpack_archive(ROOT / "tests" / "saved" / "format-3.zip")
    Path("new.txt").write_text("cats and dogs\nnot hot\n")
    workspace = next(Path().rglob("spembed-workspace.json")).parent
    result = run(f"embed new.txt out.npy -w {workspace}")
    assert "A new build" in result.stderr and np.load("out.npy").any(axis=1).all()


def test_an_earlier_releases_pipeline_is_refused(tiny):
    old = spembed.DocumentVectorizer(tiny).fit([])
    del old.dim
    with pytest.raises(spembed.SpembedError, match="fit it again"):
        pickle.loads(pickle.dumps(old))


INPUTS = {
    "lines.txt": "cats and dogs\r\n\r\nnot hot",
    "rows.csv": 'id,text\n1,"cats and\ndogs"\n2,\n3,not hot\n',
    "rows.jsonl": '{"text": "cats and dogs"}\n{"text": null}\n\n{"text": "not hot"}\n',
    "lacking.jsonl": '{"text": "cats and dogs"}\n{"id": 2}\n{"text": "not hot"}\n',
}


@pytest.mark.parametrize("name", INPUTS)
def test_embed_keeps_a_row_for_every_line_or_record(tiny, name):
    Path(name).write_bytes(INPUTS[name].encode())
    assert run_json(f"embed {name} out.npy") == {"documents": 3, "dimensions": 512, "empty": 1}
    assert np.allclose(np.load("out.npy"), tiny.encode(["cats and dogs", "", "not hot"]), atol=1e-5)


def test_embed_gives_each_file_of_a_folder_a_row(tiny):
    Path("notes").mkdir()
    Path("notes/a.txt").write_text(TINY)
    Path("notes/b.html").write_text("<html><body><p>It is not hot.</p></body></html>")
    run("embed notes out.parquet --dim 20")
    table = pandas.read_parquet("out.parquet")
    assert table["file"].tolist() == ["notes/a.txt", "notes/b.html"]
    expected = tiny.encode([TINY, "It is not hot."], dim=20)
    assert np.allclose(np.stack(table["vector"]), expected, atol=1e-5)
    refused("embed notes out.csv", "out.csv", ".npy or .parquet")
    refused("embed notes/a.txt notes/b.html", "b.html")


def test_find_gives_the_sentences_that_encode_ranks_first(hybrid, speeches):
    found = hybrid.find("the country is not strong", 5)
    texts = [one.text for one in found]
    cosines = hybrid.encode(texts) @ (asked := hybrid.encode("the country is not strong"))
    assert [one.score for one in found] == pytest.approx(cosines, abs=1e-3)
    lines = speeches.read_text().split("\n")
    assert all(one.text.split()[0] in "".join(lines[one.line - 3 : one.line]) for one in found)
    every = set(" ".join(lines).split(". "))
    assert found[-1].score >= np.sort(hybrid.encode(list(every)) @ asked)[-8] - 1e-3


def test_find_keeps_to_the_chosen_documents():
    rows = [{"text": line, "part": at % 2} for at, line in enumerate(TINY.splitlines())]
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run(f"build rows.jsonl {TINY_FLAGS}")
    (best,) = run_json("find 'horses and cows by the road' --top 1")["matches"]
    assert (best["text"], best["line"], best["fields"]) == (rows[3]["text"], 4, {"part": "1"})
    others = run_json("find 'horses and cows by the road' --where part=0")["matches"]
    assert {one["fields"]["part"] for one in others} == {"0"}
    refused("find '?!'", "no word")


def test_texts_are_scored_as_pairs_choices_and_labels(built):
    pairs = ["we want peace now\twe seek peace today\t5", '"the army is big\tthe tax is low\t1']
    pairs += ["the tax is high\tthe duty is high\t4"]
    choice = "it is not strong\tit is weak\tit is strong\n" * 2 + "a b c\twar\twar\n" * 2
    labelled = [
        f"the {w} of it\t{w in 'army navy troops soldiers'}"
        for w in ("army", "navy", "troops", "soldiers", "taxes", "revenue", "receipts", "taxation")
    ]
    for name, text in (
        ("pairs", "\n".join(pairs)),
        ("choice", choice),
        ("labels", "\n".join(labelled)),
    ):
        Path(name).write_text(text)
    rated, chosen, told = run_json(f"eval pairs choice labels -w {built.path}")["results"]
    assert rated["pairs"] == 3 and rated["spearman"] >= 0.5
    assert chosen["accuracy"] == 0.5 and told["accuracy"] > 0.85
    Path("pairs").write_text("\n".join([*pairs, "a short row here\t3"]))
    refused(f"eval pairs -w {built.path}", "line 4", "3 columns")


@pytest.mark.parametrize("dim", [None, 64])
def test_the_export_gives_the_same_vectors_in_model2vec(hybrid, sentences, dim):
    from model2vec import StaticModel

    assert hybrid.export("out", "sentence-transformers", dim=dim)[1] == (dim or 512)
    texts = [*sentences, " ".join(sentences[:100])]
    ours, theirs = hybrid.encode(texts, dim=dim), StaticModel.from_pretrained("out").encode(texts)
    assert (
        np.abs(ours - theirs).max() < 1e-3
        and "SentenceTransformer" in Path("out/README.md").read_text()
    )


def test_the_export_opens_in_sentence_transformers(tiny):
    library = pytest.importorskip("sentence_transformers", reason="needs the extra prior")
    run("export out --format sentence-transformers")
    texts = [*TINY.splitlines(), "It isn't hot", ""]
    assert np.allclose(
        library.SentenceTransformer("out").encode(texts), tiny.encode(texts), atol=1e-4
    )


@pytest.mark.slow
def test_a_teacher_is_imitated_asked_once_and_leaves_no_sentence(sentences, monkeypatch):
    library = pytest.importorskip("sentence_transformers", reason="needs the extra prior")
    taught, unseen = sentences[::2], [one for one in sentences[1::2] if len(one) < 200][:100]
    recipe = replace(HYBRID, teacher=Teacher(source=SMALL_MODEL, sentences=400, more_words=3000))

    def build():
        options = BuildOptions(name="m")
        return spembed.Vectors(
            build_model(RuntimeOptions(), taught, ReadOptions(), recipe, options)[0]
        )

    def agreement(model):
        ours = model.encode(unseen)
        return np.corrcoef((ours @ ours.T)[upper], (theirs @ theirs.T)[upper])[0, 1]

    theirs, upper = library.SentenceTransformer(SMALL_MODEL).encode(unseen), np.triu_indices(100, 1)
    theirs = theirs - theirs.mean(axis=0)
    assert agreement(build()) > agreement(spembed.build(taught)) + 0.1
    monkeypatch.setattr(Encoder, "encode", None)
    build().save("copy")
    longest = max(taught, key=lambda one: len(one) % 200)[:40].encode()
    assert not any(longest in content for content in contents("copy").values())
