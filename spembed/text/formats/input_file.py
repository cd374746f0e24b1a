"""One file as the readers see it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from spembed.options import ReadOptions
from spembed.storage.decoding import Decoded, EncodingDoubts, NotTextError, decoded
from spembed.storage.unpacking import SAMPLE_BYTES, UnpackLimit
from spembed.text.formats.accounting import InputAccount
from spembed.text.tags import Tags

# Small, because decoding a block holds the GIL, which the tokenising threads need now and then.
BLOCK_CHARACTERS = 1 << 16
_PACKED_SUFFIX = re.compile(r"\.(gz|bz2|xz|zst|zstd)$")


@dataclass
class InputFile:
    """An open file. `head` is the start of `stream`, and both are decompressed."""

    name: str
    head: bytes
    stream: IO[bytes]
    path: Path | None
    options: ReadOptions
    account: InputAccount
    closing: ExitStack
    limit: UnpackLimit
    # How often the file gives each form each lemma.
    lemmas: Counter[tuple[str, str]]
    tags: Tags
    longest_record: int
    encoding_doubts: EncodingDoubts
    bytes_read: int = 0

    @property
    def suffix(self) -> str:
        return Path(_PACKED_SUFFIX.sub("", self.name.lower())).suffix

    @cached_property
    def text(self) -> Decoded:
        encoding, insist = self.options.encoding, "encoding" not in self.options.remembered
        decoding = decoded(
            self.head, self.stream, self.name, encoding, insist=insist, doubts=self.encoding_doubts
        )
        text = self.closing.enter_context(decoding)
        if not text.sample.strip() and len(self.head) < SAMPLE_BYTES:
            raise NotTextError(self.name, "empty")
        return text

    @cached_property
    def lines(self) -> list[str]:
        """The sample's whole lines."""
        lines = self.text.sample.split("\n")
        return lines[: len(lines) - (len(self.head) == SAMPLE_BYTES)]

    @cached_property
    def start(self) -> str:
        return self.text.sample.lstrip()


def in_blocks(pieces: Iterable[str]) -> Iterator[str]:
    """Regroup text into blocks of moderate size, none of them empty."""
    held: list[str] = []
    size = 0
    for piece in pieces:
        held.append(piece)
        size += len(piece)
        if size >= BLOCK_CHARACTERS:
            text = "".join(held)
            for start in range(0, size, 2 * BLOCK_CHARACTERS):
                yield text[start : start + 2 * BLOCK_CHARACTERS]
            held, size = [], 0
    if size:
        yield "".join(held)
