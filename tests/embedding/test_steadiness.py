"""What users stored from one build serves after the next."""

import json
from pathlib import Path

import numpy as np
import pytest
from support import FIELD_TEXT, TINY_FLAGS, refused, run, run_json, speech_files

import spembed

pytestmark = pytest.mark.slow


def write(name, files):
    Path(name).write_bytes(b"\n".join(file.read_bytes() for file in files))


def cosines(first, second, words):
    return np.einsum("ij,ij->i", first[words], second[words])


def test_vectors_hold_still_when_text_is_added():
    write("text.txt", speech_files()[100:-3])
    write("more.txt", speech_files()[-3:])
    assert run_json("build text.txt")["moved"] is None
    before = spembed.Workspace().load()
    run("save copy")
    run("add more.txt")
    result = run("build --json")
    after, words = spembed.Workspace().load(), before.index_to_key[100:3000]
    assert "Aligned to hybrid-beta10" in result.stderr and "carry over" not in result.stderr
    assert json.loads(result.stdout)["moved"] == after.moved > 0.94
    assert np.median(cosines(before, after, words)) > 0.94
    lists = [[dict(model.most_similar(w)).keys() for model in (before, after)] for w in words[::10]]
    assert np.mean([len(old & new) / 10 for old, new in lists]) > 0.8

    run("build text.txt more.txt -w fresh")
    unaligned = spembed.Workspace("fresh").load()
    assert np.allclose(unaligned[words] @ unaligned["war"], after[words] @ after["war"], atol=1e-3)
    assert np.median(cosines(before, unaligned, words)) < 0.9
    assert run_json("build -w fresh --name again --align-to copy")["moved"] == after.moved


def test_building_again_changes_no_number(tiny):
    again = spembed.Workspace().build(patterns="schwartz2015", min_count=1)
    assert again.moved == 1 and np.array_equal(again[list(tiny)], tiny[list(tiny)])


@pytest.mark.parametrize(
    ("option", "cause"), [("--dim 20", "512 dimensions, and this build 20"), ("--beta 0", "beta")]
)
def test_a_build_says_when_stored_vectors_will_not_carry_over(tiny, option, cause):
    said = run(f"build {TINY_FLAGS} --name {tiny.name} {option}").stderr
    assert "do not carry over" in said and cause in said


def test_a_model_that_cannot_be_aligned_to_is_refused_with_the_numbers(tiny):
    Path("other.txt").write_text("Uno e due.\nTre e hot.\n")
    command = f"build {TINY_FLAGS} --align-to {tiny.name} --name new"
    refused(f"{command} --dim 9", "512 dimensions", "this build 9")
    refused(f"{command} other.txt", "1 of this build's 5 words", "3 are needed")
    refused(f"{command} --recipe sp", "sparse")
    refused(f"build {TINY_FLAGS} --align-to none", "no model 'none'")
    assert [model.name for model in spembed.Workspace().models()] == [tiny.name]


def test_the_recipe_related_is_hybrid_with_two_options(tiny):
    options = {"patterns": "schwartz2015", "min_count": 1}
    related = spembed.Workspace().build(recipe="related", **options)
    spelt = spembed.Workspace().build(beta=0, topic_weight=4, **options)
    assert related.name == "related"
    assert related.similarity("hot", "cold") == pytest.approx(
        spelt.similarity("hot", "cold"), abs=2e-3
    )
    assert related.similarity("hot", "cold") > tiny.similarity("hot", "cold") + 0.05


def test_a_rule_that_shipped_stays_until_its_word_is_gone():
    def written(lines):
        Path("text.txt").write_text("\n".join(lines))
        run(f"build text.txt {TINY_FLAGS}")
        found = run_json("thesaurus synonyms.txt")
        return [{(one["word"], one["entry"]) for one in found[n]} for n in ("added", "removed")]

    pair, others = ("antiviral", "anti-viral"), [s for s in FIELD_TEXT if "anti-" not in s]
    added, removed = written(FIELD_TEXT)
    assert pair in added and not removed
    # One use would be too few for a new rule.
    assert written([*others, "Some anti-viral drugs work."]) == [set(), set()]
    assert "antiviral => antiviral, anti-viral" in Path("synonyms.txt").read_text()
    run("thesaurus afresh.txt")
    assert "antiviral" not in Path("afresh.txt").read_text()
    assert "Added 0 since the last run." in run("thesaurus synonyms.txt").stdout
    assert written(others) == [set(), {pair, pair[::-1]}]
