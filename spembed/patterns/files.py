"""Patterns, and the files that list them: one to a line, as `from X to Y | antonym`."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from spembed.errors import SpembedError, shown, unknown_choice
from spembed.storage.decoding import read_lines
from spembed.storage.tables import content_lines
from spembed.text.tokens.normaliser import fold
from spembed.text.tokens.segmenters import UNSPACED_RUN
from spembed.text.tokens.tokenizer import tokenize

SYMMETRIC, ANTONYM, CONTRAST, LIST = "symmetric", "antonym", "contrast", "list"
BUILT_IN_ROLES = (SYMMETRIC, ANTONYM, CONTRAST, LIST)
WILDCARDS = ("X", "Y")
# Stands for any mark that ends a clause, or for the end of the line.
CLAUSE_END = "{end}"
CLAUSE_MARKS = (*".,;:!?)-\n", "...", "،", "؛", "؟", "।", *"，。；：！？）、")
DIRECTIVES = (
    "particles",
    *("negating-prefixes", "conjunction", "paraphrase", "lemmas", "endings", "commonest"),
    *("elided", "clitics", "whole", "dotless-i", "same", "spellings"),
    *("judge-frame", "judge-synonyms", "judge-opposites", "numerals", "pronouns"),
    *("contrast-words", "plain-negations", "judge-second-frames"),
    *("negators", "negation-ends", "not-negating"),
)
MAX_PATTERNS = 2000
MAX_PATTERN_TOKENS = 12

_COMMENT = re.compile(r"(?<!\S)#.*")
# Any relation may follow a bar, a tab or a semicolon; the known ones may follow less.
_ROLE = re.compile(
    r'(?:[|\t;] *"?(?P<any>[^\W\d][\w-]+)|[,:= ]"?(?P<known>symmetric|antonym|contrast|list|is-a))'
    r'"?$',
    re.IGNORECASE,
)
_CHOICE = re.compile(r"\{([^{}]*\|[^{}]*)\}")
_ELISION = re.compile(r"(\{end\}|(?<!\S)[^\W\dXY]+['’](?=\s|$|[XY]\b))")
_HEADER = re.compile(r'"?patterns?"?(\W+(role|relation)s?\b.*)?', re.IGNORECASE)


@dataclass(frozen=True)
class Pattern:
    """Lower-case tokens around the wildcards `X` and `Y`, and what the pattern is evidence of."""

    tokens: tuple[str, ...]
    role: str = SYMMETRIC
    # The line of its file, if that stands for several patterns.
    family: str = field(default="", compare=False)

    @property
    def text(self) -> str:
        return " ".join(self.tokens)

    @property
    def words(self) -> list[str]:
        return [token for token in self.tokens if token not in (*WILDCARDS, CLAUSE_END)]


@dataclass(frozen=True)
class PatternSummary:
    """A row of the table of discovered patterns."""

    pattern: str
    role: str
    symmetry: float
    count: int
    example: str


def _tokens(text: str, *, keep_case: bool) -> list[str]:
    parts = enumerate(_ELISION.split(text))
    return [
        token
        for number, part in parts
        for token in ([fold(part)] if number % 2 else tokenize(part, keep_case=keep_case))
    ]


def _expanded(line: str) -> list[Pattern]:
    """Return a pattern for each way of choosing in `{le|la|}`. Raises ValueError with the cause."""
    parts = _CHOICE.split(line)
    choices = [part.split("|") if number % 2 else [part] for number, part in enumerate(parts)]
    if math.prod(map(len, choices)) > MAX_PATTERNS:
        raise ValueError(f"stands for more than {MAX_PATTERNS:,} patterns")
    if len(choices) == 1:
        return [parse_pattern(line)]
    return [
        replace(parse_pattern(" ".join(way)), family=line) for way in itertools.product(*choices)
    ]


def parse_pattern(line: str) -> Pattern:
    """Return the pattern on a line, or raise ValueError with the cause."""
    text = _COMMENT.sub("", re.sub(r"[^\S\t]", " ", line)).strip().strip(";|\t ")
    text = re.sub(r"(?<=[^\s,]),+$|^,+(?=[^\s,])", "", text)  # A spreadsheet's empty cells.
    role = SYMMETRIC
    if found := _ROLE.search(text):
        role = (found["any"] or found["known"]).lower()
        text = text[: found.start()].rstrip()
        if found["known"] and found[0].startswith(" "):
            text = re.sub(r"[|;:=]$|(?<! ),$", "", text)
    text = text.strip().removeprefix('"').removesuffix('"') if '"' in text else text
    if "|" in text or "\t" in text.strip():
        raise ValueError("must have a single word as its role, after the bar")
    tokens = _tokens(UNSPACED_RUN.sub(r" \1 ", text), keep_case=True)
    # Lower case serves where there are no capitals. Spanish needs them: `X y Y`.
    marks = [mark if mark in tokens else mark.lower() for mark in WILDCARDS]
    if any(tokens.count(mark) != 1 for mark in marks) or "\n" in tokens:
        raise ValueError("must have exactly one X and one Y")
    if not 3 <= len(tokens) <= MAX_PATTERN_TOKENS:
        raise ValueError(f"must have 3 to {MAX_PATTERN_TOKENS} tokens, X and Y among them")
    if set(tokens) <= {*marks, CLAUSE_END}:
        raise ValueError("must have a word or a mark beside X, Y and {end}")
    spelled = (token.upper() if token in marks else fold(token) for token in tokens)
    return Pattern(tuple(spelled), "antonym" if role == "antonyms" else role)


@dataclass(frozen=True)
class PatternFile:
    patterns: tuple[Pattern, ...]
    directives: dict[str, str] = field(default_factory=dict)


def parse_patterns(lines: Sequence[str], name: str) -> PatternFile:
    numbered = []
    directives: dict[str, str] = {}
    for number, line in content_lines(lines, name):
        found = re.fullmatch(r'"?@([a-z-]{4,})[\s,;]*(.*?)[\s",;]*', _COMMENT.sub("", line).strip())
        if not found or {"X", "Y"} <= set(line.split()):
            numbered.append((number, line))
        elif found[1] in DIRECTIVES:
            listed = f"{directives.get(found[1], '')} {fold(found[2])}"
            directives[found[1]] = " ".join(listed.replace(",", " ").split())
        else:
            raise SpembedError(
                f"{name}, line {number}: {unknown_choice('directive', found[1], DIRECTIVES)}"
            )
    # A spreadsheet's header, and any title above it.
    headers = [i for i, (_, line) in enumerate(numbered[:4]) if _HEADER.fullmatch(line.strip())]
    patterns: dict[Pattern, None] = {}
    for number, line in numbered[headers[0] + 1 if headers else 0 :]:
        try:
            patterns.update(dict.fromkeys(_expanded(line)))
        except ValueError as error:
            raise SpembedError(
                f"{name}, line {number}: the pattern {shown(line.strip())} {error}. Write it like "
                "`X and Y` or `from X to Y | antonym`, or start the line with # for a comment."
            ) from error
        if len(patterns) > MAX_PATTERNS:
            raise SpembedError(f"{name} has more than {MAX_PATTERNS:,} patterns. Keep fewer.")
    if not patterns:
        raise SpembedError(f"{name} holds no pattern. Write one on each line, like `X and Y`.")
    return PatternFile(tuple(patterns), directives)


def read_patterns(path: Path, encoding: str | None = None) -> PatternFile:
    return parse_patterns(read_lines(path, "pattern file", encoding), str(path))


def format_patterns(found: PatternFile, notes: Mapping[Pattern, str]) -> str:
    def line(pattern: Pattern) -> str:
        note = f"# {notes[pattern]}" if pattern in notes else ""
        return f"{pattern.text:<24} | {pattern.role:<10} {note}".rstrip()

    lines = [
        "# Edit this file, and the next `spembed build` obeys it. One pattern to a line.",
        "# After the bar comes its role: symmetric, list, antonym or contrast (what --beta acts",
        "# on), or a relation of your own for --weight. The language's own list and contrast",
        "# patterns are used unless this file has some.",
        *map(line, found.patterns),
        *(f"@{name} {value}" for name, value in found.directives.items()),
    ]
    return "\n".join(lines) + "\n"
