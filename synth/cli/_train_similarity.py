"""``synth train similarity``."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from synth.cli._options import Force, Jobs, Json, Scheduler, Seed
from synth.cli._output import columns, present

if TYPE_CHECKING:
    from synth.intonation.train import SimilarityTraining


def _summary(result: "SimilarityTraining") -> Iterator[str]:
    yield result.model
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


def command(
    ratings: Annotated[Path, Argument(metavar="RATINGS", help="A table of listener, a, b, rating.")],
    out: Annotated[Path, Option(metavar="FILE", help="The model file.")] = Path("similarity-model.json"),
    report: Annotated[
        Path | None, Option(metavar="FILE", help="The HTML report. Default: beside the model.")
    ] = None,
    audio: Annotated[
        Path | None, Option(metavar="DIR", help="Where the table's files are. Default: beside the table.")
    ] = None,
    method: Annotated[
        str, Option(metavar="NAME", help="The model to save: alignment (ours), interactions or network.")
    ] = "alignment",
    scaling: Annotated[
        str, Option(metavar="listener|table", help="Whose lowest and highest answers become 0 and 1.")
    ] = "listener",
    register: Annotated[
        bool | None,
        Option("--register/--no-register", help="Count overall pitch. Default: for a study's stimuli only."),
    ] = None,
    keep_inconsistent: Annotated[
        bool,
        Option(
            "--keep-inconsistent", help="Keep listeners whose repeated answers are no closer than chance."
        ),
    ] = False,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Fit a model for `synth similarity` to listeners' ratings of pairs, where higher is more alike."""
    from synth.intonation.train import train_similarity
    from synth.parallel import cluster

    with cluster(scheduler):
        present(
            lambda: train_similarity(
                ratings,
                out=out,
                report=report,
                audio=audio,
                method=method,
                scaling=scaling,
                register=register,
                keep_inconsistent=keep_inconsistent,
                seed=seed,
                jobs=jobs,
                force=force,
            ),
            _summary,
            as_json=as_json,
        )
