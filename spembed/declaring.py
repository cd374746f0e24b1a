"""An option is declared once, as a field of a frozen class.

Its flag, keyword, range check, help and entry in the reference all come from that field.
"""

import inspect
import math
import re
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from functools import wraps
from numbers import Integral, Real
from typing import Any, Self, TypeVar

from spembed.errors import SpembedError, shown
from spembed.spelling import flag

Function = TypeVar("Function", bound=Callable[..., Any])

EVERYDAY, TUNING, READING = "Options", "Tuning the vectors", "Reading the text"
RUNNING, PAPERS = "Where it runs", "Reproducing the papers"


@dataclass(frozen=True)
class Option:
    """What is known of an option beside its name.

    `kind` is the type of a typed value. `usual` describes a default of None. `setting` is the
    path of the recipe's field that it sets, and `typed_as` its flag if that is not its name's.
    """

    help: str
    kind: type = str
    usual: str = "none"
    section: str = EVERYDAY
    metavar: str | None = None
    bounds: tuple[float, float] | None = None
    multiple: bool = False
    setting: str = ""
    typed_as: tuple[str, ...] = ()


def option(help: str, kind: type = str, default: Any = None, **more: Any) -> Any:
    """Return a field that declares an option."""
    return field(default=default, metadata={Option: Option(help, kind, **more)})


def check_number(name: str, value: Any, least: float, most: float, *, whole: bool = False) -> Any:
    """Return a plain int or float, or refuse a value outside the range."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not is_number or not least <= value <= most:
        kind = "a whole number" if whole else "a number"
        span = f"of {least:g} or more" if math.isinf(most) else f"from {least:g} to {most:g}"
        raise SpembedError(
            f"{flag(name)} {shown(value).strip(chr(39))} makes no sense. Give {kind} {span}."
        )
    return int(value) if whole else float(value)


def check_count(name: str, value: Any, least: int = 1) -> int:
    """Return a whole number of at least `least`, or refuse it."""
    return check_number(name, value, least, math.inf, whole=True)


@dataclass(frozen=True)
class Options:
    """A group of options. It is made at the edge of the program, and travels as one value."""

    @classmethod
    def declared(cls) -> dict[str, tuple[Option, Any]]:
        """Return each option's declaration and default, by its name."""
        return {f.name: (f.metadata[Option], f.default) for f in fields(cls) if f.metadata}

    @classmethod
    def taken_from(cls, given: dict[str, Any]) -> Self:
        """Return the group, made of its own entries, which are removed from `given`."""
        return cls(**{name: given.pop(name) for name in given.keys() & cls.declared()})

    def __post_init__(self) -> None:
        for name, (declared, _) in self.declared().items():
            if declared.bounds and (value := getattr(self, name)) is not None:
                typed = declared.typed_as[0][2:] if declared.typed_as else name
                checked = check_number(typed, value, *declared.bounds, whole=declared.kind is int)
                object.__setattr__(self, name, checked)


def described_default(declared: Option, default: Any) -> str:
    """Return an option's default in words."""
    if isinstance(default, bool):
        return "on" if default else "off"
    return declared.usual if default is None else str(default)


def takes(
    *groups: type[Options], only: Iterable[str] = (), without: Iterable[str] = ()
) -> Callable[[Function], Function]:
    """Return a decorator that makes some options the keywords of a function with `**options`.

    They join its signature, and the end of the parameters in its docstring.
    """
    every = {name: one for group in groups for name, one in group.declared().items()}
    chosen = {name: every[name] for name in only or every if name not in without}

    def decorate(function: Any) -> Any:
        plain = inspect.signature(function)
        added = (
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
            for name, (_, default) in chosen.items()
        )
        signature = plain.replace(parameters=[*list(plain.parameters.values())[:-1], *added])

        @wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            signature.bind(*arguments, **keywords)  # A misspelt keyword raises TypeError.
            return function(*arguments, **keywords)

        entries = "".join(
            f"\n{name}\n" + textwrap.indent(_documented(*one), "    ")
            for name, one in chosen.items()
        )
        head, mark, rest = re.split(
            r"(\n\n(?:Returns|Examples)\n|\Z)", inspect.getdoc(function) or "", maxsplit=1
        )
        vars(checked)["__signature__"], checked.__doc__ = signature, head + entries + mark + rest
        return checked

    return decorate


def _documented(declared: Option, default: Any) -> str:
    return textwrap.fill(f"{declared.help} Default: {described_default(declared, default)}.", 92)
