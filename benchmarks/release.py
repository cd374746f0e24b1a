"""The costs of this checkout beside those of an earlier release, taking turns. Needs Linux."""

import io
import os
import subprocess
import tarfile
import tempfile
from pathlib import Path

from common import parser, print_table, spembed_command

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


def turn(files: list[Path], cache: Path, source: Path) -> dict[str, float]:
    """Each cost, from an empty workspace."""
    environment, costs = {"PYTHONPATH": str(source), "PYTHONSAFEPATH": "1"}, {}
    for recipe in ("sp", "hybrid"):
        os.sync()
        with tempfile.TemporaryDirectory(dir=cache) as name:
            work = Path(name, "work")

            def run(*command, work=work):
                return spembed_command(*command, "-w", work, **environment)

            built, scored = run("build", *files, "--recipe", recipe), run("eval", "simlex999")
            costs[f"{recipe}, text to score, seconds"] = built.seconds + scored.seconds
            costs[f"{recipe}, peak MiB"] = built.peak_mib
            sizes = {file.stat().st_ino: file.stat().st_size for file in work.rglob("*")}
            costs[f"{recipe}, workspace MiB"] = sum(sizes.values()) >> 20
            saved = sum(
                file.stat().st_size for file in work.glob("models/*/*/*") if _is_shared(file)
            )
            costs[f"{recipe}, model without text, MiB"] = saved >> 20
    return costs


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--against", default="22b4abd", help="the release's commit")
    arguments.add_argument("--repeats", type=int, default=2)
    given = arguments.parse_args()
    given.cache.mkdir(parents=True, exist_ok=True)
    sources = checkout(given.against, given.cache), ROOT
    turns = [[turn(given.corpus, given.cache, s) for s in sources] for _ in range(given.repeats)]

    def row(name: str) -> list[str]:
        then, now = (min(costs[name] for costs in side) for side in zip(*turns, strict=True))
        return [name, f"{then:.4g}", f"{now:.4g}", f"{then / now:.2f}"]

    print_table("Costs", ["", given.against, "now", "ratio"], map(row, turns[0][0]))


if __name__ == "__main__":
    main()
