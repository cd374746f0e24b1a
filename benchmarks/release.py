"""Time and score this checkout beside an earlier release, taking turns. Needs Linux."""

import io
import os
import subprocess
import tarfile
import tempfile
from pathlib import Path

from common import parser, print_table, spembed_command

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


def turn(files: list[Path], recipe: str, cache: Path, source: Path) -> tuple[float, int, float]:
    """The seconds, the peak MiB and SimLex, from an empty workspace."""
    os.sync()
    environment = {"PYTHONPATH": str(source), "PYTHONSAFEPATH": "1"}
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        commands = ["build", *files, "--recipe", recipe], ["eval", "simlex999"]
        built, scored = (spembed_command(*c, "-w", folder, **environment) for c in commands)
    return built.seconds + scored.seconds, built.peak_mib, scored.json["results"][0]["spearman"]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--against", default="aeac331", help="the release's commit")
    arguments.add_argument("--repeats", type=int, default=2)
    given = arguments.parse_args()
    given.cache.mkdir(parents=True, exist_ok=True)
    sources = checkout(given.against, given.cache), ROOT

    def row(recipe: str) -> list[object]:
        turns = [
            [turn(given.corpus, recipe, given.cache, source) for source in sources]
            for _ in range(given.repeats)
        ]
        then, now = map(min, zip(*turns, strict=True))
        return [recipe, *then, *now, then[0] / now[0]]

    columns = [
        f"{who}: {what}" for who in (given.against, "now") for what in ("s", "MiB", "SimLex")
    ]
    print_table("Text to score", ["", *columns, "times as fast"], map(row, ("sp", "hybrid")))


if __name__ == "__main__":
    main()
