"""Read text once into a folder of shards: the text, its token ids and its line offsets.

A shard numbers its spellings by itself, so that any thread or machine can tokenise it alone. A
small table per shard then leads to the corpus's numbering.
"""

import hashlib
import re
import sys
import tempfile
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from spembed import progress
from spembed.arrays import Array
from spembed.numeric.jit import kernel
from spembed.runner import Runner
from spembed.storage.folders import DamagedError, Folder
from spembed.text import shards
from spembed.text.documents import FIELDS, INDEX, Documents, writing_documents
from spembed.text.formats.accounting import InputAccount
from spembed.text.formats.layout import SOFT_LINE_END
from spembed.text.intake import Intake
from spembed.text.sources import Sources
from spembed.text.stream import ESCAPE
from spembed.text.tags import Tags
from spembed.text.tokens.interning import PADDING, StringTable
from spembed.text.tokens.normaliser import Tokenization
from spembed.text.tokens.tokenizer import MAX_TOKEN_BYTES, find_tokens
from spembed.text.vocabulary import Vocabulary, build_vocabulary

SHARD_FILES = ("text-[0-9]*", "lines-*", "ids-*", "escaped-*", "spellings-*")
# What one distinct spelling costs at the peak, which is while the vocabulary is sorted.
BYTES_PER_SPELLING = 140
_PADDING = np.full(PADDING + 1, ord("\n"), np.uint8)


@dataclass(frozen=True)
class _Tokenized:
    spellings: Array
    counts: Array
    shard: dict[str, int]
    overlong: int


@kernel
def _redirect_overlong(starts: Array, ends: Array, line_end_at: int) -> int:
    """Point each overlong token of starts, ends: (n,) at a line end. Returns how many."""
    overlong = 0
    for token in range(len(starts)):
        if ends[token] - starts[token] > MAX_TOKEN_BYTES:
            starts[token], ends[token] = line_end_at, line_end_at + 1
            overlong += 1
    return overlong


@kernel
def _count_ids(ids: Array, counts: Array) -> None:
    """Add 1 to counts: (spellings,) for each of ids: (n,)."""
    for token in ids:
        counts[np.uint32(token)] += 1


def _save_text(folder: Folder, numbered: tuple[int, memoryview]) -> int:
    folder.save(f"text-{numbered[0]}", np.frombuffer(numbered[1], np.uint8))
    return numbered[0]


