"""Each stage's time, rate and peak memory, beside its peer in the same run. Needs Linux."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from itertools import chain, pairwise
from pathlib import Path
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
from common import (
    half,
    headline,
    parser,
    print_costs,
    print_table,
    spembed_command,
    stage_costs,
    stopwatch,
    timed,
    with_rows,
    words_of,
    workspace_of,
)
from fair_peers import Contest, headword_text, train
from gensim.models import KeyedVectors
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sparse_dot_topn import sp_matmul_topn
from threadpoolctl import threadpool_limits

import spembed
from spembed.arrays import unit_rows
from spembed.embedding.blocks.window import WindowBlock
from spembed.embedding.pipeline import building
from spembed.embedding.pretrained import ENGLISH
from spembed.embedding.recipes import HYBRID
from spembed.evaluation.datasets import load_dataset
from spembed.model.queries import model_of
from spembed.numeric.nearest import nearest_rows
from spembed.numeric.products import RowBlocks
from spembed.numeric.svd import fading, truncated_svd
from spembed.options import ReadOptions, RuntimeOptions
from spembed.runner import Runner, single_threaded_blas

CORES = len(os.sched_getaffinity(0))


def text_to_score(files, recipe: str, cache: Path, cores=None, **environment) -> tuple[float, int]:
    """The seconds and peak MiB of `build` and `eval`, from an empty workspace."""
    os.sync()
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        commands = ["build", *files, "--recipe", recipe], ["eval", "simlex999"]
        runs = [
            spembed_command(*command, "-w", folder, cores=cores, **environment)
            for command in commands
        ]
    return sum(run.seconds for run in runs), max(run.peak_mib for run in runs)


def compile_rows(file: Path, cache: Path):
    for recipe in ("sp", "hybrid"):
        with tempfile.TemporaryDirectory() as empty:
            cold, warm = (
                text_to_score([file], recipe, cache, NUMBA_CACHE_DIR=empty)[0] for _ in range(2)
            )
        yield recipe, f"{cold - warm:.0f}"


def row(name: str, ours: float, peer: str, theirs: float, note: str = "") -> list[str]:
    return [name, f"{ours:.1f}", peer, f"{theirs:.1f}", f"{theirs / ours:.2f}", note]


def command_rows(files, cache: Path, repeats: int):
    simlex, ours = load_dataset("simlex999"), workspace_of(files, cache).build()
    # The search for the peer's best setting is not timed. Its training is, whole and anew.
    best = Contest(files, ours, words_of(simlex), cache).best("skip-gram", half(simlex, tuned=True))
    text = headword_text(ours, files, cache)
    skip_gram = stopwatch(lambda: train(text, best.setting))[0]
    for recipe in ("sp", "hybrid"):
        # Taking turns, and the best of several, keeps a busy machine from favouring either.
        turns = [
            [text_to_score(files, recipe, cache, cores) for cores in (None, 1)]
            for _ in range(repeats)
        ]
        (seconds, peak), (alone, _) = map(min, zip(*turns, strict=True))
        yield row(f"{recipe}, text to score", seconds, "skip-gram", skip_gram, f"peak {peak} MiB")
        yield row(f"{recipe} on {CORES} cores", seconds, "one core", alone)


def reading_rows(files, cache: Path, repeats: int):
    def extract() -> float:
        os.sync()
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            return spembed_command("extract-patterns", *files, "-w", folder).seconds

    turns = [
        (extract(), timed(["wc", "-w", *files], LC_ALL="C.UTF-8").seconds) for _ in range(repeats)
    ]
    ours, theirs = np.min(turns, axis=0)
    yield row("extract-patterns", ours, "wc -w", theirs, f"{ours / theirs:.1f} times its time")


def smoother_rows(workspace: spembed.Workspace):
    base = model_of(workspace.build(recipe="sp")).space.base
    rows, matrix = np.arange(base.shape[0]), sparse.csr_matrix(base, copy=True)
    for top in (10, 250):
        ours, (_, scores) = stopwatch(lambda top=top: nearest_rows(base, rows, top, Runner(CORES)))
        # Each row finds itself too.
        theirs, found = stopwatch(
            lambda top=top: sp_matmul_topn(
                matrix, matrix.T.tocsr(), top + 1, threshold=0, n_threads=CORES
            )
        )
        others = np.maximum(found.sum(axis=1).A1 - 1, 0)
        assert np.allclose(others, scores.sum(axis=1), atol=0.01)
        yield row(f"exact top {top}", ours, "sparse_dot_topn", theirs, "the same cosines")


def svd_rows(workspace: spembed.Workspace):
    """The hybrid recipe's window matrix, reduced as the recipe does it."""
    hybrid, runner = workspace.build(recipe="hybrid"), Runner(CORES)
    with building(RuntimeOptions(workspace.path), None, ReadOptions(), HYBRID) as builder:
        block = WindowBlock().sized(builder.counts.size)
        whole = sparse.vstack(list(block.weighed(builder.counts)), format="csr")

    def score(rows) -> float:
        return headline(with_rows(hybrid, unit_rows(rows)), "simlex999")

    with single_threaded_blas():
        ours, result = stopwatch(
            lambda: truncated_svd(
                RowBlocks.of(whole, rough=True), block.dimensions, runner, block.svd, power=0
            )[0]
        )
    for label, fitted, iterations in (
        ("its defaults", None, 5),
        ("our rows and iterations", block.svd.fit_rows, block.svd.iterations),
    ):
        peer = TruncatedSVD(block.dimensions, n_iter=iterations, random_state=0)
        with threadpool_limits(CORES):
            theirs, reduced = stopwatch(
                lambda p=peer, n=fitted: (
                    p.fit(whole[:n]).transform(whole) if n else p.fit_transform(whole)
                )
            )
        reduced *= fading(block.dimensions) / peer.singular_values_
        scores = f"ρ {score(result):.3f} against {score(reduced):.3f}"
        yield row("SVD", ours, f"TruncatedSVD, {label}", theirs, scores)


