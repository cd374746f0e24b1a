"""A document: the text of a file or of one record, and the fields that describe it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from spembed.errors import shown
from spembed.text.formats.accounting import InputAccount

MAX_FIELD_CHARACTERS, MAX_FIELDS = 200, 50
_LEFT_OUT = (
    f"Left out the fields {{}} where they are longer than {MAX_FIELD_CHARACTERS} characters, "
    f"nested more than one level, or past the first {MAX_FIELDS}."
)


@dataclass
class Document:
    """A file's or a record's text, in pieces since it may be large, and its fields.

    A header is parsed along with the text, so `fields` is complete only once that has been read.
    """

    text: Iterable[str]
    fields: dict[str, str] = field(default_factory=dict)


def _as_text(value: object) -> str | None:
    """Return a value as text, or None if it is no scalar and no list of scalars."""
    if isinstance(value, list | tuple):
        is_flat = not any(isinstance(part, Mapping | list | tuple | bytes) for part in value)
        return "; ".join(map(str, value)) if is_flat else None
    if isinstance(value, Mapping | bytes):
        return None
    is_missing = value is None or str(value) in ("nan", "<NA>", "NaT")
    return "" if is_missing else str(value).lower() if isinstance(value, bool) else str(value)


def short_fields(values: Iterable[tuple[str, object]], account: InputAccount) -> dict[str, str]:
    """Return the values that can serve as fields, and enter the others' names in the account.

    An object's values are named like `meta.year`. `file` is taken, and becomes `record.file`.
    """
    fields: dict[str, str] = {}
    for name, value in values:
        inner = value.items() if type(value) is dict else [(None, value)]
        for part, scalar in inner:
            full = name if part is None else f"{name}.{part}"
            text = scalar if type(scalar) is str else _as_text(scalar)
            is_short = text is not None and max(len(text), len(full)) <= MAX_FIELD_CHARACTERS
            if text is None or not is_short or len(fields) == MAX_FIELDS:
                account.doubt_once(shown(full, 40), _LEFT_OUT)
            elif full and (text := " ".join(text.split())):
                fields["record.file" if full == "file" else full] = text
    return fields