def _tokenize_shard(folder: Folder, tokenization: Tokenization, index: int) -> _Tokenized:
    text = folder.load(f"text-{index}")
    table = StringTable(min(len(text) // 4, 1 << 18))
    ids = []
    size = overlong = soft_lines = 0
    lines = []
    for part in shards.tiles(text, shards.TILE_BYTES):
        tile = text[part]
        starts, ends = find_tokens(tile, tokenization)
        line_ends = np.flatnonzero(tile == ord("\n"))
        line_tokens = np.searchsorted(starts, line_ends.astype(np.uint32))
        lines.append(np.column_stack([size + line_tokens, part.start + line_ends]))
        soft_lines += int(np.count_nonzero(tile == ord(SOFT_LINE_END)))
        overlong += _redirect_overlong(starts, ends, len(tile))
        ids.append(table.add_spans(np.concatenate([tile, _PADDING]), starts, ends))
        size += len(starts)
    folder.save_rows(f"lines-{index}", lines, np.int32, (2,))
    folder.save_rows(f"ids-{index}", (np.minimum(part, ESCAPE) for part in ids), np.uint16, ())
    folder.save_rows(f"escaped-{index}", (part[part >= ESCAPE] for part in ids), np.int32, ())
    counts = np.zeros(table.size, np.int64)
    for tile_ids in ids:
        _count_ids(tile_ids, counts)
    shard = {"bytes": len(text), "tokens": size, "lines": sum(map(len, lines)) + soft_lines}
    return _Tokenized(table.blob.copy(), counts, shard, overlong)


def _token_starts(
    folder: Folder, record: dict[str, Any], tokenization: Tokenization
) -> Iterator[tuple[int, int, Array]]:
    """Yield the first and last byte of each tile of a corpus, and where its tokens start in it."""
    offset = 0
    for index in range(len(record["shards"])):
        for part in shards.tiles(text := folder.load(f"text-{index}"), shards.TILE_BYTES):
            yield offset + part.start, offset + part.stop, find_tokens(text[part], tokenization)[0]
        offset += len(text)


def _stored_blocks(
    stored: Folder, record: dict[str, Any], advance: progress.Advance
) -> Iterator[bytes]:
    """Yield the text that a corpus's folder holds, checked against what was read into it."""
    found = stored.load_record("corpus")
    try:
        shards, sources = len(found["shards"]), found["sources"]
        ends = [int(source["offset"]) for source in sources[1:]] + [sys.maxsize]
        expected = [source["sha256"] for source in sources]
    except (KeyError, TypeError, ValueError) as error:
        raise DamagedError(stored.path, f"its list of shards lacks {error}") from error
    checksums, offset = [hashlib.sha256() for _ in ends], 0
    for shard in range(shards):
        text = stored.array(f"text-{shard}", (np.uint8,), (None,))
        while len(text):
            source = bisect_right(ends, offset)
            block, text = np.split(text, [min(ends[source] - offset, 1 << 20)])
            checksums[source].update(block.data)
            offset += len(block)
            advance(len(block))
            yield block.tobytes()
    if [checksum.hexdigest() for checksum in checksums] != expected:
        raise DamagedError(stored.path, "its text is not what was read")
    record["sources"], record["account"] = sources, found.get("account", {})
    record["marks_metadata"] = found.get("marks_metadata", False)


def read_corpus(
    sources: Sources,
    tokenization: Tokenization,
    folder: Folder,
    runner: Runner,
    extend: Folder | None = None,
) -> None:
    """Fill `folder` from the sources, after the shards of the corpus to `extend`."""
    before = Documents(extend) if extend else None
    record = extend.load_record("corpus") if extend else _new_record(tokenization)
    tags = Tags.load(extend)
    with writing_documents(folder) as documents:
        if before:
            documents.copy(before)
        intake = Intake(sources, record, documents, folder.path, tags)
        _fill(intake.blocks, sources.total_bytes(), record, folder, runner, extend)
    if sources.metadata:
        first_new = len(before) if before and sources.items else 0
        insist = "metadata" not in sources.options.remembered
        is_unmarked = not (sources.items or record.get("marks_metadata"))
        sources.metadata.join(
            folder, first_new, sources.account, insist=insist, is_unmarked=is_unmarked
        )
    account = InputAccount.from_record(record["account"]) + sources.account
    folder.save_record("corpus", record | {"account": vars(account)})
    tags.save(folder, _token_starts(folder, record, tokenization))
    _save_lemmas(supplied_lemmas(extend) + intake.lemmas, folder)


def read_again(stored: Folder, tokenization: Tokenization, folder: Folder, runner: Runner) -> None:
    """Fill `folder` from the text of another, whose tokens are out of date or damaged."""
    record = _new_record(tokenization)
    _fill(partial(_stored_blocks, stored, record), None, record, folder, runner, None)
    folder.link_from(stored, [stored.file(name).name for name in (INDEX, FIELDS)])
    Tags.load(stored).save(folder, _token_starts(folder, record, tokenization))
    _save_lemmas(supplied_lemmas(stored), folder)


@contextmanager
def read_aside(
    stored: Folder, tokenization: Tokenization, keep_case: bool, runner: Runner
) -> Iterator[Vocabulary]:
    """Yield the vocabulary of a stored text, tokenised again in a temporary folder."""
    with tempfile.TemporaryDirectory(prefix="spembed-", ignore_cleanup_errors=True) as scratch:
        text, words = (Folder(Path(tempfile.mkdtemp(dir=scratch))) for _ in range(2))
        read_again(stored, tokenization, text, runner)
        build_vocabulary(text, words, tokenization, keep_case)
        yield Vocabulary(text, words, tokenization, keep_case)


def _new_record(tokenization: Tokenization) -> dict[str, Any]:
    return {
        "shards": [],
        "sources": [],
        "account": {},
        "marks_metadata": True,
        "tokenization": msgspec.to_builtins(tokenization),
    }


def _save_lemmas(lemmas: Counter[tuple[str, str]], folder: Folder) -> None:
    folder.save_strings("lemmas", (f"{form}\t{lemma}\t{n}" for (form, lemma), n in lemmas.items()))


def supplied_lemmas(corpus: Folder | None) -> Counter[tuple[str, str]]:
    """Return how often the corpus's own files give each form each lemma."""
    lines = corpus.load_strings("lemmas") if corpus and corpus.has("lemmas") else []
    rows = (found for line in lines if (found := re.fullmatch(r"(.+)\t(.+)\t([0-9]{1,18})", line)))
    return Counter({(row[1], row[2]): int(row[3]) for row in rows})


def _fill(
    text: Callable[[progress.Advance], Iterator[bytes]],
    size: int | None,
    record: dict[str, Any],
    folder: Folder,
    runner: Runner,
    extend: Folder | None,
) -> None:
    tokenization = msgspec.convert(record["tokenization"], Tokenization)
    table, counts = StringTable(), np.zeros(0, np.int64)
    if extend:
        folder.link_from(extend, SHARD_FILES)
        table.add_blob(extend.load("spellings"))
        counts = extend.load("counts").copy()
    overlong = done = 0
    with progress.task("Reading text", size, "B") as advance:
        blocks = text(advance)
        numbered = enumerate(shards.cut_shards(blocks, shards.SHARD_BYTES), len(record["shards"]))
        saved = map(partial(_save_text, folder), numbered)
        for result in runner.distribute(partial(_tokenize_shard, folder, tokenization), saved):
            known = table.add_blob(result.spellings)
            needed = table.size * BYTES_PER_SPELLING + 3 * len(table.blob)
            done += result.shard["bytes"]
            # The rest of the text may bring as many new spellings again, for its size, and each
            # may get a vector.
            growth = 5 * max(1, (size or 0) / done)
            runner.require(needed, f"{table.size:,} distinct spellings so far", growth=growth)
            if table.size > len(counts):
                counts = np.pad(counts, (0, 2 * table.size - len(counts)))
            counts[known] += result.counts
            folder.save(f"spellings-{len(record['shards'])}", known)
            record["shards"].append(result.shard)
            overlong += result.overlong
    folder.save("spellings", table.blob)
    folder.save("counts", counts[: table.size])
    folder.save_record("corpus", record)
    if overlong:
        progress.log.warning(
            "Skipped %d run(s) of more than %d bytes without a space or punctuation.",
            *(overlong, MAX_TOKEN_BYTES),
        )
