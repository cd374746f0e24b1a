"""Where a pretrained model's files are. Only weights and settings are fetched, never code."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from types import ModuleType

from spembed.errors import SpembedError, import_extra, shown
from spembed.options import PathLike
from spembed.progress import log
from spembed.storage import ledger
from spembed.storage.folders import digest
from spembed.storage.stage import checksum

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_FILE_SUFFIXES = (".txt", ".vec", ".bin", ".gz", ".xz", ".bz2", ".zst", ".zip", ".glove")
_SETTINGS = ["*.json", "*.txt", "*.model", "*.jinja"]
_WEIGHTS = ["*.safetensors", "*pytorch_model*.bin"]
_TORCH_MEMORY = 500 << 20
_OTHER_RUNTIMES = ["onnx/*", "openvino/*", "coreml/*"]


def locate(source: PathLike, purpose: str, fix: str) -> str:
    """Return an absolute path or a hub name. What can only be a file is never sought on a hub."""
    if os.path.exists(source):
        ledger.note_read(Path(source), purpose)  # Its cached answers may spare reading it.
        return os.path.abspath(source)
    is_name = isinstance(source, str) and _HUB_NAME.fullmatch(source)
    if not is_name or str(source).endswith(_FILE_SUFFIXES):
        raise SpembedError(f"There is no file or folder {shown(source, 200)}. {fix}")
    return str(source)


def content_digest(path: Path) -> str:
    """Return a digest of a file's bytes, or of those of all the visible files in a folder."""
    files = sorted(filter(Path.is_file, path.rglob("[!.]*"))) if path.is_dir() else [path]
    return digest(list(map(checksum, files)))


def _cause(error: Exception) -> str:
    return shown(" ".join(str(error).split()), 200)


@dataclass(frozen=True)
class Checkpoint:
    """A model's hub name or folder. `kind`, `extra` and `fix` are for messages."""

    source: str
    kind: str
    extra: str
    fix: str
    offline: bool = False

    def library(self, module: str) -> ModuleType:
        return import_extra(module, self.extra, f"The {self.kind} {self.source}")

    def refusal(self, cause: str) -> SpembedError:
        return SpembedError(f"The {self.kind} {shown(self.source, 200)} {cause}. {self.fix}")

    def _cached(self) -> Path | None:
        hub = self.library("huggingface_hub")
        files = (
            hub.try_to_load_from_cache(self.source, n) for n in ("config.json", "modules.json")
        )
        return next((Path(file).parent for file in files if isinstance(file, str)), None)

    def _download(self) -> None:
        hub = self.library("huggingface_hub")
        hub.utils.disable_progress_bars()
        patterns = {"allow_patterns": _SETTINGS + _WEIGHTS, "ignore_patterns": _OTHER_RUNTIMES}
        files = {
            PurePosixPath(file.filename): file
            for file in hub.snapshot_download(self.source, dry_run=True, **patterns)
        }
        safe = {name.parent for name in files if name.suffix == ".safetensors"}
        files = {n: file for n, file in files.items() if n.suffix != ".bin" or n.parent not in safe}
        if (size := sum(file.file_size for file in files.values() if file.will_download)) > 1e6:
            log.info("Downloading the %s %s: %.0f MB, once.", self.kind, self.source, size / 1e6)
        hub.snapshot_download(self.source, allow_patterns=list(map(str, files)))

    @cached_property
    def folder(self) -> Path:
        """Where its files are. Without a network, the hub's cache serves."""
        if os.path.isdir(self.source):
            return Path(self.source)
        self.library("huggingface_hub")
        try:
            if not self.offline:
                self._download()
        except Exception as error:  # The hub's client has many kinds.
            if self._cached() is None:
                raise self.refusal(
                    "is not on this computer and could not be downloaded: check its name and the "
                    f"network ({_cause(error)})"
                ) from error
        if (cached := self._cached()) is None:
            raise self.refusal("is not on this computer" if self.offline else "has no config.json")
        return cached

    @cached_property
    def identity(self) -> str:
        """A value that changes when the model does. A hub's cache names its folders by revision."""
        if os.path.exists(self.source):
            return content_digest(Path(self.source))
        return digest([self.source, (self._cached() or self.folder).name])

    @property
    def memory(self) -> int:
        """About how many bytes it takes once it is loaded, with PyTorch."""
        files = (file for pattern in _WEIGHTS for file in self.folder.rglob(pattern))
        return _TORCH_MEMORY + 2 * max((file.stat().st_size for file in files), default=0)

    @contextmanager
    def loading(self) -> Iterator[str]:
        """Yield its folder, and turn whatever the loaders raise into a message."""
        transformers = self.library("transformers")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            yield str(self.folder)
        except SpembedError:
            raise
        except Exception as error:  # Each file format has its own kinds.
            raise self.refusal(f"could not be loaded ({_cause(error)})") from error
