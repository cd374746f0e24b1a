"""What became of the input: the files and records read, and those skipped or in doubt."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from spembed.progress import log

_NAMED = 12
# A file is named if it gives less than this share of the prose that it seems to hold.
_FAIR_YIELD, _SOME_PROSE = 0.25, 200
_PROSE = re.compile(r"(?<![^\W\d_])(?:[^\W\d_]{1,30}+[,.;]?+ ){5,}+")


def listed(names: Sequence[str]) -> str:
    rest = len(names) - _NAMED
    return ", ".join(names[:_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")


@dataclass
class InputAccount:
    """The files and records read. `skipped` and `doubts` list names under each cause."""

    files: int = 0
    records: int = 0
    skipped_records: int = 0
    skipped: dict[str, list[str]] = field(default_factory=dict)
    doubts: dict[str, list[str]] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)
    # The column on which a metadata table was last joined.
    metadata_key: str | None = None

    def skip(self, name: str, reason: str) -> None:
        self.skipped.setdefault(reason, []).append(name)

    def doubt(self, name: str, message: str) -> None:
        """Note a warning about a file. The first {} of the message stands for the files."""
        self.doubts.setdefault(message, []).append(name)

    def doubt_once(self, name: str, message: str) -> None:
        """Note a warning as `doubt` does, for what may recur in every record."""
        names = self.doubts.setdefault(message, [])
        if len(names) <= _NAMED and name not in names:
            names.append(name)

    def check_yield(self, name: str, sample: str, scale: float, characters: int) -> None:
        """Doubt a file that gave few `characters` for its `sample`, which is 1 / `scale` of it."""
        if characters >= _FAIR_YIELD * scale * len(sample):
            return
        prose = scale * sum(map(len, _PROSE.findall(sample)))
        if prose >= _SOME_PROSE and characters < _FAIR_YIELD * prose:
            self.doubt(
                name,
                "{} gave far less text than there seems to be. If the rest matters, name its "
                "column with --field, or save it as plain text.",
            )

    def warn(self) -> None:
        for reason, names in self.skipped.items():
            log.warning("Skipped %s: %s.", listed(names), reason)
        for message, names in self.doubts.items():
            log.warning("%s", message.replace("{}", listed(names), 1))
        for reason, count in self.left_out.items():
            log.warning("Skipped %d %s.", count, reason)

    def __add__(self, other: "InputAccount") -> "InputAccount":
        total = InputAccount(
            left_out=self.left_out + other.left_out,
            metadata_key=other.metadata_key or self.metadata_key,
        )
        for one in (self, other):
            total.files += one.files
            total.records += one.records
            total.skipped_records += one.skipped_records
            for mine, theirs in ((total.skipped, one.skipped), (total.doubts, one.doubts)):
                for cause, names in theirs.items():
                    mine.setdefault(cause, []).extend(names)
        return total

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "InputAccount":
        account = cls(**record)
        account.left_out = Counter(account.left_out)
        return account

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints. Unlike a warning, it names every file."""
        skipped = [{"file": f, "reason": why} for why, fs in self.skipped.items() for f in fs]
        return {
            "files": self.files,
            "records": self.records,
            "skipped_files": len(skipped),
            "skipped_records": self.skipped_records,
            "skipped": skipped,
            "warnings": [text.replace("{}", ", ".join(on), 1) for text, on in self.doubts.items()],
            "left_out": dict(self.left_out),
            "metadata_key": self.metadata_key,
        }


def describe_input(summary: dict[str, Any]) -> str:
    """Put an account's summary into a sentence."""
    parts = []
    if summary["files"] or summary["skipped_files"]:
        parts.append("{files:,} file(s) read, {skipped_files:,} skipped")
    if summary["records"] or summary["skipped_records"]:
        parts.append("{records:,} record(s) read, {skipped_records:,} skipped for lack of text")
    parts += ["metadata joined on its column {metadata_key!r}"] * bool(summary["metadata_key"])
    return f"Input: {'; '.join(parts).format(**summary)}."
