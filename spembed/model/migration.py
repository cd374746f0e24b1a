"""The one place that knows the formats of earlier releases.

A workspace and its models are rewritten when they are first opened. Each model changes by one
rename and the manifest last, so after a kill the next command goes on from there. A model that
lies elsewhere, or cannot be written, is upgraded in memory and its files stay as they are.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import accumulate
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from spembed.arrays import Array, inverse
from spembed.errors import SpembedError
from spembed.model import folder
from spembed.model.privacy import TEXT_FILES, public_settings, used_term_words
from spembed.model.record import FORMAT, ModelRecord, checked_record, read_stored_record
from spembed.model.token_tables import RARE, save_token_tables
from spembed.numeric import spaces
from spembed.progress import log
from spembed.runner import Runner
from spembed.storage import folders, manifest
from spembed.storage.folders import MANIFEST, MODEL_RECORD, MODELS, DamagedError, Folder
from spembed.storage.lock import attempt, locked
from spembed.storage.snapshot import Snapshot
from spembed.storage.targets import write_json
from spembed.storage.transaction import LOCK, Transaction
from spembed.text.documents import FIELDS, INDEX

_FORMAT_1_RECORD: dict[str, Any] = {
    "recipe": None,
    "same": [],
    "terms": 0,
    "sure_opposite": 0.5,
    "fingerprint": "",
}
_FORMAT_1_TOKENIZATION = {"version": 1}
_FORMAT_ERRORS = KeyError, TypeError, ValueError, IndexError, AttributeError, OverflowError


@contextmanager
def _errors_as_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except SpembedError:
        raise
    except _FORMAT_ERRORS as error:
        raise DamagedError(path, f"it does not fit its format: {error!r}") from error


def _located(name: str, workspace: Path | None) -> str:
    """Return where a source's file probably is: older formats kept only its name as typed.

    Nothing rests on this. Text is deleted only if the file there has its content.
    """
    bases = [workspace.absolute().parent, Path()] if workspace else [Path()]
    places = [os.path.realpath(Path(base, name)) for base in bases]
    return next(filter(os.path.isfile, places), places[0])


def _upgraded_text(text: Folder, workspace: Path | None) -> dict[str, Any]:
    """Return the corpus's record, and its documents: each file, and each line of a file of
    records.
    """
    record = text.load_record("corpus")
    sources = record["sources"]
    starts = [offsets := np.array([source["offset"] for source in sources], np.int64)]
    holds_records = np.array([bool(source.get("records")) for source in sources])
    edges = list(accumulate((shard["bytes"] for shard in record["shards"]), initial=0))
    for shard in range(len(edges) - 1) if holds_records.any() else ():
        lines = edges[shard] + 1 + text.load(f"lines-{shard}")[:, 1].astype(np.int64)
        is_record = holds_records[np.searchsorted(offsets, lines, "right") - 1]
        starts.append(lines[is_record & (lines < edges[-1])])
    documents = np.unique(np.concatenate(starts))
    for source in sources:
        source["path"] = _located(source["name"], workspace)
    record.setdefault("tokenization", record.pop("writing", _FORMAT_1_TOKENIZATION))
    return {
        "corpus": {"account": {"files": len(sources)}} | record,
        INDEX: np.column_stack([documents, np.zeros_like(documents)]),
        FIELDS: np.empty(0, np.uint8),
    }


def _format_1_neutral(record: ModelRecord, files: Snapshot) -> dict[str, Array]:
    """Return the rows at beta = 0 of a sparse model of format 1, which did not save them."""
    from scipy import sparse

    from spembed.numeric.ppmi import drop_rare_pairs, ppmi
    from spembed.patterns.pairs import PairCounts

    def texts(role: str) -> list[str]:
        return [entry.pattern for entry in record.patterns if entry.role == role]

    settings, size = record.settings, record.counted_rows
    patterns = list(dict.fromkeys(entry.pattern for entry in record.patterns))
    counts = PairCounts(files, patterns, size, files.indices("rows", (record.vocabulary,), 0, size))
    rows = ppmi(
        counts.matrix([text for text in texts("symmetric") if text not in texts("antonym")])
    )
    for role, weight in settings["weights"].items():
        related = drop_rare_pairs(counts.matrix(texts(role)), settings["antonym_floor"])
        rows = rows + np.float32(weight) * ppmi(related)
    if settings["own_weight"]:  # A thin row also got a column that no other row has.
        own = np.float32(settings["own_weight"]) * spaces.row_lengths(rows)
        rows = rows + sparse.diags_array(own, format="csr")
        fair, partners = min(16, 0.1 * spaces.usual_partners(rows)), np.diff(rows.indptr) - 1
        excess = np.maximum((fair * inverse(partners)) ** 2 - 1, 0)
        padding = sparse.diags_array(spaces.row_lengths(rows) * np.sqrt(excess), format="csr")
        rows = spaces.unit(sparse.hstack([rows, padding], format="csr", dtype=np.float32))
    parts = {"pointers": rows.indptr, "columns": rows.indices, "values": rows.data}
    return {f"neutral-{name}": array for name, array in parts.items()}


def upgraded(path: Path, stored: dict[str, Any], files: Snapshot) -> tuple[ModelRecord, Snapshot]:
    """Return the record and files of a model of format 1 or 2, as today's format has them."""
    with _errors_as_damage(path / MODEL_RECORD):
        is_first = stored["format"] == 1
        settings = {"prior": [], "prior_weight": None} | stored["settings"]
        changes = {
            "format": FORMAT,
            "settings": public_settings(settings),
            "tokenization": stored.get("writing", _FORMAT_1_TOKENIZATION),
            "recipe": public_settings(stored.get("recipe")),
            "hides_opposites": not is_first and settings["beta"] > 0,
            "has_variants": not is_first,
            "neutral_is_finished": not is_first and bool(settings["dim"]),
        }
        record = checked_record(path, _FORMAT_1_RECORD | stored | changes)
        changed: dict[str, Any] = {"private": {"prior": settings["prior"], "model": path.name}}
        if files.has("term_words"):
            listed, words = files.load_strings("term_words"), files.load_strings("words")
            lemmas = dict(zip(listed[::2], listed[1::2], strict=False))
            changed["term_words"] = folders.as_lines(used_term_words(lemmas, words))
        if not files.has_record("corpus"):
            return record, files.changed(changed)
        run = files.array("pairs", (np.int64,), (None, 4))
        changed |= {"pairs": run[:, :2], "places": run[:, 2:]}
        files = files.changed(changed | _upgraded_text(files, folder.workspace_around(path)))
        if is_first and settings["beta"] and not files.has("neutral"):
            files = files.changed(_format_1_neutral(record, files))
        return record, files


