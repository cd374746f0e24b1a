"""A word's frequency by group, as a picture."""

from collections.abc import Sequence

import numpy as np

from spembed.analysis.concordance import Frequency
from spembed.errors import import_extra, unknown_choice
from spembed.storage.gate import Output

FORMATS, _MOST_LABELS = ("png", "svg", "pdf"), 25


def plot_frequencies(word: str, by: str, groups: Sequence[Frequency], output: Output) -> None:
    if (format := output.path.suffix.lower().lstrip(".") or "png") not in FORMATS:
        raise unknown_choice("picture format", format, FORMATS)
    figure = import_extra("matplotlib.figure", "plot", "--plot").Figure(
        (8, 4), layout="constrained"
    )
    axes, rates = figure.subplots(), np.array([group.per_million for group in groups])
    reaches = np.abs(np.array([group.interval for group in groups]).T - rates)
    is_series = all(group.value[:1].isdigit() for group in groups)
    axes.errorbar(
        range(len(groups)), rates, reaches, fmt=".-" if is_series else "o", ecolor="silver"
    )
    shown = range(0, len(groups), -(-len(groups) // _MOST_LABELS))
    labels = [groups[at].value[:30] for at in shown]
    axes.set_xticks(shown, labels, rotation=45, ha="right", parse_math=False)
    axes.set_title(f"{word}, by {by}", parse_math=False)
    axes.set(ylabel="uses per million words", ylim=0)
    with output.open() as out:
        figure.savefig(out, format=format, dpi=120)
