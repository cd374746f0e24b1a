"""What of a model may be handed on, and what stays in the workspace with the text."""

import ntpath
from collections.abc import Iterable, Mapping
from typing import Any

# The text with its tokens and documents, where the counted pairs stand in it, the stretches of it
# that serve inference, and the record of local paths.
TEXT_FILES = (
    *("text-*", "lines-*", "ids-*", "escaped-*", "spellings*"),
    *("corpus.sp.json", "places.*", "use*", "private.sp.json"),
)
LOCAL = "(local)"
_USERS_LISTS = "terms", "lemma_table"


def _public_source(source: str) -> str:
    return LOCAL if source.startswith("/") or ntpath.isabs(source) else source


def public_settings(value: Any, name: str = "") -> Any:
    """Return settings without the user's word lists, and with no path of a prior."""
    if name in _USERS_LISTS:
        return bool(value)
    if isinstance(value, dict):
        return {key: public_settings(inner, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [public_settings(inner, name) for inner in value]
    return (
        _public_source(value)
        if name in ("prior", "judge", "teacher", "source") and type(value) is str
        else value
    )


def used_term_words(lemmas: Mapping[str, str], words: Iterable[str]) -> list[str]:
    """Return each form and then its headword, for the words of the terms that have a vector."""
    used = {lemmas.get(part, part) for word in words if " " in word for part in word.split()}
    return [word for pair in lemmas.items() if pair[1] in used for word in pair]
