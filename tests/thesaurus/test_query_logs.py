"""A thesaurus for what people search for, and rules that fire only where they are meant."""

import csv
from pathlib import Path

import pytest
from support import TINY, TINY_OPTIONS, contents, run

import spembed
from spembed import Entry
from spembed.model.queries import model_of
from spembed.thesaurus.field_words import FieldWords
from spembed.thesaurus.misfires import Stems
from spembed.thesaurus.query_log import demand, read_query_log

SHOP = [
    *TINY.splitlines(),
    *["The hard drive is good and great, and the goods are better."] * 3,
    *["It is hard and difficult to be tired, so it ain't good to become exhausted."] * 3,
    *["Two hard drives are greater than an error, errors and a mistake."] * 2,
]


@pytest.fixture
def shop():
    return spembed.Workspace().build(SHOP, terms=["hard drive"], language="en", **TINY_OPTIONS)


def rules_after(model, *rows, format="solr"):
    lines = ["decision\tword\tentry", *map("\t".join, rows)]
    Path("review.tsv").write_text("\n".join(lines))
    spembed.write_thesaurus(model.thesaurus(review="review.tsv"), "out.txt", format)
    return Path("out.txt").read_text().splitlines()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "red sofa\nTV\nred sofa\n\nred sofa\n"),
        ("a.txt", "      3 red sofa\n      1 TV\n"),
        ("a.tsv", "red sofa\t3\nTV\t1\n"),
        ("a.tsv", "3\tred sofa\n1\tTV\n"),
        ("a.csv", 'Search term,Clicks,Total searches\r\n"red sofa",9,3\r\nTV,7,1\r\n'),
        (
            "a.csv",
            "\ufeffid;date;query\n1;2020-01-01;red sofa\n2;x;TV\n3;y;red sofa\n4;z;red sofa\n",
        ),
        ("a.csv", "1,red sofa\n2,red sofa\n3,TV\n4,red sofa\n"),
        ("a.csv", "sku,title,price\n77,red sofa,3\n78,red sofa,5\n79,red sofa,5\n80,TV,9\n"),
    ],
)
def test_a_log_is_read_as_people_keep_it(name, content):
    Path(name).write_text(content, "utf-8")
    assert read_query_log(Path(name)) == {"red sofa": 3, "TV": 1}


def test_a_querys_terms_and_words_are_wanted_by_its_count(shop):
    wanted = demand(model_of(shop), {"Cheap HARD DRIVE for cats": 8, "cats": 1, "x" * 999: 5})
    assert wanted == {"cheap hard drive for cats": 8, "cats": 3, "hard drive": 2}


def test_junk_in_a_log_stays_out_of_every_file(shop):
    Path("log.txt").write_text("cats\n=cmd|secretquery\n\x00\x01\n" + "secretquery" * 20_000)
    run("thesaurus out.txt --words log.txt --review review.tsv --kinds related --threshold 0")
    run("save copy --text")
    written = contents(".")
    assert b"cats =>" in written["out.txt"]
    assert [name for name, held in written.items() if b"secretquery" in held] == ["log.txt"]


def test_the_most_searched_words_come_first_in_the_review(built):
    model = built.load("hybrid")
    for first, second in (("tariff", "freedom"), ("freedom", "tariff")):
        model.thesaurus({first: 1000, second: 1}, review=f"{first}.tsv")
        with Path(f"{first}.tsv").open(encoding="utf-8-sig") as file:
            words = [row["word"] for row in csv.DictReader(file, delimiter="\t")]
        assert words[0] == first and second in words


def test_without_a_log_what_would_ship_unread_comes_first_and_then_nouns(built):
    built.load("hybrid").thesaurus(review="review.tsv")
    with Path("review.tsv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    fates = [row["if_undecided"] for row in rows]
    assert fates == sorted(fates) and set(fates) == {"kept", "left out"}
    weight = FieldWords(model_of(built.load("hybrid"))).weight
    assert min(map(weight, ["vessel", "tariff"])) > 5 * max(
        map(weight, ["obtain", "quickly", "in"])
    )


@pytest.mark.parametrize("format", ["solr", "opensearch"])
def test_no_rule_fires_inside_a_term(shop, format):
    rules = rules_after(shop, ("accept", "hard", "difficult"), format=format)
    assert {"hard => hard, difficult", "hard drive => hard drive"} <= set(rules)
    assert "hard drives => hard drives" in rules


def test_a_form_gets_a_rule_only_if_the_other_word_has_it_too(shop):
    rules = rules_after(shop, ("accept", "great", "good"), ("accept", "be", "become"))
    assert {"good => good, great", "great => great, good"} <= set(rules)
    assert not [rule for rule in rules if rule.startswith(("goods", "ain't", "become"))]


def test_a_decision_can_be_one_way(shop):
    rules = rules_after(shop, ("One-way", "difficult", "hard"))
    assert [rule for rule in rules if "difficult" in rule] == ["difficult => difficult, hard"]


def test_a_rejection_covers_a_form_that_the_text_does_not_pool():
    model = spembed.build(SHOP, lemmas=False, language="en", **TINY_OPTIONS)
    Path("review.tsv").write_text("decision\tword\tentry\nreject\tmistake\terrors\n")
    options = {"kinds": "related", "threshold": 0, "topn": 100}
    assert "error" in [e.word for e in model.thesaurus(["mistake"], **options)["mistake"]]
    found = model.thesaurus(["mistake"], review="review.tsv", **options)
    assert not {"error", "errors"} & {entry.word for entry in found["mistake"]}


def test_a_stem_that_is_another_words_too_is_known(built):
    is_shared = Stems(model_of(built.load("hybrid"))).is_shared
    assert is_shared("university") and not is_shared("tariff")


def test_a_name_that_was_once_defined_in_capitals_is_not_expanded():
    lines = ["The basic income loan limit (BILL) rose.", *["So Bill and Ann came."] * 5]
    model = spembed.build([*SHOP, *lines], language="en", **TINY_OPTIONS)
    assert "bill" in model.thesaurus(kinds="abbreviation", confidence=0)
    assert "bill" not in model.thesaurus(kinds="abbreviation", confidence=0.4)


@pytest.mark.parametrize(
    ("language", "pair", "stop"),
    [("es", "trabajo empleo", "sobre"), ("ru", "город столица", "если")],
)
def test_only_lucenes_own_stop_words_are_left_out(language, pair, stop):
    word, entry = pair.split()
    spembed.write_thesaurus({word: [Entry(entry, 1), Entry(stop, 1)]}, "a.txt", language=language)
    assert Path("a.txt").read_text("utf-8") == f"{word} => {word}, {entry}\n"


def test_a_terms_plural_gets_its_rule():
    lines = [
        *TINY.splitlines(),
        *["The farm cats and the barn dogs met a farm cat and a barn dog."] * 3,
    ]
    model = spembed.build(lines, terms=["farm cat", "barn dog"], language="en", **TINY_OPTIONS)
    Path("review.tsv").write_text("decision\tword\tentry\naccept\tfarm cat\tbarn dog")
    spembed.write_thesaurus(model.thesaurus(review="review.tsv"), "rules.txt", "solr")
    assert "farm cats => farm cats, barn dogs" in Path("rules.txt").read_text().splitlines()
