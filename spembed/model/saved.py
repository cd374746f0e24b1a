"""A model's record and files, opened. They may come from a stranger, and hold no code."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spembed.model import migration
from spembed.model.folder import workspace_around
from spembed.model.privacy import TEXT_FILES
from spembed.model.record import FORMAT, ModelRecord, checked_record, read_stored_record
from spembed.options import RuntimeOptions
from spembed.storage.folders import TEXTS, DamagedError
from spembed.storage.snapshot import Snapshot

NO_TEXT = (
    "is without its text, which stays in the workspace that built it. Give that --workdir, or "
    "use a copy from `spembed save --text`."
)


@dataclass(frozen=True)
class SavedModel:
    """A model's record and files, with its text if that could be found."""

    record: ModelRecord
    files: Snapshot

    @classmethod
    def open(cls, path: Path, workspace: Path | None = None) -> "SavedModel":
        """Return a folder's model.

        The text is looked for around the folder, in `workspace`, and in the default one.
        """
        if read_stored_record(path)["format"] < FORMAT and workspace:
            migration.migrate_model(path, workspace, wait=False)
        homes = [
            home for home in (workspace_around(path), workspace, RuntimeOptions().path) if home
        ]
        while True:  # A build may replace the model while it is being opened.
            stored, files = read_stored_record(path), None
            texts = [home / TEXTS / stored["data"] for home in homes]
            with suppress(FileNotFoundError):
                files = Snapshot(path.absolute() / stored["data"], *filter(Path.is_dir, texts))
            if files and read_stored_record(path)["data"] == stored["data"]:
                break
        if stored["format"] < FORMAT:
            return cls(*migration.upgraded(path, stored, files))
        return cls(checked_record(path, stored), files)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self.without_text())

    def without_text(self) -> "SavedModel":
        return replace(self, files=self.files.selected(TEXT_FILES, matching=False))

    @property
    def workspace(self) -> Path | None:
        """The workspace that the model lies in, if answers can be cached there."""
        home = workspace_around(self.files.path.parent)
        return home if home and os.access(home, os.W_OK) else None

    @property
    def has_text(self) -> bool:
        return self.files.has_record("corpus")

    @property
    def settings(self) -> dict[str, Any]:
        """What the model was built with. The paths of its priors are known only with its text."""
        if not self.files.has_record("private"):
            return self.record.built_with
        priors = self.files.load_record("private").get("prior")
        if not isinstance(priors, list):
            raise DamagedError(self.files.path, "its list of priors is wrong")
        judge = self.files.load_record("private").get("judge")
        return self.record.built_with | {
            "prior": list(map(str, priors)),
            "judge": judge and str(judge),
        }
