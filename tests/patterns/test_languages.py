"""Languages, their pattern files, and contrast where there is no file."""

from pathlib import Path

import pytest
from support import ROOT, refused, run, run_json

import spembed
from spembed.patterns.files import parse_patterns
from spembed.patterns.languages import guess_language, load_language

CODES = sorted(file.stem for file in (ROOT / "patterns").glob("*.txt") if len(file.stem) < 4)


def test_each_of_many_languages_has_contrasts_lists_and_a_conjunction():
    assert len(CODES) >= 26
    for language in map(load_language, CODES):
        assert {"contrast", "list"} <= {pattern.role for pattern in language.patterns}, (
            language.code
        )
        assert language.directives["conjunction"] and language.name != language.code


@pytest.mark.parametrize(
    ("typed", "code"),
    [("eng", "en"), ("deu", "de"), ("no", "nb"), ("hr", "hbs"), ("pt_BR", "pt"), ("French", "fr")],
)
def test_the_usual_codes_name_a_language(typed, code):
    assert load_language(typed).code == code


def test_close_languages_are_told_apart_and_mixed_text_is_unknown():
    slovak = "Včera sme boli v meste a kúpili sme si nové knihy, ktoré sú veľmi zaujímavé."
    czech = "Včera jsme byli ve městě a koupili jsme si nové knihy, které jsou velmi zajímavé."
    german = "Gestern waren wir in der Stadt und haben uns neue Bücher gekauft."
    guesses = [guess_language(texts) for texts in ([slovak], [czech], [slovak, german])]
    assert guesses == ["sk", "cs", "und"]


def test_a_pattern_may_have_choices_and_end_with_its_clause():
    found = parse_patterns(["ni X {,|} ni Y | contrast"], "file").patterns
    assert [pattern.text for pattern in found] == ["ni X , ni Y", "ni X ni Y"]
    text = ["hot or cold.", "hot or cold", "hot or cold, he said", "hot or cold tea"]
    model = spembed.build(text, patterns=["X or Y {end}"], min_count=1)
    assert model.explain("hot", "cold").count == 3


@pytest.mark.parametrize("line", ["X {and|or Y", "X {end} Y", "@negating-prefix un"])
def test_a_mistake_in_a_pattern_file_is_named_with_its_line(tiny, line):
    Path("mine.txt").write_text(f"@negating-prefixes in im\nX and Y\n{line}\n")
    refused("build --patterns mine.txt", "mine.txt, line 3")


def test_contrast_is_discovered_where_the_language_has_no_file(speeches):
    found = run_json(f"extract-patterns {speeches} --language und")
    patterns = {row["pattern"] for row in found["contrast"] if row["role"] == "contrast"}
    assert {"both X and Y", "between X and Y"} & patterns
    assert "| contrast" in Path("spembed-work/patterns.txt").read_text()
    assert "unknown or mixed" in run("build --recipe hybrid --min-count 20").stderr
    assert run_json("antonyms public")["neighbours"][0]["word"] == "private"


def test_a_small_text_says_that_it_cannot_show_contrast(tiny):
    done = run("antonyms cat")
    assert "too small to show contrast" in done.stderr and "no clear opposite" not in done.stdout


@pytest.mark.parametrize("recipe", ["sp", "hybrid"])
def test_sets_have_no_opposites_and_lists_no_opposites_or_function_words(built, recipe):
    model = built.load(recipe)
    assert [model.antonyms(word) for word in ("seven", "june", "we", "the")] == [[]] * 4
    listed = dict(model.most_similar("public", topn=len(model)))
    assert not listed.keys() & {"private", "the", "its"} and len(listed) > 100


def test_a_draft_of_a_language_is_tried_without_installing_it(tmp_path, monkeypatch):
    (tmp_path / "sw.txt").write_text("X au Y | contrast\n@negators si\n")
    assert load_language("sw").listed("negators") == ()
    monkeypatch.setenv("SPEMBED_LANGUAGES", str(tmp_path))
    assert load_language("sw").listed("negators") == ("si",)
    monkeypatch.setenv("SPEMBED_LANGUAGES", str(tmp_path / "nowhere"))
    with pytest.raises(spembed.SpembedError, match="no folder"):
        load_language("sw")