def pretrained_rows(file: Path, cache: Path):
    """What the prior and the judge each add to a build, the first time and once they are cached."""
    with tempfile.TemporaryDirectory(dir=cache) as folder:

        def build(*options) -> float:
            for made in (*Path(folder).glob("spembed-stages"), *Path(folder).glob("*.json")):
                shutil.rmtree(made) if made.is_dir() else made.unlink()
            return spembed_command("build", file, *options, "-w", folder).seconds

        plain, prior = build(), build("--prior", ENGLISH.priors[0])
        cached, judged = build("--prior", ENGLISH.priors[0]), build("--pretrained")
        yield row(
            "the judge and the teacher, the first time",
            judged - cached,
            "the prior",
            prior - cached,
        )
        yield row("all three, cached", build("--pretrained"), "the prior, cached", cached)
        yield row("the prior, cached", cached, "the text alone", plain)


def query_rows(workspace: spembed.Workspace):
    ours = workspace.build()
    words, theirs = ours.index_to_key[100:20_000:40], KeyedVectors(ours.vector_size)
    theirs.add_vectors(ours.index_to_key, ours[ours.index_to_key])
    turns = [
        [stopwatch(lambda m=m: list(map(m.most_similar, words)))[0] for m in (ours, theirs)]
        for _ in range(3)
    ]
    ours, theirs = np.min(turns, axis=0)
    yield row(f"most_similar, {len(words)} times", ours, "gensim", theirs)


def serving_rows(workspace: spembed.Workspace, cache: Path):
    """The first look-up after starting, later ones, and decisions in a file of 20,000 entries."""
    words = workspace.build(recipe="hybrid").index_to_key
    rows = (f"\t{a}\t{b}\tsynonym\t{'A sentence. ' * 10}\n" for a, b in pairwise(words[:20_001]))
    (review := cache / "review.tsv").write_text(
        "decision\tword\tentry\tkind\tevidence\n" + "".join(rows)
    )
    options = ["--port", "0", "--review", review, "-w", workspace.path]
    with subprocess.Popen(
        [sys.executable, "-m", "spembed", "serve", *options], stdout=subprocess.PIPE, text=True
    ) as server:
        address, _, token = server.stdout.readline().split()[1].partition("?token=")

        def ask(path: str, body: dict | None = None) -> float:
            data, kind = body and json.dumps(body).encode(), {"Content-Type": "application/json"}
            request = Request(
                f"{address}api/{path}", data, kind | {"Authorization": f"token {token}"}
            )
            return 1000 * stopwatch(lambda: build_opener(ProxyHandler({})).open(request).read())[0]

        looks = [ask(f"word?word={quote(word)}") for word in words[100:20_000:100]]
        given = ({"word": a, "entry": b, "decision": "accept"} for a, b in pairwise(words[500:550]))
        decisions = [ask("review", body) for body in given]
        server.terminate()
    for name, times in (("a look-up", looks), ("a decision", decisions)):
        yield name, *(f"{value:.0f}" for value in [times[0], *np.percentile(times, [50, 95])])


def print_stages(files, cache: Path) -> None:
    costs = {recipe: stage_costs(cache, *files, "--recipe", recipe) for recipe in ("sp", "hybrid")}
    print_costs("Stages", costs)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--repeats", type=int, default=3)
    arguments.add_argument("--only", nargs="+", help="some of the tables, by name")
    given = arguments.parse_args()
    files, cache = given.corpus, given.cache
    workspace = workspace_of(files, cache)
    header = ["ours", "seconds", "peer", "seconds", "times as fast", ""]
    tables = {
        "kernels": (header, lambda: chain(smoother_rows(workspace), svd_rows(workspace))),
        "commands": (header, lambda: command_rows(files, cache, given.repeats)),
        "reading": (header, lambda: reading_rows(files, cache, given.repeats)),
        "pretrained": (header, lambda: pretrained_rows(files[0], cache)),
        "queries": (header, lambda: query_rows(workspace)),
        "serve": (
            ["ms", "first", "median", "95th percentile"],
            lambda: serving_rows(workspace, cache),
        ),
        "compiling": (
            ["", "seconds"],
            lambda: compile_rows(min(files, key=os.path.getsize), cache),
        ),
    }
    for name in given.only or [*tables, "stages"]:
        if name == "stages":
            print_stages(files, cache)
        else:
            print_table(name.capitalize(), tables[name][0], tables[name][1]())


if __name__ == "__main__":
    main()
