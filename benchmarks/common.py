"""What the benchmark scripts share."""

import argparse
import hashlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from xopen import xopen

import spembed
from spembed.arrays import unit_rows
from spembed.embedding.pipeline import build_model
from spembed.embedding.recipes import Recipe
from spembed.evaluation.datasets import Ratings, load_dataset
from spembed.model.hub import Checkpoint
from spembed.model.model import Model
from spembed.model.priors.encoder import Encoder
from spembed.model.queries import model_of
from spembed.numeric.spaces import space_of
from spembed.options import BuildOptions, ReadOptions, RuntimeOptions
from spembed.runner import Runner


def parser(
    description: str | None, *, corpus: bool = True, ratings: bool = False
) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    if corpus:
        arguments.add_argument("corpus", nargs="+", type=Path, help="text files")
    arguments.add_argument(
        "--cache", type=Path, default=Path("benchmark-cache"), help="for workspaces and peers"
    )
    if ratings:
        arguments.add_argument("--ratings", type=Path, required=True, help="their folder")
    return arguments


def add_other_texts(arguments: argparse.ArgumentParser) -> None:
    arguments.add_argument("--bio", type=Path, help="a file of biology papers")
    for language in ("italian", "russian", "german"):
        arguments.add_argument(f"--{language}", type=Path, help="a file in that language")


def read_rows(name: str, separator: str | None = None) -> list[list[str]]:
    """The cells of a file of labels in this folder."""
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    return [line.split(separator) for line in lines if not line.startswith("# ")]


