"""A linear mixed model with listeners and melodies as crossed random effects, fitted by REML.

    y[listener, melody] = x . beta + u[listener] + w[melody, condition] + e

Each listener belongs to one condition. Every condition has its own variance of ``u`` and of ``e``, and a
melody's effects ``w`` have a free covariance matrix across conditions. Pooling any of these would make the
tests too bold for a condition that varies more than the others.

Degrees of freedom are Satterthwaite's, as in lmerTest (Kuznetsova et al. 2017).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, sparse

from synth.arrays import Floats, Ints
from synth.errors import SynthError
from synth.estimates import Estimate, estimate

MAX_STIMULI = 4000
_STEP = 1e-4
_FLAT = 1e-2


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
            w = sparse.hstack([_indicators(melody[rows], self.melodies), np.c_[x[rows], y[rows]]]).tocsr()
            _, who, counts = np.unique(listener[rows], return_inverse=True, return_counts=True)
            columns = np.r_[index * self.melodies + np.arange(self.melodies), self.random : self.size]
            sums = (_indicators(who, len(counts)).T @ w).toarray()
            self.groups.append(
                _Group(np.ix_(columns, columns), (w.T @ w).toarray(), sums, counts.astype(float))
            )

    def _mix(self, root: Floats, matrix: Floats) -> Floats:
        """T M T' for a symmetric M, where T applies ``root`` across conditions and leaves the rest alone."""
        for _ in range(2):
            matrix = matrix.T.copy()
            matrix[: self.random] = (root @ matrix[: self.random].reshape(len(root), -1)).reshape(
                self.random, -1
            )
        return matrix

    def solve(self, variances: Variances) -> _Solution:
        q, k = self.random, self.conditions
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
        equations = self._mix(root.T, inner)
        equations[np.arange(q), np.arange(q)] += 1
        factor = linalg.cholesky(equations[:-1, :-1], lower=True, check_finite=False)
        half = np.zeros_like(inner)
        half[:-1, :-1] = linalg.lapack.dpotri(factor, lower=True)[0]
        spread = self._mix(root, half + half.T - np.diag(half.diagonal()))
        weights = -spread @ inner[-1]  # W times these is the residual
        weights[-1] = 1
        scores = inner @ weights
        deviance += 2 * np.log(factor.diagonal()).sum() + scores[-1]

        projected = inner[:q, :q].reshape(k, self.melodies, k, self.melodies).trace(axis1=1, axis2=3)
        projected -= (inner[:q] @ spread).reshape(k, -1) @ inner[:q].reshape(k, -1).T
        by_melody = scores[:q].reshape(k, -1)
        slope = Variances(np.empty(k), np.empty(k), projected - by_melody @ by_melody.T)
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
        return _Solution(deviance, -weights[q:-1], spread[q:-1, q:-1], slope)


def _indicators(codes: Ints, levels: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)), (len(codes), levels))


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
class MixedFit:
    """Fixed effects ``beta`` with their ``covariance``, and the variances of the random effects."""

    beta: Floats
    covariance: Floats
    variances: Variances
    _covariance_slopes: Floats
    _point_covariance: Floats

    def contrast(self, weights: Floats) -> Estimate:
        """The weighted sum of the fixed effects, tested against zero."""
        variance = float(weights @ self.covariance @ weights)
        slope = self._covariance_slopes @ weights @ weights
        df = 2 * variance**2 / max(float(slope @ self._point_covariance @ slope), 1e-9 * variance**2)
        return estimate(float(weights @ self.beta), np.sqrt(variance), max(df, 1.0))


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
    # Directions without curvature are those that the design cannot tell apart, and they change no test.
    values, vectors = np.linalg.eigh(curvature + curvature.T)
    curved = values > _FLAT
    point_covariance = 4 * (vectors[:, curved] / values[curved]) @ vectors[:, curved].T
    return MixedFit(best.beta, best.covariance, variances, slopes, point_covariance)


def _variance_of_means(y: Floats, group: Ints) -> float:
    counts = np.bincount(group)
    return float((np.bincount(group, y)[counts > 0] / counts[counts > 0]).var())
