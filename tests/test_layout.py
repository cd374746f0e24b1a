"""The lint rule for names, which ruff does not cover, and what a release says of itself."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, run

import spembed
from spembed.errors import import_extra


@pytest.mark.parametrize(
    ("source", "fault"),
    [("from a import _b", "private name _b"), ("import a", "")],
)
def test_private_imports_are_refused(source, fault):
    Path("b.py").write_text(source)
    command = [sys.executable, ROOT / "bin" / "check-names", "."]
    done = subprocess.run(command, capture_output=True, text=True)
    assert bool(done.returncode) == bool(fault) and fault in done.stderr


def test_the_version_is_the_same_everywhere():
    version, changelog = spembed.__version__, (ROOT / "CHANGELOG.md").read_text()
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text()
    newest, formats = re.search(r"^## (.*)\s+Reads the (formats [\w ]+)", changelog, re.M).groups()
    assert run("--version").stdout == f"spembed {newest}, which reads the saved {formats}\n"


def test_a_missing_extra_names_a_command_that_works_in_any_folder():
    with pytest.raises(spembed.SpembedError, match=r'python.* -m pip install "spembed\[plot]"'):
        import_extra("no_such_module", "plot", "A figure")
