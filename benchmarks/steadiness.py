"""How much of a model stays when 2% is added to its text, beside skip-gram."""

import tempfile
from pathlib import Path

import numpy as np
from common import drawn, parser, print_table
from fair_peers import Setting, centred, headword_text, key, train
from scipy.linalg import orthogonal_procrustes

import spembed

RANKS, TOP = slice(100, 5000, 3), 10
PEER = Setting("skip-gram", 2, 100, 10)


def kept(before: np.ndarray, after: np.ndarray) -> str:
    """Return the share of the ten nearest that stay. The rows are the same words' in both."""

    def nearest(rows: np.ndarray) -> np.ndarray:
        cosines = rows[RANKS] @ (rows / np.linalg.norm(rows, axis=1, keepdims=True)).T
        cosines[np.arange(len(cosines)), np.arange(len(rows))[RANKS]] = -np.inf
        return np.argpartition(-cosines, TOP, axis=1)[:, :TOP]

    return f"{(nearest(before)[:, :, None] == nearest(after)[:, None]).any(axis=2).mean():.0%}"


def cosine(before: np.ndarray, after: np.ndarray) -> float:
    lengths = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
    return float(np.median(np.einsum("ij,ij->i", before, after) / np.maximum(lengths, 1e-9)))


def rules(thesaurus) -> set[tuple[str, str]]:
    return {(word, entry.word) for word, listed in thesaurus.items() for entry in listed}


def row(file: Path, cache: Path) -> list[object]:
    lines = file.read_bytes().splitlines(keepends=True)
    models, peers, thesauri = [], [], []
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        growing, workspace = Path(folder, file.name), spembed.Workspace(Path(folder, "workspace"))
        for name, size in (("before", round(len(lines) / 1.02)), ("after", len(lines))):
            growing.write_bytes(b"".join(lines[:size]))
            models.append(model := workspace.build(growing, name=name))
            thesauri.append(model.thesaurus(previous=(shipped := Path(folder, "synonyms.json"))))
            spembed.write_thesaurus(thesauri[-1], shipped)
            peers.append(train(headword_text(model, [growing], Path(folder)), PEER))
        known = set(models[1].index_to_key)
        words = [w for w in models[0] if w in known and all(key(w) in peer for peer in peers)]
        before, after = (model[words] for model in models)
        uses = (use for word in drawn(words[RANKS], 200) for use in model.uses(word, topn=1))
        sentences = [use.before + use.word + use.after for use in uses]
        texts = cosine(*(model.encode(sentences) for model in models))
    theirs = [centred(peer, list(map(key, words))) for peer in peers]
    turned = theirs[1] @ orthogonal_procrustes(theirs[1][:8000], theirs[0][:8000])[0]
    old, new = map(rules, thesauri)
    return [
        file.name,
        *(kept(before, after), cosine(before[RANKS], after[RANKS]), texts),
        f"{len(old - new)} of {len(old)}",
        *(kept(*theirs), cosine(theirs[0][RANKS], turned[RANKS])),
    ]


def main() -> None:
    given = parser(__doc__).parse_args()
    header = ["", "ten nearest kept", "a word's cosine", "a sentence's", "rules that go"]
    header += ["skip-gram: kept", "its cosine, once aligned"]
    print_table("After 2% more text", header, (row(file, given.cache) for file in given.corpus))


if __name__ == "__main__":
    main()
