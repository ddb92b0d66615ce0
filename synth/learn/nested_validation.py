"""Selecting features and fitting classifiers, inside a cross-validation that tests the whole procedure."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from synth.arrays import Bools, Floats, Ints
from synth.errors import SynthError
from synth.learn.classifiers import fit_classifier, members
from synth.learn.examples import Controls, Examples
from synth.learn.folds import FOLDS, grouped_folds, splits
from synth.learn.metrics import Performance, performance
from synth.learn.predictors import Predictor
from synth.learn.selection import Evaluation, Subset, SubsetScorer, search
from synth.parallel import map_jobs, one_thread, report_progress, worker_count

MIN_A_CLASS = 5
MIN_A_CLASS_IN_A_FOLD = 3
#: Clips of several phrases share about this many rows of a fit equally, so that no long clip rules it.
FIT_PHRASES = 2000

#: A search holds the interpreter's lock for about a third of its time. More workers must be processes.
_MOST_THREADS = 3


@dataclass(frozen=True)
class Outcome:
    """How one classifier did.

    ``selection`` is the thesis's figure, from the folds that chose the features. ``nested`` is from clips
    that took no part in choosing or fitting, and ``nested_all`` adds the ambiguous ones. ``times_chosen``
    counts the outer folds that chose each feature. ``weights`` are a linear model's log odds per deviation.
    """

    classifier: str
    features: tuple[str, ...]
    score: float
    selection: Evaluation
    nested: Performance
    nested_all: Performance
    times_chosen: dict[str, int]
    weights: dict[str, float]


@dataclass(frozen=True)
class Comparison:
    """For each classifier: its outcome, its fit to all clear clips, and each clip's score when held out."""

    outcomes: dict[str, Outcome]
    predictors: dict[str, tuple[Predictor, ...]]
    held_out: dict[str, Floats]
    folds: Ints
    by_speaker: bool
    subsets_tried: int


@dataclass(frozen=True)
class _Fit:
    subset: Subset
    predictor: Predictor


def smaller_class(examples: Examples, chosen: Bools) -> int:
    """How many of the ``chosen`` clips with notes the rarer class has."""
    return int(np.bincount(examples.labels[chosen & examples.has_notes].astype(int), minlength=2).min())


def _outer_folds(examples: Examples, clear: Bools, seed: int) -> tuple[Ints, bool]:
    """Each clip's fold, and whether whole speakers could be held out."""
    strata = np.where(clear & examples.has_notes, examples.labels, 2)
    if len(np.unique(examples.speakers)) > 1:
        folds = grouped_folds(examples.speakers, FOLDS, seed=seed, strata=strata)
        if all(
            smaller_class(examples, clear & (folds != fold)) >= MIN_A_CLASS_IN_A_FOLD for fold in set(folds)
        ):
            return folds, True
    return grouped_folds(np.arange(len(strata)), FOLDS, seed=seed, strata=strata), False


def _select(task: tuple[str, SubsetScorer], *, max_features: int, breadth: int) -> tuple[Subset, int]:
    """The best subset, and how many were tried."""
    kind, objective = task
    scores = search(
        lambda subset: objective.evaluate({kind: subset}).score,
        objective.candidates,
        max_features=max_features,
        breadth=breadth,
    )
    return next(iter(scores)), len(scores)


def _searches(
    kinds: Sequence[str],
    objectives: Sequence[SubsetScorer],
    max_features: int,
    breadth: int,
    jobs: int | None,
) -> list[tuple[Subset, int]]:
    """:func:`_select` for each kind in turn, with each objective."""
    if not all(objective.candidates for objective in objectives):
        raise SynthError("the clips all have the same features; check that they are not copies of one file")
    tasks = list(product(kinds, objectives))
    threads = worker_count(jobs) <= _MOST_THREADS
    select = partial(_select, max_features=max_features, breadth=breadth)
    with one_thread():
        return list(map_jobs(select, tasks, jobs=jobs, threads=threads, label="Selecting features"))


