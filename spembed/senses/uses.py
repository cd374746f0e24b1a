"""One occurrence of a word, in its sentence."""

from collections.abc import Iterator
from dataclasses import dataclass

from spembed.analysis.indexed_text import IndexedText
from spembed.arrays import Array


@dataclass(frozen=True)
class Use:
    before: str
    target: str
    after: str
    file: str = ""
    line: int = 0

    @property
    def sentence(self) -> str:
        return self.before + self.target + self.after


def uses_at(text: IndexedText, positions: Array, length: int) -> Iterator[Use]:
    for quote in (text.quote(position, length) for position in positions.tolist()):
        sentence, start, end = quote.text, quote.start, quote.end
        yield Use(sentence[:start], sentence[start:end], sentence[end:], quote.file, quote.line)
