"""Where a pretrained model's files are. Only weights and settings are fetched, never code."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from pathlib import Path, PurePosixPath
from types import ModuleType

from spembed.errors import SpembedError, import_extra, shown
from spembed.numeric.devices import fastest_device
from spembed.options import PathLike
from spembed.progress import log
from spembed.storage.folders import digest
from spembed.storage.stage import checksum

# The recommended models, at the revisions that spembed is tested with.
REVISIONS = {
    "sentence-transformers/all-mpnet-base-v2": "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "cross-encoder/nli-deberta-v3-xsmall": "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
    "sentence-transformers/paraphrase-multilingual-mpnet-base-v2": (
        "4328cf26390c98c5e3c738b4460a05b95f4911f5"
    ),
    "sentence-transformers/LaBSE": "836121a0533e5664b21c7aacc5d22951f2b8b25b",
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli": "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
    "google-bert/bert-base-multilingual-cased": "3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
}
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_FILE_SUFFIXES = (".txt", ".vec", ".bin", ".gz", ".xz", ".bz2", ".zst", ".zip", ".glove")
_SETTINGS = ["*.json", "*.txt", "*.model", "*.jinja"]
_WEIGHTS = ["*.safetensors", "*pytorch_model*.bin"]
_TORCH_MEMORY = 500 << 20
_OTHER_RUNTIMES = ["onnx/*", "openvino/*", "coreml/*"]


def locate(source: PathLike, purpose: str, fix: str) -> str:
    """Return an absolute path or a hub name. What can only be a file is never sought on a hub."""
    if os.path.isfile(source) or os.path.isdir(source):
        return os.path.abspath(source)
    if os.path.exists(source):
        raise SpembedError(
            f"The {purpose} {source} is a pipe or a device, but it is read more than once. "
            "Save it to a file first."
        )
    is_name = isinstance(source, str) and _HUB_NAME.fullmatch(source)
    if not is_name or str(source).endswith(_FILE_SUFFIXES):
        raise SpembedError(f"There is no file or folder {shown(source, 200)}. {fix}")
    return str(source)


def content_digest(path: Path) -> str:
    """Return a digest of a file's bytes, or of those of all the visible files in a folder."""
    files = sorted(filter(Path.is_file, path.rglob("[!.]*"))) if path.is_dir() else [path]
    return digest(list(map(checksum, files)))


def _cause(error: BaseException) -> str:
    return shown(" ".join(str(error).split()), 200)


def _download_cause(error: BaseException) -> str:
    """Return why a download failed. The hub's client wraps the first error in others."""
    chain = [error]
    while (earlier := chain[-1].__cause__) and earlier not in chain:
        chain.append(earlier)
    statuses = {getattr(getattr(one, "response", None), "status_code", 0) for one in chain}
    if any(type(one).__name__ == "OfflineModeIsEnabled" for one in chain):
        return "HF_HUB_OFFLINE is set"
    if 403 in statuses or any(type(one).__name__ == "GatedRepoError" for one in chain):
        return "the hub refuses access to it (403): check its name, your HF_TOKEN and any proxy"
    if statuses & {401, 404}:
        return "the hub has no such model, or it is private: check its name"
    first = f"{type(chain[-1]).__name__} {_cause(chain[-1])}"
    return f"that failed with {first}: check the network and the disk"


def _is_whole(snapshot: Path) -> bool:
    """Return whether a download got as far as the weights, which come last."""
    return any(file.exists() for pattern in _WEIGHTS for file in snapshot.rglob(pattern))


