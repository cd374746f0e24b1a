"""The command-line contract, and the mistakes that a user can make with it."""

import subprocess
import sys
from pathlib import Path

import pytest
from support import TINY, TINY_FLAGS, contents, refused, run, run_json

from spembed.cli import output


def test_three_commands_take_text_to_a_score(speeches):
    found = run_json(f"extract-patterns {speeches}")
    assert 2_000_000 < found["words"] < 2_100_000 and found["vocabulary"] > 20_000
    roles = {row["pattern"]: row["role"] for row in found["patterns"]}
    assert roles["X and Y"] == roles["X or Y"] == "symmetric" and roles["from X to Y"] == "antonym"
    assert not roles.keys() & {"X of Y", "X the Y", "X to Y", "X in Y", "X of the Y"}
    assert found["patterns"][0]["symmetry"] > 0.3 and found["patterns"][0]["count"] > 40_000

    notes = run("build --beta 10").stderr
    assert "Language: English" in notes and "thin: 2,0" in notes and "--pretrained" in notes
    (result,) = run_json("eval simlex999")["results"]
    assert result["pairs"] == 999 > result["covered"] > 500 and set(result["by_pos"]) == set("ANV")
    assert 0 < result["interval"][0] < result["spearman"] < result["interval"][1]


def test_help_does_not_import_numba():
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "spembed", "--help"],
        capture_output=True,
        text=True,
    )
    assert "extract-patterns" in imports.stdout
    assert "click" in imports.stderr and "numba" not in imports.stderr


def test_ten_lines_build_from_standard_input():
    built = run_json(f"build - {TINY_FLAGS}", input=TINY)
    assert built["name"] == "hybrid-beta10" and built["dimensions"] <= 512
    assert run_json("similar Cats --top 1")["neighbours"][0]["word"] in ("dog", "cows", "horses")
    assert run_json("explain cats dogs")["patterns"][0]["sources"][0]["file"] == "<stdin>"


def test_models_are_listed_and_removed(tiny):
    run(f"build {TINY_FLAGS} --beta 3 --name low")
    run(f"build {TINY_FLAGS} --no-lemmas")
    listed = {model["name"]: model for model in run_json("models")["models"]}
    assert list(listed) == ["hybrid-beta10", "low", "hybrid-beta10-2"]
    assert listed["low"]["settings"]["beta"] == 3 and listed["low"]["recipe"] == "hybrid"
    assert "--no-lemmas" in run("models").stdout
    assert len(run_json("models --remove hybrid-beta10-2")["models"]) == 2
    assert run_json("explain hot cold")["beta"] == 3


def test_lemmas_and_case_can_be_kept_apart(tiny):
    assert run_json("explain cats dogs")["count"] == 3
    run(f"build {TINY_FLAGS} --no-lemmas")
    assert run_json("explain cats dogs")["count"] == 2
    run(f"build {TINY_FLAGS} --no-lemmas --keep-case")
    assert [run_json(f"explain {word} dogs")["count"] for word in ("cats", "Cats")] == [1, 1]


def test_the_workdir_comes_from_the_environment():
    run(f"build - {TINY_FLAGS}", input=TINY, env={"SPEMBED_WORKDIR": "elsewhere"})
    assert run_json("models -w elsewhere")["models"] and not run_json("models")["models"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Der Hund und die Katze sind nicht in dem Haus, das von den Leuten ist.", "German"),
        ("Le chat et le chien ne sont pas dans la maison des gens qui est en ville.", "French"),
        (
            "El perro y el gato no están en la casa de los niños que se fue por las calles.",
            "Spanish",
        ),
    ],
)
def test_the_language_is_guessed(text, language):
    Path("patterns.txt").write_text("X und Y\nX et le Y\nX y el Y\nX und die Y")
    assert (
        f"Language: {language}"
        in run("build - --patterns patterns.txt --min-count 1", input=text).stderr
    )


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["sp", "hybrid"])
def test_a_language_without_a_file_builds_and_is_told(recipe):
    Path("patterns.txt").write_text("X na Y")
    command = f"build - --patterns patterns.txt --min-count 1 --language sw --recipe {recipe}"
    notes = run(command, input="paka na mbwa\nfarasi na mbwa").stderr
    assert "nothing to act on" in notes and "| antonym" in notes
    assert "No contrast patterns" in notes and ("list patterns" in notes) == (recipe == "hybrid")


