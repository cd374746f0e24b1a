"""Public names and flags are documented, their examples run, and the reference is current."""

import doctest
import inspect
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import click
import pytest
from support import ROOT, refused, speech_files

import spembed
from spembed.cli.main import cli


def public_functions():
    for name in set(spembed.__all__) - {"__version__"}:
        public = getattr(spembed, name)
        if inspect.isfunction(public):
            yield public
        for own, member in inspect.getmembers(public, inspect.isfunction):
            is_made_by_users = name in ("Workspace", "JointModel", "SenseInducer")
            is_public = own[0] != "_" or (own == "__init__" and is_made_by_users)
            if is_public and member.__module__.startswith("spembed"):
                yield member


FUNCTIONS = sorted(set(public_functions()), key=lambda function: function.__qualname__)


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__qualname__)
def test_a_public_function_documents_its_parameters_result_and_an_example(function):
    text, signature = inspect.getdoc(function), inspect.signature(function)
    listed = text.partition("Parameters\n")[2].partition("Returns\n")[0].partition("Examples\n")[0]
    named = {name for line in re.findall(r"^\w.*", listed, re.M) for name in line.split(", ")}
    assert named == set(signature.parameters) - {"self"}
    assert ("Returns\n---" in text) == (signature.return_annotation is not None)
    assert ">>> " in text


@pytest.mark.slow
def test_the_examples_run(speeches):
    Path("corpus.txt").write_bytes(speeches.read_bytes()[: 4 << 20].rpartition(b"\n")[0])
    Path("gold.key").write_text("a.n 1 sense\na.n 2 sense")
    Path("task.xml").write_text(
        '<lexelt item="a.n"><instance id="1"><context><head>a</head></context></instance></lexelt>'
    )
    folder, workspace = speech_files()[0].parent, spembed.Workspace()
    names = {"vectors": workspace.build(folder, metadata=folder.with_name("metadata.csv"))}
    inducer = spembed.SenseInducer(recipe="mixture", clusters=2)
    names |= {"spembed": spembed, "workspace": workspace, "inducer": inducer}
    names["senses"], runner = inducer.induce("bank"), doctest.DocTestRunner()
    for function in FUNCTIONS:
        if function.__name__ != "to_gensim" or find_spec("gensim"):
            text, name = inspect.getdoc(function), function.__qualname__
            runner.run(doctest.DocTestParser().get_doctest(text, dict(names), name, None, 0))
    assert runner.tries >= len(FUNCTIONS) - 1 and not runner.failures


def commands(command):
    inner = getattr(command, "commands", {}).values()
    return [one for some in inner for one in commands(some)] or [command]


@pytest.mark.parametrize("command", commands(cli), ids=lambda command: command.name)
def test_help_is_in_sentences_and_gives_each_default(command):
    for flag in (one for one in command.params if isinstance(one, click.Option)):
        assert re.fullmatch(r"[A-Zα-ω].*\.(  \[default: .+\])?", flag.help), flag.help
        assert flag.required or "[default: " in flag.help


@pytest.mark.slow
def test_the_reference_is_current():
    subprocess.run([sys.executable, ROOT / "bin" / "write-reference", "."], check=True)
    for name in ("reference.md", "options.md"):
        assert Path(name).read_text() == (ROOT / "docs" / name).read_text(), "run write-reference"


def test_an_error_names_an_option_as_its_caller_does(tiny):
    refused("build --min-count 99", "--min-count 99 keeps no words")
    with pytest.raises(spembed.SpembedError, match=r"^min_count=99 keeps no words"):
        spembed.Workspace().build(min_count=99)
    with pytest.raises(spembed.UnknownWordError, match="no vector for '--top 5'"):
        tiny.most_similar("--top 5")
    with pytest.raises(TypeError, match="min_cuont"):
        spembed.Workspace().build(min_cuont=1)
