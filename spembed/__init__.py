"""Word vectors and word senses from symmetric patterns.

`__all__` is the public surface. Each name loads on first use, so importing spembed is instant.
"""

import importlib
from typing import TYPE_CHECKING, Any

from spembed.version import __version__

if TYPE_CHECKING:
    from spembed.errors import SpembedError, UnknownWordError
    from spembed.evaluation.scoring import compare, evaluate
    from spembed.report.page import write_report
    from spembed.senses.inventory import load_senses
    from spembed.senses.metrics import score_senses
    from spembed.transformer import DocumentVectorizer
    from spembed.vectors.joint import JointModel
    from spembed.vectors.model import Vectors, load
    from spembed.vectors.thesaurus import write_thesaurus
    from spembed.workspace.api import Workspace, build
    from spembed.workspace.senses import SenseInducer

__all__ = [
    "DocumentVectorizer",
    "JointModel",
    "SenseInducer",
    "SpembedError",
    "UnknownWordError",
    "Vectors",
    "Workspace",
    "__version__",
    "build",
    "compare",
    "evaluate",
    "load",
    "load_senses",
    "score_senses",
    "write_report",
    "write_thesaurus",
]

_MODULES = {
    "DocumentVectorizer": "transformer",
    "JointModel": "vectors.joint",
    "SenseInducer": "workspace.senses",
    "SpembedError": "errors",
    "UnknownWordError": "errors",
    "Vectors": "vectors.model",
    "Workspace": "workspace.api",
    "build": "workspace.api",
    "compare": "evaluation.scoring",
    "evaluate": "evaluation.scoring",
    "load": "vectors.model",
    "load_senses": "senses.inventory",
    "score_senses": "senses.metrics",
    "write_report": "report.page",
    "write_thesaurus": "vectors.thesaurus",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'spembed' has no attribute {name!r}")
    return getattr(importlib.import_module(f"spembed.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
