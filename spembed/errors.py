"""The errors that a user can cause and mend."""

import difflib
import importlib.util
import sys
from collections.abc import Callable, Iterable
from functools import cached_property
from types import ModuleType

from spembed.spelling import as_spelt_by_caller


class SpembedError(ValueError):
    """Bad input. The message names the value and the fix."""

    def __str__(self) -> str:
        return as_spelt_by_caller(super().__str__())


class UnknownWordError(SpembedError, KeyError):
    """A word that has no vector. It is a KeyError too, as in gensim."""

    def __init__(
        self, message: str, advice: str = "", suggest: Callable[[], list[str]] = list
    ) -> None:
        super().__init__(message)
        self._advice, self._suggest = advice, suggest

    @cached_property
    def suggestions(self) -> list[str]:
        """Close spellings. They are looked for only if someone reads them."""
        return self._suggest()

    def __str__(self) -> str:
        offer = f"Close spellings: {', '.join(self.suggestions)}." if self.suggestions else ""
        return as_spelt_by_caller(" ".join(filter(None, [self.args[0], offer, self._advice])))

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return UnknownWordError, (str(self),)


class StaleError(SpembedError):
    """A page asks to change something that has changed since it was shown."""


def shown(value: object, limit: int = 80) -> str:
    """Quote a user's value for a message, however long it is."""
    text = str(value)
    return repr(text if len(text) <= limit else text[:limit] + "…")


def unknown_choice(kind: str, value: str, choices: Iterable[str]) -> SpembedError:
    names = list(choices)
    close = difflib.get_close_matches(value, names, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    return SpembedError(f"Unknown {kind} {shown(value)}.{guess} Choose from: {', '.join(names)}.")


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
        raise SpembedError(
            f"{purpose} needs {module}, which could not be imported ({error}). Install the "
            f'extra {extra!r}: run `{python} -m pip install "spembed[{extra}]"`.'
        ) from error


def require_extra(module: str, extra: str, purpose: str) -> None:
    """Refuse now if an extra is missing, without the seconds that importing it takes."""
    if importlib.util.find_spec(module) is None:
        import_extra(module, extra, purpose)
