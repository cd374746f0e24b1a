"""How messages name options: as flags for the command line, and as keywords for Python."""

import re

# The command line sets this while it runs. Messages are written with flags.
uses_flags = False

_KEYWORDS = {"top": "topn", "weight": "weights", "all": "unfiltered"}
_SWITCHES = {"force", "text", "pretrained", "search", "infer", "phrases", "unwrap", "tokenized"}
# What stands in quotes is the user's own, and what stands in backticks is a command.
_FLAG = re.compile(
    r"""`[^`]*`|(?<!\w)'[^']*'|"[^"]*"|(?<!\S)--(?P<no>no-)?(?P<name>[a-z]+(?:-[a-z]+)*)"""
    r"(?: (?P<number>-?\d+(?:\.\d+)?)(?![\w%]))?"
)


def flag(name: str) -> str:
    """Return the flag of an option's keyword."""
    return f"--{name.replace('_', '-')}"


def _as_keyword(found: re.Match[str]) -> str:
    if not (name := found["name"]):
        return found[0]
    value = "False" if found["no"] else found["number"] or "True" * (name in _SWITCHES)
    return f"{_KEYWORDS.get(name, name.replace('-', '_'))}={value}"


def as_spelt_by_caller(message: str) -> str:
    """Return a message with `--min-count 5` as `min_count=5`, unless the command line runs."""
    return message if uses_flags else _FLAG.sub(_as_keyword, message)
