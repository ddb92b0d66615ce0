"""Fit a model of intonation similarity to listeners' ratings, as in Reichel, Kleber and Winkelmann (2009)."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from synth.arrays import Floats
from synth.errors import SynthError
from synth.estimates import correlation
from synth.files import PathLike, check_free, check_not_input, write_text
from synth.intonation import analysis, cross_validation
from synth.intonation.cross_validation import METHODS
from synth.intonation.distances import TABLE_1
from synth.intonation.figures import boxes_figure
from synth.intonation.ratings import Ratings, read_ratings
from synth.intonation.stimuli import is_cubic_text
from synth.learn.folds import grouped_folds
from synth.learn.models import ModelOut, ReportOut, TrainedModel, output_paths, save_model
from synth.melody.melody import Melody
from synth.options import Force, Jobs, Option, Seed, public
from synth.plots.page import render_page
from synth.results import Result
from synth.seeds import choose_seed

SCALINGS = ("listener", "table")
MIN_PAIRS = 30
MAX_ANSWERS = 100_000

#: The contours that a table can spell out, and what a model of them has not been shown.
_CAVEATS = {
    "melodies": "It is untested on speech.",
    "synthetic syllables": "It is untested on natural speech.",
}


@dataclass(frozen=True, repr=False)
class SimilarityTraining(Result):
    """What training found. The counts are of the data that the models were fitted on.

    ``accuracy`` is the one figure to publish: the held-out r of the saved method, with its interval.
    ``dropped`` gives the reason for each listener left out. ``identical`` and ``consistency`` are section 2.4
    of the paper, ``distances`` section 3, ``performance`` section 4.4.1, and ``humans`` section 4.4.2.
    The last three are over the ``differing_pairs``. ``r_with_identical`` is each model's held-out r over all
    pairs, for comparison with the paper.
    """

    model: str
    method: str
    simulated: bool
    register: bool
    scaling: str
    seed: int
    accuracy: analysis.Accuracy
    answers: int
    listeners: int
    pairs: int
    differing_answers: int
    differing_pairs: int
    folds: int
    dropped: dict[str, str]
    identical: analysis.Difference
    consistency: analysis.Difference
    listener_consistency: list[analysis.ListenerConsistency]
    previous_answer_r: float
    distances: analysis.DistanceAnalysis
    performance: dict[str, cross_validation.Performance]
    r_with_identical: dict[str, float]
    humans: analysis.HumanComparison
    files: dict[str, Path]
    panels: dict[str, dict[str, Floats]]  # The values that the figure shows.

    def summary(self) -> str:
        return f"{self.files['model']}, {self.method}, held-out {self.accuracy}"

    def rows(self) -> Iterator[dict[str, Any]]:
        """A row for each model."""
        return ({"model": name, **vars(each)} for name, each in self.performance.items())

    def plot(self) -> Figure:
        return boxes_figure(self.panels)

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "panels"}


def _judgements(table: Ratings, scaling: str) -> analysis.Judgements:
    if len(table.rating) > MAX_ANSWERS:
        raise SynthError(f"{table.path}: has more than the limit of {MAX_ANSWERS:,} answers; use a sample")
    if len(set(table.rating)) < 2:
        raise SynthError(f"{table.path}: its ratings, practice aside, do not vary; check the rating column")
    shares = (table.rating - table.rating.min()) / np.ptp(table.rating)
    return analysis.judgements(
        table.listener, table.a, table.b, shares, trial=table.trial, scale=scaling == "listener"
    )


def _unvarying(answers: analysis.Judgements) -> list[str]:
    different = pd.Series(answers.similarity).groupby(answers.listener).nunique()
    return list(different.index[different < 2])


def _provenance(table: Ratings, answers: analysis.Judgements, material: str) -> tuple[str, str]:
    who = f"{len(set(answers.listener))} {'simulated ' * table.simulated}listeners"
    caveat = "Simulated data say nothing about human hearing. " * table.simulated + _CAVEATS.get(material, "")
    return f"{material} ({len(answers.pair):,} ratings by {who})", caveat.strip()


def _material(table: Ratings) -> str:
    if all(isinstance(source, Melody) for source in table.sources.values()):
        return "melodies"
    if all(map(is_cubic_text, table.sources)):
        return "synthetic syllables"
    return f"the contours of {Path(table.path).name}"


@public
def train_similarity(
    ratings: Annotated[
        PathLike, Option("A table of listener, a, b and rating; higher is more alike.", "RATINGS")
    ],
    *,
    out: ModelOut = None,
    report: ReportOut = None,
    audio: Annotated[
        PathLike | None, Option("Where the table's files are. Default: beside it.", "DIR")
    ] = None,
    method: Annotated[
        str,
        Option(
            "The model to save: alignment (ours), or the paper's interactions or network.",
            "NAME",
            choices=METHODS,
        ),
    ] = "alignment",
    scaling: Annotated[
        str, Option("Whose lowest and highest answers become 0 and 1.", "NAME", choices=SCALINGS)
    ] = "listener",
    register: Annotated[
        bool | None, Option("Count overall pitch. Default: for a study's stimuli only.")
    ] = None,
    keep_inconsistent: Annotated[
        bool, Option("Keep listeners whose repeated answers are no closer than chance.")
    ] = False,
    seed: Seed = None,
    jobs: Jobs = None,
    force: Force = False,
) -> SimilarityTraining:
    """Cross-validate three models of similarity on listeners' ratings of pairs, and save one with a report.

    An intonation study's exported ratings go in unchanged.

    >>> train_similarity("pairs.csv", out="mine.json", seed=1).pairs
    40
    """
    model_file, report_file = output_paths("similarity", out, report)
    files = {"model": model_file, "report": report_file}
    if len({path.resolve() for path in (Path(ratings), *files.values())}) < 3:
        raise SynthError(
            f"{model_file}: the ratings, the model and the report need three different names; change one"
        )
    check_free(*files.values(), force=force)
    seed = choose_seed(seed)

    table = read_ratings(ratings, audio=audio)
    check_not_input(files.values(), table.sources.values())
    material = _material(table)
    if audio is not None and material in _CAVEATS:
        raise SynthError(f"{ratings}: holds {material}, and names no files; leave out `audio`")
    register = material == "synthetic syllables" if register is None else register
    everyone = _judgements(table, scaling)
    all_measures = cross_validation.measure_answers(table, everyone, register=register, jobs=jobs)
    everyone = cross_validation.with_copies_identical(everyone, all_measures)
    consistency = analysis.consistency(everyone, seed=seed)
    dropped = {} if keep_inconsistent else dict.fromkeys(consistency.inconsistent, "inconsistent")
    if scaling == "listener":
        dropped |= dict.fromkeys(_unvarying(everyone), "no two different answers")
    kept = ~np.isin(everyone.listener, list(dropped))
    answers = everyone[kept]
    differing = answers[~answers.identical]
    if (differing_pairs := len(set(differing.pair))) < MIN_PAIRS:
        after = f" once {len(dropped)} inconsistent or unvarying listeners are left out" if dropped else ""
        raise SynthError(
            f"{ratings}: has {differing_pairs} pairs of differing contours{after}; "
            f"a model needs {MIN_PAIRS} or more"
        )

    measures = all_measures[kept]
    groups = table.groups(everyone.pair)[kept]
    folds = grouped_folds(groups, cross_validation.FOLDS, seed=seed)
    ordered = [] if table.trial is None else [name + cross_validation.WITH_PREVIOUS for name in METHODS[1:]]
    held_out = cross_validation.cross_validate(
        [*METHODS, *ordered], measures, answers, folds, seed=seed, jobs=jobs
    )
    performance = {name: cross_validation.performance(each, answers) for name, each in held_out.items()}
    accuracy = analysis.held_out_accuracy(
        held_out[method].rating[~answers.identical],
        differing.similarity,
        listener=differing.listener,
        group=groups[~answers.identical],
    )
    errors = {name: cross_validation.absolute_errors(held_out[name], answers) for name in METHODS}
    human = consistency.repeated[~np.isin(consistency.listener, list(dropped))]

    fitted_on, caveat = _provenance(table, answers, material)
    model = TrainedModel(
        task="similarity",
        fitted_on=fitted_on,
        caveat=caveat,
        simulated=table.simulated,
        details={
            "method": method,
            "register": register,
            "scaling": scaling,
            "seed": seed,
            "cross_validation": performance[method],
        },
        predictors=(cross_validation.fit(method, measures, answers.similarity, seed=seed),),
    )
    same = everyone.identical
    panels = {
        "Similarity": {"identical": everyone.similarity[same], "differing": everyone.similarity[~same]},
        "Standard deviation": {"repeated": consistency.repeated, "random": consistency.random},
        "Error in differing pairs": {"human": human, **errors},
    }
    result = SimilarityTraining(
        model.provenance,
        method,
        table.simulated,
        register,
        scaling,
        seed,
        accuracy,
        answers=len(answers.pair),
        listeners=len(set(answers.listener)),
        pairs=len(set(answers.pair)),
        differing_answers=len(differing.pair),
        differing_pairs=differing_pairs,
        folds=len(set(folds)),
        dropped=dropped,
        identical=analysis.identical_effect(everyone),
        consistency=consistency.difference,
        listener_consistency=consistency.listeners,
        previous_answer_r=correlation(everyone.previous, everyone.similarity)[0] if ordered else np.nan,
        distances=analysis.distance_analysis(all_measures[:, : len(TABLE_1)], everyone),
        performance=performance,
        r_with_identical={
            name: correlation(each.rating, answers.similarity)[0] for name, each in held_out.items()
        },
        humans=analysis.compare_with_humans(human, errors),
        files=files,
        panels=panels,
    )
    page = render_page(Path(__file__).with_suffix(".html"), result=result, ratings=Path(ratings).name)
    save_model(model_file, model, force=force)
    write_text(files["report"], page, force=force)
    return result
