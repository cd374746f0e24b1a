"""The manual's commands and code run, page by page, and its links lead somewhere."""

import re
import shutil
from functools import partial
from pathlib import Path

import pytest
from support import ROOT, SMALL_MODEL, run, speech_files

from spembed.cli.main import cli
from spembed.embedding import pretrained, recipes
from spembed.embedding.recipes import Recipe
from spembed.embedding.teacher import Teacher
from spembed.senses import language_model

pytestmark = pytest.mark.slow

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FILES = {
    "more.txt": "Cats and dogs.",
    "new.txt": "He caught a bass in the lake.",
    "words.txt": "army\ncheap\nfreedom",
    "ratings.csv": "army,navy,7\nwar,peace,1\nfreedom,liberty,9",
    "task.xml": '<lexelt item="a.n"><instance id="1"><context><head>a</head></context>'
    "</instance></lexelt>",
    "gold.key": "a.n 1 sense",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def commands(page):
    lines = (line for block in blocks(page, "sh") for line in block.splitlines())
    return [line[8:] for line in lines if line.startswith("spembed ")]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if commands(page) or blocks(page, "python")],
    ids=lambda page: page.stem,
)
def test_a_page_runs(page, speeches, built, monkeypatch):
    if re.search("senses induce|SenseInducer|spembed build.*--pr", page.read_text()):
        pytest.importorskip("transformers", reason="needs the extra senses")
        load = language_model._load
        monkeypatch.setattr(language_model, "_load", lambda *_: load(SMALL_MODEL))
        small = pretrained.ENGLISH._replace(priors=(SMALL_MODEL,), teacher=SMALL_MODEL)
        monkeypatch.setattr(pretrained, "ENGLISH", small)
        monkeypatch.setattr(recipes, "Teacher", partial(Teacher, sentences=200, more_words=200))
        judged = Recipe.with_judge
        monkeypatch.setattr(
            Recipe, "with_judge", lambda *given: judged(*given).changing({"judge.pairs": 50})
        )
    if "to_gensim" in page.read_text():
        pytest.importorskip("gensim")
    fifth = speeches.read_bytes().splitlines()[::5]  # Each page builds from nothing.
    Path("corpus.txt").write_bytes(b"\n".join([*fifth, b"She plays the bass."]))
    Path("sample/speeches").mkdir(parents=True)
    for file in speech_files()[::4]:
        shutil.copy(file, "sample/speeches")
    shutil.copy(file.parent.parent / "metadata.csv", "sample")
    for name, text in FILES.items():
        Path(name).write_text(text)
    if "other.vec" in page.read_text():
        built.load("hybrid").export("other.vec", dim=20)

    for command in commands(page):
        if not re.search("^serve|--scheduler", command):  # Their own tests start servers.
            assert run(re.sub(r"sentence-transformers/\S+", SMALL_MODEL, command)).stdout
    exec("\n".join(blocks(page, "python")), {})


def test_every_command_is_shown():
    shown = "\n".join(command for page in PAGES for command in commands(page))
    names = [*cli.commands, *(f"senses {name}" for name in cli.commands["senses"].commands)]
    assert [name for name in names if not re.search(f"^{name}", shown, re.M)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall("^#+ (.*)", file.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
