"""The embedding regression, its controls, and words followed through periods."""

import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from support import refused, run, speech_files

import spembed
from spembed.analysis.embedding_regression import EmbeddingRegression
from spembed.analysis.trends import borrowed
from spembed.analysis.use_vectors import _run_means

CONTRAST = np.array([-1.0, 1.0])


@given(st.lists(st.integers(0, 3), max_size=12), st.integers(0, 99))
def test_the_documents_means_agree_with_a_naive_twin(runs, seed):
    draw, runs = np.random.default_rng(seed), np.sort(runs).astype(np.int32)
    words, usual, classes = (
        draw.normal(size=size).astype(np.float32) for size in ((6, 4), (2, 4), (6, 3))
    )
    around, beside, cells = (
        draw.integers(-1, top, (len(runs), *k)) for top, k in ((5, [3]), (5, [2]), (2, []))
    )
    sizes = np.linalg.norm(words, axis=1)
    topics = words[around].sum(axis=1) - sizes[around].sum(axis=1)[:, None] * usual[cells]
    uses = np.hstack(
        [topics / np.linalg.norm(topics, axis=1)[:, None], classes[beside].reshape(-1, 6)]
    )
    means, values = _run_means(around, beside, cells, runs, words, sizes, usual, classes)
    assert values.tolist() == sorted(set(runs))
    assert_allclose(
        means, np.reshape([uses[runs == v].mean(axis=0) for v in values], (-1, 10)), atol=1e-5
    )


@pytest.mark.parametrize("size", [0.0, 0.5, 2.0])
def test_intervals_cover_a_planted_distance_whatever_the_strata_add(size):
    draw, covered, sure = np.random.default_rng(0), [], []
    for _ in range(400):
        groups = np.arange(2).repeat([20, 40])
        strata = (draw.random(60) < 0.25 + 0.5 * groups).astype(int)
        vectors = draw.normal(size=(60, 30)) * np.linspace(0.1, 0.5, 30) + 3 * strata[:, None]
        vectors[:, 20] += size * groups
        found = EmbeddingRegression(vectors, groups, 2, strata).estimate(CONTRAST)
        covered.append(found.interval[0] <= size <= found.interval[1])
        sure.append(found.p < 0.05)
    assert 0.92 <= np.mean(covered) <= 0.99
    assert np.mean(sure) < 0.08 if size == 0 else np.mean(sure) > 0.6


def test_a_contrast_that_the_strata_absorb_is_not_estimated():
    vectors, groups = np.random.default_rng(0).normal(size=(20, 3)), np.arange(2).repeat(10)
    assert EmbeddingRegression(vectors, groups, 2, groups).estimate(CONTRAST) is None


def test_only_a_thin_period_borrows():
    documents = np.array([30, 4, 30, 30])
    assert borrowed(documents, np.abs(np.arange(4.0) - 2)).tolist() == [0, 0, 1, 0]
    assert_allclose(borrowed(documents, np.abs(np.arange(4.0) - 1)), np.array([15, 4, 15, 0]) / 34)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Two parts that differ in their mix of eras. In one, `wheat` takes the uses of `navy`."""
    draw, rows = random.Random(0), []
    for file in speech_files():
        year = int(file.name[:4])
        for text in filter(None, file.read_text().split("\n")):
            side = draw.random() < (0.8 if year > 1920 else 0.2)
            planted = text.replace("Navy", "wheat") if side else text
            rows.append({"text": planted, "year": year, "late": year > 1920, "side": side})
    workspace = spembed.Workspace(tmp_path_factory.mktemp("mixed"))
    workspace.build(pd.DataFrame(rows), min_count=15)
    return workspace


@pytest.mark.slow
def test_a_control_takes_out_a_mix_and_leaves_a_real_change(mixed):
    plain, controlled = (
        [
            one
            for one in mixed.load().changes("side=false", "side=true", None, control=field)
            if one.q < 0.05
        ]
        for field in (None, "late")
    )
    assert len(plain) > 100 and len(controlled) <= 4 and "wheat" in [one.word for one in controlled]
    assert all(one.interval[0] <= one.change <= one.distance <= one.interval[1] for one in plain)
    refused(f"changes year<1900 year>1945 --control late -w {mixed.path}", "nothing to compare")


@pytest.mark.slow
def test_a_word_is_followed_through_decades(mixed):
    found = {one.value[:4]: one for one in mixed.load().trends("energy", "year/10")}
    assert found["1790"].change == 0 and found["1810"].q > 0.05 and found["2010"].q < 0.001
    assert found["2010"].interval[0] > found["1850"].interval[1]
    assert found["1970"].span == ("1970-1979",) * 2 != found["1920"].span
    assert {"solar", "clean", "renewable"} & set(found["2010"].nearest)
    where = f"-w {mixed.path}"
    run(f"changes --by year/25,side --words energy,welfare --plot a.svg {where}")
    run(f"uses liberty,security --by year/25,side --plot b.pdf {where}")
    assert Path("a.svg").read_text().count('<g id="axes_') == 2
    refused(f"changes --by year,side --words energy {where}", "the limit is 300")
    refused(f"changes --by year/10 {where}", "--words")
