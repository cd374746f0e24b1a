"""Put the report's data, style and script into one file."""

import base64
import hashlib
import json
import os
from importlib import resources
from pathlib import Path
from string import Template

from spembed.compute.runner import single_threaded_blas
from spembed.files.targets import write_text
from spembed.model.scorers import Model
from spembed.options import check_number
from spembed.queries import Similarities, behind
from spembed.tools.report.content import gather


def _asset(name: str) -> str:
    return (resources.files("spembed.tools.report") / name).read_text("utf-8")


def write_report(
    vectors: Similarities[Model], path: str | os.PathLike[str], *, words: int = 3000
) -> int:
    """Write a page on which the commonest `words` can be searched. Returns how many there are."""
    with single_threaded_blas():
        content = gather(behind(vectors), check_number("words", words, 1, 1_000_000, whole=True))
    script = _asset("report.js")
    page = Template(_asset("report.html")).substitute(
        # Without `<`, no text can end the element that holds it. The script only sets text.
        data=json.dumps(content, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
        style=_asset("report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    write_text(Path(path), [page])
    return len(content["entries"])
