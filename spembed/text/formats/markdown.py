"""Markdown: its prose, without front matter, blocks of code and the targets of links."""

import re
from collections.abc import Iterator
from typing import Any

from spembed.text.formats.document import Document, short_fields
from spembed.text.formats.input_file import InputFile
from spembed.text.formats.layout import SOFT_LINE_END, softly_broken
from spembed.text.formats.markup import html_text
from spembed.text.formats.records import record_lines

_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)[ \t]*\n((?:#.*\n|[ \t]*\n){0,20}[\w-]+ ?[:=].*\n(?:.*\n){0,200}?)"
    r"(?:\1|\.\.\.)[ \t]*\n"
)
_FIELD = re.compile(r"""^([\w-]+) ?[:=] *["']?(.*?)["']?$""")
# A large file is parsed in parts, each ending at the first empty line outside code after this.
_PART_CHARACTERS = 1 << 18
_BREAKS = {"softbreak": "\n", "hardbreak": "\r" + SOFT_LINE_END, "image": " "}


def can_read(file: InputFile) -> bool:
    return file.suffix in (".md", ".markdown", ".mdown", ".mkd", ".mdx", ".rmd", ".qmd")


def _parts(lines: Iterator[str]) -> Iterator[str]:
    held, size, fence = [], 0, ""
    for line in lines:
        held.append(line)
        size += len(line)
        if (mark := line.lstrip()[:3]) in ("```", "~~~") and fence in ("", mark):
            fence = "" if fence else mark
        if size > _PART_CHARACTERS * (1 if line.isspace() and not fence else 8):
            yield "".join(held)
            held, size = [], 0
    yield "".join(held)


def _inline_text(child: Any) -> str:
    if child.type == "html_inline":
        return "\r" if child.content.lower().startswith("<br") else ""
    is_text = child.type in ("text", "code_inline")
    return child.content.replace("\n", " ") if is_text else _BREAKS.get(child.type, "")


def _prose(part: str, parser: Any) -> Iterator[str]:
    written = 0
    for token in parser.parse(part):
        if token.type in ("inline", "html_block"):
            is_html = token.type == "html_block"
            text = (
                html_text(token.content).replace("\n", " ")
                if is_html
                else "".join(map(_inline_text, token.children))
            )
            text, lines = softly_broken(text), max(0, (token.map or [0])[0] - written)
            written += lines + text.count(SOFT_LINE_END)
            yield "\n" * lines + text + "\r"
    yield "\n" * (part.count("\n") - written)


def read(file: InputFile) -> Iterator[Document]:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    front = _FRONT_MATTER.match(file.text.sample)
    skipped = front[0].count("\n") if front else 0
    lines = ("\n" if at < skipped else line for at, line in enumerate(record_lines(file)))
    named = (_FIELD.match(line.rstrip()) for line in (front[2] if front else "").split("\n"))
    fields = short_fields([(found[1], found[2]) for found in named if found], file.account)
    yield Document((text for part in _parts(lines) for text in _prose(part, parser)), fields)
