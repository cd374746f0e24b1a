"""The fields in the header of a TEI or JATS document."""

import re
from collections import deque
from collections.abc import Mapping
from typing import Any

# Each field's places, as patterns over the path of elements. Of two places the earlier one wins.
TEI_HEADER = {
    "title": ["teiheader/.*titlestmt/title"],
    "author": ["teiheader/.*titlestmt/author"],
    # The date of the work itself, before that of its source, and of the electronic edition.
    "date": [
        "teiheader/.*creation/(.*/)?date",
        "teiheader/.*(origdate|correspaction/date)",
        "teiheader/.*sourcedesc/(.*/)?date",
        "teiheader/.*publicationstmt/date",
    ],
    "publisher": ["teiheader/.*sourcedesc/.*publisher", "teiheader/.*publicationstmt/publisher"],
    "id": ["teiheader/.*publicationstmt/idno"],
}
JATS_HEADER = {
    "title": ["article-meta/title-group/article-title", "book-meta/.*book-title"],
    "author": ["-meta/contrib-group/contrib/(string-)?name"],
    "journal": ["journal-meta/.*journal-title"],
    "year": ["-meta/pub-date/year"],
    "subject": ["-meta/article-categories/.*subject"],
    "id": ["article-meta/article-id"],
}
_DATE_ATTRIBUTES = "when", "when-iso", "from", "notBefore"
# What stands inside a name or a title and is no part of it.
_ASIDES = frozenset(["idno", "note", "email", "affiliation", "ptr", "birth", "death"])
# Headers come first, so the elements after these need not be looked at.
_BODIES = "text", "body"


class Header:
    """Collects the text of the first element at each place, from a parser's events."""

    def __init__(self, places: Mapping[str, list[str]]) -> None:
        self._places, self._is_over = places, not places
        self._path: list[str] = []
        self._texts: dict[str, list[str]] = {}
        self._open: list[tuple[int, list[str]]] = []
        self._earlier: deque[dict[str, str]] = deque()

    def start_document(self) -> None:
        """Put aside what was found, since the element just opened is another document."""
        self._earlier.append(self._found())
        self._is_over, self._path, self._texts, self._open = False, [""], {}, []

    def fields(self) -> dict[str, str]:
        """Return the fields of the next document whose text has been read."""
        return self._earlier.popleft() if self._earlier else self._found()

    def start(self, name: str, attributes: Any) -> None:
        self._is_over |= name in _BODIES
        if self._is_over:
            return
        self._path.append(name)
        path = "/".join(self._path)
        self.data(" " * (name in ("surname", "forename", "given-names")))
        for place in (place for places in self._places.values() for place in places):
            if place not in self._texts and re.search(f"{place}$", path):
                dates = [attributes[key] for key in _DATE_ATTRIBUTES if key in attributes]
                self._texts[place] = dates[:1]
                self._open += [] if dates else [(len(self._path), self._texts[place])]

    def data(self, text: str) -> None:
        for depth, pieces in self._open:
            if _ASIDES.isdisjoint(self._path[depth:]):
                pieces.append(text)

    def end(self) -> None:
        if not self._is_over:
            self._open = [entry for entry in self._open if entry[0] < len(self._path)]
            del self._path[-1:]

    def _found(self) -> dict[str, str]:
        """Return what was found. A date also gives a year."""
        fields = {}
        for name, places in self._places.items():
            texts = ("".join(self._texts.get(place, ())).strip() for place in places)
            fields[name] = next(filter(None, texts), "")
        if year := re.search(r"(^-|\b)\d{4}\b", fields.get("date", "")):
            fields["year"] = str(int(year[0]))
        return fields
