"""Train gensim's word2vec on a corpus once, and keep its vectors in a cache folder."""

import os
import re
import time
from collections.abc import Sequence
from pathlib import Path

from common import corpus_key
from gensim.models import Word2Vec
from xopen import xopen

EPOCHS = 5
WORD = re.compile(r"[^\W_]+(?:['-][^\W_]+)*")


def plain_words(files: Sequence[Path], cache: Path) -> Path:
    """Write the lower-cased words that gensim's `corpus_file` reads. Never timed."""
    target = cache / f"words-{corpus_key(files)}.txt"
    if not target.exists():
        cache.mkdir(parents=True, exist_ok=True)
        draft = target.with_suffix(".part")
        with draft.open("w", encoding="utf-8") as out:
            for file in sorted(files):
                with xopen(file, "rt", encoding="utf-8") as lines:
                    for line in lines:
                        words = WORD.findall(line.lower().replace("\u2019", "'"))
                        out.write(" ".join(words) + "\n")
        draft.replace(target)
    return target


def train(words: Path, *, skip_gram: bool, epochs: int) -> tuple[Word2Vec, float]:
    """Return the model and the seconds that five epochs take, scaled up from `epochs`."""
    model = Word2Vec(
        vector_size=300,
        window=2,
        negative=5,
        min_count=20,
        sample=1e-4,
        sg=int(skip_gram),
        workers=len(os.sched_getaffinity(0)),
        seed=1,
    )
    started = time.perf_counter()
    model.build_vocab(corpus_file=str(words))
    scanned = time.perf_counter()
    model.train(corpus_file=str(words), total_words=model.corpus_total_words, epochs=epochs)
    trained = time.perf_counter()
    return model, scanned - started + (trained - scanned) * EPOCHS / epochs


def word2vec(kind: str, files: Sequence[Path], cache: Path) -> Path:
    """Return the file of `skip-gram` or `cbow` vectors for this corpus."""
    target = cache / f"{kind}-{corpus_key(files)}.bin"
    if not target.exists():
        model, _ = train(plain_words(files, cache), skip_gram=kind == "skip-gram", epochs=EPOCHS)
        draft = target.with_suffix(".part")
        model.wv.save_word2vec_format(str(draft), binary=True)
        draft.replace(target)
    return target
