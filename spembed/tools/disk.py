"""What takes a workspace's room, and what of it can be made again."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from spembed.compute.runner import Runner
from spembed.errors import SpembedError
from spembed.model.catalogue import MODELS
from spembed.store.manifest import MANIFEST
from spembed.store.transaction import STAGES, TEXT, transaction


@dataclass(frozen=True)
class Holding:
    name: str
    bytes: int
    rebuildable: bool


def holdings(workdir: Path) -> list[Holding]:
    """Largest first. A file that several folders share counts once, for what must be kept."""
    if not (workdir / MANIFEST).exists():
        raise SpembedError(f"{workdir} is not a spembed workspace. Give the right --workdir.")
    stages = [(path, path.name.split("-")[1]) for path in workdir.glob(f"{STAGES}/*-*")]
    places = [
        *((path, "the text", False) for path, kind in stages if kind == TEXT),
        *((path, f"model {path.name}", False) for path in sorted(workdir.glob(f"{MODELS}/*"))),
        *((path, f"stage {kind}", True) for path, kind in stages if kind != TEXT),
    ]
    sizes: Counter[tuple[str, bool]] = Counter()
    seen = set()
    for path, name, rebuildable in places:
        for status in (file.stat() for file in path.rglob("*.sp.*") if file.exists()):
            sizes[name, rebuildable] += status.st_size * (status.st_ino not in seen)
            seen.add(status.st_ino)
    return [Holding(name, size, rebuildable) for (name, rebuildable), size in sizes.most_common()]


def free(workdir: Path) -> int:
    """Delete the stages that the text can give again. Returns the bytes that this freed."""
    before = sum(holding.bytes for holding in holdings(workdir))
    with transaction(workdir, Runner()) as held:
        held.remove_all_but_text()
    return before - sum(holding.bytes for holding in holdings(workdir))
