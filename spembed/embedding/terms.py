"""A workspace's terms, and the table of them that a person edits."""

from collections.abc import Sequence
from itertools import chain

from spembed.counting.stages import CountStages, PatternChoice, WordChoice
from spembed.counting.terms.finding import Term
from spembed.embedding.corpus import open_corpus
from spembed.options import ReadOptions, RuntimeOptions, check_number
from spembed.patterns.files import PatternFile
from spembed.storage.gate import Output
from spembed.storage.tables import as_text_cell


def list_terms(runtime: RuntimeOptions, top: int) -> list[Term]:
    top = check_number("top", top, 1, float("inf"), whole=True)
    with open_corpus(runtime, None, ReadOptions()) as reading:
        found = CountStages(reading, PatternChoice(given=PatternFile(())), WordChoice()).found_terms
        reading.commit()
    return found[:top]


def write_terms(terms: Sequence[Term], output: Output) -> None:
    """Write a table whose first column `--terms` reads."""
    is_csv = output.path.suffix.lower() == ".csv"

    def line(term: str, *numbers: object) -> str:
        cell = as_text_cell(term)
        cell = '"{}"'.format(cell.replace('"', '""')) if is_csv else cell
        return ("," if is_csv else "\t").join(map(str, [cell, *numbers])) + "\n"

    rows = (line(one.term, one.count, one.score) for one in terms)
    output.write_text(chain(["\ufeff" * is_csv, line("term", "count", "score")], rows))
