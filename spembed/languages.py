"""What spembed knows about a language. All of it is in the installed pattern files."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from pathlib import Path

from spembed.errors import SpembedError, shown
from spembed.patterns import Pattern, parse_patterns, read_patterns

UNKNOWN = "und"
PAPER_PATTERNS = "schwartz2015"
GUESS_FROM_WORDS = 60


@dataclass(frozen=True)
class Language:
    code: str
    name: str
    patterns: tuple[Pattern, ...] = ()
    facts: dict[str, str] = field(default_factory=dict)

    def with_role(self, role: str) -> list[Pattern]:
        return [pattern for pattern in self.patterns if pattern.role == role]

    @property
    def prefixes(self) -> list[str]:
        return self.facts.get("negating-prefixes", "").split()


def _installed(name: str) -> list[str]:
    file = resources.files("spembed.pattern_files") / f"{name}.txt"
    return file.read_text("utf-8").split("\n") if file.is_file() else []


@cache
def _commonest_words() -> dict[str, tuple[str, set[str]]]:
    rows = (line.split() for line in _installed("languages") if line and line[0] != "#")
    return {code: (name, set(words)) for code, name, *words in rows}


def load_language(language: str) -> Language:
    """A language by code or English name. One without a file has no patterns."""
    known = _commonest_words()
    code = re.split("[-_]", language.strip().lower())[0]
    code = next((key for key, (name, _) in known.items() if name.lower() == code), code)
    if not re.fullmatch("[a-z]{2,3}", code):
        raise SpembedError(
            f"Unknown language {shown(language)}. Give an ISO 639 code such as en, de or tr, "
            f"or {UNKNOWN} for none."
        )
    lines = _installed(code)
    facts = dict(line[1:].split(maxsplit=1) for line in lines if line.startswith("@"))
    listed = [line for line in lines if not line.startswith("@")]
    name = known[code][0] if code in known else "an unknown language" if code == UNKNOWN else code
    return Language(code, name, tuple(parse_patterns(listed, code)) if lines else (), facts)


def guess_language(commonest: Iterable[str]) -> str:
    """The code of the language that has most of a text's commonest words."""
    words = {word.lower() for word in commonest}
    hits = {code: len(words & usual) for code, (_, usual) in _commonest_words().items()}
    best, second = sorted(hits, key=lambda code: -hits[code])[:2]
    # A tiny or artificial text has few function words, but then none of another language.
    return best if hits[best] >= 5 or hits[best] > 2 * hits[second] else UNKNOWN


def resolve_patterns(patterns: str | os.PathLike[str] | Sequence[str]) -> list[Pattern]:
    """Patterns from the paper's name, a file, or a list of lines."""
    if patterns == PAPER_PATTERNS:
        return parse_patterns(_installed(PAPER_PATTERNS), PAPER_PATTERNS)
    if not isinstance(patterns, str | os.PathLike):
        return parse_patterns(list(patterns), "The list of patterns")
    if not os.path.exists(patterns):
        raise SpembedError(
            f"--patterns {shown(patterns, 200)} is neither a file nor a built-in set. Give the "
            f"path of a pattern file, or {PAPER_PATTERNS}."
        )
    return read_patterns(Path(patterns))
