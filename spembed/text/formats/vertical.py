"""One token a line: CoNLL-U and its kin, a tagger's columns, or bare words."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from spembed.errors import SpembedError, shown
from spembed.text.formats.document import Document
from spembed.text.formats.input_file import InputFile
from spembed.text.formats.layout import SOFT_LINE_END, own_tokens
from spembed.text.formats.records import record_lines
from spembed.text.formats.sections import split_documents

_NUMBER = re.compile(r"[0-9]{1,9}([-.][0-9]{1,9})?")
_ASIDE = re.compile(
    r"#(\s[^\t]*=.*| [^\t]*|[a-z_]+.*=.*|new(doc|par))|</?[A-Za-z][^\t]*>|-DOCSTART-.*"
)
_TAG = re.compile(r"[A-Z][A-Za-z]?[A-Z0-9$:+_.-]*(:[a-z:]+)?|\W+")
_BOUNDARY = re.compile(
    r"</?(s|p|u|l|ab|sp|doc|text|div\d?|head|title|item|sent\w*|para\w*)\b|[^<]", re.I
)
# Sketch Engine writes a lemma with its part of speech.
_WORD_CLASS = re.compile(r"(?<=.)-[a-z]$")
_NO_LEMMA = ("_", "<unknown>", "@card@", "")


def _rows(file: InputFile) -> list[list[str]]:
    lines = (line.strip() for line in file.lines)
    rows = [_cells(line) for line in lines if line and not _ASIDE.fullmatch(line)]
    return [row for row in rows if row[0][0] != "#"] or rows


def _cells(line: str) -> list[str]:
    return line.split("\t" if "\t" in line else None)


def _share(flags: list[bool]) -> float:
    return sum(flags) / max(len(flags), 1)


def _are_tags(column: list[str], words: list[str]) -> bool:
    """Tags in small letters are short, and fewer than the `words` that they stand beside."""
    is_short = _share(
        [len(cell) <= 6 and not cell.isdigit() and " " not in cell for cell in column]
    )
    is_small = is_short > 0.9 and len(set(column)) < len(set(words))
    return is_small or _share([bool(_TAG.fullmatch(cell)) for cell in column]) > 0.9


def _is_prose(line: str, width: int) -> bool:
    """Whether a line has more words than a row of that width would."""
    return "\t" not in line and len(line.split()) > width + 1 and not _ASIDE.fullmatch(line)


def _columns(file: InputFile) -> tuple[int, int | None, int] | None:
    """The columns of the form and the lemma and the number of columns, if the file is vertical."""
    if file.suffix == ".conllu":
        return 1, 2, 10
    rows = _rows(file)
    if len(rows) < 3 or file.options.field in rows[0]:
        return None
    width = Counter(map(len, rows)).most_common(1)[0][0]
    usual = [row for row in rows if len(row) == width]
    form = int(width > 2 and _share([bool(_NUMBER.fullmatch(row[0])) for row in usual]) > 0.9)
    words = [row[form] for row in usual]
    is_word = [
        len(word) <= 25 and " " not in word and not re.search(r"\w[,;|]\D", word) for word in words
    ]
    if len(usual) < 0.9 * len(rows) or _share(is_word) < 0.9:
        return None
    if any(_is_prose(line.strip(), width) for line in file.lines):
        return None
    if width == 1:
        is_table = file.suffix in (".csv", ".tsv")
        return None if is_table else (0, None, 1)
    columns = [[row[at] for row in usual] for at in range(width)]
    alike = [
        _share([a[:1].lower() == b[:1].lower() for a, b in zip(words, column, strict=True)]) > 0.6
        for column in columns
    ]
    has_tabs = _share(["\t" in line for line in file.lines if line.strip()]) > 0.5
    tagged = [
        _are_tags(column, words if has_tabs and not is_alike else [])
        for column, is_alike in zip(columns, alike, strict=True)
    ]
    has_names = any(
        len(set(column)) > 1 for column, is_tag in zip(columns, tagged, strict=True) if is_tag
    )
    is_declared = file.suffix in (".vert", ".vrt", ".conll") or "</s>" in map(str.strip, file.lines)
    if not (form and width == 10) and (tagged[form] or not (has_names or is_declared)):
        return None
    # A column may repeat the word, as it is or in small letters.
    lemmas = [at for at in range(form + 1, width) if alike[at] and not tagged[at]]
    lowered = [word.lower() for word in words]
    lemmas.sort(key=lambda at: [cell.lower() for cell in columns[at]] == lowered)
    return form, next(iter(lemmas), None), width


def claims(file: InputFile) -> bool:
    return _columns(file) is not None


def _text(
    file: InputFile, columns: tuple[int, int | None, int], lines: Iterable[tuple[int, str]]
) -> Iterator[str]:
    form, lemma, width = columns
    covered = 0  # The words that a line such as `1-2 du` has already spelled.
    for number, line in lines:
        bare = line.strip()
        if not bare or _ASIDE.fullmatch(bare) or (form and bare[0] == "#"):
            covered = 0
            yield "\n" if not bare or _BOUNDARY.match(bare) else SOFT_LINE_END
            continue
        cells = _cells(bare)
        if not form and "\t" not in bare and len(cells) > width:  # Prose, past the sample.
            yield f"\r{bare}\n" if _is_prose(bare, width) else own_tokens(cells) + SOFT_LINE_END
            continue
        if form and not (len(cells) > form and _NUMBER.fullmatch(cells[0])):
            raise SpembedError(
                f"{file.name}, line {number}: {shown(bare)} is not a token's number and form, "
                "as the other lines are. Mend it, or start it with `# `."
            )
        if form and ("." in cells[0] or ("-" not in cells[0] and int(cells[0]) <= covered)):
            yield SOFT_LINE_END
            continue
        covered = int(cells[0].partition("-")[2] or 0) if form else 0
        if lemma and lemma < len(cells) and cells[lemma] not in _NO_LEMMA:
            head = (
                cells[lemma]
                if _WORD_CLASS.search(cells[form])
                else _WORD_CLASS.sub("", cells[lemma])
            )
            file.lemmas[cells[form], head] += 1
        yield own_tokens([cells[form]]) + ("\n" if "SENT" in cells[1:] else SOFT_LINE_END)


def read(file: InputFile) -> Iterator[Document]:
    text_of = partial(_text, file, _columns(file) or (0, None, 1))
    return split_documents(record_lines(file), text_of, file.account)
