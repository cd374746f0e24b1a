"""A thesaurus's entries, and its files in real Lucene."""

import csv
import json
import shutil
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from support import AWKWARD, FIELD_TEXT, TINY_OPTIONS, refused, run, run_json

import spembed
from spembed import Entry
from spembed.embedding.relations.synonyms import Synonyms
from spembed.text.derivation import Morphology
from spembed.thesaurus.abbreviations import long_form


@pytest.fixture(scope="module")
def field():
    return spembed.build(FIELD_TEXT, recipe="hybrid", **TINY_OPTIONS)


@pytest.fixture(scope="module")
def expansions(built):
    return built.load("hybrid").thesaurus(search=True)


def kinds(thesaurus, word):
    return {entry.word: entry.kind for entry in thesaurus.get(word, [])}


@pytest.mark.parametrize(
    ("short", "before", "long"),
    [
        ("PCR", "we ran a polymerase chain reaction", "polymerase chain reaction"),
        ("ESCs", "of embryonic stem cells", "embryonic stem cells"),
        ("mRNA", "levels of messenger RNA", "messenger rna"),
        ("Shh", "binds sonic hedgehog", "sonic hedgehog"),
        ("SPM", "Send parcel to 9 Mill Row", None),
        ("UK", "it was made by a firm", None),
        ("left", "it fell off to the side", None),
    ],
)
def test_a_definition_is_found_by_its_letters(short, before, long):
    assert long_form(short, before) == long


def test_abbreviations_and_spellings_link_both_ways(field):
    found = field.thesaurus()
    for first, second, kind in [
        ("pcr", "polymerase chain reaction", "abbreviation"),
        ("behaviour", "behavior", "spelling"),
        ("anti-viral", "antiviral", "spelling"),
    ]:
        assert kinds(found, first)[second] == kinds(found, second)[first] == kind
    assert "(PCR)" in found["pcr"][0].evidence


def test_a_rare_word_is_no_misspelling_of_a_common_one():
    common = ["They performed and focused the mortgage survey."] * 60
    rare = ["They preformed and focussed the mortgagee survey.", "They perfromed it."] * 2
    options = TINY_OPTIONS | {"min_count": 10, "language": "en"}
    model = spembed.build([*FIELD_TEXT, *common, *rare], recipe="hybrid", **options)
    found = model.thesaurus(kinds="spelling")
    assert found.keys() >= {"perfromed", "focussed"}
    assert not found.keys() & {"preformed", "mortgagee"}


def test_an_ambiguous_abbreviation_expands_to_its_commonest_meaning(field):
    (usual,) = field.thesaurus(["ER"], kinds="abbreviation")["er"]
    assert usual.word == "endoplasmic reticulum" and usual.ambiguous
    assert "estrogen receptor" in kinds(
        field.thesaurus(["ER"], kinds="abbreviation", confidence=0), "er"
    )


def test_the_default_has_only_what_is_confirmed_and_the_rest_waits(built):
    hybrid = built.load("hybrid")
    found = hybrid.thesaurus()
    entries = [entry for listed in found.values() for entry in listed]
    assert {(e.kind, e.confirmed_by) for e in entries} == {
        ("abbreviation", "text"),
        ("spelling", "text"),
    }
    assert not (found.keys() | found.waiting.keys()) & {"the", "of", "four", "what"}
    assert "liberty" in kinds(found.waiting, "freedom")
    assert not [word for word in found.waiting if f"{word}s" in kinds(found.waiting, word)]
    entry = hybrid.thesaurus(["freedom"], confidence=0.05)["freedom"][0]
    assert entry.score == pytest.approx(hybrid.similarity("freedom", entry.word), abs=1e-3)
    assert "to be confirmed" in run(f"thesaurus out.tsv -w {built.path} --name hybrid").stdout
    for kind in ("related", "derivation"):
        listed = hybrid.thesaurus(kinds=[kind])
        assert {entry.kind for entries in listed.values() for entry in entries} == {kind}


