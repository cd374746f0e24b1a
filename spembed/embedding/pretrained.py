"""The models that `--pretrained` stands for."""

from typing import NamedTuple

from spembed.patterns.languages import Language


class Models(NamedTuple):
    priors: tuple[str, ...]
    judge: str
    teacher: str


ENGLISH = Models(
    ("sentence-transformers/all-mpnet-base-v2",),
    "cross-encoder/nli-deberta-v3-xsmall",
    "sentence-transformers/all-MiniLM-L6-v2",
)
_MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL = Models(
    (_MULTILINGUAL_MINILM, "sentence-transformers/LaBSE"),
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
    _MULTILINGUAL_MINILM,
)


def recommended(language: Language) -> Models:
    """Return a language's models. It has a judge only if its file has test pairs for one."""
    models = ENGLISH if language.code == "en" else MULTILINGUAL
    return models if language.pairs("judge-synonyms") else models._replace(judge="")
