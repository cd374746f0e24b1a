"""Files of lines in which a tag such as `<doc id="1" title="Oak">` opens each document."""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from spembed.text.formats.accounting import InputAccount
from spembed.text.formats.document import Document, short_fields

_OPENING = re.compile(r"""\s*(?:<(?:doc|text)\s((?:"[^"<]*"|[^<>])*+)>|# ?newdoc\b(.*))""")
_ATTRIBUTE = re.compile(r"""([\w.:-]{1,99})\s?=\s?(?:"([^"]*)"|'([^']*)'|(\S+))""")


def split_documents(
    lines: Iterable[str],
    text_of: Callable[[Iterable[tuple[int, str]]], Iterator[str]],
    account: InputAccount,
) -> Iterator[Document]:
    """Yield a document for each opening tag. `text_of` reads its numbered lines."""
    opening = 0, ""

    def last_opening(numbered: tuple[int, str]) -> tuple[int, str]:
        nonlocal opening
        if found := _OPENING.match(numbered[1]):
            opening = numbered[0], found[1] or found[2] or ""
        return opening

    for (_, attributes), section in groupby(enumerate(lines, 1), last_opening):
        values = (
            (name, html.unescape("".join(ways))) for name, *ways in _ATTRIBUTE.findall(attributes)
        )
        yield Document(text_of(section), short_fields(values, account))
