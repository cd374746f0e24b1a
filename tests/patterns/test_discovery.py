from collections import Counter, defaultdict
from itertools import combinations
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import corpus_of

import spembed
from spembed.patterns.discovery import candidates, selection

line = st.lists(st.sampled_from([*"abcde", "a", "b", ",", "7"]), min_size=1, max_size=30).map(tuple)
lines = st.lists(line, min_size=1, max_size=8).map(lambda lines: [*lines, *lines[::2]])


def naive_templates(lines, pattern_words, wildcards):
    joined = defaultdict(Counter)
    for tokens in set(lines):
        grams = (tokens[at : at + n] for n in (3, 4, 5) for at in range(len(tokens) - n + 1))
        for gram in grams:
            for x, y in combinations(range(len(gram)), 2):
                template = tuple({x: "X", y: "Y"}.get(at, token) for at, token in enumerate(gram))
                fits = set(template) <= {"X", "Y", *pattern_words}
                if fits and y > x + 1 and gram[x] != gram[y] and {gram[x], gram[y]} <= wildcards:
                    joined[template][gram[x], gram[y]] += 1
    measured = {}
    for template, pairs in joined.items():
        unordered = {tuple(sorted(pair)) for pair in pairs}
        twice = sum(pairs[a, b] + pairs[b, a] >= 2 for a, b in unordered)
        both = [(a, b) for a, b in unordered if pairs[a, b] and pairs[b, a]]
        hub = max(Counter(word for pair in both for word in pair).values(), default=0)
        if twice:
            measured[template] = [pairs.total(), twice, len(both), hub]
    return measured


@pytest.mark.slow
@given(lines, st.integers(8, 300), st.integers(1, 3))
def test_templates_match_the_twin(lines, shard_bytes, jobs):
    with (
        mock.patch.multiple(candidates, PATTERN_WORDS=3, WILDCARD_WORDS=4, WILDCARD_FREQUENCY=0.3),
        mock.patch.object(selection, "LEAST_PAIRS", 1),
        corpus_of(lines, shard_bytes, jobs) as (vocabulary, runner),
    ):
        words = vocabulary.names(vocabulary.word_ids)
        rows = selection.measure_candidates(vocabulary, runner)[0].tolist()
    counts = Counter(token for tokens in lines for token in tokens if token != ",")
    wildcards = {word for word in words[:4] if counts[word] < 0.3 * counts.total()}
    found = {candidates.template_tokens(row[0], words): row[1:] for row in rows}
    assert found == naive_templates(lines, words[:3], wildcards)


def invented_text():
    """`zu` joins pairs in both orders, `pa` in one, and `hu` in both but always with one word."""
    for i in range(1500):
        a, b = f"w{i}", f"v{i}"
        yield from (f"{a} zu {b}", f"{b} zu {a} .", f"ko {a} zu {b}", f"ko {b} zu {a}")
        yield from (f"{a} pa {b}", f"{a} pa {b} .")
        if i < 30:
            yield from (f"{a} hu hub", f"hub hu {a}")
        yield " . ".join(["filler"] * 30) + f" {i}"


def test_discovery_needs_no_knowledge_of_the_language():
    found = spembed.Workspace().extract_patterns(invented_text())
    assert [(p.pattern, p.symmetry, p.count) for p in found.patterns] == [("X zu Y", 1.0, 6000)]


def test_repeated_text_keeps_its_symmetry(speeches):
    once = spembed.Workspace().extract_patterns(speeches).patterns
    twice = spembed.Workspace().extract_patterns(speeches.read_text().split("\n") * 2).patterns
    assert [(p.pattern, p.symmetry, p.count * 2) for p in once[:3]] == [
        (p.pattern, pytest.approx(p.symmetry), p.count) for p in twice[:3]
    ]