@dataclass(frozen=True)
class Checkpoint:
    """A model's hub name or folder. `kind`, `extra` and `fix` are for messages.

    A recommended model has a pinned revision, and any other stays at the one on this computer.
    `known_as` is the identity of an earlier revision, which serves if it is still here.
    """

    source: str
    kind: str
    extra: str
    fix: str
    offline: bool = False
    device: str | None = None
    known_as: str | None = None

    def library(self, module: str) -> ModuleType:
        return import_extra(module, self.extra, f"The {self.kind} {self.source}")

    def refusal(self, cause: str) -> SpembedError:
        return SpembedError(f"The {self.kind} {shown(self.source, 200)} {cause}. {self.fix}")

    @property
    def _names(self) -> list[str]:
        """As in sentence-transformers, a name without an owner may be one of theirs."""
        return [*[f"sentence-transformers/{self.source}"] * ("/" not in self.source), self.source]

    def _identity_of(self, snapshot: Path) -> str:
        return digest([self.source, snapshot.name])  # The cache names its folders by revision.

    def _cached(self, *, any_revision: bool) -> Path | None:
        """Return the hub cache's whole copy of the wanted revision, or else of any."""
        load, wanted, others = self.library("huggingface_hub").try_to_load_from_cache, [], []
        for name, file in product(self._names, ("config.json", "modules.json")):
            for revision in dict.fromkeys([REVISIONS.get(name, "main"), "main"]):
                if isinstance(found := load(name, file, revision=revision), str):
                    snapshot = Path(found).parent
                    wanted += [snapshot] * (revision == REVISIONS.get(name, "main"))
                    others += [snapshot, *sorted(snapshot.parent.iterdir())]
        known = [one for one in others if self._identity_of(one) == self.known_as]
        return next(filter(_is_whole, [*known, *wanted, *others * any_revision]), None)

    def _download(self) -> Path:
        """Fetch by revision, which leaves what the cache had as it was if that fails."""
        hub, cached = self.library("huggingface_hub"), self._cached(any_revision=False)
        self.library("huggingface_hub.utils").disable_progress_bars()
        for name in self._names:
            try:
                revision = hub.model_info(
                    name, revision=cached.name if cached else REVISIONS.get(name)
                ).sha
                break
            except self.library("huggingface_hub.errors").HfHubHTTPError:
                if name == self.source:
                    raise
        fetch = partial(hub.snapshot_download, name, revision=revision)
        patterns = {"allow_patterns": _SETTINGS + _WEIGHTS, "ignore_patterns": _OTHER_RUNTIMES}
        files = {PurePosixPath(file.filename): file for file in fetch(dry_run=True, **patterns)}
        safe = {path.parent for path in files if path.suffix == ".safetensors"}
        files = {n: file for n, file in files.items() if n.suffix != ".bin" or n.parent not in safe}
        if (size := sum(file.file_size for file in files.values() if file.will_download)) > 1e6:
            log.info("Downloading the %s %s: %.0f MB, once.", self.kind, self.source, size / 1e6)
        settings = [str(path) for path in files if not any(map(path.match, _WEIGHTS))]
        fetch(allow_patterns=settings)
        folder = Path(fetch(allow_patterns=list(map(str, files))))
        if not cached and name not in REVISIONS:  # Only now may the cache take it for the latest.
            hub.snapshot_download(name, allow_patterns=settings)
        return folder

    @cached_property
    def folder(self) -> Path:
        """Where its files are. Without a network, the hub's cache serves."""
        if os.path.isdir(self.source):
            return Path(self.source)
        self.library("huggingface_hub")
        if not _HUB_NAME.fullmatch(self.source):
            raise self.refusal("is no folder and no name of a model")
        cause = "nothing is downloaded here"
        if not self.offline:
            try:
                return self._download()
            except Exception as error:  # The hub's client has many kinds.
                cause = f"could not be downloaded, since {_download_cause(error)}"
        with suppress(ValueError):  # The hub allows no such name.
            if cached := self._cached(any_revision=True):
                return cached
        raise self.refusal(f"is not on this computer and {cause}")

    @cached_property
    def identity(self) -> str:
        """A value that changes when the model does."""
        if os.path.exists(self.source):
            return content_digest(Path(self.source))
        with suppress(ValueError):
            if cached := self._cached(any_revision=False):
                return self._identity_of(cached)
        return self._identity_of(self.folder)

    @cached_property
    def placement(self) -> tuple[str, str]:
        """The device that it runs on, and its type of number there."""
        return fastest_device(self.library("torch"), self.device)

    @property
    def answers_key(self) -> list[str]:
        """What decides its answers: its revision and its precision."""
        return [self.identity, self.placement[1]]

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
