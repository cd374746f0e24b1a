"""Decide under which headword each form is counted. A headword is a spelling that the text has."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from spembed.arrays import Array
from spembed.counting.lemmas.dictionary import Dictionary
from spembed.counting.lemmas.usage import Usage
from spembed.runner import Runner
from spembed.storage.folders import Folder
from spembed.text.multiword import Text
from spembed.text.reader import supplied_lemmas
from spembed.text.vocabulary import NAME_SHARE, Vocabulary

# Forms below --min-count are pooled too if they are among this many commonest types.
POOLED_TYPES = 120_000
ALWAYS_POOLED_COUNT = 20
# Past this many, rarer forms are only looked up, and the lemmatiser's slow rules are not tried.
RULED_TYPES = 60_000
# `building` keeps its own row, because `buildings` is common beside it; `saw` joins `see`.
OWN_LEMMA_SHARE = 0.1
# Forms are watched from this count on, and judged by their contexts from the next.
WATCHED_COUNT, JUDGED_COUNT, MOST_WATCHED, LEAST_JUDGED = 5, 15, 25_000, 500
# The commonest forms are about no topic, so the dictionary has its way with them.
FUNCTION_FORMS = 120
# How much of a form's kin must be headwords for it to be partly, or fully, used like one.
PARTLY_BASE, BASE = 0.35, 0.6
SLIGHT_TOPIC_GAP, TOPIC_GAP = 0.02, 0.1
UNLIKE_GRAMMAR, DOMINANT_SHARE = 0.3, 0.85


@dataclass(frozen=True)
class LemmaMap:
    """`lemmas` maps each pooled form to its headword, and `aliases` a lemma that the text lacks.

    `apart` maps each headword that is spelt like a form of another word to that word.
    """

    lemmas: dict[str, str]
    aliases: dict[str, str]
    apart: dict[str, str] = field(default_factory=dict)

    def save(self, folder: Folder) -> None:
        for name, table in vars(self).items():
            folder.save_strings(name, (word for pair in table.items() for word in pair))

    @classmethod
    def load(cls, folder: Folder) -> "LemmaMap":
        listed = map(folder.load_strings, ("lemmas", "aliases", "apart"))
        return cls(*(dict(zip(words[::2], words[1::2], strict=False)) for words in listed))


def _pooled_types(vocabulary: Vocabulary) -> Array:
    ids = vocabulary.word_ids
    return ids[: max(POOLED_TYPES, np.count_nonzero(vocabulary.counts[ids] >= ALWAYS_POOLED_COUNT))]


def _roots(lemma_of: Mapping[str, str], forms: Iterable[str]) -> list[str]:
    """Make every lemma its own lemma, so that a word means one row as a query and as an answer."""

    def root(word: str) -> str:
        passed = []
        while word in lemma_of and word not in passed:
            passed.append(word)
            word = lemma_of[word]
        return min(passed[passed.index(word) :]) if word in passed else word

    return [root(form) if form in lemma_of else form for form in forms]


def _settle(forms: list[str], lemmas: list[str], counts: list[int]) -> list[str]:
    lemma_of = {form: lemma for form, lemma in zip(forms, lemmas, strict=True) if form != lemma}
    inflected: Counter[str] = Counter()
    for form, lemma, count in zip(forms, lemmas, counts, strict=True):
        if form != lemma and lemma in lemma_of:
            inflected[lemma] += count
    for form, count in zip(forms, counts, strict=True):
        if form in inflected and inflected[form] >= OWN_LEMMA_SHARE * count:
            lemma_of.pop(form, None)
    return _roots(lemma_of, forms)


class LemmaFilter:
    """The dictionary's proposals, and the text's verdict on each.

    Making one keeps a single core busy for seconds and reads no text, so discovery can go on.
    """

    def __init__(
        self, vocabulary: Vocabulary, dictionary: Dictionary, unify: Callable[[str], str]
    ) -> None:
        ids = _pooled_types(vocabulary)
        forms = list(map(unify, vocabulary.names(ids)))
        self.vocabulary, self.ids, self.forms = vocabulary, ids, forms
        self.counts = vocabulary.counts[ids]
        self.place = dict(zip(reversed(forms), range(len(forms) - 1, -1, -1), strict=True))
        self._counts = self.counts.tolist()
        self.capitalised, self.is_acronym = vocabulary.capitalised[ids], vocabulary.is_acronym[ids]
        self._proposed = self._proposals(dictionary, unify)
        self._guessed = self._guess_lemmas(dictionary, self._proposed)
        self._settled = _settle(forms, self._proposed, self._counts)

    def count_of(self, word: str) -> int:
        return self._counts[self.place[word]] if word in self.place else 0

    def names(self, usage: Usage) -> Array:
        """Return forms with capitals that their place in the sentence does not explain."""
        unexplained = self.capitalised * (len(self.forms) > 10 * LEAST_JUDGED)
        watched = slice(len(usage.opens_sentences))
        unexplained[watched] = self.capitalised[watched] * (usage.opens_sentences < 0.6)
        return unexplained > NAME_SHARE

    def other_words(self, lemmas: list[str], guessed: Array, groups: Array, usage: Usage) -> Array:
        """Return forms that are used like headwords, and unlike the rest of their lemma's forms.

        A lemma that was only `guessed` from an ending must be borne out.
        """
        watched = len(usage.grammar)
        is_base = np.array([form == lemma for form, lemma in zip(self.forms, lemmas, strict=True)])
        judged = np.flatnonzero(self.counts[:watched] >= JUDGED_COUNT)
        if len(judged) < LEAST_JUDGED:
            return np.flatnonzero(guessed)
        judged = judged[~is_base[judged] & (judged >= FUNCTION_FORMS)]
        topic_gap, counts = usage.topic_gap(judged), self.counts[judged]
        rest = np.bincount(groups[:watched], self.counts[:watched])[groups[judged]] - counts
        lemma_rows = np.array(
            [min(self.place.get(lemmas[at], watched), watched) for at in judged], int
        )
        padded = np.pad(usage.grammar, [(0, 1), (0, 0)])
        is_unlike = np.einsum("ij,ij->i", padded[judged], padded[lemma_rows]) < UNLIKE_GRAMMAR
        base = np.zeros(len(judged))
        is_in_doubt = is_unlike | (topic_gap >= SLIGHT_TOPIC_GAP) | guessed[judged]
        base[is_in_doubt] = usage.share_among_nearest(judged[is_in_doubt], is_base)
        dominates = counts > DOMINANT_SHARE * (counts + rest)
        is_borne_out = (base < PARTLY_BASE) & (topic_gap < SLIGHT_TOPIC_GAP / 4)
        topic_gap *= rest >= JUDGED_COUNT
        outliers = judged[
            ((base >= BASE) & (is_unlike | (topic_gap >= SLIGHT_TOPIC_GAP)))
            | ((base >= PARTLY_BASE) & (topic_gap >= TOPIC_GAP))
            | (dominates & (topic_gap >= TOPIC_GAP))
        ]
        return np.union1d(outliers, np.setdiff1d(np.flatnonzero(guessed), judged[is_borne_out]))

    def _guess_lemmas(self, dictionary: Dictionary, proposed: list[str]) -> Array:
        """Fill in regular lemmas that the dictionary lacks, as for `rats`. Returns where."""
        guessed, inflected = np.zeros(len(proposed), bool), Counter(proposed)
        for at, form in enumerate(self.forms[: np.count_nonzero(self.counts >= JUDGED_COUNT)]):
            if proposed[at] == form and inflected[form] == 1 and not self.is_acronym[at]:
                known = (
                    w for w in dictionary.regular_lemmas(form) if self.count_of(w) >= JUDGED_COUNT
                )
                proposed[at] = next(known, form)
                guessed[at] = proposed[at] != form
        return guessed

    def _proposals(self, dictionary: Dictionary, unify: Callable[[str], str]) -> list[str]:
        forms, proposed = self.forms, list(self.forms)
        names = ((self.capitalised > NAME_SHARE) & (self.counts >= WATCHED_COUNT)).tolist()
        spellings = self.vocabulary.commonest_spellings(self.ids)
        ruled = max(RULED_TYPES, int(np.count_nonzero(self.counts >= ALWAYS_POOLED_COUNT)))
        is_asked = ~self.is_acronym
        is_asked[ruled:] &= np.array(dictionary.listed(spellings[ruled:]), bool)
        for at in np.flatnonzero(is_asked).tolist():
            spelling, is_short = spellings[at], len(forms[at]) < 3 and at >= 3 * FUNCTION_FORMS
            lemma = unify(dictionary.propose(spelling, self.count_of, is_name=names[at]))
            if not is_short and lemma not in (spelling.lower(), forms[at].lower()):
                is_cased = self.vocabulary.keep_case and spelling[0].isupper()
                proposed[at] = lemma.capitalize() if is_cased else lemma
        return proposed

    def kept_apart(self, found: LemmaMap) -> dict[str, str]:
        """Return the proposed lemma of each form that stays a headword all the same."""
        pairs = zip(self.forms[:MOST_WATCHED], self._proposed, strict=False)
        return {form: lemma for form, lemma in pairs if form != lemma and form not in found.lemmas}

    def lemmas(self, text: Text, runner: Runner) -> list[str]:
        forms, proposed, lemmas = self.forms, list(self._proposed), self._settled
        numbers: dict[str, int] = {}
        groups = np.array([numbers.setdefault(lemma, len(numbers)) for lemma in lemmas])
        watched = min(MOST_WATCHED, int(np.count_nonzero(self.counts >= WATCHED_COUNT)))
        usage = Usage(text, self.ids, groups, watched, runner)
        apart = set(self.other_words(lemmas, self._guessed, groups, usage).tolist())
        for at in np.flatnonzero(self.names(usage)).tolist():
            head = self.place.get(lemmas[at])  # A name's forms go only with a name, or a noun.
            if head is not None and self.capitalised[head] < 0.5:
                apart.add(at)
        for at in apart:
            proposed[at] = forms[at]
        return _settle(forms, proposed, self._counts)


def majority_lemmas(vocabulary: Vocabulary) -> dict[str, str]:
    fold, votes = vocabulary.tokenization.fold_entry, Counter[tuple[str, ...]]()
    for pair, count in supplied_lemmas(vocabulary.corpus).items():
        votes[tuple(fold(word, keep_case=vocabulary.keep_case) for word in pair)] += count
    return {form: lemma for _, (form, lemma) in sorted((n, pair) for pair, n in votes.items())}


def map_lemmas(
    vocabulary: Vocabulary,
    judged: list[str] | None,
    supplied: Mapping[str, str],
    unify: Callable[[str], str],
    table: Mapping[str, str],
) -> LemmaMap:
    """Return each form's headword.

    The lemmas are those `judged`, if any, then those `supplied`, then the user's `table`.
    """
    ids = _pooled_types(vocabulary)
    spelled = vocabulary.names(ids)
    forms = list(map(unify, spelled))
    lemmas = judged or forms
    if supplied:
        lemmas = [unify(supplied.get(*pair)) for pair in zip(spelled, lemmas, strict=True)]
        lemmas = _settle(forms, lemmas, vocabulary.counts[ids].tolist())
    shared = {lemma for lemma, spelling in zip(lemmas, spelled, strict=True) if lemma != spelling}
    members: defaultdict[str, list[int]] = defaultdict(list)
    for at, lemma in enumerate(lemmas):
        if lemma in shared:
            members[lemma].append(at)
    vouched = {unify(lemma): lemma for lemma in supplied.values()}
    heads: dict[str, str] = {}
    aliases = {}
    for lemma, places in members.items():
        own = next((spelled[at] for at in places if forms[at] == lemma), vouched.get(lemma))
        head = own or spelled[places[0]]
        if not own and lemma.isalpha():
            aliases[lemma] = head
        heads.update((spelled[at], head) for at in places if spelled[at] != head)
    return LemmaMap(_overruled(heads, table), aliases)


def _overruled(heads: dict[str, str], table: Mapping[str, str]) -> dict[str, str]:
    """Return the headwords as the user's table changes them.

    A headword that the user names stands for itself, and a form takes its own forms along.
    """
    ruled = {head: head for head in table.values()} | dict(table)
    chosen = dict(zip(ruled, _roots(ruled, ruled), strict=True))
    merged = {form: chosen.get(head, head) for form, head in heads.items()} | chosen
    return {form: head for form, head in merged.items() if form != head}
