"""The lint rule for names, which ruff does not cover."""

import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT


@pytest.mark.parametrize(
    ("source", "fault"),
    [("from a import _b", "private name _b"), ("import a", "")],
)
def test_private_imports_are_refused(source, fault):
    Path("b.py").write_text(source)
    command = [sys.executable, ROOT / "bin" / "check-names", "."]
    done = subprocess.run(command, capture_output=True, text=True)
    assert bool(done.returncode) == bool(fault) and fault in done.stderr
