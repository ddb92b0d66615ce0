"""A linear mixed model with listeners and melodies as crossed random effects, fitted by REML.

    y[listener, melody] = x . beta + u[listener] + w[melody, condition] + e

Each listener belongs to one condition. Every condition has its own variance of ``u`` and of ``e``, and a
melody's effects ``w`` have a free covariance matrix across conditions. Pooling any of these would make the
tests too bold for a condition that varies more than the others.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from synth.arrays import Floats, Ints
from synth.errors import SynthError
from synth.study.analysis.reml import FixedEffects, indicators, solve_equations, uncertainty

MAX_STIMULI = 4000
_STEP = 1e-4


class Variances(NamedTuple):
    """By condition: the variances of listeners and of residuals, and the covariance matrix of melodies."""

    listener: Floats
    residual: Floats
    melody: Floats


class _Solution(NamedTuple):
    deviance: float
    beta: Floats
    covariance: Floats
    slope: Variances  # of the deviance


class _Group(NamedTuple):
    """What one condition's rows of W = [melody indicators, X, y] contribute."""

    block: tuple[Ints, ...]
    products: Floats  # W' W
    sums: Floats  # W summed for each listener
    counts: Floats  # rows for each listener


class _Likelihood:
    """The restricted deviance. Listeners drop out in closed form, so its cost hardly grows with them."""

    def __init__(self, y: Floats, x: Floats, listener: Ints, melody: Ints, condition: Ints) -> None:
        self.conditions, self.melodies = int(condition.max()) + 1, int(melody.max()) + 1
        self.random = self.conditions * self.melodies
        self.size = self.random + x.shape[1] + 1
        if self.random > MAX_STIMULI:
            raise SynthError(
                f"{self.melodies:,} melodies in {self.conditions} conditions are too many for the mixed "
                f"model: their product may be {MAX_STIMULI:,} at most; use `synth study export` and another "
                "program"
            )
        self.groups = []
        for index in range(self.conditions):
            rows = condition == index
            w = sparse.hstack([indicators(melody[rows], self.melodies), np.c_[x[rows], y[rows]]]).tocsr()
            _, who, counts = np.unique(listener[rows], return_inverse=True, return_counts=True)
            columns = np.r_[index * self.melodies + np.arange(self.melodies), self.random : self.size]
            sums = (indicators(who, len(counts)).T @ w).toarray()
            self.groups.append(
                _Group(np.ix_(columns, columns), (w.T @ w).toarray(), sums, counts.astype(float))
            )

    def solve(self, variances: Variances) -> _Solution:
        k = self.conditions
        inner = np.zeros((self.size, self.size))  # W' R^-1 W, with R the covariance apart from melodies
        deviance = 0.0
        for group, listener, residual in zip(
            self.groups, variances.listener, variances.residual, strict=True
        ):
            between = residual + group.counts * listener
            inner[group.block] += (
                group.products - (group.sums.T * (listener / between)) @ group.sums
            ) / residual
            deviance += np.log(between).sum() + (group.counts - 1).sum() * np.log(residual)

        values, vectors = np.linalg.eigh(variances.melody)
        root = vectors * np.sqrt(values.clip(0))
        log_determinant, squares, spread, weights, projected, scores = solve_equations(
            inner, root, self.melodies
        )
        deviance += log_determinant + squares

        slope = Variances(np.empty(k), np.empty(k), projected - scores @ scores.T)
        for index, group in enumerate(self.groups):
            residual = variances.residual[index]
            between = residual + group.counts * variances.listener[index]
            own = weights[group.block[0][:, 0]]
            form = spread[group.block] + np.outer(own, own)
            each = ((group.sums @ form) * group.sums).sum(axis=1) / group.counts
            within = (form * group.products).sum() - each.sum()
            by_listener = (1 - each / between) / between
            slope.listener[index] = by_listener @ group.counts
            slope.residual[index] = (
                by_listener.sum() + ((group.counts - 1).sum() - within / residual) / residual
            )
        fixed = slice(self.random, -1)
        return _Solution(deviance, -weights[fixed], spread[fixed, fixed], slope)


