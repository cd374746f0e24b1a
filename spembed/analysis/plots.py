"""Figures for a paper: values by group, with their intervals."""

from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from spembed.errors import SpembedError, import_extra, unknown_choice
from spembed.storage.gate import Output

FORMATS, MAX_LINES, MAX_POINTS, _MOST_LABELS = ("png", "svg", "pdf"), 20, 5000, 25


class Point(NamedTuple):
    """A subject's value in a group. The first of the group's `values` lies along the axis."""

    subject: str
    values: Sequence[str]
    height: float
    interval: Sequence[float]


def picture_format(output: Output) -> str:
    """Return the format that a picture's name asks for. Call it before the slow work."""
    if (format := output.path.suffix.lower().lstrip(".") or "png") not in FORMATS:
        raise unknown_choice("picture format", format, FORMATS)
    import_extra("matplotlib.figure", "plot", "--plot")
    return format


def _distinct(values: Iterable[str]) -> dict[str, int]:
    return {value: at for at, value in enumerate(dict.fromkeys(values))}


def _draw(
    axes: Any, points: list[Point], places: dict[str, int], shift: float, **style: str
) -> None:
    across = np.array([places[point.values[0]] for point in points]) + shift
    heights, bounds = np.array([p.height for p in points]), np.array([p.interval for p in points]).T
    # A line breaks where a group has no value.
    line = np.full(len(places), np.nan)
    line[np.round(across - shift).astype(int)] = heights
    is_series = all(value[:1].isdigit() for value in places)
    axes.plot(
        np.arange(len(places)) + shift,
        line,
        linestyle="-" * is_series or "none",
        markersize=4,
        **style,
    )
    axes.vlines(across, *bounds, color=style["color"], alpha=0.45)


def plot(
    points: Sequence[Point], order: Iterable[str], by: str, measure: str, output: Output
) -> None:
    """Draw a line for each subject. With a second field, each gets a panel with a line by value.

    `order` has the values along the axis.
    """
    format, places = picture_format(output), _distinct(order)
    subjects = _distinct(point.subject for point in points)
    has_panels = any(point.values[1:] for point in points)
    lines = _distinct(point.values[1] for point in points) if has_panels else subjects
    if max(len(lines), len(subjects)) > MAX_LINES or len(points) > MAX_POINTS:
        raise SpembedError(
            f"The plot would have {len(lines):,} lines and {len(points):,} points, and the limits "
            f"are {MAX_LINES} and {MAX_POINTS:,}. Give wider spans, or a --where."
        )
    titles = list(subjects) if has_panels else [", ".join(subjects) * (len(subjects) < 4)]
    size = 8, 1.5 + 2.5 * len(titles)
    figure = import_extra("matplotlib.figure", "plot", "--plot").Figure(size, layout="constrained")
    panels = figure.subplots(len(titles), sharex=True, squeeze=False)[:, 0]
    for axes, title in zip(panels, titles, strict=True):
        for (line, number), marker in zip(lines.items(), cycle("os^Dv<>"), strict=False):
            key = (title, line) if has_panels else (line,)
            if own := [p for p in points if (p.subject, *p.values[1:2]) == key]:
                shift = 0.4 * ((number + 0.5) / len(lines) - 0.5)
                _draw(
                    axes,
                    own,
                    places,
                    shift,
                    color=f"C{number}",
                    marker=marker,
                    label=f" {line[:40]}",
                )
        axes.set_title(title, parse_math=False)
        axes.set(ylabel=measure, ylim=0)
    labelled = list(places)[:: -(-len(places) // _MOST_LABELS)]
    ticks = [places[value] for value in labelled], [value[:30] for value in labelled]
    panels[-1].set_xticks(*ticks, rotation=45, ha="right", parse_math=False)
    panels[-1].set_xlabel(by, parse_math=False)
    if len(lines) > 1:
        named = {one.get_label(): one for axes in panels for one in axes.get_lines()}
        for label in figure.legend(named.values(), named, loc="outside right upper").get_texts():
            label.set_parse_math(False)
    with output.open() as out:
        figure.savefig(out, format=format, dpi=150)
