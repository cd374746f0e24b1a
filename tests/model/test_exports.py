"""Each export, read by the tool that it is meant for."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.stats import spearmanr
from support import AWKWARD, TINY_OPTIONS, run, run_json

import spembed
from spembed.evaluation.datasets import load_dataset

KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors


@pytest.mark.parametrize("format", ["word2vec", "glove"])
def test_gensim_reads_the_text_formats(tiny, format):
    run(f"export out --format {format}")
    read = KeyedVectors.load_word2vec_format("out", no_header=format == "glove")
    expected = tiny.to_gensim()
    assert read.index_to_key == list(expected.key_to_index)
    assert_allclose(read.vectors, expected[read.index_to_key], atol=1e-5)


def test_a_words_own_forms_need_not_be_its_nearest_in_gensim(built):
    hybrid = built.load("hybrid")
    hybrid.export("out.bin", headwords=True)
    for keyed in (hybrid.to_gensim(), KeyedVectors.load_word2vec_format("out.bin", binary=True)):
        assert keyed.index_to_key == hybrid.index_to_key
        assert keyed.most_similar("army")[0][1] < 0.99
    assert_allclose(hybrid.to_gensim()["armies"], hybrid["army"])


def test_gensim_gets_the_score_that_eval_prints(built):
    sizes = run_json(f"export out --format word2vec-binary -w {built.path} --name hybrid")
    read = KeyedVectors.load_word2vec_format("out", binary=True)
    assert read.vectors.shape == (sizes["words"], sizes["dimensions"])
    assert_allclose(read["armies"], read["army"])
    ratings = load_dataset("simlex999")
    cosines = [read.similarity(a, b) if a in read and b in read else 0 for a, b in ratings.pairs]
    printed = spembed.evaluate(built.load("hybrid"), "simlex999").spearman
    assert spearmanr(cosines, ratings.scores)[0] == pytest.approx(printed, abs=0.01)


def test_a_sparse_model_is_projected_and_says_so(built):
    assert "projected to 300 dimensions" in run(f"export out.bin -w {built.path} --name sp").stderr
    read = KeyedVectors.load_word2vec_format("out.bin", binary=True)
    assert_allclose(read.vectors, built.load("sp").to_gensim()[read.index_to_key])


def test_spacy_loads_its_folder(built):
    spacy, hybrid = pytest.importorskip("spacy"), built.load("hybrid")
    hybrid.export("folder", "spacy", dim=10)
    hybrid.export("folder", "spacy")
    army, navy = spacy.load("folder")("armies navy")
    assert all(token.has_vector for token in spacy.load("folder")("The King of France"))
    assert army.similarity(navy) == pytest.approx(hybrid.similarity("army", "navy"), abs=5e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "text", "tokens"),
    [
        ("en", "iPhone and mRNA and Wi-Fi", ["iPhone", "and", "mRNA", "and", "Wi-Fi"]),
        ("zh", "我喜欢苹果和香蕉", ["我", "喜欢", "苹果", "和", "香蕉"]),
    ],
)
def test_spacy_cuts_and_finds_words_as_the_model_does(language, text, tokens):
    spacy = pytest.importorskip("spacy")
    pytest.importorskip("rjieba", reason="needs the extra segment")
    options = {"patterns": ["X and Y", "X 和 Y"], "min_count": 1, "language": language}
    spembed.build([text] * 3, **options).export("folder", "spacy")
    found = spacy.load("folder")(text)
    assert [token.text for token in found if token.has_vector] == tokens


def test_scipy_gets_the_exact_rows(tiny):
    tiny.export("out.npz")
    words = Path("out.vocabulary.txt").read_text().split()
    assert_allclose(sparse.load_npz("out.npz").toarray(), tiny[words], atol=1e-6)


def test_terms_cannot_break_a_vector_file():
    vectors = spembed.build([" and ".join(AWKWARD)], terms=AWKWARD, **TINY_OPTIONS)
    for format in ("word2vec", "word2vec-binary"):
        vectors.export("out", format)
        read = KeyedVectors.load_word2vec_format("out", binary="binary" in format)
        assert set(read.index_to_key) >= {"_".join(term.split()) for term in ("and", *AWKWARD)}
    vectors.export("out.tsv", "projector")
    labels = Path("out.metadata.tsv").read_text().splitlines()
    assert "'=sum(1)" in labels and len(labels) == len(np.loadtxt("out.tsv", delimiter="\t"))


def test_a_suffix_picks_the_format_and_the_compression(built):
    hybrid = built.load("hybrid")
    hybrid.export("out.bin.gz", dim=5)
    assert Path("out.bin.gz").read_bytes()[:2] == b"\x1f\x8b"
    assert KeyedVectors.load_word2vec_format("out.bin.gz", binary=True).vector_size == 5
