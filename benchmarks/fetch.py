"""Fetch public text and ratings from their publishers, and check them against their checksums.

The text is WikiText-103 (Merity and others, 2017; CC BY-SA), in six files of like size.
"""

import argparse
import shutil
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pooch

PARTS = 6
_ANTSYN = "https://raw.githubusercontent.com/nguyenkh/AntSynNET/master/dataset"


@dataclass(frozen=True)
class Source:
    """A download, and the name that it gets. `member` is the wanted file of an archive."""

    name: str
    url: str
    checksum: str
    member: str = ""


TEXT = Source(
    "wikitext-103",
    "https://wikitext.smerity.com/wikitext-103-raw-v1.zip",
    "sha256:91c00ae287f0d699e18605c84afc9e45c192bc6b7797ff8837e5474655a33794",
    "wikitext-103-raw/wiki.train.raw",
)
RATINGS = [
    Source(
        "SimVerb-500-dev.txt",
        "http://people.ds.cam.ac.uk/dsg40/paper/simverb/simverb-3500-data.zip",
        "sha1:8c43b0a34823def29ad4c4f4d7e9d3b91acf8b8d",
        "data/SimVerb-500-dev.txt",
    ),
    Source(
        "MEN_dataset_lemma_form.dev",
        "https://staff.fnwi.uva.nl/e.bruni/resources/MEN.tar.gz",
        "sha1:3c4af1b7009c1ad75e03562f7f7bc5f51ff3a31a",
        "MEN/MEN_dataset_lemma_form.dev",
    ),
    *(
        Source(f"antsyn-{kind}-pairs.val", f"{_ANTSYN}/{kind}-pairs.val", f"sha256:{checksum}")
        for kind, checksum in {
            "adjective": "315e5206144ec566239ab75b803755f0df9c10ad8faef3b2bffb344f60ecd3fc",
            "noun": "f06d3bf0f7b57f366f04f45610510e70f81af5f71fe5e3c5824f778e3dfa089f",
            "verb": "43712a1098cbcc959aa98d925f34006246a50debb4b415fbae2d0f6ccd16f09b",
        }.items()
    ),
]


def downloaded(source: Source, folder: Path) -> Path:
    """Return a source's file. A download that is already there, and whole, is not repeated."""
    unpack = pooch.Unzip if source.url.endswith(".zip") else pooch.Untar
    processor = unpack([source.member]) if source.member else None
    found = pooch.retrieve(source.url, source.checksum, path=folder, processor=processor)
    return Path(found[0] if source.member else found)


def prose(lines: Iterable[str]) -> Iterator[str]:
    """Yield WikiText's paragraphs without its headings, and with the words that it cut rejoined."""
    for line in map(str.strip, lines):
        for mark in "-,.":
            line = line.replace(f" @{mark}@ ", mark)
        if line and not line.startswith("= "):
            yield line + "\n"


def write_parts(raw: Path, folder: Path, name: str) -> None:
    with raw.open(encoding="utf-8") as file:
        lines = list(prose(file))
    for part in range(PARTS):
        some = lines[part * len(lines) // PARTS : (part + 1) * len(lines) // PARTS]
        (folder / f"{name}-{part}.txt").write_text("".join(some), "utf-8")


def fetch(folder: Path, text: Source, ratings: Iterable[Source]) -> list[str]:
    """Fill `folder/text` and `folder/ratings`, and return what went wrong with each failure."""
    failures = []
    for source in (text, *ratings):
        try:
            file = downloaded(source, folder / "downloads")
        except (OSError, ValueError) as error:
            failures.append(f"{source.url} gave no {source.name}: {error}")
            continue
        (target := folder / ("text" if source is text else "ratings")).mkdir(exist_ok=True)
        if source is text:
            write_parts(file, target, source.name)
        else:
            shutil.copyfile(file, target / source.name)
    return failures


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path, help="where the files go")
    sys.exit("\n".join(fetch(arguments.parse_args().folder, TEXT, RATINGS)) or None)
