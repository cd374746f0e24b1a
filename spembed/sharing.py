"""A copy of a model, to hand to someone else."""

from pathlib import Path

import msgspec

from spembed.errors import SpembedError
from spembed.model.folder import check_destination, write_model
from spembed.model.model import Model
from spembed.model.record import ModelRecord
from spembed.model.saved import NO_TEXT, SavedModel
from spembed.storage.folders import MODEL_RECORD, Folder
from spembed.storage.gate import refusal
from spembed.thesaurus.variants import Variants


def _check_replaceable(path: Path, record: ModelRecord, *, text: bool) -> None:
    """Refuse to save over another model.

    An earlier copy of the same model may go, unless its text would go with it.
    """
    try:
        there = SavedModel.open(path)
    except SpembedError as error:
        raise refusal(path, "a model that cannot be read") from error
    marks = {record.fingerprint, record.origin} - {""}
    if marks.isdisjoint([there.record.fingerprint, there.record.origin]):
        recipe, words = there.record.settings["recipe"], there.record.vocabulary
        raise refusal(path, f"another model ({recipe}, {words:,} words)")
    if there.has_text and not text:
        raise refusal(path, "this model with its text, which a copy without --text would lose")


def save_copy(model: Model, path: Path, *, text: bool, force: bool) -> None:
    saved = model.require_saved("Saving a model folder")
    check_destination(path)
    if text and not saved.has_text:
        raise SpembedError(f"--text has nothing to save: {model.name} {NO_TEXT}")
    if not force and (path / MODEL_RECORD).exists():
        _check_replaceable(path, saved.record, text=text)
    files = saved.files if text else saved.without_text().files
    if saved.has_text and saved.record.has_variants and not text:
        variants = Variants(model).shareable
        files = files.changed({"variants": {"found": msgspec.to_builtins(variants)}})

    def fill(out: Folder, _: Folder) -> ModelRecord:
        files.copy_into(out)
        return msgspec.structs.replace(saved.record, place="")

    write_model(path, fill)