class _Search:
    """The variances as a point, in units in which the deviance curves about equally along every axis."""

    def __init__(self, likelihood: _Likelihood, total: Floats, among_melodies: Floats) -> None:
        k = likelihood.conditions
        self._likelihood, self._total, self._lower = likelihood, total, np.tril_indices(k)
        self._heard = np.array([group.counts.mean() for group in likelihood.groups])
        listeners = np.array([len(group.counts) for group in likelihood.groups])
        root_unit = np.sqrt(among_melodies / 4 / likelihood.melodies)[self._lower[0]]
        self._unit = np.r_[listeners**-0.5, (listeners * self._heard) ** -0.5, root_unit]
        root, free = np.diag(np.sqrt(among_melodies / 2))[self._lower], np.full(len(root_unit), np.inf)
        self.start = np.r_[np.ones(k), np.full(k, -0.2), root] / self._unit
        self.bounds = optimize.Bounds(
            np.r_[np.zeros(k), np.full(k, -12), -free] / self._unit,
            np.r_[np.full(k, 20), np.full(k, 5), free] / self._unit,
        )

    def at(self, point: Floats) -> tuple[Variances, _Solution, Floats]:
        """The variances at ``point``, the fit under them, and the gradient of its deviance."""
        k = len(self._total)
        inflation, logarithm, entries = np.split(point * self._unit, [k, 2 * k])
        residual, root = self._total * np.exp(logarithm), np.zeros((k, k))
        root[self._lower] = entries
        listener = residual * np.expm1(inflation) / self._heard
        variances = Variances(listener, residual, root @ root.T)
        solution = self._likelihood.solve(variances)
        slope = solution.slope
        gradient = np.r_[
            slope.listener * (listener + residual / self._heard),
            slope.listener * listener + slope.residual * residual,
            (2 * slope.melody @ root)[self._lower],
        ]
        return variances, solution, gradient * self._unit

    def best(self) -> Floats:
        def objective(point: Floats) -> tuple[float, Floats]:
            _, solution, gradient = self.at(point)
            return solution.deviance, gradient

        options = {"gtol": 1e-3, "ftol": 1e-13, "maxcor": 30}
        return optimize.minimize(objective, self.start, jac=True, bounds=self.bounds, options=options).x


@dataclass(frozen=True)
class MixedFit(FixedEffects):
    """The fixed effects, and the variances of the random ones."""

    variances: Variances


def fit_mixed(y: Floats, x: Floats, *, listener: Ints, melody: Ints, condition: Ints) -> MixedFit:
    """Fit the model to one row per listener and melody.

    ``x`` (rows x effects) must have full rank, ``melody`` and ``condition`` count from 0, and ``y`` must vary
    within each condition.
    """
    likelihood = _Likelihood(y, x, listener, melody, condition)
    members = [condition == index for index in range(likelihood.conditions)]
    total = np.array([y[rows].var() for rows in members])
    among_melodies = np.array([_variance_of_means(y[rows], melody[rows]) for rows in members])
    search = _Search(likelihood, total, among_melodies + total / 1000)
    point = search.best()
    variances, best, gradient = search.at(point)

    free = point > search.bounds.lb
    nearby = [search.at(point + step) for step in _STEP * np.eye(len(point))[free]]
    curvature = np.array([near - gradient for _, _, near in nearby])[:, free] / _STEP
    slopes = np.array([near.covariance - best.covariance for _, near, _ in nearby]) / _STEP
    return MixedFit(best.beta, best.covariance, slopes, uncertainty(curvature), variances)


def _variance_of_means(y: Floats, group: Ints) -> float:
    counts = np.bincount(group)
    return float((np.bincount(group, y)[counts > 0] / counts[counts > 0]).var())
