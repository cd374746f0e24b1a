"""What a program can rely on: names, signatures, flags and JSON keys.

At a release, run `python tests/surface.py > tests/saved/surface-COMMIT.json`.
"""

import contextlib
import dataclasses
import inspect
import json
import shlex
import tempfile
from pathlib import Path

from click.testing import CliRunner

import spembed
from spembed.cli.main import cli

SMALL_MODEL = "google/bert_uncased_L-2_H-128_A-2"
WORDS = [a + b for a in ("ba", "ko", "mi", "su") for b in ("la", "ne", "to", "ri")]
FILES = {
    "text.txt": "\n".join(
        f"the {a} and {b} is in it from {a} to {b} with{' of' * 1100}"
        for a in WORDS
        for b in WORDS
        if a != b
    ),
    "more.txt": "the bala and kone of it",
    "ratings.csv": "\n".join(
        f"{a},{b},{(7 * i + 3 * j) % 10}"
        for i, a in enumerate(WORDS)
        for j, b in enumerate(WORDS[:i])
    ),
    "task.xml": '<lexelt item="a.n"><instance id="1"><context><head>a</head></context>'
    "</instance></lexelt>",
    "gold.key": "a.n 1 sense",
    "patterns.txt": "X of Y",
}
COMMANDS = [
    "extract-patterns text.txt --language en",
    "add more.txt",
    "build --name other --recipe hybrid",
    "build --name window --recipe window --patterns patterns.txt",
    "build --beta -1",
    "models",
    "similar bala",
    "antonyms bala",
    "expand bala kone",
    "explain bala kone",
    "eval ratings.csv --name other --name sp-beta-1",
    "tune ratings.csv --recipe hybrid --folds 2",
    "export out.txt",
    "thesaurus out.json --threshold 0 --name window",
    "report out.html",
    "senses score gold.key gold.key",
    f"senses induce bala more.txt --model {SMALL_MODEL} --language en --save senses.json",
    "senses assign senses.json more.txt",
    f"senses semeval task.xml --key out.key --model {SMALL_MODEL}",
]


def parameters(name, function):
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        default = "required" if one.default is one.empty else repr(one.default)
        if one.kind is one.POSITIONAL_OR_KEYWORD:
            yield f"{name} argument {place}: {one.name}"
        yield f"{name} keyword {one.name}: {default}"


def members(name, value):
    yield name
    if inspect.isfunction(value):
        yield from parameters(name, value)
    elif inspect.isclass(value):
        yield from (f"{name} is {b.__name__}" for b in value.__mro__ if b.__module__ == "builtins")
        for key, member in inspect.getmembers(value):
            function = getattr(member, "fget", member)
            is_ours = str(getattr(function, "__module__", "")).startswith("spembed")
            if is_ours and (
                not key.startswith("_") or (inspect.isfunction(member) and "__" in key)
            ):
                yield from members(f"{name}.{key}", member)


def attributes(name, value):
    """Of the objects that the public functions return."""
    keys = [key for key in dir(value) if not key.startswith("_")]
    yield from (f"{name}.{key}" for key in keys)
    for key in keys:
        if inspect.ismethod(getattr(value, key)):
            yield from parameters(f"{name}.{key}", getattr(value, key))
    if dataclasses.is_dataclass(value):
        yield from json_keys(name, dataclasses.asdict(value))


def flags(name, command):
    yield name
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    for place, one in enumerate(arguments):
        yield f"{name} argument {place}: {one.nargs} {'required' if one.required else 'optional'}"
    for one in command.params:
        for flag in (*one.opts, *one.secondary_opts) if one not in arguments else ():
            takes = "nothing" if one.is_flag else one.type.name
            yield f"{name} {flag} takes {takes}: {'required' if one.required else 'optional'}"
    for key, inner in getattr(command, "commands", {}).items():
        yield from flags(f"{name} {key}", inner)


def json_keys(name, value):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{name}.{key}"
            yield from json_keys(f"{name}.{key}", inner)
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from json_keys(f"{name}[]", inner)


def results():
    for name, text in FILES.items():
        Path(name).write_text(text)
    for command in COMMANDS:
        done = CliRunner().invoke(cli, [*shlex.split(command), "--json"], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        yield from json_keys(f"JSON of `{command}`: ", json.loads(done.stdout))
    yield from json_keys("thesaurus file", [*json.loads(Path("out.json").read_text()).values()])
    workspace = spembed.Workspace()
    vectors = workspace.load()
    returned = {
        "vectors": vectors,
        "joint": spembed.JointModel(vectors, vectors),
        "workspace": workspace,
        "listed": workspace.models()[0],
        "explanation": vectors.explain("bala", "kone"),
        "evaluation": spembed.evaluate(vectors, "ratings.csv"),
        "senses": spembed.load_senses("senses.json"),
    }
    for name, value in returned.items():
        yield from attributes(name, value)


def surface():
    public = [fact for name in spembed.__all__ for fact in members(name, getattr(spembed, name))]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return sorted({*public, *flags("spembed", cli), *results()})


if __name__ == "__main__":
    print(json.dumps(surface(), indent=0))
