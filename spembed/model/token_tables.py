"""The tables that lead from a text's stored token ids to a model's rows."""

from typing import TYPE_CHECKING

import numpy as np

from spembed.arrays import Array
from spembed.storage.folders import Folder

if TYPE_CHECKING:
    from spembed.text.vocabulary import Vocabulary

# What stands in place of a row: a word without a vector, a number, a mark, and a sentence's end.
RARE, NUMBER, MARK, STOP = -1, -2, -3, -4
STOPS = "\n", *".!?。！？।؟"


def save_token_tables(out: Folder, vocabulary: "Vocabulary", row_of_type: Array) -> None:
    """Save each type's row or code, and link the vocabulary's tables."""
    from spembed.text.tokens.tokenizer import DIGIT, LETTER

    words, stops = vocabulary.folder, vocabulary.find(STOPS)
    kinds = words.load("kinds")
    rows = np.select([kinds == LETTER, kinds == DIGIT], [row_of_type[: len(kinds)], NUMBER], MARK)
    rows[stops[stops >= 0]] = STOP
    out.save("text-rows", rows.astype(np.int32))
    out.link_from(words, [words.file(name).name for name in ("types", "words")], "text-")
