"""What the lists of similar words leave out, and what they say of their own worth."""

import pytest
from support import run, run_json

from spembed.model.listing import stand_ins
from spembed.model.queries import model_of


@pytest.fixture(scope="module")
def hybrid(built):
    return built.load("hybrid")


def listed(found):
    return [word for word, _ in found]


def test_a_list_keeps_to_the_words_part_of_speech(hybrid):
    adverbs = [word for word in hybrid.index_to_key[:2500] if word.endswith("ly")]

    def share(**options):
        found = [other for w in adverbs for other, _ in hybrid.most_similar(w, **options)]
        return sum(word.endswith("ly") for word in found) / len(found)

    assert share() > share(unfiltered=True)
    assert "liberty" in listed(hybrid.most_similar("freedom"))


@pytest.mark.parametrize(
    "pair", ["economy economic", "agriculture agricultural", "educate education"]
)
def test_a_derivation_is_listed_only_on_request(hybrid, pair):
    word, derived = pair.split()
    assert derived not in listed(hybrid.most_similar(word, topn=len(hybrid)))
    assert derived in listed(hybrid.most_similar(word, topn=len(hybrid), unfiltered=True))


def test_a_filtered_list_is_part_of_the_whole_in_its_order(built, hybrid):
    few = hybrid.most_similar("freedom", topn=50)
    whole = hybrid.most_similar("freedom", topn=300, unfiltered=True)
    assert few == [entry for entry in whole if entry in few] != whole[:50]
    shown = run_json(f"similar freedom --all --top 300 -w {built.path}")["neighbours"]
    assert [one["word"] for one in shown] == listed(whole)
    seeds = ["good", "great"]
    assert hybrid.expand(seeds, topn=200) != hybrid.expand(seeds, topn=200, unfiltered=True)


def test_an_answer_gives_its_count_and_says_when_that_is_too_few(tmp_path):
    (tmp_path / "text.txt").write_text(
        "cats and dogs\ndogs and cats\n" * 10 + "owls and cats\n" * 2
    )
    run("build text.txt --patterns schwartz2015 --min-count 1")
    answers = [run_json(f"similar {word}") for word in ("dogs", "owls")]
    assert [(one["count"], one["weak"]) for one in answers] == [(20, False), (2, True)]
    assert "2 uses in the text, too few" in run("similar owls").stderr


def test_opposites_that_are_only_possible_are_listed_on_request(built, hybrid):
    words = hybrid.index_to_key[:3000]
    usual, every = (
        {(w, *one) for w in words for one in hybrid.antonyms(w, 50, unfiltered=way)}
        for way in (False, True)
    )
    assert usual == {one for one in every if one[2] >= 0.3} != every
    word = min(every - usual)[0]
    shown = run_json(f"antonyms {word} --all -w {built.path}")["neighbours"]
    assert "possible" in [one["sureness"] for one in shown]
    assert not hybrid.antonyms("three", unfiltered=True)


def test_a_word_that_a_prior_puts_near_for_its_spelling_is_left_out(hybrid, monkeypatch):
    model = model_of(hybrid)
    ranked = model.rows(["warrant", "conflict"])
    monkeypatch.setitem(vars(model), "classes", None)
    assert stand_ins(model, ["war"], ranked, 2) == [0, 1]
    monkeypatch.setitem(model.saved.record.settings, "prior", ["any"])
    assert stand_ins(model, ["war"], ranked, 2) == [1]
