"""What takes a workspace's room, and what of it can be made again."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from spembed.errors import SpembedError, unknown_choice
from spembed.model.migration import migrate_workspace
from spembed.runner import Runner
from spembed.storage.answers import ANSWERS
from spembed.storage.folders import KEPT, MANIFEST, MODELS, TEXTS, Folder, identity_of
from spembed.storage.transaction import STAGES, TEXT, transaction
from spembed.text.formats.accounting import listed
from spembed.text.only_copies import KEPT_FILES, only_copies


@dataclass(frozen=True)
class DiskUsage:
    """One thing that takes room. `removable` text stays until `disk --remove` names it."""

    name: str
    bytes: int
    rebuildable: bool
    removable: bool = False
    note: str = ""


def _corpus_note(text: Path) -> str:
    with suppress(SpembedError, KeyError, TypeError):
        if alone := [
            source["name"] for source, _ in only_copies(Folder(text).load_record("corpus"))
        ]:
            return f"the only copy of {listed(alone)}"
    return ""


def _quoted_by(text: Path) -> str:
    with suppress(SpembedError):
        return f"quoted by {Folder(text).load_record('private').get('model')}, a model elsewhere"
    return "left by a build that did not finish"


def _places(workdir: Path) -> Iterator[tuple[Path, DiskUsage]]:
    """Yield each path that takes room, with what it holds. What must be kept comes first."""
    stages = [(path, path.name.split("-")[1]) for path in workdir.glob(f"{STAGES}/*-*")]
    for path in (path for path, kind in stages if kind == TEXT):
        yield path, DiskUsage("the text", 0, False, note=_corpus_note(path))
    texts = {path.name: path for path in sorted(workdir.glob(f"{TEXTS}/data-*"))}
    for model in sorted(workdir.glob(f"{MODELS}/*")):
        own = [texts.pop(data.name) for data in model.glob("data-*") if data.name in texts]
        yield from ((path, DiskUsage(f"model {model.name}", 0, False)) for path in (model, *own))
    for name, path in texts.items():
        yield path, DiskUsage(f"{TEXTS}/{name}", 0, False, True, _quoted_by(path))
    for path in sorted(workdir.glob(f"{KEPT}/" + "[0-9a-f]" * 8)):
        note = f"the only copy of {listed(sorted(file.name for file in path.glob(KEPT_FILES)))}"
        yield path, DiskUsage(f"{KEPT}/{path.name}", 0, False, True, note)
    yield workdir / ANSWERS, DiskUsage("a prior's or judge's answers", 0, True)
    yield from (
        (path, DiskUsage(f"stage {kind}", 0, True)) for path, kind in stages if kind != TEXT
    )


def holdings(workdir: Path) -> list[DiskUsage]:
    """Return what takes the room, largest first.

    A file that several folders share counts once, for what must be kept.
    """
    if not (workdir / MANIFEST).exists():
        raise SpembedError(f"{workdir} is not a spembed workspace. Give the right --workdir.")
    migrate_workspace(workdir, wait=False)
    sizes: Counter[DiskUsage] = Counter()
    seen = set()
    for path, holding in _places(workdir):
        files = chain(path.rglob("*.sp.*"), path.glob(KEPT_FILES))
        for file in filter(Path.exists, files):
            sizes[holding] += file.stat().st_size * (identity_of(file) not in seen)
            seen.add(identity_of(file))
    return [replace(holding, bytes=size) for holding, size in sizes.most_common()]


def delete(workdir: Path, *, free: bool, name: str | None) -> int:
    """Delete the stages that can be made again, or some named text. Return the bytes freed."""
    if not free and name is None:
        return 0
    before = holdings(workdir)
    removable = [holding.name for holding in before if holding.removable]
    if name is not None and name not in removable:
        raise unknown_choice("kept text", name, removable or ["(there is none)"])
    with transaction(workdir, Runner()) as held:
        if free:
            held.remove_all_but_text()
            for answers in (workdir / ANSWERS).glob("*"):
                Folder(answers).remove()
        if name is not None:
            for file in (workdir / name).glob(KEPT_FILES):
                file.unlink()
            Folder(workdir / name).remove()
    return sum(one.bytes for one in before) - sum(one.bytes for one in holdings(workdir))