def test_a_compound_is_no_synonym_of_its_part():
    words = np.array(["wave", "shock-wave", "shock wave", "waveform", "shock", "sea-wave"], object)
    pairs = np.array([(0, 1), (2, 0), (1, 4), (0, 3), (1, 5)]).T
    assert Synonyms().unlearnt(words, pairs).tolist() == [True, True, True, False, False]


def test_a_short_prefix_makes_a_derivation_and_a_clipped_word_is_none():
    stems = ["sell", "fill", "apply", "design", "build", "phone"]
    prefixed = [start + stem for start in ("re", "tele") for stem in stems]
    is_prefixed = Morphology([*stems, *prefixed, "zillion", "gazillion"]).is_prefixed
    assert is_prefixed("sell", "resell") and is_prefixed("refill", "fill")
    assert not is_prefixed("telephone", "phone") and not is_prefixed("gazillion", "zillion")


def test_related_words_go_by_cosine_and_let_no_opposite_in(model):
    related = partial(model.thesaurus, kinds="related", threshold=0, topn=30)
    listed = related(["war", "public", "army"])
    assert all(len(entries) == 30 for entries in listed.values())
    assert "peace" not in kinds(listed, "war") and "private" not in kinds(listed, "public")
    cut = sorted(entry.score for entry in listed["army"])[-4] - 1e-4
    close = related(["army"], threshold=cut)["army"]
    assert len(close) >= 4 and min(entry.score for entry in close) >= cut
    mutual = related(model.index_to_key[:600], topn=3, mutual=True)
    both = [(word, other) for word in mutual for other in kinds(mutual, word) if other in mutual]
    assert both and all(word in kinds(mutual, other) for word, other in both)


def test_a_threshold_only_takes_entries_away(built):
    model = built.load("hybrid")
    every, some = model.thesaurus(), model.thesaurus(threshold=0.3)
    assert some and all(set(entries) <= set(every[word]) for word, entries in some.items())


def test_other_peoples_vectors_rank_by_cosine():
    Path("v.txt").write_text("big 1 0\nlarge 0.9 0.1\nred 0 1\n")
    ((entry,),) = spembed.load("v.txt").thesaurus(["big"]).values()
    assert (entry.word, entry.kind, entry.confidence) == ("large", "related", None)


def test_a_thesaurus_is_written_for_a_word_list(built):
    Path("words.txt").write_text("Armies\nzzyzx\n")
    command = f"thesaurus out.json --words words.txt --top 2 -w {built.path}"
    command += " --kinds related --threshold 0"
    notes, written = run(command).stderr, json.loads(Path("out.json").read_text())
    assert list(written) == ["armies"] and len(written["armies"]) == 2 and "zzyzx" in notes
    refused(f"{command} --kinds synonim", "synonim", "Did you mean 'synonym'")


def test_a_tsv_cell_is_never_a_formula():
    spembed.write_thesaurus({"=sum(1)": [Entry("+1\t2", 0.5), Entry("plain", 0.4)]}, "out.tsv")
    rows = list(csv.reader(Path("out.tsv").read_text().splitlines(), delimiter="\t"))
    assert rows[1:] == [["'=sum(1)", "'+1 2", "0.5"], ["'=sum(1)", "plain", "0.4"]]


def test_rules_past_an_engines_limits_go_on_in_further_files():
    rules = {f"w{n}": [Entry(f"v{n}", 1.0)] for n in range(10_001)}
    assert [len(p.read_text().splitlines()) for p in spembed.write_thesaurus(rules, "a.txt")] == [
        10_000,
        1,
    ]
    long = {word: [Entry(f"{word}x{n}" * 9, 1.0) for n in range(9)] for word in list(rules)[:3000]}
    files = spembed.write_thesaurus(long, "b.txt")
    assert [file.name for file in files] == ["b.txt", "b-2.txt"]
    assert files[0].read_text().startswith("w0 =>") and files[0].stat().st_size <= 1_000_000


