"""``synth train``: fit a model to your own ratings or labels."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from synth.cli import _train_similarity
from synth.cli._options import Force, Jobs, Json, Scheduler, Seed
from synth.cli._output import columns, present
from synth.parallel import cluster

if TYPE_CHECKING:
    from synth.scoring.training.results import Training

app = typer.Typer(
    help="Fit a model to your own ratings or labels, and write it with a report.", rich_markup_mode=None
)

Audio = Annotated[Path, Argument(metavar="FOLDER", help="The folder of recordings.")]
Out = Annotated[Path | None, Option(metavar="FILE", help="The model file. Default: TASK-model.json.")]
Report = Annotated[Path | None, Option(metavar="FILE", help="The HTML report. Default: beside the model.")]
Speakers = Annotated[
    Path | None, Option(metavar="FILE", help="A table of file and speaker, to group the folds.")
]
Classifier = Annotated[
    str,
    Option(
        metavar="NAME",
        help="The one to save: logistic, svm-linear, svm-rbf, svm-poly, svm-sigmoid, "
        "ensemble-svm or ensemble-all.",
    ),
]
Compare = Annotated[bool, Option(help="Report the other classifiers too.")]
Features = Annotated[str | None, Option(metavar="A,B,...", help="Choose only among these features.")]
MaxFeatures = Annotated[
    int | None, Option(metavar="N", help="Features a classifier may use. Default: 10, fewer for few clips.")
]
Breadth = Annotated[
    int, Option(metavar="N", help="Subsets that each step of the search extends. The thesis has 40.")
]


def _candidates(features: str | None) -> dict[str, Any]:
    return {} if features is None else {"features": features.replace(",", " ").split()}


def _summary(training: "Training") -> Iterator[str]:
    yield f"Fitted on {training.fitted_on}."
    unused = Counter(clip.use for clip in training.clips if clip.use != "fitted")
    unused["too few ratings"] = training.settings.get("clips_with_too_few_ratings", 0)
    if unused.total():
        yield f"Not fitted: {', '.join(f'{why} {count}' for why, count in (+unused).items())}."
    yield f"Balanced accuracy on the folds that chose the features, and nested, by {training.grouped_by}:"
    yield from columns(
        ["classifier", "features", "selection", "nested", "95% interval", ""],
        (
            [
                name,
                len(each.features),
                each.selection.accuracy,
                each.nested.balanced_accuracy,
                "{:.2f} to {:.2f}".format(*each.nested.interval),
                "saved" * (name == training.classifier),
            ]
            for name, each in training.outcomes.items()
        ),
    )
    yield f"Features: {', '.join(training.outcomes[training.classifier].features)}"
    yield from training.notes
    yield f"Wrote {training.model_file} and {training.report_file} (seed {training.seed})."


@app.command()
def illusion(
    audio: Audio,
    ratings: Annotated[
        Path, Argument(metavar="RATINGS", help="A table of file, listener, rating and speaker.")
    ],
    out: Out = None,
    report: Report = None,
    scale: Annotated[
        tuple[float, float], Option(metavar="LOW HIGH", help="The ratings that mean speech and song.")
    ] = (0, 1),
    aggregation: Annotated[str, Option(metavar="NAME", help="mean, median or top-three.")] = "mean",
    threshold: Annotated[
        float | None,
        Option(metavar="X", help="A clip transforms above this, from 0 to 1. Default: 0.36, 0.35 or 0.46."),
    ] = None,
    min_ratings: Annotated[int, Option(metavar="N", help="Drop clips with fewer listeners.")] = 3,
    ambiguous: Annotated[
        float, Option(metavar="X", help="The share nearest the threshold, not fitted.")
    ] = 0.3,
    speakers: Speakers = None,
    positive_control: Annotated[
        Path | None, Option(metavar="FILE", help="A clip known to transform.")
    ] = None,
    negative_control: Annotated[
        Path | None, Option(metavar="FILE", help="A clip known not to. Default: white noise.")
    ] = None,
    altered: Annotated[
        Path | None, Option(metavar="FILE", help="A table of original and altered (synth autotune) files.")
    ] = None,
    classifier: Classifier = "svm-linear",
    compare: Compare = True,
    features: Features = None,
    max_features: MaxFeatures = None,
    breadth: Breadth = 5,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Learn which clips turn into song, from listeners' ratings.

    Example: synth train illusion clips ratings.csv --out model.json
    """
    from synth.scoring.training.train import train_illusion

    with cluster(scheduler):
        present(
            lambda: train_illusion(
                audio,
                ratings,
                out=out,
                report=report,
                scale=scale,
                aggregation=aggregation,
                threshold=threshold,
                min_ratings=min_ratings,
                ambiguous=ambiguous,
                speakers=speakers,
                positive_control=positive_control,
                negative_control=negative_control,
                altered=altered,
                classifier=classifier,
                compare=compare,
                max_features=max_features,
                breadth=breadth,
                seed=seed,
                jobs=jobs,
                force=force,
                **_candidates(features),
            ),
            _summary,
            as_json=as_json,
        )


@app.command()
def musicality(
    audio: Audio,
    labels: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="A table of file, label (song or speech) and speaker. "
            "Default: labels.csv in FOLDER, or its subfolders song and speech.",
        ),
    ] = None,
    out: Out = None,
    report: Report = None,
    speakers: Speakers = None,
    classifier: Classifier = "svm-linear",
    compare: Compare = True,
    features: Features = None,
    max_features: MaxFeatures = None,
    breadth: Breadth = 5,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Learn to tell song from speech, from labelled recordings.

    Example: synth train musicality recordings --out model.json
    """
    from synth.scoring.training.train import train_musicality

    with cluster(scheduler):
        present(
            lambda: train_musicality(
                audio,
                labels=labels,
                out=out,
                report=report,
                speakers=speakers,
                classifier=classifier,
                compare=compare,
                max_features=max_features,
                breadth=breadth,
                seed=seed,
                jobs=jobs,
                force=force,
                **_candidates(features),
            ),
            _summary,
            as_json=as_json,
        )


app.command("similarity")(_train_similarity.command)
