"""The costs of this checkout beside those of an earlier release, taking turns. Needs Linux."""

import io
import os
import subprocess
import tarfile
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from common import parser, print_table, spembed_command, subsets

from spembed.model.privacy import TEXT_FILES

ROOT = Path(__file__).parent.parent


def checkout(commit: str, cache: Path) -> Path:
    """A folder from which `spembed` is imported as it was at that commit."""
    folder = cache.absolute() / f"release-{commit}"
    if not folder.exists():
        packed = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            archive.extractall(folder, filter="data")
        (folder / "patterns").rename(folder / "spembed" / "pattern_files")
    return folder


def _is_shared(file: Path) -> bool:
    """An older release keeps the text in the model's folder."""
    return not any(map(file.match, TEXT_FILES))


@contextmanager
def fresh(cache: Path, source: Path):
    """An empty workspace, and a function that runs a command in it."""
    os.sync()
    with tempfile.TemporaryDirectory(dir=cache) as name:
        work, environment = Path(name, "work"), {"PYTHONPATH": str(source), "PYTHONSAFEPATH": "1"}
        yield work, lambda *words, **how: spembed_command(*words, "-w", work, **how, **environment)


def build_costs(options: list[str], files: list[Path], opened) -> dict[str, float]:
    with opened() as (work, run):
        built = run("build", *files, *options)
        sizes = {file.stat().st_ino: file.stat().st_size for file in work.rglob("*")}
        saved = (file.stat().st_size for file in work.glob("models/*/*/*") if _is_shared(file))
        return {
            "seconds": built.seconds,
            "peak MiB": built.peak_mib,
            "workspace MiB": sum(sizes.values()) >> 20,
            "model without text, MiB": sum(saved) >> 20,
        }


def beside_plain(options: list[str], cores: int | None, files: list[Path], opened):
    seconds = []
    for more, how in (([], None), (options, cores)):
        with opened() as (_, run):
            seconds.append(run("build", *files, *more, cores=how).seconds)
    return {"seconds": seconds[1], "times a plain build": seconds[1] / seconds[0]}


def adding_costs(files: list[Path], opened) -> dict[str, float]:
    """The new text is the first file's beginning, with each line's words in reverse."""
    with opened() as (work, run):
        whole = run("build", *files)
        with files[0].open(encoding="utf-8") as text:
            lines = text.readlines(sum(file.stat().st_size for file in files) // 50)
        more = work.with_name("more.txt")
        more.write_text("\n".join(" ".join(line.split()[::-1]) for line in lines), "utf-8")
        seconds = run("add", more).seconds + run("build").seconds
    costs = {"seconds": seconds, "times a full build": seconds / whole.seconds}
    return costs | {"the full build's seconds": whole.seconds, "its peak MiB": whole.peak_mib}


def growth_rows(file: Path, cache: Path):
    """This checkout's seconds on a tenth of a file and on all of it."""
    seconds = []
    for files in subsets([file], cache, [10]):
        with fresh(cache, ROOT) as (work, run):
            embed = ["embed", files[0], work.with_name("texts.npy")]
            seconds.append(
                [run(*one).seconds for one in (["build", *files], embed, ["find", "war"])]
            )
    for name, small, large in zip(("build", "embed", "find"), *seconds, strict=True):
        yield name, f"{small:.1f}", f"{large:.1f}", f"{large / small:.1f}"


TABLES = {
    "default": partial(build_costs, []),
    "sp": partial(build_costs, ["--recipe", "sp"]),
    "pretrained": partial(build_costs, ["--pretrained"]),
    "terms": partial(beside_plain, ["--terms", "auto"], None),
    "one-core": partial(beside_plain, [], 1),
    "add": adding_costs,
}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--against", default="379fb36", help="the release's commit")
    arguments.add_argument("--repeats", type=int, default=2, help="the best turn counts")
    arguments.add_argument("--only", nargs="+", choices=[*TABLES, "growth"])
    given = arguments.parse_args()
    given.cache.mkdir(parents=True, exist_ok=True)
    sources = checkout(given.against, given.cache), ROOT
    for title in given.only or [*TABLES, "growth"]:
        if title == "growth":
            header = ["", "seconds on a tenth", "on all", "ratio"]
            print_table("Growth", header, growth_rows(given.corpus[0], given.cache))
            continue
        turns = [
            [TABLES[title](given.corpus, partial(fresh, given.cache, s)) for s in sources]
            for _ in range(given.repeats)
        ]
        then, now = (min(side, key=lambda c: c["seconds"]) for side in zip(*turns, strict=True))
        rows = ([n, f"{then[n]:.4g}", f"{now[n]:.4g}", f"{then[n] / now[n]:.2f}"] for n in now)
        print_table(title.capitalize(), ["", given.against, "now", "ratio"], rows)


if __name__ == "__main__":
    main()
