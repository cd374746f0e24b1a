"""A workspace's terms, and the table of them that a person edits."""

from collections.abc import Sequence

from spembed.counting.terms.finding import LEAST_USES, Term, find_terms
from spembed.counting.word_stages import WordChoice, WordStages
from spembed.declaring import check_count
from spembed.embedding.corpus import open_corpus
from spembed.model.model import Model
from spembed.options import ReadOptions, RuntimeOptions
from spembed.patterns.languages import load_language
from spembed.runner import Runner
from spembed.storage.tables import as_text_cell
from spembed.text.multiword import Text
from spembed.text.reader import read_aside


def list_terms(runtime: RuntimeOptions, top: int) -> list[Term]:
    top = check_count("top", top)
    with open_corpus(runtime, None, ReadOptions()) as reading:
        found = WordStages(reading, WordChoice()).found_terms
        reading.commit()
    return found[:top]


def table_of(terms: Sequence[Term], *, is_csv: bool) -> list[str]:
    """Return the lines of a table whose first column `--terms` reads."""

    def line(term: str, *numbers: object) -> str:
        cell = as_text_cell(term)
        cell = '"{}"'.format(cell.replace('"', '""')) if is_csv else cell
        return ("," if is_csv else "\t").join(map(str, [cell, *numbers])) + "\n"

    header = "\ufeff" * is_csv + line("term", "count", "score")  # Excel needs the mark.
    return [header, *(line(one.term, one.count, one.score) for one in terms)]


def terms_of_model(model: Model, runner: Runner) -> list[Term]:
    """Find the terms in a model's own text, with nothing written to its workspace."""
    saved, (forms, rows, _) = model.require_saved("Terms"), model.forms
    lemmas = {form: model.words[row] for form, row in zip(forms, rows.tolist(), strict=True)}
    conjunction = load_language(saved.record.language).directives.get("conjunction")
    least = max(LEAST_USES, saved.record.settings["min_count"])
    with read_aside(
        saved.files, saved.record.tokenization, saved.record.keep_case, runner
    ) as words:
        return find_terms(Text.plain(words), lemmas, conjunction, least, runner)