def stopwatch(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def drawn(items: Iterable, size: int = 100) -> list:
    """A sample that keeps most of its members when the items change a little."""
    return sorted(items, key=lambda item: hashlib.sha256(repr(item).encode()).digest())[:size]


def count_labels(sample: Iterable[Sequence[str]], file: str, wanted: str) -> str:
    """How many have a label. Those that lack any are printed, to be read and added to the file."""
    labels = {tuple(row[:-1]): row[-1] for row in read_rows(file, "\t")}
    found = {item: labels.get(item) for item in map(tuple, sample)}
    if lacking := [" / ".join(item) for item, label in found.items() if not label]:
        print(f"No label in {file}:", "; ".join(lacking), file=sys.stderr)
    return f"{list(found.values()).count(wanted)} of {len(found) - len(lacking)}"


def encoder_of(name: str) -> Encoder:
    return Encoder(Checkpoint(name, "prior", "prior", ""))


def encoded(encoder: Encoder, words: Sequence[str]) -> np.ndarray:
    places, rows = map(np.concatenate, zip(*encoder.encode(words, Runner.create()), strict=True))
    return rows[np.argsort(places), :-1]


def words_of(*sets: Ratings) -> list[str]:
    return sorted({w.replace(" ", "_") for data in sets for pair in data.pairs for w in pair})


def prior_alone(name: str, *sets: Ratings) -> spembed.Vectors:
    """An encoder's own vectors for the rated words."""
    words = words_of(*sets)
    return spembed.Vectors(Model(words, space_of(unit_rows(encoded(encoder_of(name), words)))))


def corpus_key(files: Sequence[Path]) -> str:
    described = "|".join(f"{file.name}:{file.stat().st_size}" for file in sorted(files))
    return hashlib.sha256(described.encode()).hexdigest()[:12]


def workspace_of(files: Sequence[Path], cache: Path) -> spembed.Workspace:
    """A workspace that has read these files, kept between runs."""
    workspace = spembed.Workspace(cache / f"workspace-{corpus_key(files)}")
    workspace.extract_patterns(files)
    return workspace


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, ready for the docs."""
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        cells = (f"{c:.3f}" if isinstance(c, float) else "" if c is None else str(c) for c in row)
        print(f"| {' | '.join(cells)} |", flush=True)


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mib: int
    output: str
    error: str

    @property
    def json(self) -> dict:
        return json.loads(self.output)


def timed(
    command: Sequence[object],
    cores: int | None = None,
    *,
    may_fail: bool = False,
    **environment: str,
) -> Run:
    """Run a command, on only the first `cores` if given."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    with tempfile.NamedTemporaryFile("r") as peak:
        # GNU time, because a child of this process would inherit its peak.
        measured = ["time", "-f", "%M", "-o", peak.name, *map(str, command)]
        started = time.perf_counter()
        done = subprocess.run(
            ["taskset", "-c", ",".join(map(str, allowed)), *measured],
            capture_output=True,
            text=True,
            env={**os.environ, **environment},
        )
        seconds = time.perf_counter() - started
        if done.returncode and not may_fail:
            sys.exit(f"{command} failed:\n{done.stderr}")
        error = done.stderr if done.returncode else ""
        return Run(seconds, int(peak.read().split()[-1]) // 1024, done.stdout, error)


def spembed_command(*arguments: object, cores: int | None = None, **environment: str) -> Run:
    return timed([sys.executable, "-m", "spembed", *arguments, "--json"], cores, **environment)


def half(ratings: Ratings, *, tuned: bool) -> Ratings:
    """The development half is the 2nd, 4th, 6th ... pairs."""
    chosen = range(int(tuned), len(ratings.pairs), 2)
    return ratings.subset(chosen, f"{ratings.name}, {'tuned' if tuned else 'other'} half")


def antonym_pairs(folder: Path) -> Ratings:
    parts = [load_dataset(file) for file in sorted(folder.glob("antsyn-*-pairs.val"))]
    pairs = [pair for part in parts for pair in part.pairs]
    scores = np.concatenate([part.scores for part in parts])
    return Ratings("antonyms", pairs, scores, [None] * len(pairs))


def development_sets(folder: Path) -> dict[str, Ratings]:
    return {
        "SimLex, tuned half": half(load_dataset("simlex999"), tuned=True),
        "SimLex, other half": half(load_dataset("simlex999"), tuned=False),
        "WordSim similarity": load_dataset("wordsim353-sim"),
        "SimVerb dev": load_dataset(folder / "SimVerb-500-dev.txt"),
        "MEN dev": load_dataset(folder / "MEN_dataset_lemma_form.dev"),
        "antonym AUC": antonym_pairs(folder),
    }


def seeded(recipe: Recipe, seed: int) -> Recipe:
    """The recipe with other random draws in its SVDs."""
    names = [block.name for block in recipe.blocks if hasattr(block, "svd")]
    return recipe.changing({f"{n}.svd": replace(recipe.part(n).svd, seed=seed) for n in names})


def built(workspace: Path, recipe: Recipe) -> spembed.Vectors:
    model, _ = build_model(
        RuntimeOptions(workspace), None, ReadOptions(), recipe, BuildOptions(name="trial")
    )
    return spembed.Vectors(model)


def with_rows(model: spembed.Vectors, matrix: np.ndarray) -> spembed.Vectors:
    """Other unit rows for a model's words and forms."""
    return spembed.Vectors(Model(model.index_to_key, space_of(matrix), model_of(model).saved))


def headline(model, dataset, *, infer: bool | None = None) -> float | None:
    result = spembed.evaluate(model, dataset, infer=infer)
    return getattr(result, result.measure)


def stage_costs(cache: Path, *arguments: object) -> dict[str, tuple[float, int]]:
    """Each stage's seconds and peak MiB in a `build` from an empty workspace."""
    os.sync()
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        script = Path(__file__).with_name("stages.py")
        return timed([sys.executable, script, "build", *arguments, "-w", folder]).json


def print_costs(title: str, columns: dict[str, dict]) -> None:
    def cell(cost):
        return cost and f"{cost[0]:.1f} s, {cost[1]} MiB"

    stages = dict.fromkeys(name for costs in columns.values() for name in costs)
    rows = [[name, *(cell(costs.get(name)) for costs in columns.values())] for name in stages]
    totals = [
        [sum(s for s, _ in c.values()), max(p for _, p in c.values())] for c in columns.values()
    ]
    print_table(title, ["", *columns], [*rows, ["all", *map(cell, totals)]])


def subsets(files: list[Path], cache: Path, shares: Sequence[int] = (8, 3)) -> list[list[Path]]:
    """Beginnings of the first file, such as its eighth, then that file, and all of them."""
    heads = []
    for share in shares:
        heads.append(cache / f"head-{share}-{files[0].stem}.txt")
        if not heads[-1].exists():
            with xopen(files[0], "rb") as text:
                lines = text.readlines()
            heads[-1].write_bytes(b"".join(lines[: len(lines) // share]))
    return [
        *([head] for head in heads),
        *(files[:n] for n in sorted({1, len(files)})),
    ]
