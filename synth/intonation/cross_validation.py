"""Fitting and cross-validating models of similarity (Reichel et al. 2009, section 4)."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from synth.arrays import Floats, Ints
from synth.errors import BatchError
from synth.estimates import correlation
from synth.intonation.analysis import Judgements
from synth.intonation.distances import PAPER_FEATURES
from synth.intonation.inputs import contour_entry, read_contours
from synth.intonation.measures import MEASURES, measure_pairs
from synth.intonation.model import FEATURES, fit_alignment, similarities
from synth.intonation.ratings import Ratings
from synth.intonation.stimuli import is_cubic_text
from synth.learn.folds import splits
from synth.learn.predictors import Predictor
from synth.learn.regressors import fit_regressor
from synth.moments import mean
from synth.parallel import map_jobs, one_thread, report_progress

METHODS = ("alignment", "interactions", "network")
FOLDS = 10

#: A pair with this many answers has a mean worth correlating with, if there are this many such pairs.
WELL_RATED, MIN_WELL_RATED_PAIRS = 5, 10

#: Marks the paper's models with their 21st feature. They describe a study, and are never saved.
WITH_PREVIOUS = " + previous answer"

_PAIRS_A_BLOCK = 1000
_ROUNDING = 1e-6
_PREVIOUS = "previous_answer"
_COLUMNS = (*MEASURES, _PREVIOUS)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """For each answer, the ``rating`` and the ``similarity`` from a model that was not fitted on its fold."""

    rating: Floats
    similarity: Floats


@dataclass(frozen=True)
class Performance:
    """Held-out ``r`` and ``mae`` over single answers, and ``pair_r`` over the means of well-rated pairs.

    All are over differing pairs, since any model gets the identical ones right.
    """

    r: float
    mae: float
    pair_r: float
    well_rated_pairs: int


def _measured(table: Ratings, pairs: np.ndarray, register: bool, jobs: int | None) -> Floats:
    """Pairs x ``MEASURES``, for rows of two of the table's sources."""
    codes, names = pd.factorize(pairs.ravel())
    contours, failures = read_contours([contour_entry(table.sources[name]) for name in names], jobs=jobs)
    if failures:
        raise BatchError(failures, None)
    return measure_pairs(
        list(contours.values()), codes.reshape(-1, 2), MEASURES, register=register, jobs=jobs
    )


def measure_answers(table: Ratings, answers: Judgements, *, register: bool, jobs: int | None = 1) -> Floats:
    """Answers x ``MEASURES``, with each file read and each pair measured once."""
    _, rows = np.unique(answers.pair, return_index=True)
    pairs = np.column_stack([table.a[rows], table.b[rows]])
    if not all(map(is_cubic_text, table.sources)):
        return _measured(table, pairs, register, jobs)[answers.pair]
    # Every pair of a study has contours of its own, so only one block's are held at a time.
    blocks = np.array_split(pairs, len(pairs) // _PAIRS_A_BLOCK + 1)
    measures = []
    for block in blocks:
        measures.append(_measured(table, block, register, jobs=1))
        report_progress("Comparing", len(measures), len(blocks))
    return np.vstack(measures)[answers.pair]


def with_copies_identical(answers: Judgements, measures: Floats) -> Judgements:
    """``answers``, in which one contour under two names is an identical pair too. A transposition is not."""
    no_distance = (np.nan_to_num(np.abs(measures)) < _ROUNDING).all(axis=1)
    return replace(answers, identical=answers.identical | no_distance)


def _inputs(method: str) -> tuple[Sequence[str], list[int]]:
    names = FEATURES if method == "alignment" else PAPER_FEATURES
    names = (*names, _PREVIOUS) if method.endswith(WITH_PREVIOUS) else names
    return names, [_COLUMNS.index(name) for name in names]


def fit(method: str, measures: Floats, y: Floats, *, seed: int) -> Predictor:
    """Fit one of ``METHODS`` to answers ``y``. ``measures`` is answers x ``MEASURES``."""
    names, columns = _inputs(method)
    if method == "alignment":
        return fit_alignment(measures[:, columns], y)
    return fit_regressor(method.removesuffix(WITH_PREVIOUS), measures[:, columns], y, names, seed=seed)


def _one_fold(
    method: str, x: Floats, y: Floats, seed: int, split: tuple[Ints, Ints]
) -> tuple[Floats, Floats]:
    train, test = split
    predictor = fit(method, x[train], y[train], seed=seed)
    return predictor(x[test][:, _inputs(method)[1]]), similarities([predictor], x[test], _COLUMNS)


def cross_validate(
    methods: Sequence[str],
    measures: Floats,
    answers: Judgements,
    folds: Ints,
    *,
    seed: int,
    jobs: int | None = 1,
) -> dict[str, HeldOut]:
    """Each method's predictions. Scaling and principal components are fitted within each fold too."""
    from sklearn.exceptions import ConvergenceWarning

    x, each_split = np.column_stack([measures, answers.previous]), list(splits(folds))
    held_out = {method: HeldOut(*np.empty((2, len(folds)))) for method in methods}
    # The network hides this warning itself, but threads undo one another's filters.
    with one_thread(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for method in methods:
            # A process would take 230 MB. The other fits are quick, and too large to run side by side.
            workers = jobs if method.startswith("network") else 1
            work = partial(_one_fold, method, x, answers.similarity, seed)
            label = f"Cross-validating {method}"
            results = map_jobs(work, each_split, jobs=workers, threads=True, label=label)
            for (_, test), (rating, similarity) in zip(each_split, results, strict=True):
                held_out[method].rating[test], held_out[method].similarity[test] = rating, similarity
    return held_out


def well_rated_means(answers: Judgements, values: Floats) -> Floats:
    """The mean of ``values`` for each differing pair with ``WELL_RATED`` answers or more."""
    differing = ~answers.identical
    pairs = pd.Series(values[differing]).groupby(answers.pair[differing]).agg(["mean", "size"])
    return pairs["mean"][pairs["size"] >= WELL_RATED].to_numpy()


def absolute_errors(held_out: HeldOut, answers: Judgements) -> Floats:
    """The error of each prediction for a differing pair."""
    return np.abs(held_out.rating - answers.similarity)[~answers.identical]


def performance(held_out: HeldOut, answers: Judgements) -> Performance:
    """How well ``held_out`` agrees with the listeners."""
    predicted, heard = (well_rated_means(answers, each.similarity) for each in (held_out, answers))
    differing = ~answers.identical
    return Performance(
        correlation(held_out.rating[differing], answers.similarity[differing])[0],
        mean(absolute_errors(held_out, answers)),
        correlation(predicted, heard)[0] if len(heard) >= MIN_WELL_RATED_PAIRS else np.nan,
        len(heard),
    )
