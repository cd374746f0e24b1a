"""How time and memory grow with the text, the vocabulary and the longest line. Needs Linux."""

import json
import re
import sys
import tempfile
from pathlib import Path

from common import (
    parser,
    print_costs,
    print_table,
    spembed_command,
    stage_costs,
    timed,
    workspace_of,
)
from generated import generate

PAPER_PATTERNS = ("--recipe", "sp", "--patterns", "schwartz2015")


def billion(files: list[Path], folder: Path) -> None:
    generated = generate(workspace_of(files, folder.parent).path, folder, 100)
    for recipe in ("sp", "hybrid"):
        options = "--recipe", recipe, "--memory", "8G"
        costs = {
            f"{10 * n}M words": stage_costs(folder, *generated[:n], *options) for n in (10, 100)
        }
        print_costs(f"{recipe} on generated text", costs)


def paper_size(files: list[Path], folder: Path) -> None:
    workdir = "-w", folder / "work"
    options = "--recipe", "schwartz2015", "--min-count", 1, "--keep-case"
    built = spembed_command("build", *files, *options, *workdir)
    runs = {
        f"build, V = {built.json['vocabulary']:,}, n = 250": built,
        "similar": spembed_command("similar", "house", *workdir),
        "eval": spembed_command("eval", "simlex999", *workdir),
    }
    print_runs("The paper's size", runs)


def budgets(files: list[Path], folder: Path) -> None:
    ids, record, terms = folder / "ids.txt", folder / "record.jsonl", folder / "terms.txt"
    ids.write_text("".join(f"user{n:x}z and item{n:x}z\n" * 6 for n in range(1_500_000)))
    record.write_text(json.dumps({"text": "cats and dogs 🙂 " * 4_000_000}, ensure_ascii=False))
    terms.write_text("".join(f"the term{n}\n" for n in range(1_000_000)))
    cases = {
        "sp": ([*files, "--recipe", "sp"], "850M"),
        "hybrid": ([*files, "--recipe", "hybrid"], "1500M"),
        "3 million ids": ([ids, *PAPER_PATTERNS, "--min-count", 5], "1000M"),
        "a record of 64 million characters": ([record, *PAPER_PATTERNS], "700M"),
        "a million terms": ([files[0], "--recipe", "sp", "--terms", terms], "700M"),
    }

    def attempts():
        """A refusal is followed by the budget that it names."""
        for name, (arguments, budget) in cases.items():
            while budget:
                command = "build", *arguments, "--memory", budget, "-w", folder / name
                run = timed([sys.executable, "-m", "spembed", *command], may_fail=True)
                yield name, budget, "refused" if run.error else "built", run.peak_mib
                budget = "".join(re.findall(r"ive --memory (\d+M)", run.error))

    print_table("Budgets", ["", "--memory", "", "peak MiB"], attempts())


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
        "billion": billion,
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
