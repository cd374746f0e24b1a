"""Write the examples in tests/saved for a new format. Never write a released one again."""

import contextlib
import json
import shutil
import tempfile
import zipfile
from pathlib import Path

from support import SMALL_MODEL, TINY, TINY_OPTIONS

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
    uses = [
        f"{start} {end}"
        for start in (
            "We caught trout and bass, fish in the lake",
            "He plays bass guitar in a band",
        )
        for end in ("today.", "at times.", "and so on.", "as well.")
    ]
    workspace = spembed.Workspace("senses")
    workspace.build(uses, **TINY_OPTIONS)
    for recipe, source in (("mixture", None), ("states", SMALL_MODEL)):
        inducer = spembed.SenseInducer(source, recipe=recipe, clusters=2, workdir="senses")
        inducer.induce("bass").save(SAVED / f"senses-2-{recipe}.json")
