"""A program written against a release keeps working."""

import json
from pathlib import Path

import pytest
from surface import surface

RELEASES = sorted(Path(__file__).with_name("saved").glob("surface-*.json"))

# These defaults now follow the text's language and the processor. The old values are still taken.
CHOSEN_FOR_THE_USER = {
    "SenseInducer.__init__ keyword model: 'google-bert/bert-base-uncased'",
    "SenseInducer.__init__ keyword precision: 'float32'",
}


def test_every_released_name_signature_flag_and_json_key_stays():
    pytest.importorskip("transformers", reason="needs the extra senses")
    today = set(surface())
    assert RELEASES
    for release in RELEASES:
        released = set(json.loads(release.read_text()))
        assert sorted(released - today - CHOSEN_FOR_THE_USER) == []
        assert {f.split(":")[0] for f in CHOSEN_FOR_THE_USER} <= {f.split(":")[0] for f in today}
        # A new argument of an old function or command must be optional.
        owners = {fact.split(" keyword ")[0].split(" --")[0] for fact in released}
        demands = [fact for fact in today - released if fact.endswith(": required")]
        assert [f for f in demands if f.split(" keyword ")[0].split(" --")[0] in owners] == []
