"""Whether headwords are the text's own, how well forms are pooled, and how fast markup is read."""

import hashlib
import html
import re
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from common import add_other_texts, parser, print_table, read_rows, spembed_command, workspace_of
from xopen import xopen

from spembed.model.queries import model_of

COMMONEST, SAMPLE = 20_000, 300
MARKUP = {
    "txt": ("", "{}", ""),
    "html": ("<html><body>", "<p>{}</p>", "</body></html>"),
    "xml": ("<TEI><text><body>", "<p>{}</p>", "</body></text></TEI>"),
}


def invented(model, files: list[Path]) -> list[str]:
    """Common headwords that stand nowhere in the files, between spaces or marks."""
    missing = set(model.words[:COMMONEST])
    for file in files:
        with xopen(file) as stream:
            chunks = set(stream.read().lower().replace("’", "'").split())
        missing -= {word for chunk in chunks for word in re.findall(r"\w+(?:[-']\w+)*", chunk)}
        text = model.lookup.fold(" ".join(chunks)) if missing else ""
        missing = {word for word in missing if word not in text}
    return sorted(missing)


def pooled_sample(model) -> list[tuple[str, str]]:
    """Forms with their headwords, drawn by frequency. A form's draw does not depend on the rest."""
    forms, rows, counts = model.forms
    draws = np.array(
        [int.from_bytes(hashlib.sha256(f.encode()).digest()[:6]) / 2**48 for f in forms]
    )
    order = np.argsort(-np.log(draws) / np.maximum(counts, 1e-9))[:SAMPLE]
    return [(forms[at], model.words[rows[at]]) for at in order]


def reading_rates(file: Path, cache: Path):
    with xopen(file) as stream:
        lines = stream.read().split("\n")
    for suffix, (start, line, end) in MARKUP.items():
        with tempfile.TemporaryDirectory(dir=cache) as folder:
            body = lines if suffix == "txt" else map(line.format, map(html.escape, lines))
            (marked := Path(folder, f"text.{suffix}")).write_text("\n".join([start, *body, end]))
            run = spembed_command("extract-patterns", marked, "-w", Path(folder, "work"))
            rate = marked.stat().st_size / run.seconds / 1e6
        yield suffix, f"{run.json['words']:,}", f"{rate:.0f}", run.peak_mib


def main() -> None:
    arguments = parser(__doc__)
    add_other_texts(arguments)
    given, labels = arguments.parse_args(), {}
    for label, *pairs in read_rows("pooling-labels.txt"):
        labels |= {tuple(pair.split(">")): label for pair in pairs}
    texts = {
        name: [file] for name in ("bio", "italian", "german") if (file := getattr(given, name))
    }
    rows = []
    for name, files in ({"English": given.corpus} | texts).items():
        model = model_of(workspace_of(files, given.cache).build(recipe="hybrid"))
        drawn = pooled_sample(model) if name in texts else []
        counts = Counter(map(labels.get, drawn))
        rows.append([name, len(invented(model, files)), len(drawn), counts["wrong"], counts[None]])
        if counts[None]:
            print("No label:", *(">".join(pair) for pair in drawn if pair not in labels))
    print_table("Words", ["", "invented headwords", "forms drawn", "wrong", "no label yet"], rows)
    header = ["", "words", "MB a second", "peak MiB"]
    print_table("extract-patterns", header, reading_rates(given.corpus[0], given.cache))


if __name__ == "__main__":
    main()
