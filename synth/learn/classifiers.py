"""The classifiers of the thesis's section 5.1, fitted by scikit-learn and returned as plain data.

Both classes carry the same total weight, so an output of 0.5 is the boundary that suits balanced accuracy.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from synth.arrays import Bools, Floats
from synth.errors import check_choice
from synth.learn.folds import class_folds, splits
from synth.learn.predictors import Kernel, KernelMachine, Linear, Predictor, Scaler

KERNELS: dict[str, Kernel] = {
    "svm-linear": "linear",
    "svm-rbf": "rbf",
    "svm-poly": "poly",
    "svm-sigmoid": "sigmoid",
}
CLASSIFIERS = ("logistic", *KERNELS)
ENSEMBLES = {"ensemble-all": CLASSIFIERS, "ensemble-svm": tuple(KERNELS)}


def members(kind: str) -> tuple[str, ...]:
    """The classifiers that make up ``kind``: itself, unless it is an ensemble."""
    check_choice("classifier", kind, [*CLASSIFIERS, *ENSEMBLES])
    return ENSEMBLES.get(kind, (kind,))


def class_weights(labels: Bools) -> Floats:
    """A weight for each example, averaging 1, with the same total for both classes."""
    share = labels.mean()
    return 0.5 / np.where(labels, share, 1 - share)


def sklearn_classifier(kind: str, penalty: float = 1.0) -> Any:
    """The unfitted estimator for standardised features. ``penalty`` is the inverse of scikit-learn's C."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import SVC

    check_choice("classifier", kind, CLASSIFIERS)
    if kind == "logistic":
        # scikit-learn 1.10 renames C, so the default of 1 goes unnamed.
        strength = {} if penalty == 1 else {"C": 1 / penalty}
        return LogisticRegression(class_weight="balanced", tol=1e-6, max_iter=1000, **strength)
    return SVC(C=1 / penalty, kernel=KERNELS[kind], gamma="auto", class_weight="balanced")


def fit_classifier(
    kind: str,
    x: Floats,
    labels: ArrayLike,
    features: Sequence[str],
    *,
    groups: ArrayLike | None = None,
    penalty: float = 1.0,
    limit: float | None = None,
    seed: int = 0,
) -> Predictor:
    """Fit one of ``CLASSIFIERS`` to ``x`` (examples x ``features``, NaN where undefined) and its labels.

    The predictor gives a value from 0 to 1. A support vector machine is calibrated on folds that keep
    ``groups`` whole. ``limit`` caps the standard scores.
    """
    from synth.learn.solvers import platt_slope

    labels = np.asarray(labels, dtype=bool)
    scaler = Scaler.fit(x, limit=limit)
    z = scaler(x)
    fitted = sklearn_classifier(kind, penalty)
    slope = 1.0
    if kind in KERNELS:
        held_out = np.zeros(len(z))
        folds = class_folds(labels, np.arange(len(z)) if groups is None else groups, seed=seed)
        for train, test in splits(folds):
            held_out[test] = fitted.fit(z[train], labels[train]).decision_function(z[test])
        slope = platt_slope(held_out, labels, class_weights(labels))
    fitted.fit(z, labels)
    intercept = slope * fitted.intercept_[0]
    estimator: Linear | KernelMachine
    if hasattr(fitted, "coef_"):
        estimator = Linear(weights=slope * fitted.coef_[0], intercept=intercept)
    else:
        estimator = KernelMachine(
            kernel=KERNELS[kind],
            gamma=1 / len(features),
            support=fitted.support_vectors_,
            weights=slope * fitted.dual_coef_[0],
            intercept=intercept,
        )
    return Predictor(features=tuple(features), scaler=scaler, estimator=estimator, link="logistic")
