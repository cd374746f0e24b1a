"""A thesaurus with a person's decisions in it."""

from pathlib import Path

from spembed.model.scorers import Model
from spembed.progress import log
from spembed.runner import Runner
from spembed.thesaurus.compiling import SEARCH_WEIGHTS, ThesaurusCompiler
from spembed.thesaurus.entries import KINDS, SYNONYM, Entry, Thesaurus, ThesaurusOptions
from spembed.thesaurus.review import ACCEPT, REJECT, Pair
from spembed.thesaurus.review_file import ReviewFile
from spembed.thesaurus.variants import variants_of


def open_review(model: Model, path: Path, encoding: str | None = None) -> ReviewFile:
    """Words that differ only in case are one, unless the model tells them apart."""
    keep_case = model.saved is None or model.saved.record.keep_case
    fold = model.lookup.normaliser.tokenization.fold_entry
    file = ReviewFile(path, lambda word: fold(word, keep_case=keep_case), encoding)
    file.read()  # A damaged file shows before the slow work.
    return file


def _described(model: Model, found: Thesaurus, runner: Runner) -> dict[Pair, dict[str, str]]:
    text = variants_of(model, runner).text if model.saved and model.saved.has_text else None
    listed = [(word, entry) for word, entries in found.items() for entry in entries]
    sentences = text.sentences(e.word for _, e in listed if not e.evidence) if text else {}

    def count(word: str) -> str:
        row = model.lookup.find(word) if model.saved else None
        if row is not None and model.words[row] == word:
            return str(model.counts[row])
        return str(text.count_of(word) or "") if text else ""

    return {
        (word, entry.word): {
            "kind": entry.kind,
            "confidence": "" if entry.confidence is None else f"{entry.confidence:.2f}",
            "word_count": count(word),
            "entry_count": count(entry.word),
            "evidence": entry.evidence or sentences.get(entry.word, ""),
        }
        for word, entry in listed
    }


def reviewed(
    model: Model, found: Thesaurus, options: ThesaurusOptions, file: ReviewFile, runner: Runner
) -> Thesaurus:
    """Return the thesaurus with a review's decisions applied, and add what is new to it."""
    proposed = _described(model, found, runner)
    review = file.update(lambda review: review.propose(proposed))
    rejected, compiler = set(review.decided(REJECT)), ThesaurusCompiler(model, options, runner)
    kept = {w: [e for e in entries if (w, e.word) not in rejected] for w, entries in found.items()}
    added = [
        (w, other)
        for w, other in review.decided(ACCEPT)
        if all(entry.word != other for entry in kept.get(w, []))
    ]
    for (word, other), cosine in zip(added, compiler.cosines(added), strict=True):
        kind = review.rows[word, other].get("kind", "").strip().lower()
        kind = kind if kind in KINDS else SYNONYM
        weight = SEARCH_WEIGHTS[kind] if options.search else None
        entry = Entry(other, cosine, kind=kind, confidence=1.0, weight=weight)
        kept.setdefault(word, []).append(compiler.inflected(word, entry))
    new = sum(bool(row["new"]) for row in review.rows.values())
    log.info(
        "%s has %d new entries at its top. Write accept or reject beside them.%s",
        *(review.path, new, " It quotes your text." * bool(model.saved and model.saved.has_text)),
    )
    return {word: entries for word, entries in kept.items() if entries}
