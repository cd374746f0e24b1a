"""A thesaurus with a person's decisions in it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from spembed.model.model import Model
from spembed.model.verdicts import verdict_on
from spembed.options import PathLike
from spembed.progress import log
from spembed.runner import Runner
from spembed.text.analysers import stems_of
from spembed.thesaurus.compiling import (
    SEARCH_WEIGHTS,
    ThesaurusCompiler,
    compile_thesaurus,
    with_terms,
)
from spembed.thesaurus.entries import KINDS, SYNONYM, Entries, Entry, Thesaurus, ThesaurusOptions
from spembed.thesaurus.field_words import FieldWords
from spembed.thesaurus.review import ACCEPT, KEPT, LEFT_OUT, ONE_WAY, REJECT, Pair
from spembed.thesaurus.review_file import ReviewFile
from spembed.thesaurus.shipped import missing_from, read_shipped
from spembed.thesaurus.variants import Variants

# The kind and the entry of a row that decides on a proposed term.
TERM, TERM_ENTRY = "term", "(term)"


def open_review(model: Model, path: Path, encoding: str | None = None) -> ReviewFile:
    """Return a model's review file.

    Words that differ only in case are one, unless the model tells them apart.
    """
    file = ReviewFile(path, model.fold_entry, encoding)
    file.read()  # A damaged file shows before the slow work.
    return file


class PairKeys:
    """Gives a pair one key, in both directions and all its forms."""

    def __init__(self, model: Model) -> None:
        self._model, self._head = model, cache(self._headword)
        self._keys: dict[Pair, frozenset[str]] = {}

    def _headword(self, term: str) -> str:
        """Return the stems of a term's headwords. The text may not pool all of a word's forms."""
        model, rows = self._model, map(self._model.lookup.find, words := term.split())
        heads = [w if row is None else model.words[row] for w, row in zip(words, rows, strict=True)]
        return " ".join(stems_of(heads, model.saved.record.language if model.saved else ""))

    def directed(self, pair: Pair) -> Pair:
        """Return a key that all forms of the pair share, in this direction."""
        return self._head(pair[0]), self._head(pair[1])

    def __call__(self, pair: Pair) -> frozenset[str]:
        if (key := self._keys.get(pair)) is None:
            key = self._keys[pair] = frozenset(
                [" ".join(pair)] if pair[1] == TERM_ENTRY else self.directed(pair)
            )
        return key


class Decisions:
    """A pair's own row decides it. Otherwise its other direction or forms do, and a no wins."""

    def __init__(self, decided: Mapping[Pair, str], keys: PairKeys) -> None:
        self._decided, self._keys = decided, keys
        self._by_key: dict[Pair, str] = {}
        for wanted, forth, back in (
            (ONE_WAY, "", REJECT),
            (ACCEPT, ACCEPT, ACCEPT),
            (ONE_WAY, ACCEPT, ""),
            (REJECT, REJECT, REJECT),
        ):
            for key in (keys.directed(pair) for pair, one in decided.items() if one == wanted):
                self._by_key |= {way: one for way, one in ((key[::-1], back), (key, forth)) if one}

    def on(self, word: str, other: str) -> str:
        """Return accept, reject or nothing, for the rules that lead from a word to another."""
        own = self._decided.get((word, other), "").replace(ONE_WAY, ACCEPT)
        if not own and self._decided.get((other, word)) == ONE_WAY:
            return REJECT  # Two spellings may have one stem, and so one key both ways.
        return own or self._by_key.get(self._keys.directed((word, other)), "")


