"""The entries that come from a model's text, and that a model without its text keeps."""

from collections.abc import Iterator
from functools import cached_property

import msgspec

from spembed.analysis.indexed_text import IndexedText
from spembed.counting.lemmas.dictionary import is_known
from spembed.model.model import Model
from spembed.model.saved import SavedModel
from spembed.patterns.languages import load_language
from spembed.progress import log
from spembed.runner import Runner
from spembed.storage.folders import DamagedError
from spembed.text.analysers import stop_words
from spembed.text.quotes import Quoter
from spembed.text.tokens.identifiers import is_identifier
from spembed.thesaurus.abbreviations import RIVAL_SHARE, Definition, find_definitions
from spembed.thesaurus.entries import ABBREVIATION, SPELLING
from spembed.thesaurus.forms import Forms
from spembed.thesaurus.spellings import find_spellings

SPELLING_CONFIDENCE = 0.9
_SHORTEST_TRUSTED, _OFTEN = 3, 5
# A query for `control` should not ask for `con` too.
_DROWNED = 50


class Variant(msgspec.Struct, array_like=True):
    word: str
    other: str
    kind: str
    confidence: float
    ambiguous: bool = False
    evidence: str = ""
    definitions: int = 0


class Variants:
    """A model's abbreviations and spellings, which are kept since reading the text is slow."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def _saved(self) -> SavedModel:
        return self.model.require_saved("A thesaurus")

    @cached_property
    def forms(self) -> Forms:
        return Forms(IndexedText(self.model))

    @cached_property
    def terms(self) -> list[str]:
        """The model's terms of several words, or if it has none, those that its text shows."""
        own = [word for word in self.model.words if " " in word]
        if own or not (self.model.saved and self.model.saved.has_text):
            return own
        from spembed.counting.terms.finding import MOST_TAKEN, SURE
        from spembed.embedding.terms import terms_of_model

        found = terms_of_model(self.model, Runner.create())[:MOST_TAKEN]
        return [one.term for one in found if one.score >= SURE]

    @cached_property
    def found(self) -> list[Variant]:
        if self._saved.has_text:
            language = load_language(self._saved.record.language)
            defined = find_definitions(quoter := self.forms.text.quoter)
            pairs = sorted(find_spellings(self.model, self.forms, language))
            both_ways = (way for pair in pairs for way in (pair, pair[::-1]))
            return [
                *self._abbreviations(quoter, list(defined.values())),
                *(Variant(*way, SPELLING, SPELLING_CONFIDENCE) for way in both_ways),
            ]
        if not self._saved.files.has_record("variants"):
            log.warning(
                "There are no abbreviations or spellings, since %s is without its text. "
                "A copy from `spembed save` keeps them.",
                self.model.name,
            )
            return []
        try:
            return msgspec.convert(
                self._saved.files.load_record("variants").get("found"), list[Variant]
            )
        except msgspec.ValidationError as error:
            raise DamagedError(self._saved.files.path, error) from error

    @property
    def shareable(self) -> list[Variant]:
        """The variants that give nothing away: one sentence's definition may be any words."""
        least = self._saved.record.settings["min_count"]

        def is_shareable(variant: Variant) -> bool:
            words = variant.word, variant.other
            if any(is_identifier(word) and not self.model.has(word) for word in words):
                return False
            if variant.kind == ABBREVIATION:
                return variant.definitions > 1
            return any(map(self.model.has, words)) or sum(map(self.forms.count_of, words)) >= least

        return [msgspec.structs.replace(v, evidence="") for v in self.found if is_shareable(v)]

    def _is_ordinary_word(self, short: str) -> bool:
        """Return whether a short form is mostly an ordinary word.

        An engine folds case, so a rule for `AS` or `CAT` would act on every `as` and `cat`.
        """
        is_word = is_known(short.lower(), self._saved.record.language)
        if is_word and short.isupper() and self.forms.share_spelt(short) < 0.5:  # As `Bill` is.
            return True
        return (is_word or short.lower() != short) and self.forms.share_spelt(short.lower()) > 0.5

    def _is_fragment(self, long: str) -> bool:
        """Return whether a long form is cut off, as `and gynecologists` is for ACOG."""
        words = long.split()
        return len(words) > 1 and not stop_words(self._saved.record.language).isdisjoint(
            [words[0], words[-1]]
        )

    def _abbreviations(self, quoter: Quoter, defined: list[list[Definition]]) -> Iterator[Variant]:
        fold = self.model.lookup.fold
        places = sorted(meaning.place for meanings in defined for meaning in meanings)
        sentences = {place: "".join(quoter.around(*place)) for place in places}
        for meanings in defined:
            total = sum(meaning.count for meaning in meanings)
            ambiguous = len(meanings) > 1 and meanings[1].count >= RIVAL_SHARE * meanings[0].count
            for meaning in meanings:
                short, long = fold(meaning.short), fold(meaning.long)
                sure, evidence = _sureness(meaning), sentences[meaning.place]
                sure *= (
                    0.45 if self._is_ordinary_word(meaning.short) or self._is_fragment(long) else 1
                )
                # A rarer meaning stays below the default confidence, from the short form.
                share = 1.0 if meaning is meanings[0] else min(0.49, meaning.count / total)
                is_drowned = self.forms.count_of(long) > _DROWNED * self.forms.count_of(short)
                back = 0.45 if is_drowned else max(share, 0.6 * (meaning.count >= _OFTEN))
                definitions = 1 if meaning.may_be_private else meaning.count
                yield Variant(
                    short, long, ABBREVIATION, sure * share, ambiguous, evidence, definitions
                )
                yield Variant(
                    long, short, ABBREVIATION, sure * back, ambiguous, evidence, definitions
                )


def _sureness(meaning: Definition) -> float:
    """Return the confidence in a definition.

    One definition may be a chance fit and is never sure, nor are few of a very short form.
    """
    is_doubtful = len(meaning.short) < _SHORTEST_TRUSTED or meaning.short.islower()
    return meaning.count / (meaning.count + (1.5 if is_doubtful or meaning.count == 1 else 0.7))
