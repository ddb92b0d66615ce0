"""Fit the shipped similarity model, and cross-validate it beside the paper's two.

    python experiments/fit_similarity.py DATA [--write]

DATA holds ``melodic-similarity/ratings.csv``. ``--write`` replaces the shipped model. Listeners there gave
seven answers each, too few to find the ends of their own scales, so ratings are divided by ten.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from scipy import stats

from synth.intonation import cross_validation
from synth.intonation.analysis import judgements
from synth.intonation.measures import MEASURES
from synth.intonation.model import FEATURES
from synth.intonation.ratings import read_ratings
from synth.intonation.train import train_similarity
from synth.learn.folds import grouped_folds
from synth.learn.models import SHIPPED, load_model, save_model

SEEDS = range(5)
CREDIT = "Ratings from Klaus Frieler's repository klausfrieler/similarity_hunt"


def write_model(path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        train_similarity(path, out=Path(folder, "model.json"), scaling="table", seed=0)
        model = load_model(Path(folder, "model.json"))
    credited = model.model_copy(update={"details": model.details | {"credit": CREDIT}})
    save_model(SHIPPED / "similarity.json", credited, force=True)


def evaluate(path: Path) -> None:
    table = read_ratings(path)
    answers = judgements(table.listener, table.a, table.b, table.rating / 10, scale=False)
    measures = cross_validation.measure_answers(table, answers, register=False)
    heard = cross_validation.well_rated_means(answers, answers.similarity)
    print(f"Each measure alone, r with the mean ratings of {len(heard)} well-rated pairs:")
    for name in FEATURES:
        alone = cross_validation.well_rated_means(answers, measures[:, MEASURES.index(name)])
        print(f"  {name:20} {-stats.pearsonr(alone, heard).statistic:.2f}")
    well_rated = np.bincount(answers.pair)[answers.pair] >= cross_validation.WELL_RATED
    for title, rows in [("all pairs", answers.pair >= 0), ("the well-rated pairs only", well_rated)]:
        print(f"Fitted on {title}; mean (lowest, highest) over {len(SEEDS)} draws of ten folds:")
        runs = []
        for seed in SEEDS:
            folds = grouped_folds(table.groups(answers.pair)[rows], cross_validation.FOLDS, seed=seed)
            runs.append(
                cross_validation.cross_validate(
                    cross_validation.METHODS, measures[rows], answers[rows], folds, seed=seed
                )
            )
        for method in cross_validation.METHODS:
            found = [cross_validation.performance(run[method], answers[rows]) for run in runs]
            pair_r = [each.pair_r for each in found]
            first = cross_validation.well_rated_means(answers[rows], runs[0][method].similarity)
            low, high = stats.pearsonr(first, heard).confidence_interval()
            print(
                f"  {method:13} pair r {np.mean(pair_r):.3f} ({min(pair_r):.3f}, {max(pair_r):.3f}); "
                f"95% interval of the first draw {low:.2f} to {high:.2f}; single answers: "
                f"r {np.mean([each.r for each in found]):.2f}, "
                f"error {np.mean([each.mae for each in found]):.3f}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    ratings = arguments.data / "melodic-similarity" / "ratings.csv"
    if arguments.write:
        write_model(ratings)
    evaluate(ratings)
