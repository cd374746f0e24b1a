"""The commands `eval` and `tune`."""

from dataclasses import asdict
from pathlib import Path

import click

import spembed
from spembed.cli import flags
from spembed.cli.output import figure, print_json, print_table, say
from spembed.declaring import PAPERS
from spembed.model.queries import Similarities, model_of
from spembed.options import TUNING_OPTIONS, BuildOptions, RuntimeOptions

_MEASURES = {"spearman": "ρ", "auc": "AUC", "accuracy": "accuracy"}


joint = flags.option(
    "--joint",
    type=flags.PATH,
    metavar="FILE",
    help="Mix in the vectors of this file, as a joint model.",
    section=PAPERS,
)


def _span(interval: tuple[float, float] | None) -> str:
    return f"{interval[0]:.3f} to {interval[1]:.3f}" if interval else "undefined"


def _row(model: str, result: "spembed.Evaluation") -> list[str]:
    scores = (getattr(result, result.measure + ending) for ending in ("", "_covered"))
    overall, covered = map(figure, scores)
    by_pos = "  ".join(f"{tag} {figure(value)}" for tag, value in result.by_pos.items())
    coverage = f"{result.covered}/{result.pairs}" + f", {result.inferred} inferred" * bool(
        result.inferred
    )
    named = f"{_MEASURES[result.measure]} {overall}"
    return [result.dataset, model, named, _span(result.interval), coverage, covered, by_pos]


@flags.command("eval")
@click.argument("datasets", nargs=-1, required=True)
@flags.option(
    "--name",
    "names",
    multiple=True,
    help="Score this model, by name or folder. There may be several.",
    usual="the last built",
)
@flags.option(
    "--vectors",
    "files",
    multiple=True,
    type=flags.PATH,
    metavar="FILE",
    help="Score the vectors of this word2vec, GloVe or fastText file. There may be several.",
)
@joint
@flags.option(
    "--gamma", type=float, help="γ, our share in the joint model.", section=PAPERS, usual="0.8"
)
@flags.infer
@flags.encoding
@flags.workdir
@flags.as_json
@flags.rows
def evaluate(
    datasets: tuple[str, ...],
    names: tuple[str, ...],
    files: tuple[Path, ...],
    joint: Path | None,
    gamma: float | None,
    infer: bool | None,
    encoding: str | None,
    workdir: Path | None,
    as_json: bool,
) -> None:
    """Score models on DATASETS.

    A data set is simlex999, wordsim353, wordsim353-sim, wordsim353-rel, or a file of ratings, of
    antonym (1) and synonym (0) pairs, of analogies, or of whole texts. Further models are compared
    with the first.
    """
    from spembed.evaluation.datasets import load_dataset
    from spembed.vectors import DEFAULT_GAMMA

    if gamma is not None and joint is None:
        raise click.UsageError(f"--gamma {gamma} weighs a joint model. Give --joint FILE too.")
    loaded, workspace = (
        [load_dataset(dataset, encoding) for dataset in datasets],
        spembed.Workspace(workdir),
    )
    plain = [
        *map(workspace.load, names),
        *(spembed.load(file, encoding=encoding) for file in files),
    ] or [workspace.load()]
    models: list[tuple[str, Similarities]] = [(vectors.name, vectors) for vectors in plain]
    if joint:
        mixed = spembed.JointModel(
            plain[0],
            spembed.load(joint, encoding=encoding),
            DEFAULT_GAMMA if gamma is None else gamma,
        )
        models.insert(0, (f"joint (γ = {mixed.gamma:g})", mixed))
    first_name, first = models[0]
    results = [
        (name, spembed.evaluate(model, data, infer=infer))
        for data in loaded
        for name, model in models
    ]
    tests = [
        (name, spembed.compare(first, model, data, infer=infer))
        for data in loaded
        for name, model in models[1:]
    ]
    if as_json:
        scores = [{"model": name, **asdict(result)} for name, result in results]
        compared = [{"models": [first_name, name], **asdict(test)} for name, test in tests]
        return print_json({"results": scores, "comparisons": compared}, [*scores, *compared])
    header = [
        "data set",
        "model",
        "all pairs",
        "95% interval",
        "covered",
        "on those",
        "by part of speech",
    ]
    print_table(header, [_row(*entry) for entry in results], right="45")
    if tests:
        say()
        rows = [
            (
                test.dataset,
                f"{first_name} − {name}",
                figure(test.difference, "+"),
                _span(test.interval),
                figure(test.p_value),
            )
            for name, test in tests
        ]
        print_table(
            ["data set", "paired test", "difference", "95% interval", "p"], rows, right="24"
        )


@flags.command()
@click.argument("dataset", default="simlex999")
@flags.declared(BuildOptions, *TUNING_OPTIONS)
@joint
@flags.option("--folds", default=10, help="Score this many random splits.")
@flags.option("--seed", default=0, help="The seed that draws the splits.")
@flags.encoding
@flags.resources
@flags.gathered(runtime=RuntimeOptions, options=BuildOptions)
def tune(
    dataset: str,
    runtime: RuntimeOptions,
    options: BuildOptions,
    joint: Path | None,
    folds: int,
    seed: int,
    encoding: str | None,
    as_json: bool,
) -> None:
    """Choose --neighbours, --alpha and --beta on DATASET, by default simlex999.

    In each fold, a random 25% of the pairs chooses the settings and the other 75% scores them.
    """
    from spembed.evaluation.tune import tune

    other = None if joint is None else model_of(spembed.load(joint, encoding=encoding))
    result = tune(runtime, dataset, options, other, folds, seed, encoding)
    if as_json:
        return print_json(result)
    mean = f"{result.mean:.3f} ± {result.std:.3f}"
    say(f"{result.dataset}: held-out mean {mean} over {len(result.scores)} folds.")
    say(f"The settings that most folds chose:\n    {result.command}")
    if joint:
        say(f"    spembed eval {dataset} --joint {joint} --gamma {result.settings['gamma']:g}")