def proposals(variants: Variants, found: Thesaurus) -> dict[Pair, dict[str, str]]:
    """Return a review row for each entry, those that matter most first."""
    model = variants.model
    text = variants.forms if model.saved and model.saved.has_text else None
    listed = [
        (word, entry, fate)
        for part, fate in ((found, KEPT), (found.waiting, LEFT_OUT))
        for word, entries in part.items()
        for entry in entries
    ]
    quoted = {one for word, entry, _ in listed if not entry.evidence for one in (word, entry.word)}
    sentences = text.sentences(quoted) if text else {}

    @cache
    def count(word: str) -> int:
        row = model.lookup.find(word) if model.saved else None
        if row is not None and model.words[row] == word:
            return int(model.counts[row])
        return text.count_of(word) if text else 0

    field = FieldWords(model)

    def stake(item: tuple[str, Entry, str]) -> float:
        """Return how much a decision matters.

        With a query log, that is the word's searches times the chance that it changes the file.
        Without one, a rule that would ship unread comes first, and then the field's own words.
        """
        word, entry, fate = item
        probability = entry.score if entry.confidence is None else entry.confidence
        if found.demand:
            served = sum(one.kind == SYNONYM for one in found.get(word, ()))
            change = probability / (1 + served) if fate == LEFT_OUT else (1 - probability) / 10
            return found.demand.get(word, 0) * change
        uses = (max(count(word), 1) * max(count(entry.word), 1)) ** 0.25
        doubt = probability if fate == LEFT_OUT else 1 if entry.kind == SYNONYM else 0.25
        weight = doubt * uses * (field.weight(word) * field.weight(entry.word)) ** 0.5
        return (fate == KEPT) + weight / (1 + weight)

    def row(word: str, entry: Entry, fate: str) -> dict[str, str]:
        verdict = verdict_on(model, word, entry.word)
        return {
            "kind": entry.kind,
            "if_undecided": fate,
            "judge": verdict.reading if verdict else "",
            "confidence": "" if entry.confidence is None else f"{entry.confidence:.2f}",
            "word_count": str(count(word) or ""),
            "entry_count": str(count(entry.word) or ""),
            "word_sentence": "" if entry.evidence else sentences.get(word, ""),
            "evidence": entry.evidence or sentences.get(entry.word, ""),
        }

    # Of a pair's two directions, that from a short form or else from the commoner word comes first.
    listed.sort(key=lambda item: (item[0].count(" "), -count(item[0])))
    keys, stakes = PairKeys(model), dict[frozenset[str], float]()
    for item in listed:
        key = keys((item[0], item[1].word))
        stakes[key] = max(stakes.get(key, 0), stake(item))
    listed.sort(key=lambda item: -stakes[keys((item[0], item[1].word))])
    return {(item[0], item[1].word): row(*item) for item in listed}


def decided(
    variants: Variants,
    found: Thesaurus,
    rows: Mapping[Pair, Mapping[str, str]],
    options: ThesaurusOptions,
    runner: Runner,
) -> Thesaurus:
    """Return the thesaurus with a review's decided rows applied."""
    taken = {pair: row["decision"] for pair, row in rows.items() if pair[1] != TERM_ENTRY}
    decisions = Decisions(taken, PairKeys(variants.model))
    compiler = ThesaurusCompiler(variants, options, runner)
    kept: Entries = {
        word: [
            replace(entry, confirmed_by="review") if decision else entry
            for entry in entries
            if (decision := decisions.on(word, entry.word)) != REJECT
        ]
        for word, entries in found.items()
    }
    added = {
        way: rows[pair].get("kind", "").strip().lower()
        for pair, decision in taken.items()
        for way in (pair, pair[::-1])
        if decision != REJECT
        and decisions.on(*way) == ACCEPT
        and all(entry.word != way[1] for entry in kept.get(way[0], []))
    }
    for ((word, other), kind), cosine in zip(
        added.items(), compiler.cosines(list(added)), strict=True
    ):
        kind = kind if kind in KINDS else SYNONYM
        weight = SEARCH_WEIGHTS[kind] if options.search else None
        entry = Entry(other, cosine, kind, 1.0, weight, confirmed_by="review")
        kept.setdefault(word, []).append(compiler.inflected(word, entry))
    waiting = {
        word: [entry for entry in entries if not decisions.on(word, entry.word)]
        for word, entries in found.waiting.items()
    }
    waiting = {word: entries for word, entries in waiting.items() if entries}
    return with_terms(Thesaurus(kept, found.language, waiting, found.options), variants)


def reviewed(
    variants: Variants,
    found: Thesaurus,
    options: ThesaurusOptions,
    file: ReviewFile,
    runner: Runner,
) -> Thesaurus:
    """Return the thesaurus with a review's decisions applied, and add what is new to it."""
    model, proposed = variants.model, proposals(variants, found)
    review = file.update(lambda review: review.propose(proposed, PairKeys(model)))
    new = sum(rows[0].cells.get("new") == "new" for rows in review.rows.values())
    log.info(
        "%s has %d new entries at its top. Write accept or reject beside them.%s",
        *(review.path, new, " It quotes your text." * bool(model.saved and model.saved.has_text)),
    )
    return decided(variants, found, review.decided_rows(), options, runner)


def thesaurus_of(
    model: Model,
    options: ThesaurusOptions,
    review: PathLike | None,
    previous: PathLike | None,
    encoding: str | None,
    runner: Runner,
) -> Thesaurus:
    """Return a model's thesaurus, which follows a `review` and the file that it replaces."""
    table = None if review is None else open_review(model, Path(review), encoding)
    variants, shipped = Variants(model), None if previous is None else read_shipped(Path(previous))
    found = compile_thesaurus(variants, options, runner, shipped)
    found = found if table is None else reviewed(variants, found, options, table, runner)
    before = shipped.entries if shipped else {}
    found.added, found.removed = missing_from(before, found), missing_from(found, before)
    return found