def test_rules_match_what_is_typed_behind_the_languages_analyser(caplog):
    rules = {"eu": [Entry("union der staaten", 1.0), Entry("staatenbund", 1.0)]}
    rules |= {"h₂o": [Entry("wasser", 1.0)], "web-shop": [Entry("webshop", 1.0)]}
    spembed.write_thesaurus(rules, "de.txt", language="de")
    assert Path("de.txt").read_text() == "eu => eu, staatenbund\nweb-shop => web-shop, webshop\n"
    spembed.write_thesaurus(rules, "querqy.txt", "querqy", language="de")
    assert "web-shop =>" in Path("querqy.txt").read_text().splitlines()


def test_search_takes_records_for_documents_and_says_when_there_are_none():
    topics = [f"a{n} and b{n} , c{n}" for n in range(100)]
    documents = [f"{topic.replace(' ,', chr(10))} x{copy}" for topic in topics for copy in range(6)]
    Path("d.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in documents))
    Path("d.txt").write_text("\n".join(documents))
    for name, is_told in (("d.txt", True), ("d.jsonl", False)):
        run(f"build {name} --recipe hybrid --patterns schwartz2015 --language en")
        assert ("no document boundaries" in run("thesaurus s.json --search").stderr) == is_told
    weights = {e["word"]: e["weight"] for e in json.loads(Path("s.json").read_text())["a7"]}
    assert 0 < weights["c7"] < 0.5
    assert run_json("thesaurus rules.txt --search --format querqy")["words"]
    assert "\na7 =>\n" in Path("rules.txt").read_text()


def java(program, *arguments):
    jars = [
        str(jar)
        for name in ("core", "analyzers-common")
        for jar in Path("/usr/share/java").glob(f"lucene-{name}-8*.jar")
    ]
    if not (shutil.which("javac") and jars):
        pytest.skip("needs a JDK and Debian's liblucene8-java")
    command = ["java", "-cp", ":".join(jars), Path(__file__).with_name(program), *arguments]
    return subprocess.check_output(command, encoding="utf-8").splitlines()


def test_lucene_reads_awkward_words_as_text_or_not_at_all():
    spembed.write_thesaurus(
        {"plain": [Entry(word, 1.0) for word in ("x,y", *AWKWARD)]}, "synonyms.txt"
    )
    expected = [f"plain\t{word}" for word in ("plain", "x,y", "new york")]
    assert java("ReadSynonyms.java", "synonyms.txt") == expected


@pytest.mark.slow
def test_in_lucene_a_rule_leaves_a_term_alone():
    found = spembed.Thesaurus({"hard": [Entry("difficult", 1.0, "synonym")]}, "en", {}, "")
    found.terms = ["hard drive"]
    spembed.write_thesaurus(found, "rules")
    Path("documents").write_text("A difficult day\nA hard drive\n")
    Path("queries").write_text("hard drive\nhard task\n")
    lines = java("Search.java", "english", "documents", "queries", "solr=rules", "stemmed=rules")
    assert [sorted(line.split()) for line in lines] == [["1"], ["0", "1"]] * 2


@pytest.mark.parametrize("analyser", ["english", "standard"])
def test_lucene_takes_every_rule_in_the_guides_chains(field, built, expansions, analyser):
    plain = built.load("hybrid").thesaurus() | field.thesaurus()
    added, runs = field.thesaurus(search=True), ["plain"]
    weighted = added | {word: listed for word, listed in expansions.items() if word not in added}
    for chain, thesaurus, format in [
        ("solr", plain, "solr"),
        ("stemmed", plain, "elasticsearch"),
        ("weighted", weighted, "solr"),
        ("clause", weighted, "opensearch"),
    ]:
        spembed.write_thesaurus(thesaurus, chain, format)
        runs.append(f"{chain}={chain}")
    assert "|0." in Path("weighted").read_text() and "|" not in Path("clause").read_text()
    assert "loss of function" in kinds(plain, "lof") and "loss of f" not in Path("solr").read_text()
    Path("documents").write_text("A polymerase chain reaction\nOdd behaviors\nNothing\n")
    Path("queries").write_text("PCR\nbehaviours\n")
    found = java("Search.java", analyser, "documents", "queries", *runs)
    assert [line.split() for line in found] == [[], [], *[["0"], ["1"]] * 4]