@contextmanager
def _if_writable(lock: Path, *, wait: bool) -> Iterator[bool]:
    """Yield whether the lock is held. What cannot be written is read as it is."""
    with ExitStack() as stack:
        is_locked = False
        with suppress(OSError):
            if wait and os.access(lock.parent, os.W_OK):
                stack.enter_context(locked(lock))
                is_locked = True
            elif os.access(lock.parent, os.W_OK) and (held := attempt(lock)):
                stack.callback(held.release)
                is_locked = True
        with suppress(OSError):  # A query needs no room on the disk.
            yield is_locked


def migrate_model(path: Path, workspace: Path, *, wait: bool) -> None:
    """Rewrite an older model of this workspace, moving its text out of its folder."""
    if not folder.lies_in(workspace, path):
        return
    with _if_writable(path / folder.LOCK, wait=wait) as is_locked:
        stored = read_stored_record(path)
        if not is_locked or stored["format"] == FORMAT:
            return
        log.info("Migrating the model %s from format %d to %d.", path, stored["format"], FORMAT)
        old, built_at = Folder(path / stored["data"]), (path / MODEL_RECORD).stat().st_mtime_ns
        original = Snapshot(old.path)
        record, files = upgraded(path, stored, original)

        def fill(data: Folder, text: Folder) -> ModelRecord:
            for out, is_text in ((data, False), (text, True)):
                files.selected(TEXT_FILES, matching=is_text).copy_into(out, linking=original)
            return msgspec.structs.replace(record, origin=folder.origin_of(workspace, path))

        folder.write_locked_model(path, fill, workspace)
        os.utime(path / MODEL_RECORD, ns=(built_at, built_at))  # Models are listed by age.


def migrate_workspace(path: Path, *, wait: bool) -> None:
    """Bring an older workspace up to date. Without `wait`, only if that is possible now."""
    if manifest.read_manifest(path).format == manifest.FORMAT:
        return

    with _if_writable(path / LOCK, wait=wait) as is_locked:
        if not is_locked or (older := manifest.read_manifest(path).format) == manifest.FORMAT:
            return
        log.warning(
            "Migrating the workspace %s from format %d to %d. Its models give the same answers, "
            "but earlier releases will no longer read it.",
            *(path, older, manifest.FORMAT),
        )
        for file in sorted(path.glob(f"{MODELS}/*/{MODEL_RECORD}")):
            if folder.lies_in(path, file.parent):
                with suppress(SpembedError):  # A damaged model is named when it is asked for.
                    migrate_model(file.parent, path, wait=True)
                folder.clean_after_kill(file.parent, path)
        held = Transaction(path, Runner())
        held.remove_drafts()
        if text := held.stored_text():
            with suppress(DamagedError), _errors_as_damage(text.path):
                _migrate_text(text, held.manifest, path)
        held.remove_all_but_text()
        held.manifest.format = manifest.FORMAT
        write_json(path / MANIFEST, msgspec.to_builtins(held.manifest))


def _migrate_text(text: Folder, current: manifest.Manifest, workspace: Path) -> None:
    arrays = _upgraded_text(text, workspace)
    record = arrays.pop("corpus")
    for name, array in arrays.items():
        text.save(name, array)
    text.save_record("corpus", record)
    inputs = (current.patterns or {}).get("inputs") or [None]
    if inputs[0] == current.corpus:  # Edits to patterns.txt now go with the text's content.
        inputs[0] = manifest.text_digest(record)


def with_token_ids(
    files: Snapshot, record: ModelRecord, find: Callable[[str], int | None]
) -> Snapshot:
    """Return an older model's files with the token ids that it lacks, tokenised again in memory."""
    from spembed.text.reader import read_aside

    with read_aside(files, record.tokenization, record.keep_case, Runner.create()) as vocabulary:
        text = vocabulary.corpus
        rows = map(find, vocabulary.names(np.arange(len(vocabulary.counts))))
        row_of_type = np.array([RARE if row is None else row for row in rows])
        save_token_tables(text, vocabulary, row_of_type)
        whole = files.changed({})
        whole.contents |= Snapshot(text.path).selected(TEXT_FILES, matching=True).contents
        return whole
