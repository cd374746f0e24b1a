"""Floors under each recipe's scores on the speeches, and what must not move a model."""

import random
from pathlib import Path

import numpy as np
import pytest
from support import run, speech_files

import spembed

pytestmark = pytest.mark.slow

FLOORS = {
    "schwartz2015": [0.04, 0.15],
    "window": [0.26, 0.32],
    "sp": [0.20, 0.33],
    "hybrid": [0.29, 0.35],
}


@pytest.mark.parametrize("recipe", FLOORS)
def test_scores_reach_their_floors(built, recipe):
    model = built.load(recipe)
    for name, floor in zip(("simlex999", "wordsim353"), FLOORS[recipe], strict=True):
        assert spembed.evaluate(model, name).spearman_covered >= floor
    assert recipe != "hybrid" or model.vector_size <= 512


@pytest.mark.parametrize("recipe", ["hybrid", "sp"])
def test_the_order_of_the_lines_changes_nothing(built, speeches, recipe):
    lines = speeches.read_bytes().splitlines()
    random.Random(0).shuffle(lines)
    Path("shuffled.txt").write_bytes(b"\n".join(lines))
    first, second = built.load(recipe), spembed.build("shuffled.txt", recipe=recipe, min_count=20)
    assert list(first) == list(second) and np.array_equal(first[range(900)], second[range(900)])


def test_boilerplate_shapes_no_word():
    Path("text.txt").write_bytes(b"\n".join(path.read_bytes() for path in speech_files()[-30:]))
    Path("footer.txt").write_text("We write of music and wine, or music and zoology.\n" * 300)
    plain = spembed.build("text.txt")
    assert "300 copies" in run("build text.txt footer.txt").stderr
    model = spembed.Workspace().load()
    assert "zoology" not in model and "wine" not in dict(model.most_similar("music"))
    assert model.similarity("music", "war") == pytest.approx(
        plain.similarity("music", "war"), abs=0.05
    )


def test_five_lines_build_with_no_option():
    lines = ["Cats and dogs play.", "Dogs and cats eat.", "Cats sleep.", "Dogs bark.", "We eat."]
    assert "thin" in run("build -", input="\n".join(lines)).stderr
    assert spembed.Workspace().load().most_similar("cats")
