"""The gate for every file that a user asks spembed to write.

A file that is not empty is replaced only if spembed wrote it as the same kind of output and it
is unchanged since, or if it already holds what would be written.
"""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from spembed.errors import SpembedError
from spembed.progress import log
from spembed.storage.receipts import Receipt, Receipts
from spembed.storage.stage import checksum
from spembed.storage.targets import check_parent, is_stream, target_file

# Other programs would take a file with one of these names for what it is not.
_FORMAT_SUFFIX = re.compile(
    r"\.(arrow|csv|db|docx|feather|h5|hdf5|html?|joblib|jsonl?|kv|mat|model|np[yz]|ods|onnx|parquet"
    r"|pdf|pickle|pkl|png|pth?|rds|safetensors|sqlite|tar|tsv|xlsx?|xml|ya?ml|zip)"
)


def refusal(path: Path, taken_for: str) -> SpembedError:
    return SpembedError(
        f"{path} is {taken_for}, so it was not replaced. Give another name, or --force to "
        "replace it."
    )


def _has_content(path: Path) -> bool:
    return not is_stream(path) and path.is_file() and path.stat().st_size > 0


@dataclass(frozen=True)
class Output:
    """A file to write. Making one checks the path, so make it before the slow work.

    `kind` names the output, such as "thesaurus".
    """

    path: Path
    kind: str
    force: bool = False

    def __post_init__(self) -> None:
        check_parent(self.path)
        receipts = self._receipts()
        if receipts.name_of(self.path) in receipts.by_name:  # Any other may prove to be the same.
            self._check(self.path, receipts)

    def _receipts(self) -> Receipts:
        return Receipts(Path(os.path.realpath(self.path)).parent)

    def _check(self, file: Path, receipts: Receipts, new_checksum: str = "") -> None:
        if self.force or not _has_content(file) or (kind := receipts.kind_of(file)) == self.kind:
            return
        if new_checksum and checksum(file) == new_checksum:
            return
        if kind:
            raise refusal(file, f"another kind of output ({kind})")
        is_edited = receipts.name_of(file) in receipts.by_name
        raise refusal(
            file, "edited since spembed wrote it" if is_edited else f"not spembed's own {self.kind}"
        )

    def check_suffix(self, suffix: str, fitting: Collection[str], advice: str) -> None:
        """Refuse a suffix that names another format than the `fitting` ones."""
        if _FORMAT_SUFFIX.fullmatch(suffix.lower()) and suffix.lower() not in fitting:
            self._check(self.path, self._receipts())
            raise SpembedError(f"{self.path} is named as a format that is not written. {advice}")

    @contextmanager
    def open_all(self, files: Sequence[Path]) -> Iterator[list[BinaryIO]]:
        """Yield a stream for each file of the output. If one is refused, none is written.

        Untouched files that an earlier run wrote for this output, and this one does not, go.
        """
        with ExitStack() as stack:
            drafts = [stack.enter_context(target_file(file)) for file in files]
            yield drafts
            if is_stream(self.path):
                return
            receipts, checksums = self._receipts(), {}
            for file, draft in zip(files, drafts, strict=True):
                draft.flush()
                checksums[receipts.name_of(file)] = new = checksum(Path(draft.name))
                self._check(file, receipts, new)
            own = receipts.name_of(self.path)
            receipts.update(lambda stored: self._note(stored, checksums, own))
        for name, receipt in receipts.by_name.items():
            if receipt.output == own and name not in checksums and ".." not in Path(name).parts:
                self._remove_leftover(receipts.folder / name, receipts)

    def _note(self, stored: dict[str, Receipt], checksums: dict[str, str], own: str) -> None:
        for name, new in checksums.items():
            earlier = stored.get(name)
            last = earlier.checksums[-1:] if earlier and earlier.kind == self.kind else []
            stored[name] = Receipt(self.kind, own, [*last, new])

    def _remove_leftover(self, file: Path, receipts: Receipts) -> None:
        if receipts.kind_of(file) == self.kind:
            file.unlink()
            log.info("Removed %s, which is no longer part of the %s.", file.name, self.kind)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        with self.open_all([self.path]) as (out,):
            yield out

    def write_text(self, pieces: Iterable[str]) -> None:
        with self.open() as out:
            out.writelines(piece.encode("utf-8", "replace") for piece in pieces)

    def write_folder(self, draft: Path) -> None:
        """Make the output a folder with the files of a draft. Any others in it stay."""
        files = sorted(file for file in draft.rglob("*") if file.is_file())
        targets = [self.path / file.relative_to(draft) for file in files]
        for target in targets:
            target.parent.mkdir(parents=True, exist_ok=True)
        with self.open_all(targets) as streams:
            for file, out in zip(files, streams, strict=True):
                with file.open("rb") as content:
                    shutil.copyfileobj(content, out)


def disown(path: Path) -> None:
    """Let an output count as edited from now on, so that only --force replaces it."""

    def forget(stored: dict[str, Receipt]) -> None:
        if receipt := stored.get(name := receipts.name_of(path)):
            stored[name] = Receipt(receipt.kind, receipt.output, [])

    if not is_stream(path):
        (receipts := Receipts(Path(os.path.realpath(path)).parent)).update(forget)
