"""Each stage's time, rate and peak memory, beside its peer in the same run. Needs Linux."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import chain, pairwise
from pathlib import Path
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import numpy as np
import peers
from common import (
    add_other_texts,
    headline,
    parser,
    print_costs,
    print_table,
    spembed_command,
    stage_costs,
    timed,
    with_rows,
    workspace_of,
)
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sparse_dot_topn import sp_matmul_topn
from threadpoolctl import threadpool_limits

import spembed
from spembed.arrays import unit_rows
from spembed.embedding.blocks.window import WindowBlock
from spembed.embedding.pipeline import building
from spembed.embedding.recipes import HYBRID
from spembed.model.queries import model_of
from spembed.numeric.nearest import nearest_rows
from spembed.numeric.products import RowBlocks
from spembed.options import ReadOptions, RuntimeOptions
from spembed.runner import Runner, single_threaded_blas

CORES, TERMS = len(os.sched_getaffinity(0)), 4000


def stopwatch(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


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
    skip_gram = peers.train(peers.plain_words(files, cache), epochs=1)[1]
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
        ours, result = stopwatch(lambda: block.reduced(RowBlocks.of(whole), runner))
    for label, fitted, iterations in (
        ("its defaults", None, 5),
        ("our rows and iterations", block.svd.fit_rows, block.svd.power_iterations),
    ):
        peer = TruncatedSVD(block.dimensions, n_iter=iterations, random_state=0)
        with threadpool_limits(CORES):
            theirs, reduced = stopwatch(
                lambda p=peer, n=fitted: (
                    p.fit(whole[:n]).transform(whole) if n else p.fit_transform(whole)
                )
            )
        scores = f"ρ {score(result):.3f} against {score(reduced / peer.singular_values_):.3f}"
        yield row("SVD", ours, f"TruncatedSVD, {label}", theirs, scores)


def addition_rows(file: Path, cache: Path, prior: str, repeats: int):
    """What terms and a prior add to a build of a field's text."""
    words = peers.plain_words([file], cache)
    seen = Counter(pairwise(words.read_text("utf-8").split()[:3_000_000]))
    pairs = [" ".join(pair) for pair, _ in seen.most_common() if min(map(len, pair)) > 4]
    skip_gram = peers.train(words, epochs=1)[1]
    with tempfile.TemporaryDirectory(dir=cache) as folder:

        def build(name: str, *options) -> float:
            command = "build", file, "--recipe", "hybrid", *options, "-w", Path(folder, name)
            return spembed_command(*command).seconds

        (terms := Path(folder, "terms.txt")).write_text("\n".join(pairs[:TERMS]))
        turns = [
            (build(f"plain-{turn}"), build(f"terms-{turn}", "--terms", terms))
            for turn in range(repeats)
        ]
        plain, with_terms = np.min(turns, axis=0)
        yield row(f"with {TERMS:,} terms", with_terms, "without", plain)
        yield row("with a prior", build("prior", "--prior", prior), "skip-gram", skip_gram)
        for kept in Path(folder, "prior").glob("*/*"):
            if "-encodings-" not in kept.name and kept.parent.name != "models":
                shutil.rmtree(kept)
        yield row("with its encodings cached", build("prior", "--prior", prior), "without", plain)


def look_up_row(workspace: spembed.Workspace) -> list[str]:
    words = workspace.build(recipe="hybrid").index_to_key[100:20_000:100]
    command = [sys.executable, "-m", "spembed", "serve", "--port", "0", "-w", workspace.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        address = server.stdout.readline().split()[1]
        ask = build_opener(ProxyHandler({})).open
        seconds = [
            stopwatch(lambda w=word: ask(f"{address}api/word?word={quote(w)}").read())[0]
            for word in words
        ]
        server.terminate()
    return [f"{1000 * value:.0f}" for value in np.percentile(seconds[5:], [50, 95])]


def print_stages(files, cache: Path) -> None:
    costs = {recipe: stage_costs(cache, *files, "--recipe", recipe) for recipe in ("sp", "hybrid")}
    print_costs("Stages", costs)


def main() -> None:
    arguments = parser(__doc__)
    add_other_texts(arguments)
    arguments.add_argument("--repeats", type=int, default=3)
    arguments.add_argument("--prior", default="sentence-transformers/all-MiniLM-L6-v2")
    arguments.add_argument("--only", nargs="+", help="some of the tables, by name")
    given = arguments.parse_args()
    files, cache = given.corpus, given.cache
    workspace = workspace_of(files, cache)
    header = ["ours", "seconds", "peer", "seconds", "times as fast", ""]
    tables = {
        "kernels": (header, lambda: chain(smoother_rows(workspace), svd_rows(workspace))),
        "commands": (header, lambda: command_rows(files, cache, given.repeats)),
        "reading": (header, lambda: reading_rows(files, cache, given.repeats)),
        "additions": (
            header,
            lambda: (
                addition_rows(given.bio, cache, given.prior, given.repeats) if given.bio else []
            ),
        ),
        "serve": (["median ms", "95th percentile"], lambda: [look_up_row(workspace)]),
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
