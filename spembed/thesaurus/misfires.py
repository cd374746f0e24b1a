"""Where a rule would fire though its word is not meant: inside a term, or after stemming."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from spembed.model.model import Model
from spembed.patterns.languages import UNKNOWN
from spembed.text.analysers import stems_of

# A stem is another word's too if that has this share of its uses, and a topic of its own.
OTHERS_SHARE, SAME_TOPIC = 0.2, 0.5


class Stems:
    """The words that an engine's stemmer takes for one."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._language = model.saved.record.language if model.saved else UNKNOWN

    @cached_property
    def _uses(self) -> dict[str, Counter[int]]:
        """How often each word of the model is spelt with each stem."""
        model, (forms, rows, counts) = self._model, self._model.forms
        own = model.counts.copy()
        for row, count in zip(rows.tolist(), counts.tolist(), strict=True):
            own[row] -= count
        stems = stems_of([word.lower() for word in (*model.words, *forms)], self._language)
        owners, uses = [*range(len(own)), *rows.tolist()], defaultdict[str, Counter[int]](Counter)
        for stem, row, count in zip(stems, owners, [*own.tolist(), *counts.tolist()], strict=True):
            uses[stem][row] += count
        return uses

    def is_shared(self, word: str) -> bool:
        """Return whether a word's stem is often another word's, as `tire` is for `tired`."""
        model, row = self._model, self._model.lookup.find(word)
        if row is None or " " in word or model.saved is None:
            return False
        uses = self._uses.get(stems_of([word.lower()], self._language)[0], Counter())
        others = sum(
            count
            for other, count in uses.items()
            if other != row
            and (model.topics is None or model.topics[row] @ model.topics[other] < SAME_TOPIC)
        )
        return others > OTHERS_SHARE * uses.total()


def spellings_of(model: Model, terms: Iterable[str]) -> Iterator[str]:
    """Yield each term, and the term with each form of its last word."""
    for term in terms:
        yield term
        start, _, last = term.rpartition(" ")
        if (row := model.lookup.find(last)) is not None:
            forms = (form for form in model.repeated_forms.get(row, {}) if "'" not in form)
            yield from (f"{start} {end}" for end in (model.words[row], *forms))
