"""``synth train``: fit a model to your own ratings or labels."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from synth.cli._command import Command, Group
from synth.cli._output import columns

if TYPE_CHECKING:
    from synth.intonation.train import SimilarityTraining
    from synth.scoring.training.results import Training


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


def _similarity_summary(result: "SimilarityTraining") -> Iterator[str]:
    yield result.model
    yield f"The accuracy to publish, on single answers to held-out pairs: {result.accuracy}."
    if result.dropped:
        yield f"Listeners left out: {len(result.dropped)}; the report says who and why."
    scored = f"{result.differing_pairs:,} differing pairs"
    yield f"{result.folds}-fold cross-validation on {scored}, seed {result.seed}:"
    yield from columns(
        ["model", "r", "error", "r of pair means"],
        [
            (name, *(None if math.isnan(value) else value for value in (each.r, each.mae, each.pair_r)))
            for name, each in result.performance.items()
        ],
    )
    if identical := result.pairs - result.differing_pairs:
        yield f"Identical pairs, which are fitted but not scored: {identical:,}."
    if not math.isnan(human := result.humans.mean_error["human"]):
        yield f"The listeners' own error in repeated pairs is {human:.2f}."
    yield f"Wrote {result.files['model']} (the {result.method} model) and {result.files['report']}."


COMMAND = Group(
    "Fit a model to your own ratings or labels, and write it with a report.",
    {
        "illusion": Command(
            "train_illusion",
            """Learn which clips turn into song, from listeners' ratings.

            Example: synth train illusion clips ratings.csv --out model.json
            """,
            _summary,
        ),
        "musicality": Command(
            "train_musicality",
            """Learn to tell song from speech, from labelled recordings.

            Example: synth train musicality recordings --out model.json
            """,
            _summary,
        ),
        "similarity": Command(
            "train_similarity",
            "Fit a model for `synth similarity` to listeners' ratings of pairs, where higher is more alike.",
            _similarity_summary,
        ),
    },
)
