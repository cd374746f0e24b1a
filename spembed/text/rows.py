"""An input as one text for each row of an output, with none left out."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from spembed.options import Corpus, ReadOptions
from spembed.progress import Advance
from spembed.text.formats import plain, registry
from spembed.text.formats.document import Document
from spembed.text.formats.input_file import InputFile, in_blocks
from spembed.text.formats.layout import as_written
from spembed.text.sources import OnDocument, Source, Sources
from spembed.text.tags import Tags


class RowSources(Sources):
    """A row is a record or a document. A plain file that is given alone has a row for each line."""

    def __init__(self, corpus: Corpus, options: ReadOptions) -> None:
        # Lines are joined only on request, or the rows would no longer be the file's lines.
        super().__init__(corpus, replace(options, unwrap=bool(options.unwrap)))
        self._by_line = False

    def rows(self, advance: Advance) -> Iterator[tuple[str, str]]:
        """Yield each row's file and text."""
        for source, texts in self.texts(advance, lambda *_: None):
            yield from ((source.name, as_written(text.decode())) for text in texts)

    def _read(self, source: Source, file: InputFile, on_document: OnDocument) -> Iterator[bytes]:
        is_alone = len(self.items) == 1 and not source.in_folder
        self._by_line = is_alone and registry.reader_for(file) is plain
        return super()._read(source, file, on_document)

    def _records_seen(self) -> int:
        return self.account.records + self.account.skipped_records

    def _encoded(
        self, documents: Iterable[Document], on_document: OnDocument, tags: Tags
    ) -> Iterator[bytes]:
        seen = self._records_seen()
        for document in documents:
            if self._by_line:
                yield from _lines(in_blocks(map(tags.dropped, document.text)))
                continue
            text = tags.dropped("".join(document.text)).strip()
            # A record without text has no document, or a blank one, and still gets its row.
            records, seen = self._records_seen() - seen, self._records_seen()
            yield from [b""] * (records - bool(text))
            yield from [text.encode("utf-8", "replace")] * bool(text)
        yield from [b""] * (self._records_seen() - seen)


def _lines(blocks: Iterable[str]) -> Iterator[bytes]:
    held: list[str] = []
    for block in blocks:
        *ended, rest = block.split("\n")
        for line in ended:
            yield "".join([*held, line]).encode("utf-8", "replace")
            held.clear()
        held.append(rest)
    if any(held):
        yield "".join(held).encode("utf-8", "replace")
