"""Kills, full disks, rival writers and damaged files."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from support import (
    QUICK_COMPILING,
    ROOT,
    SPEMBED,
    TINY,
    TINY_FLAGS,
    TINY_OPTIONS,
    arrays,
    contents,
    invoke,
    refused,
    run,
)

import spembed
from spembed.model.queries import model_of

pytestmark = pytest.mark.slow

STAGES = Path("spembed-work/spembed-stages")


def start(command, **options):
    pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*SPEMBED, *command.split()], text=True, **pipes, **options)


def wait_for(process, found):
    while not (result := found()):
        assert process.poll() is None, process.communicate()
        time.sleep(0.002)
    return result


def leftovers():
    return [*Path().rglob("draft-*"), *Path().rglob("*.sp.part")]


def test_kills_lose_no_model_and_no_finished_stage(tiny, speeches, built):
    command = f"build {speeches} --recipe hybrid --min-count 20"
    expected, finished = arrays(tiny), {}
    for stage in ("text", "templates", "pairs", "windowblock"):
        known = set(STAGES.iterdir())
        process = start(command)
        new = wait_for(process, lambda: set(STAGES.glob(f"*-{stage}-*")) - known)  # noqa: B023
        process.send_signal(signal.SIGKILL)
        process.communicate()
        finished.update({path: path.stat().st_ino for path in new})
        assert arrays(spembed.Workspace().load()) == expected and leftovers()
    run(command)
    assert {path: path.stat().st_ino for path in finished} == finished and not leftovers()
    assert arrays(spembed.Workspace().load()) == arrays(built.load("hybrid"))


def test_a_kill_while_a_model_is_replaced_leaves_the_old_one(tiny):
    script = (
        "import os, spembed, spembed.embedding.pipeline as building\n"
        "building.save_space = lambda *_: os.kill(os.getpid(), 9)\n"
        "spembed.Workspace().build(name='hybrid-beta10', beta=1, "
        "patterns='schwartz2015', min_count=1)"
    )
    expected = arrays(tiny)
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert arrays(spembed.Workspace().load()) == expected
    run(f"build {TINY_FLAGS} --name other")
    assert len(list(Path("spembed-work/models/hybrid-beta10").glob("data-*"))) == 1


def test_ctrl_c_stops_a_command_that_would_never_end(tiny):
    expected = arrays(tiny)
    with subprocess.Popen(["yes", "cats and dogs"], stdout=subprocess.PIPE) as endless:
        process = start(
            "extract-patterns -",
            stdin=endless.stdout,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        wait_for(process, lambda: list(STAGES.glob("draft-*/ids-1.*")))
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
        endless.kill()
    assert process.returncode == 130 and "Interrupted" in errors and "Traceback" not in errors
    assert arrays(spembed.Workspace().build(**TINY_OPTIONS)) == expected and not leftovers()


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("build {} --name hybrid-beta10", 1 << 20),
        ("export out.txt", 100),
        ("thesaurus out.txt --kinds related --threshold 0", 50),
    ],
)
def test_a_write_error_loses_nothing(tiny, speeches, command, limit):
    run(command.format(f"tiny.txt {TINY_FLAGS}"))
    before = contents(".")
    process = start(
        command.format(speeches),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    errors = process.communicate()[1]
    assert process.returncode == 1 and "Free some disk space" in errors
    assert "Traceback" not in errors and contents(".") == before


def test_two_writers_take_turns_while_a_reader_queries(built, speeches):
    run(f"build {speeches} --min-count 20 --name m")
    writers = [start(f"build {speeches} --min-count {least} --name m") for least in (5, 20)]
    sizes = set()
    while any(writer.poll() is None for writer in writers):
        model = spembed.Workspace().load()
        assert len(model.most_similar("war")) == 10
        sizes.add(len(model))
    assert [writer.communicate() and writer.returncode for writer in writers] == [0, 0]
    assert len(built.load("hybrid")) in sizes and not leftovers()
    spembed.Workspace().remove("m")  # Or the next build would be aligned to it.
    assert arrays(spembed.Workspace().build(min_count=20)) == arrays(built.load("hybrid"))


def damages(array):
    yield array[: len(array) // 2]
    yield array.astype(np.float64)
    yield array.reshape(1, -1)
    if array.dtype.kind == "i":
        yield np.full_like(array, np.iinfo(array.dtype).max)
        yield np.full_like(array, -7)


@pytest.mark.parametrize("recipe", ["sp", "hybrid"])
def test_a_strangers_model_gives_an_answer_or_a_message(tiny, recipe):
    run(f"build {TINY_FLAGS} --recipe {recipe} --name ./m")
    refusals = 0
    for file in Path("m").glob("data-*/*.npy"):
        original = np.load(file)
        for damaged in damages(original):
            file.unlink()
            np.save(file, damaged)
            for command in (
                "similar cat",
                "antonyms hot",
                "explain cat dog",
                "thesaurus t",
                "export e",
            ):
                result = invoke(f"{command} --name ./m --json")
                assert result.exit_code == 0 or result.stderr.count("Error: ") == 1
                refusals += "damaged" in result.stderr
        np.save(file, original)
    assert refusals > 100


def test_a_strangers_model_runs_no_code(tiny):
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("sprung",)

    np.save(model_of(tiny).saved.files.file("vectors"), np.array([Trap()]), allow_pickle=True)
    refused("similar cat", "vectors", "damaged")
    assert not Path("sprung").exists()


def test_a_read_only_install_and_home_work(tmp_path):
    # A file where each cache folder should be stops root from writing too.
    shutil.copytree(ROOT / "spembed", "site/spembed", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(ROOT / "patterns", "site/spembed/pattern_files")
    for package in Path("site").rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    Path("home").touch()
    environment = {"PYTHONPATH": "site", "HOME": str(tmp_path / "home"), **QUICK_COMPILING}
    process = start(f"build - {TINY_FLAGS}", stdin=subprocess.PIPE, env=environment)
    assert "Built hybrid-beta10" in process.communicate(TINY)[0]
    assert not list(tmp_path.rglob("*.nbi"))
