"""How time and memory grow with the text, the vocabulary and the longest line. Needs Linux."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from common import parser, print_table, spembed_command, stage_costs

TOKENS_PER_BLOCK = 10_000_000
PAPER_PATTERNS = ("--patterns", "schwartz2015")


def zipf_block(random: np.random.Generator) -> bytes:
    """Lines of 20 words whose ranks follow Zipf's law, with `and` between words of like rank."""
    ranks = (9 * random.random((TOKENS_PER_BLOCK // 20, 20)) ** -(1 / 0.4)).clip(max=26**7 - 1)
    ranks = ranks.astype(np.int64)
    ranks[:, 10] = ranks[:, 8] ^ random.integers(1, 64, len(ranks))
    letters = np.full((*ranks.shape, 8), ord(" "), np.uint8)
    for place in range(7):
        letters[..., place] = np.where((ranks > 0) | (place == 0), ord("a") + ranks % 26, 0)
        ranks //= 26
    letters[:, 9], letters[:, -1, -1] = list(b"and\0\0\0\0 "), ord("\n")
    return letters[letters > 0].tobytes()


def zipf_files(folder: Path, blocks: int) -> list[Path]:
    files = [folder / f"zipf-{number}.txt" for number in range(blocks)]
    for number, file in enumerate(files):
        file.write_bytes(zipf_block(np.random.default_rng(number)))
    return files


def copies(files: list[Path], folder: Path, times: int) -> list[Path]:
    return [
        Path(shutil.copy(file, folder / f"{n}-{file.name}")) for n in range(times) for file in files
    ]


def print_costs(title: str, columns: dict[str, dict]) -> None:
    def cell(cost):
        return cost and f"{cost[0]:.1f} s, {cost[1]} MiB"

    stages = dict.fromkeys(name for costs in columns.values() for name in costs)
    rows = [[name, *(cell(costs.get(name)) for costs in columns.values())] for name in stages]
    totals = [
        [sum(s for s, _ in c.values()), max(p for _, p in c.values())] for c in columns.values()
    ]
    print_table(title, ["", *columns], [*rows, ["all", *map(cell, totals)]])


def real_text(files: list[Path], folder: Path) -> None:
    tenfold = copies(files, folder, 10)
    corpora = {"first file": files[:1], "all files": files, "ten copies": tenfold}
    print_costs(
        "sp with the paper's patterns",
        {name: stage_costs(folder, *corpus, *PAPER_PATTERNS) for name, corpus in corpora.items()},
    )


def growing_vocabulary(files: list[Path], folder: Path) -> None:
    generated = zipf_files(folder, 10)
    print_costs(
        "sp on Zipf text, with discovery",
        {f"{10 * n}M words": stage_costs(folder, *generated[:n]) for n in (1, 10)},
    )


def paper_size(files: list[Path], folder: Path) -> None:
    workdir = "-w", folder / "work"
    options = "--recipe", "schwartz2015", "--min-count", 1, "--keep-case"
    built = spembed_command("build", *files, *zipf_files(folder, 1), *options, *workdir)
    runs = {
        f"build, V = {built.json['vocabulary']:,}, n = 250": built,
        "similar": spembed_command("similar", "house", *workdir),
        "eval": spembed_command("eval", "simlex999", *workdir),
    }
    print_runs("The paper's size", runs)


def budgets(files: list[Path], folder: Path) -> None:
    runs, sizes = {}, []
    for recipe, budget in (("sp", "850M"), ("hybrid", "1500M")):
        work = folder / recipe
        runs[f"{recipe} --memory {budget}"] = spembed_command(
            "build", *files, "--recipe", recipe, "--memory", budget, "-w", work
        )
        distinct = {file.stat().st_ino: file.stat().st_size for file in work.rglob("*")}
        sizes.append([recipe, sum(distinct.values()) >> 20])
    print_runs("Budgets", runs)
    print_table(
        "Workspace on disk",
        ["", "MiB"],
        [["the text", sum(f.stat().st_size for f in files) >> 20], *sizes],
    )


def long_lines(files: list[Path], folder: Path) -> None:
    runs, file = {}, folder / "long.txt"
    for name, piece in (("line", b"cats and horses "), ("token", b"x" * 16)):
        with file.open("wb") as out:
            out.writelines([b"cats and dogs ", *[piece * (1 << 16)] * 1024])
        runs[f"a 1 GiB {name}"] = spembed_command(
            "build", file, *PAPER_PATTERNS, "--min-count", 1, "-w", folder / name
        )
    print_runs("Long lines", runs)


def print_runs(title: str, runs: dict) -> None:
    rows = ([name, f"{run.seconds:.1f}", run.peak_mib] for name, run in runs.items())
    print_table(title, ["", "seconds", "peak MiB"], rows)


def main() -> None:
    parts = {
        "real": real_text,
        "zipf": growing_vocabulary,
        "paper": paper_size,
        "budgets": budgets,
        "long": long_lines,
    }
    arguments = parser(__doc__)
    arguments.add_argument("--only", nargs="+", choices=list(parts))
    given = arguments.parse_args()
    given.cache.mkdir(parents=True, exist_ok=True)
    for name in given.only or parts:
        with tempfile.TemporaryDirectory(dir=given.cache) as folder:
            parts[name](given.corpus, Path(folder))


if __name__ == "__main__":
    main()
