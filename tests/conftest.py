import os

import pytest
from hypothesis import HealthCheck, settings
from support import TINY, TINY_OPTIONS, speech_files

import spembed

os.environ.setdefault("OMP_NUM_THREADS", "1")  # The tests run side by side.

# No deadline, because a kernel's first call compiles it.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "speeches" in item.fixturenames:  # They take a build of two million words.
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SPEMBED_WORKDIR", raising=False)


@pytest.fixture
def tiny(tmp_path):
    """A ten-line text, with a model of it in the default workspace."""
    file = tmp_path / "tiny.txt"
    file.write_text(TINY)
    return spembed.Workspace().build(file.name, **TINY_OPTIONS)


@pytest.fixture(scope="session")
def speeches(tmp_path_factory):
    """Two million words of real text."""
    file = tmp_path_factory.mktemp("text") / "speeches.txt"
    file.write_bytes(b"\n".join(path.read_bytes() for path in speech_files()))
    return file


@pytest.fixture(scope="session")
def built(speeches, tmp_path_factory):
    """A workspace of the speeches with a model named after each recipe. Tests only read it."""
    workspace = spembed.Workspace(tmp_path_factory.mktemp("built"))
    workspace.extract_patterns(speeches)
    for recipe in ("schwartz2015", "window", "sp", "hybrid"):
        workspace.build(recipe=recipe, name=recipe, min_count=20)
    return workspace


@pytest.fixture(params=["sp", "hybrid", "schwartz2015", "window"])
def model(built, request):
    return built.load(request.param)
