import subprocess
import sys
from pathlib import Path

import pytest
from support import public_data, refused, run_json

GOLD = "w.n 1 a/1\nw.n 2 a/1\nw.n 3 b/1\nw.n 4 b/1\n"


def scored(key):
    Path("gold.key").write_text(GOLD)
    Path("mine.key").write_text(key)
    return "senses score gold.key mine.key"


@pytest.mark.parametrize(
    ("name", "fnmi", "fbc"),
    [
        ("ai-ku", 0.06504048, 0.39028514),
        ("unimelb", 0.05964340, 0.48252273),
        ("amrami2018", 0.11862883, 0.57270154),
        ("gold", 1, 0.99165635),
    ],
)
def test_scores_are_the_official_scorers(name, fnmi, fbc):
    keys = public_data("semeval2013/keys")
    found = run_json(f"senses score {keys}/gold.key {keys}/{name}.key")
    assert [found[key] for key in ("fnmi", "fbc", "avg")] == pytest.approx(
        [fnmi, fbc, (fnmi * fbc) ** 0.5], abs=1e-6
    )


def test_small_keys_score_as_worked_out():
    renamed = run_json(scored("w.n\t1\tx\r\n\r\nw.n 2 x/5 !! note\r\nw.n 3 y\r\nw.n 4 y"))
    assert (renamed["fnmi"], renamed["fbc"]) == (1, 1)
    lumped = run_json(scored(GOLD.replace("b/", "a/")))
    assert [lumped[key] for key in ("fnmi", "precision", "recall", "fbc")] == pytest.approx(
        [0, 1, 1 / 3, 0.5]
    )


@pytest.mark.parametrize("line", ["w.n 2", "w.n 2 a/much", "w.n 2 a/-1", "w.n 2 a/0", "w.n 2 /1"])
def test_a_malformed_key_is_named(line):
    refused(scored(f"w.n 1 a\n{line}\n"), "mine.key, line 2", "label/weight")


@pytest.mark.slow
def test_only_inducing_needs_the_extra():
    def without_extra(command):
        script = "import sys; sys.modules['transformers'] = None; import spembed.__main__"
        return subprocess.run(
            [sys.executable, "-c", script, *command.split()], capture_output=True, text=True
        )

    assert "AVG 1.0000" in without_extra(scored(GOLD)).stdout
    Path("text.txt").write_text("The bass swam in the lake.")
    failed = without_extra("senses induce bass text.txt --recipe amrami2018")
    assert (
        failed.returncode == 1
        and "spembed[senses]" in failed.stderr
        and "Traceback" not in failed.stderr
    )