def _fit(kind: str, examples: Examples, subset: Subset, seed: int) -> _Fit:
    share = max(FIT_PHRASES // len(examples.clips), 1)
    clips = [
        clip if len(clip) <= share else clip[np.linspace(0, len(clip) - 1, share).astype(int)]
        for clip in examples.clips
    ]
    owners = np.repeat(np.arange(len(clips)), [len(clip) for clip in clips])
    predictor = fit_classifier(
        kind,
        np.vstack(clips)[:, subset],
        examples.labels[owners],
        [examples.features[index] for index in subset],
        groups=examples.speakers[owners],
        seed=seed,
    )
    return _Fit(subset, predictor)


def _held_out(fits: Sequence[_Fit], tests: Sequence[Ints], examples: Examples) -> Floats:
    """Each clip's score from the fit that was made without its fold: 0 if it has no notes."""
    scores = np.zeros(len(examples.clips))
    for fit, test in zip(fits, tests, strict=True):
        for index in test[examples.has_notes[test]]:
            scores[index] = fit.predictor(examples.clips[index][:, fit.subset]).mean()
    return scores


def _weights(fits: Sequence[_Fit]) -> dict[str, float]:
    predictor = fits[0].predictor
    if len(fits) > 1 or predictor.estimator.kind != "linear":
        return {}
    return dict(zip(predictor.features, predictor.estimator.weights.tolist(), strict=True))


def _names(fits: Sequence[_Fit]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for fit in fits for name in fit.predictor.features))


def compare(
    examples: Examples,
    clear: Bools,
    controls: Controls,
    classifiers: Sequence[str],
    *,
    max_features: int,
    breadth: int,
    seed: int,
    jobs: int | None = None,
) -> Comparison:
    """Run the search for each classifier on all ``clear`` clips, and again without each outer fold.

    The other clips, the ambiguous ones, are only tested on. Each class needs ``MIN_A_CLASS`` clear clips.
    """
    folds, by_speaker = _outer_folds(examples, clear, seed)
    kinds = list(dict.fromkeys(kind for classifier in classifiers for kind in members(classifier)))
    tests = [test for _, test in splits(folds)]
    rounds = [
        (
            examples.take(np.setdiff1d(np.flatnonzero(clear), test)),
            controls.without(examples.take(test).clips),
        )
        for test in [*tests, np.arange(0)]
    ]
    objectives = [SubsetScorer(*data, seed=seed) for data in rounds]
    found = _searches(kinds, objectives, max_features, breadth, jobs)
    fits: dict[str, list[_Fit]] = {kind: [] for kind in kinds}
    for (kind, (clips, _)), (subset, _) in zip(product(kinds, rounds), found, strict=True):
        fits[kind].append(_fit(kind, clips, subset, seed))
        report_progress("Fitting", sum(map(len, fits.values())), len(found))

    groups = examples.speakers if by_speaker else np.arange(len(folds))
    alone = {kind: _held_out(fits[kind][:-1], tests, examples) for kind in kinds}
    outcomes, predictors, held_out = {}, {}, {}
    for classifier in classifiers:
        *outer, final = zip(*(fits[kind] for kind in members(classifier)), strict=True)
        scores = np.mean([alone[kind] for kind in members(classifier)], axis=0)
        selection = objectives[-1].evaluate({kind: fits[kind][-1].subset for kind in members(classifier)})
        outcomes[classifier] = Outcome(
            classifier=classifier,
            features=_names(final),
            score=selection.score,
            selection=selection,
            nested=performance(
                examples.labels[clear], scores[clear], groups=groups[clear], cross_validated=True
            ),
            nested_all=performance(examples.labels, scores, groups=groups, cross_validated=True),
            times_chosen={name: sum(name in _names(team) for team in outer) for name in _names(final)},
            weights=_weights(final),
        )
        predictors[classifier], held_out[classifier] = tuple(fit.predictor for fit in final), scores
    return Comparison(outcomes, predictors, held_out, folds, by_speaker, sum(tried for _, tried in found))
