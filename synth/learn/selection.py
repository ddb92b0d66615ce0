"""Choosing features: the thesis's score (5.2) and its search, Algorithm 5.1."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from synth.arrays import Floats, Ints
from synth.learn.classifiers import KERNELS, class_weights
from synth.learn.examples import Controls, Examples, pooling
from synth.learn.folds import class_folds, splits
from synth.learn.metrics import auc
from synth.learn.predictors import Scaler, kernel_matrix, logistic
from synth.learn.solvers import logistic_decisions, platt_slope, svm_decisions
from synth.seeds import stream

Subset = tuple[int, ...]

#: A kernel matrix grows with the square of the clips, so a search sees at most this many of each class.
SEARCH_CLIPS_A_CLASS = 200


@dataclass(frozen=True)
class Evaluation:
    """Score (5.2) and its terms. The term of a missing control is None."""

    accuracy: float
    accuracy_sd: float
    auc: float
    delta_altered: float | None = None
    gamma_positive: float | None = None
    gamma_negative: float | None = None

    @property
    def score(self) -> float:
        """The weights are 3/4 and 1/16 each, rescaled over the terms present so that a perfect score is 1."""
        delta = None if self.delta_altered is None else min(self.delta_altered, 1)
        terms = [
            term for term in (delta, self.auc, self.gamma_positive, self.gamma_negative) if term is not None
        ]
        return (12 * (self.accuracy - self.accuracy_sd) + sum(terms)) / (12 + len(terms))


def _sample(examples: Examples, random: np.random.Generator) -> Ints:
    """All clips, or a random share of each class that is too large."""
    order = random.permutation(len(examples.labels))
    order = order[np.argsort(~examples.has_notes[order], kind="stable")]
    classes = [order[examples.labels[order] == label][:SEARCH_CLIPS_A_CLASS] for label in (False, True)]
    return np.sort(np.concatenate(classes))


def _rise(before: Floats, after: Floats) -> float:
    """The mean change, over the altered clips' deviation. A floor on that keeps the term finite."""
    return float((after - before).mean() / max(after.std(), 1e-3))


class SubsetScorer:
    """Evaluates subsets of features on fixed folds, with one phrase standing for each clip."""

    def __init__(self, examples: Examples, controls: Controls, *, seed: int) -> None:
        random = stream(seed, "search")
        examples = examples.take(_sample(examples, random))
        heard = examples.take(np.flatnonzero(examples.has_notes))
        x = np.array([clip[random.integers(len(clip))] for clip in heard.clips])
        self.candidates = [int(i) for i in np.flatnonzero(np.fmax.reduce(x) > np.fmin.reduce(x))]
        self.controls = controls
        known = [clip for clip in (controls.positive, controls.negative) if clip is not None]
        known += [clip for pair in controls.altered for clip in pair]
        self.pool = pooling(known)
        # Rows are the labelled phrases, then the controls' phrases, which no fit gives any weight.
        self.z = Scaler.fit(x)(np.vstack([x, *known]))
        self.labels = heard.labels
        self.signs = np.append(np.where(self.labels, 1.0, -1.0), np.ones(len(self.z) - len(x)))
        self.folds = class_folds(self.labels, heard.speakers, seed=seed)
        fits = [*(train for train, _ in splits(self.folds)), np.arange(len(x))]
        self.costs = np.zeros((len(fits), len(self.z)))
        for costs, train in zip(self.costs, fits, strict=True):
            costs[train] = class_weights(self.labels[train])
        # Clips with no notes are never fitted. They are dealt round the folds, where they count as negative.
        mute = np.sort(examples.labels[~examples.has_notes])
        self.mute_outputs = np.zeros(len(mute))
        self.all_labels = np.append(self.labels, mute)
        self.cells = 2 * np.append(self.folds, np.arange(len(mute)) % (len(fits) - 1)) + self.all_labels
        self.cell_sizes = np.bincount(self.cells)

    def _outputs(self, kind: str, subset: Subset) -> Floats:
        """Each labelled row's output when held out, then every row's output from the fit to all of them."""
        z = self.z[:, subset]
        if kind in KERNELS:
            decisions = svm_decisions(
                kernel_matrix(KERNELS[kind], z, z, 1 / len(subset)), self.signs, self.costs
            )
        else:
            decisions = logistic_decisions(z, self.signs, self.costs)
        held_out = decisions[self.folds, np.arange(len(self.folds))]
        slope = (
            platt_slope(held_out, self.labels, self.costs[-1, : len(held_out)]) if kind in KERNELS else 1.0
        )
        return logistic(slope * np.append(held_out, decisions[-1]))

    def evaluate(self, subsets: Mapping[str, Subset]) -> Evaluation:
        """Evaluate one classifier with its subset, or the ensemble of several."""
        outputs = np.mean([self._outputs(kind, subset) for kind, subset in subsets.items()], axis=0)
        count = len(self.labels)
        right = (np.append(outputs[:count], self.mute_outputs) > 0.5) == self.all_labels
        accuracies = (np.bincount(self.cells, right) / self.cell_sizes).reshape(-1, 2).mean(axis=1)
        known = (self.pool @ outputs[2 * count :]).tolist()
        return Evaluation(
            accuracy=float(accuracies.mean()),
            accuracy_sd=float(accuracies.std()),
            auc=auc(self.all_labels, np.append(outputs[count : 2 * count], self.mute_outputs)),
            gamma_positive=None if self.controls.positive is None else known.pop(0),
            gamma_negative=None if self.controls.negative is None else 1 - known.pop(0),
            delta_altered=_rise(np.array(known[::2]), np.array(known[1::2])) if known else None,
        )


def search(
    score: Callable[[Subset], float], candidates: Sequence[int], *, max_features: int, breadth: int
) -> dict[Subset, float]:
    """Algorithm 5.1: extend the ``breadth`` best subsets so far by each feature, ``max_features`` times.

    Returns every subset tried with its score, best first. Of equal scores, the one found first leads.
    """
    scores: dict[Subset, float] = {(): -math.inf}
    for _ in range(max_features):
        for parent in list(scores)[:breadth]:
            for feature in candidates:
                subset = tuple(sorted({*parent, feature}))
                if subset not in scores:
                    scores[subset] = score(subset)
        scores = dict(sorted(scores.items(), key=lambda item: -item[1]))
    del scores[()]
    return scores
