"""Nothing that is handed on under default settings holds a sentence, an address or a path."""

import gzip
import pickle
import shutil
import zipfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from support import FIELD_TEXT, contents, run, run_json

import spembed
from spembed import exporting
from spembed.cli import flags
from spembed.cli.main import cli
from spembed.thesaurus import writers

PLANTED = [
    "Send parcel to 9 Mill Row (SPM) today.",
    "Ask quiet old Zebulon (QOZ) about it.",
    *["Write to jane.roe@clinic.example and cats, or see https://intra.example/case and dogs."] * 2,
    *["The key sk_live_51Habc123XYZ987 and dogs, and cats and AB12345678CD."] * 2,
    "Only Hezekiah-Quill and 7 rats came.",
]
# Each is looked for in any letter case.
MARKS = [
    *(
        "were in the",
        "mill row",
        "old zebulon",
        "hezekiah",
        "jane.roe",
        "intra.example",
    ),
    *("51habc123", "12345678", "hushdir", "hushfile", "hushprior", "hushterm", "hushfield"),
]
# These exist to show sentences, and say so. The senses' are tested with their language model.
QUOTING = {"report", "entry", "senses induce", "senses assign", "senses semeval"}
BUILD = (
    "build hushdir/hushfile.txt --patterns schwartz2015 --min-count 2 --terms terms.txt "
    "--metadata fields.csv --name m"
)


def all_commands(group=cli, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from all_commands(command, f"{name} ")
        else:
            yield prefix + name, command


def writing_commands():
    return {name for name, one in all_commands() if any(p.name == "force" for p in one.params)}


def marks_in(folder):
    found = set()
    for name, data in contents(folder).items():
        if name.endswith(".gz"):
            data = gzip.decompress(data)
        elif name.endswith(".npz"):
            with zipfile.ZipFile(Path(folder, name)) as archive:
                data = b"".join(map(archive.read, archive.namelist()))
        data = (name.encode() + data).lower()
        found |= {mark for mark in [*MARKS, str(Path.cwd()).lower()] if mark.encode() in data}
    return found


@pytest.fixture(params=["--recipe sp", "--recipe hybrid --prior hushdir/hushprior.vec"])
def model(request):
    Path("hushdir").mkdir()
    Path("hushdir/hushfile.txt").write_text("\n".join([*FIELD_TEXT, *FIELD_TEXT[:9], *PLANTED]))
    Path("hushdir/hushprior.vec").write_text("3 2\ncat 1 0\ndog 1 1\nhot 0 1\n")
    Path("terms.txt").write_text("estrogen receptor\nhushterm dogs")
    Path("fields.csv").write_text("file,ward\nhushfile.txt,hushfield")
    run(f"{BUILD} {request.param}")
    Path("out").mkdir()
    return spembed.Workspace().load()


def test_nothing_that_is_handed_on_holds_the_text(model):
    exports = [name for name in exporting.FORMATS if name != "spacy" or find_spec("spacy")]
    commands = [
        "save out/saved",
        "export out/packed.txt.gz",
        *(f"export out/vectors-{name} --format {name}" for name in exports),
        *(f"thesaurus out/rules-{name} --format {name}" for name in writers._WRITERS),
        "thesaurus out/search.txt --search",
        "terms out/terms.tsv",
        "embed hushdir/hushfile.txt out/texts.npy",
        f"{BUILD} --recipe sp".replace("--name m", "--name out/built"),
        *["uses cat --by ward --plot out/plot.png"] * bool(find_spec("matplotlib")),
    ]
    # `changes` draws only words of the model, as `uses` does.
    tried = {command.split()[0] for command in commands} | {"uses", "changes"}
    assert tried == writing_commands() - QUOTING
    for command in [*commands, "report out/page.html --name out/saved"]:
        run(command)
    shutil.copytree("spembed-work/models/m", "out/copied")
    by_path = spembed.DocumentVectorizer(Path("spembed-work/models/m").absolute())
    pickled = {
        "model": model,
        "joint": spembed.JointModel(model, spembed.load(Path("out/vectors-word2vec").absolute())),
        "pipeline": make_pipeline(spembed.DocumentVectorizer(model)).fit(FIELD_TEXT),
        "by path": by_path.fit(FIELD_TEXT),
    }
    for name, value in pickled.items():
        Path("out", name).write_bytes(pickle.dumps(value))
    assert marks_in("out") == set()
    again = pickle.loads(Path("out/by path").read_bytes())
    assert abs(again.transform(PLANTED) - by_path.transform(PLANTED)).max() < 1e-6
    run("save whole --text")
    assert marks_in("whole") >= set(MARKS) - {"hushprior", "hushterm"}


def test_every_command_that_names_a_file_to_write_has_the_gate():
    inputs = {"corpus", "workdir", "terms", "lemma_table", "metadata", "review", "gold", "key"}
    inputs |= {"files", "joint", "words"}
    inputs |= {"senses", "saved"}  # Like a review file, these are edited and never replaced.
    for name, command in all_commands():
        paths = {one.name for one in command.params if one.type is flags.PATH}
        assert paths <= inputs or name in writing_commands(), name


def test_a_name_in_one_repeated_sentence_is_not_saved_as_a_long_form():
    private = ["Then ring Anna Roe (RAR) or the farm."] * 2
    public = [f"The World Health Organization (WHO) {verb}." for verb in ("met", "agreed")]
    spembed.build([*FIELD_TEXT, *private, *public], patterns="schwartz2015").save("out")
    saved = b"".join(contents("out").values()).lower()
    assert b"anna roe" not in saved and b"world health organization" in saved


def test_what_quotes_the_text_says_so(model):
    assert "quotes sentences of your text" in run("report page.html").stderr
    assert "quotes your text" in run("thesaurus rules.txt --review review.tsv").stderr


def test_without_its_text_explain_gives_scores_and_counts(model):
    whole = run_json("explain cat dog")
    run("save shared")
    result = run("explain cat dog --name shared")
    assert "no sentences" in result.stderr and "--text" in result.stderr
    bare = run_json("explain cat dog --name shared")
    assert whole["patterns"][0]["examples"] and not bare["patterns"][0]["examples"]
    for key in ("similarity", "similarity_without_beta", "count", "shared_neighbours"):
        assert bare[key] == whole[key]
    assert [p["forward"] for p in bare["patterns"]] == [p["forward"] for p in whole["patterns"]]


def test_identifiers_get_vectors_only_on_request(model):
    assert "jane.roe@clinic.example" not in model
    run(f"{BUILD} --recipe hybrid --keep-identifiers")
    assert np.any(spembed.Workspace().load()["jane.roe@clinic.example"])
