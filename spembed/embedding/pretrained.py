"""The models that `--pretrained` stands for."""

from spembed.patterns.languages import Language

ENGLISH = "sentence-transformers/all-mpnet-base-v2", "cross-encoder/nli-deberta-v3-xsmall"
MULTILINGUAL = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
)


def recommended(language: Language) -> tuple[str, str | None]:
    """Return a prior, and a judge if the language's file has test pairs for one."""
    prior, judge = ENGLISH if language.code == "en" else MULTILINGUAL
    return prior, judge if language.pairs("judge-synonyms") else None
