"""A model without its text, to hand to someone else."""

from pathlib import Path

import msgspec

from spembed.compute.runner import Runner
from spembed.corpus.quotes import QUOTED_FILES
from spembed.files.storage import Folder
from spembed.model.folder import check_destination, write_model
from spembed.model.record import ModelRecord
from spembed.model.scorers import Model
from spembed.thesaurus.variants import variants_of

# The text, the stretches of it that serve inference, and what only `explain` reads.
_LEFT_OUT = (*QUOTED_FILES, "use*", "pairs.*", "neutral*", "variants.*")


def save_without_text(model: Model, path: Path) -> None:
    saved = model.evidence("Saving a model folder")
    check_destination(path)
    found = variants_of(model, Runner.create()).found if saved.record.format > 1 else []
    variants = [msgspec.structs.replace(variant, evidence="") for variant in found]

    def fill(out: Folder) -> ModelRecord:
        saved.files.copy_into(out, _LEFT_OUT)
        out.save_record("variants", {"found": msgspec.to_builtins(variants)})
        return msgspec.structs.replace(saved.record, with_text=False)

    write_model(path, fill)
