"""The entries that a file held before. They stay unless the evidence has turned against them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from spembed.model.model import Model
from spembed.model.verdicts import verdict_on
from spembed.storage.targets import is_stream, target_file
from spembed.thesaurus.entries import ABBREVIATION, Entries, Entry, Thesaurus

# An entry goes if its cosine falls below this share of the one that it shipped with.
LEAST_SHARE = 0.5


class Shipped(msgspec.Struct):
    """A file's entries, and a digest of the options that chose them."""

    options: str
    entries: dict[str, list[Entry]]


def _record_of(output: Path) -> Path:
    return output.with_name(f".{output.name}.shipped.json")


def read_shipped(output: Path) -> Shipped | None:
    """Return what was last written to a thesaurus's file, if that is still there."""
    with suppress(OSError, msgspec.DecodeError):
        if output.is_file():
            return msgspec.json.decode(_record_of(output).read_bytes(), type=Shipped)
    return None


def note_shipped(thesaurus: Thesaurus, output: Path) -> None:
    """Keep a thesaurus's entries, without their sentences, in a hidden file beside its own."""
    if not is_stream(output):
        bare = {w: [replace(e, evidence="", forms=()) for e in es] for w, es in thesaurus.items()}
        with target_file(_record_of(output)) as out:
            out.write(msgspec.json.encode(Shipped(thesaurus.options, bare)))


def _pairs(entries: Entries) -> dict[tuple[str, str], Entry]:
    return {(word, entry.word): entry for word, listed in entries.items() for entry in listed}


def lapsed(before: Entries, now: Entries) -> Iterator[tuple[str, Entry]]:
    """Yield the earlier entries that only a threshold may have taken away.

    A review decides its own entries, and an abbreviation goes only when the text defines it anew.
    """
    for word, entry in missing_from(now, before):
        is_expansion = entry.weight is not None and not entry.confidence
        if entry.confirmed_by != "review" and entry.kind != ABBREVIATION and not is_expansion:
            yield word, entry


def is_refuted(model: Model, word: str, entry: Entry, cosine: float) -> bool:
    """Return whether a model holds a shipped pair to be opposites, or no longer alike."""
    rows = model.lookup.find(word), model.lookup.find(entry.word)
    if rows[0] is None or rows[1] is None:
        return False
    verdict = verdict_on(model, word, entry.word)
    is_denied = verdict and any(one is not None and one < 0.5 for one in verdict.entails)
    return (
        cosine < LEAST_SHARE * entry.score
        or (model.saved is not None and rows[1] in model.sure_opposites(rows[0])[0])
        or (entry.confirmed_by == "judge" and bool(is_denied))
    )


def missing_from(these: Entries, those: Entries) -> list[tuple[str, Entry]]:
    """Return the headwords and entries of `those` that `these` lack."""
    known = _pairs(these)
    return [(pair[0], entry) for pair, entry in _pairs(those).items() if pair not in known]
