"""One file as the readers see it, and what they notice about it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from spembed.files.decoding import SAMPLE_BYTES, Decoded, NotTextError, decoded
from spembed.formats import layout
from spembed.options import ReadOptions
from spembed.progress import log

# Small, because decoding a block holds the GIL, which the tokenising threads need now and then.
BLOCK_CHARACTERS = 1 << 16
_JUDGED_LINES = 300
_PACKED_SUFFIX = re.compile(r"\.(gz|bz2|xz|zst|zstd)$")


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


class Notices:
    """Warnings, each given once for all the files that it concerns."""

    def __init__(self) -> None:
        self._files: defaultdict[str, list[str]] = defaultdict(list)
        self.skipped_records: Counter[str] = Counter()

    def note(self, name: str, message: str) -> None:
        """The first {} of the message stands for the files."""
        self._files[message].append(name)

    def skip(self, name: str, reason: str) -> None:
        self.note(name, f"Skipped {{}}: {reason}.")

    def report(self) -> None:
        for message, names in self._files.items():
            log.warning("%s", message.replace("{}", listed(names), 1))
        for reason, count in (+self.skipped_records).items():
            log.warning("Skipped %d %s.", count, reason)


@dataclass
class Document:
    """`head` is the start of `stream`, and both are decompressed."""

    name: str
    head: bytes
    stream: IO[bytes]
    path: Path | None
    options: ReadOptions
    notices: Notices
    closing: ExitStack
    # How often the file gives each form each lemma.
    lemmas: Counter[tuple[str, str]]
    longest_record: int

    @property
    def suffix(self) -> str:
        return Path(_PACKED_SUFFIX.sub("", self.name.lower())).suffix

    @cached_property
    def text(self) -> Decoded:
        decoding = decoded(self.head, self.stream, self.name, self.options.encoding)
        text = self.closing.enter_context(decoding)
        if not text.sample.strip() and len(self.head) < SAMPLE_BYTES:
            raise NotTextError(self.name, "empty")
        if layout.looks_unsegmented(text.sample):
            self.notices.note(
                self.name,
                "{} is in a script without spaces, so whole clauses count as words. "
                "Segment it into words first.",
            )
        return text

    @cached_property
    def lines(self) -> list[str]:
        """The sample's first whole lines."""
        lines = self.text.sample.split("\n")
        return lines[: min(_JUDGED_LINES, len(lines) - (len(self.head) == SAMPLE_BYTES))]

    @cached_property
    def start(self) -> str:
        return self.text.sample.lstrip()
