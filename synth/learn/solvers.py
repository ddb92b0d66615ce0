"""Compiled solvers for the feature search, which fits many thousands of small models.

scikit-learn spends most of such a fit checking its input. These solve the same problems for all folds of a
subset in one call. Each row of ``costs`` is one fit and gives every example's weight in it: 0 for an example
that is only predicted. ``signs`` are the labels as 1 and -1. The result is fits x examples of decisions.
"""

import math

import numpy as np
from numpy.typing import NDArray

from synth.arrays import Bools, Floats
from synth.jit import inner, kernel

# LIBSVM's stopping tolerance, and its stand-in for a curvature that is not positive.
TOLERANCE = 1e-3
FLAT = 1e-12
STEPS_A_ROUND = 80
MAX_ROUNDS = 5000
MAX_NEWTON_STEPS = 50

#: The flattest calibration. Platt's method alone would turn a machine that does worse than chance around.
MIN_SLOPE = 0.05

# Unsigned, so that compiled code need not allow for indices that count from the end.
Rows = NDArray[np.uint32]


@inner
def _extremes(rows: Rows, low: Floats, high: Floats, dual: Floats, slack: Floats) -> tuple[int, float, float]:
    """The row that most wants to rise, its slack, and the slack of the row that most wants to fall."""
    i, top, bottom = 0, -np.inf, np.inf
    for t in rows:
        rising = slack[t] if dual[t] < high[t] else -np.inf
        bottom = min(bottom, slack[t] if dual[t] > low[t] else np.inf)
        if rising >= top:
            i, top = t, rising
    return i, top, bottom


@inner
def _round(
    gram: Floats, diagonal: Floats, rows: Rows, low: Floats, high: Floats, dual: Floats, slack: Floats
) -> None:
    """Steps of sequential minimal optimisation among ``rows`` (Fan, Chen and Lin, 2005).

    ``dual`` is label times multiplier, from ``low`` to ``high``. ``slack`` is the label less the decision
    without its intercept.
    """
    for _ in range(STEPS_A_ROUND):
        i, top, bottom = _extremes(rows, low, high, dual, slack)
        if top - bottom < TOLERANCE:
            return
        j, best, bend = 0, 0.0, 1.0
        for t in rows:
            gap = max(top - slack[t], 0.0) if dual[t] > low[t] else 0.0
            curvature = max(diagonal[i] + diagonal[t] - 2 * gram[i, t], FLAT)
            gain = gap * gap / curvature
            if gain >= best:
                j, best, bend = t, gain, curvature
        room_i, room_j = high[i] - dual[i], dual[j] - low[j]
        step = min((top - slack[j]) / bend, room_i, room_j)
        dual[i] = high[i] if step == room_i else dual[i] + step
        dual[j] = low[j] if step == room_j else dual[j] - step
        first, second = gram[i], gram[j]
        for t in range(len(slack)):
            slack[t] -= step * (first[t] - second[t])


@kernel
def svm_decisions(gram: Floats, signs: Floats, costs: Floats) -> Floats:
    """Support vector machines on the kernel matrix ``gram``."""
    fits, size = costs.shape
    decisions = np.empty((fits, size))
    diagonal, low, high = np.empty(size), np.empty(size), np.empty(size)
    dual, slack = np.empty(size), np.empty(size)
    everyone, active = np.empty(size, np.uint32), np.empty(size, np.uint32)
    for fit in range(fits):
        # The sigmoid kernel has several optima. Starting from the negative class, as scikit-learn does, leads
        # to the same one.
        for t in range(size):
            bound = -signs[t] * costs[fit, t]
            diagonal[t], low[t], high[t] = gram[t, t], min(bound, 0.0), max(bound, 0.0)
            dual[t], slack[t], everyone[t] = 0.0, -signs[t], t
        for _ in range(MAX_ROUNDS):
            _, top, bottom = _extremes(everyone, low, high, dual, slack)
            if top - bottom < TOLERANCE:
                break
            count = 0
            for t in range(size):
                if (dual[t] < high[t] and slack[t] >= bottom) or (dual[t] > low[t] and slack[t] <= top):
                    active[count] = t
                    count += 1
            _round(gram, diagonal, active[:count], low, high, dual, slack)
        total, free = 0.0, 0
        for t in range(size):
            if low[t] < dual[t] < high[t]:
                total += slack[t]
                free += 1
        intercept = total / free if free else (top + bottom) / 2
        for t in range(size):
            decisions[fit, t] = signs[t] + slack[t] - intercept
    return decisions


@kernel
def platt_slope(decisions: Floats, labels: Bools, weights: Floats) -> float:
    """The factor that turns a machine's held-out decisions into log odds (Platt, 2000).

    There is no offset, so the calibrated output passes 0.5 exactly where the decision changes sign. A
    standard normal prior keeps the slope finite when the classes do not overlap.
    """
    # The gradient rises and is concave, so Newton's steps approach its root from below.
    slope = MIN_SLOPE
    for _ in range(MAX_NEWTON_STEPS):
        gradient, curvature = slope, 1.0
        for t in range(len(decisions)):
            output = 1 / (1 + math.exp(-slope * decisions[t]))
            gradient += weights[t] * decisions[t] * (output - labels[t])
            curvature += weights[t] * decisions[t] * decisions[t] * output * (1 - output)
        if gradient > -1e-7 * curvature:
            break
        slope -= gradient / curvature
    return slope


def logistic_decisions(z: Floats, signs: Floats, costs: Floats) -> Floats:
    """Logistic regressions on ``z`` with scikit-learn's default penalty, by Newton's method."""
    design = np.column_stack([z, np.ones(len(z))])
    ridge = np.append(np.ones(z.shape[1]), 0.0)
    weights = np.zeros((len(costs), design.shape[1]))
    for _ in range(MAX_NEWTON_STEPS):
        outputs = np.tanh(0.5 * weights @ design.T)
        gradient = (0.5 * costs * (outputs - signs)) @ design + ridge * weights
        hessian = (design.T * (0.25 * costs * (1 - outputs**2))[:, None, :]) @ design + np.diag(ridge)
        step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
        weights -= step
        if np.abs(step).max() < TOLERANCE:
            break
    return weights @ design.T
