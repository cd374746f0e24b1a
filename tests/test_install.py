"""The main commands, from an installed package outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from support import QUICK_COMPILING, ROOT, TINY, TINY_FLAGS, contents, speech_files

pytestmark = pytest.mark.slow

PROJECT = ["spembed", "patterns", "setup.cfg", "pyproject.toml", "README.md", "LICENSE"]
PROJECT += ["MANIFEST.in", "CITATION.cff", "bin"]


def from_wheel():
    """The wheel is made from the source archive, so that this is tried too."""
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "source"], check=True)
    with tarfile.open(next(Path("source/dist").glob("*.tar.gz"))) as archive:
        assert {"CITATION.cff", "quickstart"} <= {Path(name).name for name in archive.getnames()}
    return str(next(Path("source/dist").glob("*.whl")))


def from_git():
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], ["commit", "-m", "test"]):
        subprocess.run(["git", *identity, *command], cwd="source", check=True)
    return f"git+{Path('source').absolute().as_uri()}"


def test_a_wheel_and_a_git_url_install_the_same_working_package():
    Path("source").mkdir()
    for name in PROJECT:
        if (ROOT / name).is_dir():
            shutil.copytree(
                ROOT / name, f"source/{name}", ignore=shutil.ignore_patterns("__pycache__")
            )
        else:
            shutil.copy(ROOT / name, "source")
    for package, target in ((from_git, "from-git"), (from_wheel, "site")):
        options = ["--no-deps", "--no-build-isolation", "--no-compile", "--target", target]
        subprocess.run([sys.executable, "-m", "pip", "install", *options, package()], check=True)
    assert contents("from-git/spembed") == contents("site/spembed")
    shutil.rmtree("source")

    environment = {**os.environ, "PYTHONPATH": "site", **QUICK_COMPILING}

    def output(*command, **options):
        return subprocess.check_output(command, env=environment, text=True, **options)

    location = output(
        sys.executable, "-c", "import spembed.pattern_files as p; print(p.__path__[0])"
    )
    assert Path(location.strip()).resolve() == Path("site/spembed/pattern_files").resolve()
    shipped = {path.relative_to("site").as_posix() for path in Path("site").rglob("*")}
    files = (path for path in (ROOT / "spembed").rglob("*.*") if "__pycache__" not in path.parts)
    assert {path.relative_to(ROOT).as_posix() for path in files} <= shipped

    sample = speech_files()[0].parent
    read = ["extract-patterns", sample, "--metadata", sample.parent / "metadata.csv"]
    first = output("site/bin/spembed", *read, stderr=subprocess.STDOUT)
    assert "X and Y" in first and "Compiling for this computer" in first
    output("site/bin/spembed", "build", "--beta", "10")
    (result,) = json.loads(output("site/bin/spembed", "eval", "simlex999", "--json"))["results"]
    assert result["spearman"] > 0
    assert "transit" in output("site/bin/spembed", "changes", "year<1900", "year>1945")

    Path("tiny.txt").write_text(TINY)
    Path("prior.txt").write_text("cat 1 0 0\ndog 1 1 0\nhot 0 1 1\ncold 0 0 1\n")
    output("site/bin/spembed", "thesaurus", "rules.txt", "--search")
    assert "|0." in Path("rules.txt").read_text()
    helped = f"build tiny.txt --recipe hybrid --prior prior.txt {TINY_FLAGS} --json"
    assert json.loads(output("site/bin/spembed", *helped.split()))["settings"]["prior"]
    serve = ["site/bin/spembed", "serve", "--port", "0"]
    with subprocess.Popen(serve, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            asked = address.replace("/?", "/api/word?word=cats&")
            with build_opener(ProxyHandler({})).open(asked) as answer:
                assert json.load(answer)["word"] == "cat"
        finally:
            server.terminate()
