"""A linear mixed model with crossed random intercepts and slopes, fitted by REML.

    y = x . (beta + u[listener] + w[melody]) + e

Any column of x may vary by listener, by melody or by both. Columns of one block have a free covariance, and
blocks are independent, as lme4's ``(1 | listener) + (0 + a + b | listener)`` are.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, sparse

from synth.arrays import Floats, Ints
from synth.errors import SynthError
from synth.study.analysis.reml import FixedEffects, indicators, solve_equations, uncertainty

#: The most random effects in the smaller grouping, and the most products of them with those of the larger.
MAX_EFFECTS, MAX_PRODUCTS = 4000, 50_000_000
_STEP = 1e-4
_START = 0.5


class Grouping(NamedTuple):
    """Each row's listener or melody from 0, the ``columns`` of x that vary among those, and their blocks."""

    codes: Ints
    columns: Ints
    blocks: Ints

    @property
    def levels(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def effects(self) -> int:
        return self.levels * len(self.columns)

    def matrix(self, x: Floats) -> sparse.csr_array:
        """Z, with a column for each level of the first effect, then of the second, and so on."""
        members = indicators(self.codes, self.levels)
        return sparse.hstack([members * x[:, [column]] for column in self.columns], format="csr")


class _Solution(NamedTuple):
    deviance: float
    beta: Floats
    covariance: Floats
    residual: float
    gradient: Floats


class _Likelihood:
    """The restricted deviance, with the residual variance profiled out.

    The ``large`` grouping drops out level by level, so the cost is set by the ``small`` one. A point holds
    the free entries of both groupings' Cholesky factors, relative to the residual's standard deviation.
    """

    def __init__(self, y: Floats, x: Floats, large: Grouping, small: Grouping) -> None:
        self.levels, self.free_rows = small.levels, len(y) - x.shape[1]
        self.fixed = slice(small.effects, -1)
        self.free = [np.tril(each.blocks[:, None] == each.blocks) for each in (large, small)]
        w = sparse.hstack([small.matrix(x), np.c_[x, y]], format="csr")
        z, shape = large.matrix(x), (len(large.columns), large.levels, -1)
        self.products = (w.T @ w).toarray()
        self.own = (z.T @ x[:, large.columns]).reshape(shape).swapaxes(0, 1)  # Z' Z for each level
        self.cross = (z.T @ w).toarray().reshape(shape).swapaxes(0, 1).copy()  # Z' W for each level
        self.start = _START * np.concatenate([np.eye(len(free))[free] for free in self.free])

    def roots(self, point: Floats) -> list[Floats]:
        roots = [np.zeros(free.shape) for free in self.free]
        for root, free, entries in zip(roots, self.free, np.split(point, [self.free[0].sum()]), strict=True):
            root[free] = entries
        return roots

    def at(self, point: Floats) -> _Solution:
        large, small = self.roots(point)
        identity, width = np.eye(len(large)), len(self.products)
        scaled = large.T @ self.own @ large + identity
        shrinkage = large @ np.linalg.inv(scaled) @ large.T
        inner = self.products - self.cross.reshape(-1, width).T @ (shrinkage @ self.cross).reshape(-1, width)
        solved = solve_equations(inner, small, self.levels)
        residual = max(solved.squares / self.free_rows, 1e-12)
        deviance = np.linalg.slogdet(scaled).logabsdet.sum() + solved.log_determinant
        deviance += self.free_rows * np.log(residual)

        kept = identity - self.own @ shrinkage
        cross = kept @ self.cross
        explained = (cross.reshape(-1, width) @ solved.spread).reshape(cross.shape) @ cross.swapaxes(1, 2)
        scores = cross @ solved.weights
        slopes = (
            (kept @ self.own - explained).sum(axis=0) - scores.T @ scores / residual,
            solved.projected - solved.scores @ solved.scores.T / residual,
        )
        gradient = [
            (2 * slope @ root)[free]
            for slope, root, free in zip(slopes, (large, small), self.free, strict=True)
        ]
        covariance = residual * solved.spread[self.fixed, self.fixed]
        return _Solution(
            deviance, -solved.weights[self.fixed], covariance, residual, np.concatenate(gradient)
        )

    def best(self, unit: Floats) -> Floats:
        """The point of least deviance. In steps of ``unit`` it curves about equally along every axis."""

        def objective(steps: Floats) -> tuple[float, Floats]:
            solution = self.at(steps * unit)
            return solution.deviance, solution.gradient * unit

        options = {"gtol": 1e-4, "ftol": 1e-13, "maxcor": 30}
        # Answers without any noise would send the point off to infinity.
        bounds = optimize.Bounds(-100 / unit, 100 / unit)
        found = optimize.minimize(objective, self.start / unit, jac=True, bounds=bounds, options=options)
        return np.asarray(found.x * unit)


@dataclass(frozen=True)
class CrossedFit(FixedEffects):
    """The fixed effects, the covariance matrix of each grouping's effects, and the residual variance."""

    variances: list[Floats]
    residual: float


def fit_crossed(y: Floats, x: Floats, groupings: list[Grouping]) -> CrossedFit:
    """Fit the model with up to two ``groupings``.

    ``x`` must have full rank, more rows than columns, and ones first. Its columns should have a mean square
    near 1, and ``y`` must vary.
    """
    # An effect of one level is the same as a fixed one, so it stands in for a missing grouping unnoticed.
    nothing = Grouping(np.zeros(len(y), dtype=int), np.array([0]), np.array([0]))
    given = [*groupings, nothing, nothing][:2]
    order = sorted(range(2), key=lambda index: -given[index].effects)
    large, small = (given[index] for index in order)
    if small.effects > MAX_EFFECTS or small.effects * large.effects > MAX_PRODUCTS:
        raise SynthError(
            f"{small.effects + large.effects:,} random effects are too many for the mixed model; use `synth "
            "study export` and another program"
        )
    centre, scale = y.mean(), y.std()
    likelihood = _Likelihood((y - centre) / scale, x, large, small)
    unit = np.repeat([(4 * each.levels) ** -0.5 for each in (large, small)], [*map(np.sum, likelihood.free)])
    point = likelihood.best(unit)
    best = likelihood.at(point)

    nearby = [likelihood.at(point + step) for step in np.diag(_STEP * unit)]
    curvature = np.array([near.gradient - best.gradient for near in nearby]) * unit / _STEP
    # The last parameter is the logarithm of the residual variance, given the others.
    slopes = np.array([*((near.covariance - best.covariance) / _STEP for near in nearby), best.covariance])
    point_covariance = linalg.block_diag(uncertainty(curvature), 2 / likelihood.free_rows)

    beta, covariance = scale * best.beta + centre * np.eye(x.shape[1])[0], scale**2 * best.covariance
    residual, roots = scale**2 * best.residual, likelihood.roots(point)
    variances = [
        residual * roots[order.index(index)] @ roots[order.index(index)].T for index in range(len(groupings))
    ]
    return CrossedFit(beta, covariance, scale**2 * slopes, point_covariance, variances, residual)
