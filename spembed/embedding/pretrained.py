"""The models that `--pretrained` stands for."""

from spembed.patterns.languages import Language

# Each is a prior, a judge and a teacher.
ENGLISH = (
    "sentence-transformers/all-mpnet-base-v2",
    "cross-encoder/nli-deberta-v3-xsmall",
    "sentence-transformers/all-MiniLM-L6-v2",
)
MULTILINGUAL = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
)


def recommended(language: Language) -> tuple[str, str | None, str]:
    """Return a prior, a judge if the language's file has test pairs for one, and a teacher."""
    prior, judge, teacher = ENGLISH if language.code == "en" else MULTILINGUAL
    return prior, judge if language.pairs("judge-synonyms") else None, teacher