@pytest.mark.parametrize("options", ["--dim 300", "--dim 300 --recipe sp"])
def test_few_words_get_the_width_that_was_asked_for(tiny, options):
    assert run_json(f"build {TINY_FLAGS} {options}")["dimensions"] == 300
    assert "only 512 dimensions, not 600" in run(f"build {TINY_FLAGS} --dim 600").stderr


def test_progress_shows_a_rate_and_the_time_left(monkeypatch, capsys):
    monkeypatch.setattr(output.time, "monotonic", iter([0, 10]).__next__)
    with output.show_progress("Reading text", 4_000_000, "B") as advance:
        advance(1_000_000)
    assert capsys.readouterr().err == "Reading text: 1 MB, 100 kB/s, 25%, 0:00:30 left\n"


@pytest.mark.parametrize(
    "command", ["build", "eval simlex999", "similar cat", "export out.txt", "add tiny.txt", "tune"]
)
def test_a_command_with_nothing_before_it_says_what_comes_first(command):
    Path("tiny.txt").write_text(TINY)
    refused(command, "spembed-work", "spembed build CORPUS")
    assert not Path("spembed-work").exists()


MISTAKES = {
    "extract-patterns missing.txt": ["missing.txt", "does not exist"],
    "extract-patterns empty.txt": ["empty.txt", "empty"],
    "extract-patterns numbers.txt": ["numbers.txt", "no words"],
    "extract-patterns other.txt": ["No pattern passes", "--patterns schwartz2015"],
    "extract-patterns other.txt --threshold 15": ["--threshold 15", "0 to 1"],
    "extract-patterns other.txt --encoding klingon": ["klingon", "utf-8"],
    "extract-patterns other.txt --language 42": ["42", "en, de"],
    "extract-patterns other.txt --jobs 0": ["--jobs 0", "1 to"],
    f"build other.txt {TINY_FLAGS} --recipe sp": ["None of the patterns", "--min-count"],
    "build --recipe hybird": ["hybird", "Did you mean 'hybrid'"],
    "build --patterns broken.txt": ["broken.txt, line 2", "X and Z", "one X and one Y"],
    "build --patterns nowhere": ["nowhere", "schwartz2015"],
    "build --patterns schwartz2015 --min-count 99": ["--min-count 99", "Lower"],
    "build --min-count 0": ["--min-count 0", "1 or more"],
    "build --beta nan": ["--beta nan", "from -1000"],
    "build --beta ten": ["--beta", "ten"],
    "build --dim -3": ["--dim -3"],
    "build --alpha inf": ["--alpha inf"],
    "build --neighbours 999999": ["--neighbours 999999", "2000"],
    "build --memory 10M": ["--memory 10M", "Give --memory 1"],
    "build --memory lots": ["lots", "4G"],
    f"build {TINY_FLAGS} --weight part-of=2": ["part-of", "is-a"],
    "build --weight is-a": ["is-a", "RELATION=W"],
    "build --terms missing.txt": ["missing.txt"],
    "build --name ..": ["'..'", "./my-model"],
    "build --name ./other.txt": ["other.txt", "is a file"],
    "build -w other.txt": ["other.txt", "folder"],
    "add other.txt missing.txt": ["missing.txt"],
    "eval simlex": ["simlex", "simlex999"],
    "eval simlex999 --name nope": ["nope", "hybrid-beta10"],
    "similar hrose": ["hrose", "Close spellings: horse"],
    "similar cat --top 0": ["--top 0"],
    "antonyms zebra": ["zebra"],
    "explain cat zebra": ["zebra"],
    "expand cat dog --against zebra": ["zebra"],
    "export out.txt --format pickle": ["pickle", "word2vec"],
    "export nowhere/out.txt": ["nowhere"],
    "thesaurus out.txt --threshold 2": ["--threshold 2"],
    "models --remove nope": ["nope"],
}


@pytest.mark.slow
@pytest.mark.parametrize("command", MISTAKES)
def test_a_mistake_is_named_and_changes_nothing(tiny, command):
    files = {
        "empty": "",
        "numbers": "1 2 3 !",
        "other": "nothing here",
        "broken": "X or Y\nX and Z",
    }
    for name, text in files.items():
        Path(f"{name}.txt").write_text(text)
    before = contents(".")
    refused(command, *MISTAKES[command])
    assert contents(".") == before
