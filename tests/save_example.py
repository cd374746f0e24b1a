"""Write tests/saved/format-N.zip for a new format. Never write a released one again."""

import contextlib
import json
import shutil
import tempfile
import zipfile
from pathlib import Path

from support import TINY, TINY_OPTIONS

import spembed
from spembed.model.record import FORMAT

SAVED = Path(__file__).absolute().with_name("saved")

with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    zipfile.ZipFile(SAVED / "format-1.zip").extract("senses.json")
    workspace, answers = spembed.Workspace("workspace"), {}
    for recipe in ("sp", "hybrid"):
        model = workspace.build(TINY.splitlines(), recipe=recipe, **TINY_OPTIONS)
        answers[model.name] = {
            "similarity": model.similarity("cats", "cows"),
            "antonyms": [word for word, _ in model.antonyms("hot")],
            "count": model.explain("cats", "dogs").count,
        }
    Path("answers.json").write_text(json.dumps(answers))
    shutil.make_archive(str(SAVED / f"format-{FORMAT}"), "zip")
