"""A text encoder as a folder that sentence-transformers and model2vec open with no code of ours.

The tokenizer's normaliser does in regular expressions what `sentences.marking` does in kernels.
"""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Regex, Tokenizer, models, normalizers

from spembed.model.model import Model
from spembed.sentences.encoder import TextEncoder
from spembed.sentences.marking import ALONE, BREAKS, OPEN, REACH, Marker, negated
from spembed.sentences.tokens import Tokens
from spembed.version import __version__

_UNKNOWN, _NEGATED_UNIT = "[UNK]", "~<[^>]*>"
_MODULES = "models.StaticEmbedding", "models.Normalize"
_CARD = """\
---
library_name: sentence-transformers
pipeline_tag: sentence-similarity
tags: [sentence-transformers, model2vec, static-embeddings, spembed]
{language}---

# A static text encoder

spembed {version} made this model from {source}. A text's vector is the sum of its tokens' vectors,
in {width} dimensions and at length 1. The tokenizer marks the words after a negator, so "not
comfortable" lies near "uncomfortable".{teacher}

```python
from sentence_transformers import SentenceTransformer

SentenceTransformer("PATH OF THIS FOLDER").encode(["not comfortable", "uncomfortable"])
```

`model2vec.StaticModel.from_pretrained` opens the same folder.

It holds {tokens:,} tokens, made from the words of its text, and no sentence. Apart from negation
and terms it ignores word order. It suits sentences and short texts of its own field and language.
"""


def _any_of(phrases: Iterable[str]) -> str:
    """Return a pattern for the longest of some spelt phrases. None has a regex's own marks."""
    return "(?:" + ("|".join(sorted(phrases, key=len, reverse=True)) or "(?!)") + ")"


def _idiom_guards(marker: Marker) -> Iterator[str]:
    """Yield a pattern for each place in an idiom where a negator may start."""
    for idiom in marker.idioms:
        for at in (at for at, mark in enumerate(idiom) if mark == OPEN):
            rest = idiom[at:]
            if any(rest.startswith(one) or one.startswith(rest) for one in marker.negators):
                yield f"(?<={idiom[:at]}){rest}" if at else rest


def _replacements(marker: Marker) -> Iterator[tuple[str, str]]:
    yield from ((f"[{letter}]", usual) for letter, usual in marker.same)
    yield rf"[^\p{{L}}\p{{N}}\p{{M}}{ALONE}{BREAKS}]", " "
    yield f"[{BREAKS}]", " . "
    yield rf"(?<=[{ALONE}])|(?<=[^ ])(?=[{ALONE}]|\z)", " "
    yield from ((r"(?<=[^ .]) ", "> "), (r" (?=[^ .])", "<"), (" +", ""))
    negator, ender = _any_of(marker.negators), _any_of(marker.enders)
    yield f"(?={negator})(?!{_any_of(_idiom_guards(marker))}){negator}", "!"
    for done in range(REACH):
        yield rf"!(?:{_NEGATED_UNIT}){{{done}}}\K(?!{ender})<", "~<"
    # A negator that ends its clause reaches back, also over units that another has marked.
    ender = _any_of(OPEN + negated(one)[2:].replace("~", "~?") for one in marker.enders)
    unit = f"~?(?!{ender})<[^>]*>"
    yield rf"(?<!~)(?!{ender})<(?=[^>]*>(?:{unit}){{0,{REACH - 1}}}!(?:\.|\z))", "~<"


def tokenizer_of(tokens: Tokens) -> Tokenizer:
    """Return a tokenizer that gives the tokens of `Tokens.rows_in`. Its last is the unknown one."""
    scored = [*zip(tokens.strings, tokens.scores.tolist(), strict=True), (_UNKNOWN, 0.0)]
    tokenizer = Tokenizer(models.Unigram(scored, len(scored) - 1))
    steps = [normalizers.Prepend(" "), normalizers.NFKC(), normalizers.Lowercase()]
    steps += [normalizers.Replace(Regex(old), new) for old, new in _replacements(tokens.marker)]
    tokenizer.normalizer = normalizers.Sequence(steps)
    return tokenizer


def _card(model: Model, tokens: int, width: int) -> str:
    record, taught = model.saved and model.saved.record, ""
    if record and record.settings.get("teacher"):
        taught = f" It also learnt from {record.settings['teacher']}, whose licence applies too."
    return _CARD.format(
        language=f"language: {json.dumps(record.language)}\n" if record else "",
        source=f"{record.corpus.words:,} words of text" if record else "a file of word vectors",
        version=__version__, width=width, teacher=taught, tokens=tokens,
    )  # fmt: skip


def write_portable(model: Model, encoder: TextEncoder, folder: Path) -> tuple[int, int]:
    """Write an encoder into an empty folder, and return its numbers of tokens and dimensions."""
    rows = encoder.table[np.append(encoder.tokens.rows, -1)]
    save_file({"embedding.weight": rows}, folder / "model.safetensors")
    tokenizer_of(encoder.tokens).save(str(folder / "tokenizer.json"), pretty=False)
    records: dict[str, Any] = {
        "modules": [
            {"idx": at, "name": str(at), "path": path, "type": f"sentence_transformers.{kind}"}
            for at, (path, kind) in enumerate(zip(("", "1_Normalize"), _MODULES, strict=True))
        ],
        # model2vec reads the last two, and would otherwise cut a long text short.
        "config_sentence_transformers": {
            "similarity_fn_name": "cosine", "normalize": True, "max_length": None
        },
    }  # fmt: skip
    for name, record in records.items():
        (folder / f"{name}.json").write_text(json.dumps(record, indent=1))
    (folder / "README.md").write_text(_card(model, *rows.shape), "utf-8")
    return rows.shape
