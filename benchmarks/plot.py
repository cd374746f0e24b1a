"""Draw docs/results.png from the README's table of results."""

import re
from pathlib import Path

from matplotlib.figure import Figure

ROOT = Path(__file__).parent.parent


def main() -> None:
    table = (ROOT / "README.md").read_text("utf-8").partition("## Results")[2].partition("![")[0]
    lines = (line for line in table.splitlines() if line.startswith("|"))
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    figure = Figure((6.4, 3.2), layout="constrained")
    axes = figure.subplots()
    for name, *cells in rows:
        score, seconds = cells[header.index("17 million") - 1], cells[-1]
        if seconds.replace(".", "").isdigit():
            point = float(seconds), float(re.match(r"[\d.]+", score)[0])
            axes.scatter(*point, color="#17657d" if "`" in name else "#777777")
            axes.annotate(
                name.replace("`", ""), point, (0, 7), textcoords="offset points", ha="center"
            )
    axes.set(xscale="log", xlim=(4, 1000), ylim=(0, 0.6), ylabel="SimLex-999 (Spearman's ρ)")
    axes.set_xlabel("seconds on 17 million words, on two cores")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(ROOT / "docs" / "results.png", dpi=110)


if __name__ == "__main__":
    main()
