"""The files of SemEval-2013 task 13: its contexts, and keys."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias
from xml.etree import ElementTree

from spembed.arrays import Array
from spembed.errors import SpembedError, shown
from spembed.senses.uses import Use
from spembed.storage.decoding import opened, read_lines

# word -> instance -> label -> weight
Key: TypeAlias = dict[str, dict[str, dict[str, float]]]


def read_contexts(path: Path, encoding: str | None = None) -> dict[str, dict[str, Use]]:
    """Return each item's uses, by instance id.

    An item is a lemma and its part of speech: `add.v`.
    """
    form = "Give the task's senseval2.xml file, with lexelt, instance, context and head elements."
    with opened(path, "context file") as (_, stream):
        try:
            root = ElementTree.parse(stream, ElementTree.XMLParser(encoding=encoding)).getroot()
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise SpembedError(f"{path} is not well-formed XML ({error}). {form}") from error
    items: dict[str, dict[str, Use]] = {}
    for lexelt in root.iter("lexelt"):
        for instance in lexelt.iter("instance"):
            item, name = lexelt.get("item", "").strip(), instance.get("id", "").strip()
            context = instance.find("context")
            head = None if context is None else context.find("head")
            if context is None or head is None or not (head.text or "").strip():
                raise SpembedError(f"{path}: the instance {shown(name)} has no head word. {form}")
            if len(f"{item} {name}".split()) != 2:
                raise SpembedError(f"{path}: {shown(f'{item} {name}')} is no item and id. {form}")
            before, after = (" ".join((text or "").split()) for text in (context.text, head.tail))
            use = Use(f"{before} ", (head.text or "").strip(), f" {after}")
            items.setdefault(item, {})[name] = use
    if not items:
        raise SpembedError(f"{path} has no instances. {form}")
    return items


def _labels(fields: Sequence[str]) -> dict[str, float]:
    """Return the labels of a key's line, or raise ValueError with the cause."""
    weights, weighted = {}, 0
    for field in fields:
        label, slash, weight = field.partition("/")
        try:
            weights[label] = float(weight) if slash else 1.0
        except ValueError:
            weights[label] = math.nan
        if not label or not 0 <= weights[label] < math.inf:
            raise ValueError(f"{shown(field)} is not a label with a weight of 0 or more")
        weighted += bool(slash)
    if not weights:
        raise ValueError("it has fewer than three fields")
    if weighted != len(weights):  # The official scorer's rule for missing and repeated weights.
        return dict.fromkeys(weights, 1.0)
    if not (largest := max(weights.values())):
        raise ValueError("all its weights are 0")
    return {label: weight / largest for label, weight in weights.items()}


def parse_key(lines: Sequence[str], name: str) -> Key:
    key: Key = {}
    for number, line in enumerate(lines, 1):
        fields = line.split()
        fields = fields[: next((i for i, f in enumerate(fields) if f.startswith("!!")), None)]
        if not fields:
            continue
        try:
            labels = _labels(fields[2:])
        except ValueError as error:
            raise SpembedError(
                f"{name}, line {number}: {error}. Write `word instance label/weight ...`, "
                "like `add.v add.v.1 first/0.8 second/0.2`."
            ) from error
        key.setdefault(fields[0], {})[fields[1]] = labels
    if not key:
        raise SpembedError(f"{name} is empty. A key has lines like `add.v add.v.1 first/1`.")
    return key


def read_key(path: Path, encoding: str | None = None) -> Key:
    return parse_key(read_lines(path, "key", encoding), str(path))


def format_key(key: Key) -> Iterator[str]:
    for word, instances in key.items():
        for instance, labels in instances.items():
            weighted = " ".join(f"{label}/{weight:.6g}" for label, weight in labels.items())
            yield f"{word} {instance} {weighted}\n"


def lemma_of(item: str) -> str:
    return (item.rpartition(".")[0] or item).lower()


def as_labels(item: str, instances: Sequence[str], weights: Array) -> dict[str, dict[str, float]]:
    """Return a word's part of a key, from each instance's weights for its senses."""
    return {
        instance: {f"{item}.{sense}": w / max(row) for sense, w in enumerate(row, 1) if w > 0}
        for instance, row in zip(instances, weights.tolist(), strict=True)
    }
