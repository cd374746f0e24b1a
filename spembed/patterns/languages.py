"""What spembed knows about a language. All of it is in the installed pattern files."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from pathlib import Path

from spembed.errors import SpembedError, shown
from spembed.patterns.files import Pattern, PatternFile, parse_patterns, read_patterns
from spembed.text.tokens.normaliser import Tokenization

UNKNOWN = "und"
PAPER_PATTERNS = "schwartz2015"
# The share of a text's samples that must be of one language, and of English's commonest words.
_CLEAR_MAJORITY, _ENGLISH_WORDS = 0.65, 0.14


@dataclass(frozen=True)
class Language:
    code: str
    name: str
    patterns: tuple[Pattern, ...] = ()
    directives: dict[str, str] = field(default_factory=dict)

    def with_role(self, role: str) -> list[Pattern]:
        return [pattern for pattern in self.patterns if pattern.role == role]

    def listed(self, directive: str) -> tuple[str, ...]:
        return tuple(self.directives.get(directive, "").split())

    def pairs(self, directive: str) -> list[tuple[str, str]]:
        return [entry.partition("=")[::2] for entry in self.listed(directive)]

    @property
    def prefixes(self) -> tuple[str, ...]:
        return self.listed("negating-prefixes")

    @property
    def tokenization(self) -> Tokenization:
        elided, clitics, whole = map(self.listed, ("elided", "clitics", "whole"))
        return Tokenization(
            elided=elided, clitics=clitics, whole=whole, dotless_i="dotless-i" in self.directives
        )


def _installed(name: str) -> list[str]:
    file = resources.files("spembed.pattern_files") / f"{name}.txt"
    return file.read_text("utf-8").split("\n") if file.is_file() else []


@cache
def _known() -> dict[str, tuple[str, str]]:
    """Return the code and the name for each way of naming a language."""
    rows = (line.split() for line in _installed("languages") if line and line[0] != "#")
    return {alias.lower(): (row[0], row[1]) for row in rows for alias in row}


def load_language(language: str) -> Language:
    """Return a language by code or English name. One without a file has no patterns.

    A file in the folder that $SPEMBED_LANGUAGES names comes before the installed one.
    """
    return _loaded(language, os.environ.get("SPEMBED_LANGUAGES"))


@cache
def _loaded(language: str, drafts: str | None) -> Language:
    typed = language.strip().lower()
    code = re.split("[-_]", typed)[0]
    code, name = _known().get(typed) or _known().get(code) or (code, code)
    if not re.fullmatch("[a-z]{2,3}", code):
        raise SpembedError(
            f"Unknown language {shown(language)}. Give an ISO 639 code such as en, de or tr, "
            f"or {UNKNOWN} for none."
        )
    if drafts and not os.path.isdir(drafts):
        raise SpembedError(f"$SPEMBED_LANGUAGES is {shown(drafts)}, which is no folder. Unset it.")
    if drafts and (draft := Path(drafts, f"{code}.txt")).exists():
        found = read_patterns(draft)
    else:
        found = parse_patterns(lines, code) if (lines := _installed(code)) else PatternFile(())
    name = "an unknown language" if code == UNKNOWN else name
    return Language(code, name, found.patterns, found.directives)


def guess_language(samples: Sequence[str]) -> str:
    """Return the code of the language that most samples are in. Mixed text has none."""
    usual = set(load_language("en").listed("commonest"))
    words = [re.findall(r"\w+", sample.lower()) for sample in samples]
    english = [
        sum(word in usual for word in sample) > _ENGLISH_WORDS * len(sample)
        and bool({"the", "and", "or", "from", "with", "that"}.intersection(sample))
        for sample in words
    ]
    if sum(english) >= _CLEAR_MAJORITY * len(samples):
        return "en"
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    shares: Counter[str] = Counter()
    for sample in samples:
        for code, probability in identifier.rank(sample)[:4]:
            shares[_known().get(code, (code,))[0]] += probability / len(samples)
    code, share = shares.most_common(1)[0]
    return code if share >= _CLEAR_MAJORITY and code != "zxx" else UNKNOWN


def resolve_patterns(
    patterns: str | os.PathLike[str] | Sequence[str], encoding: str | None = None
) -> PatternFile:
    """Return patterns from the paper's name, a file, or a list of lines."""
    if patterns == PAPER_PATTERNS:
        return parse_patterns(_installed(PAPER_PATTERNS), PAPER_PATTERNS)
    if not isinstance(patterns, str | os.PathLike):
        return parse_patterns(list(patterns), "The list of patterns")
    if not os.path.exists(patterns):
        raise SpembedError(
            f"--patterns {shown(patterns, 200)} is neither a file nor a built-in set. Give the "
            f"path of a pattern file, or {PAPER_PATTERNS}."
        )
    return read_patterns(Path(patterns), encoding)
