"""Each export, read by the tool that it is meant for."""

import csv
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import spacy
from gensim.models import KeyedVectors
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.stats import spearmanr
from support import TINY_OPTIONS, run, run_json

import spembed
from spembed.evaluation.datasets import load_dataset

AWKWARD = ["a,b", "c#", "#tag", "x => y", "back\\slash", "=sum(1)", "new\u00a0york"]


@pytest.mark.parametrize("format", ["word2vec", "word2vec-binary", "glove"])
def test_gensim_gets_the_score_that_eval_prints(built, format):
    sizes = run_json(f"export out --format {format} -w {built.path} --name hybrid")
    read = KeyedVectors.load_word2vec_format(
        "out", binary="binary" in format, no_header=format == "glove"
    )
    assert read.vectors.shape == (sizes["words"], sizes["dimensions"])
    assert_allclose(read["armies"], read["army"])
    ratings = load_dataset("simlex999")
    cosines = [read.similarity(a, b) if a in read and b in read else 0 for a, b in ratings.pairs]
    printed = spembed.evaluate(built.load("hybrid"), "simlex999").spearman
    assert spearmanr(cosines, ratings.scores)[0] == pytest.approx(printed, abs=0.01)


def test_a_sparse_model_is_projected_and_says_so(built):
    assert "projected to 300 dimensions" in run(f"export out.bin -w {built.path} --name sp").stderr
    read = KeyedVectors.load_word2vec_format("out.bin", binary=True)
    assert_allclose(read.vectors, built.load("sp").to_gensim().vectors)


def test_spacy_loads_its_folder(built):
    hybrid = built.load("hybrid")
    hybrid.export("folder", "spacy", dim=10)
    hybrid.export("folder", "spacy")
    army, navy = spacy.load("folder")("armies navy")
    assert army.similarity(navy) == pytest.approx(hybrid.similarity("army", "navy"), abs=1e-5)


def test_scipy_gets_the_exact_rows(tiny):
    tiny.export("out.npz")
    words = Path("out.vocabulary.txt").read_text().split()
    assert_allclose(sparse.load_npz("out.npz").toarray(), tiny[words], atol=1e-6)


def test_terms_cannot_break_a_vector_file():
    vectors = spembed.build([" and ".join(AWKWARD)], terms=AWKWARD, **TINY_OPTIONS)
    for format in ("word2vec", "word2vec-binary"):
        vectors.export("out", format)
        read = KeyedVectors.load_word2vec_format("out", binary="binary" in format)
        assert set(read.index_to_key) == {"_".join(term.split()) for term in AWKWARD}
    vectors.export("out.tsv", "projector")
    labels = Path("out.metadata.tsv").read_text().splitlines()
    assert "'=sum(1)" in labels and len(labels) == len(np.loadtxt("out.tsv", delimiter="\t"))


def test_a_thesaurus_obeys_its_options_and_has_no_opposites(model):
    listed = model.thesaurus(["war", "public", "army"], threshold=0, topn=30)
    assert all(len(synonyms) == 30 for synonyms in listed.values())
    assert "peace" not in dict(listed["war"]) and "private" not in dict(listed["public"])
    cut = listed["army"][3][1] - 1e-4
    assert model.thesaurus(["army"], threshold=cut, topn=30)["army"][:4] == listed["army"][:4]
    assert min(score for _, score in model.thesaurus(["army"], threshold=cut)["army"]) >= cut
    mutual = model.thesaurus(threshold=0, topn=3, mutual=True)
    assert mutual and all(
        word in dict(mutual[other]) for word in mutual for other, _ in mutual[word]
    )


def test_a_thesaurus_is_written_for_a_word_list(built):
    Path("words.txt").write_text("Armies\nzzyzx\n")
    notes = run(
        f"thesaurus out.json --words words.txt --threshold 0 --top 2 -w {built.path}"
    ).stderr
    written = json.loads(Path("out.json").read_text())
    assert list(written) == ["armies"] and len(written["armies"]) == 2 and "zzyzx" in notes


def test_a_tsv_cell_is_never_a_formula():
    spembed.write_thesaurus({"=sum(1)": [("+1\t2", 0.5), ("plain", 0.4)]}, "out.tsv")
    rows = list(csv.reader(Path("out.tsv").read_text().splitlines(), delimiter="\t"))
    assert rows[1:] == [["'=sum(1)", "'+1 2", "0.5"], ["'=sum(1)", "plain", "0.4"]]


def test_lucene_reads_the_synonyms_as_they_were_meant(built):
    jars = [
        jar
        for name in ("core", "analyzers-common")
        for jar in Path("/usr/share/java").glob(f"lucene-{name}-8*.jar")
    ]
    if not (shutil.which("javac") and jars):
        pytest.skip("needs a JDK and Debian's liblucene8-java")
    thesaurus = built.load("hybrid").thesaurus(threshold=0.3)
    thesaurus.update(
        {word: [(other, 1.0) for other in AWKWARD if other != word] for word in AWKWARD}
    )
    spembed.write_thesaurus(thesaurus, "synonyms.txt")
    reader = Path(__file__).with_name("ReadSynonyms.java")
    printed = subprocess.check_output(
        ["java", "-cp", ":".join(map(str, jars)), reader, "synonyms.txt"], encoding="utf-8"
    )
    expected = [
        f"{word}\t{other}" for word, found in thesaurus.items() for other in (word, *dict(found))
    ]
    assert len(expected) > 100
    assert printed.splitlines() == [rule.replace("\u00a0", " ") for rule in expected]
