"""The page, and the report that is that page with its data in one file."""

import base64
import hashlib
import json
import os
from importlib import resources
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from spembed.declaring import check_number
from spembed.explorer.content import NEIGHBOURS, EntryWriter, Item
from spembed.explorer.overview import findings, summary
from spembed.model.listing import SPARE, stand_ins
from spembed.model.model import Model
from spembed.model.queries import model_of
from spembed.numeric.nearest import nearest
from spembed.progress import log
from spembed.runner import Runner, single_threaded_blas
from spembed.storage.gate import Output
from spembed.vectors import Vectors

_SCRIPTS = "map", "common", "answers", "router", "word", "senses", "text", "review", "page"


def _asset(name: str) -> str:
    return (resources.files("spembed.explorer") / name).read_text("utf-8")


def page(content: dict[str, Any] | None) -> str:
    """Return the page's HTML. Without `content`, it asks the server that it came from."""
    script = "".join(_asset(f"{name}.js") for name in _SCRIPTS)
    return Template(_asset("page.html")).substitute(
        # Without `<`, no text can end the element that holds it. The script only sets text.
        data=json.dumps(content, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
        style=_asset("page.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        connections="'none'" if content else "'self'",
    )


def _entries(model: Model, rows: int, runner: Runner) -> list[Item]:
    spare = len(model.function_rows) + SPARE
    near, cosines = nearest(model.space, np.arange(rows), NEIGHBOURS + spare, runner)
    similar = {}
    for word, others, scores in zip(model.words, near, cosines, strict=False):
        kept = stand_ins(model, [word], others[others >= 0], NEIGHBOURS)
        similar[word] = [(model.words[others[at]], float(scores[at])) for at in kept]
    return EntryWriter(model).entries(similar, quotes=1)


def write_report(
    vectors: Vectors,
    path: str | os.PathLike[str],
    *,
    words: int = 3000,
    force: bool = False,
) -> int:
    """Write one self-contained HTML page about a model, and return how many words it has.

    Parameters
    ----------
    vectors
        The model. The page quotes its text, if it has that.
    path
        The file to write.
    words
        How many of the commonest words can be searched.
    force
        Whether to replace a file that is not spembed's own, untouched report.

    Returns
    -------
    int
        The number of words that can be searched.

    Examples
    --------
    >>> spembed.write_report(vectors, "report.html", words=50)
    50
    """
    model, runner = model_of(vectors), Runner.create()
    rows = min(check_number("words", words, 1, 1_000_000, whole=True), len(model.words))
    output = Output(Path(path), "report", force)
    output.check_suffix(output.path.suffix, (".html", ".htm"), "Name it .html.")
    with single_threaded_blas():
        entries, whole = runner.both(
            lambda: _entries(model, rows, runner),
            lambda: summary(model, rows) | findings(model, rows),
        )
    output.write_text([page({"overview": whole, "entries": entries})])
    if model.require_saved("A page").has_text:
        log.warning(
            "%s quotes sentences of your text, and names its files. For a page without them, "
            "run `spembed save FOLDER`, and then `spembed report FILE --name FOLDER`.",
            path,
        )
    return rows
