"""What the mixed models share: their equations, and tests with Satterthwaite's degrees of freedom.

The tests are those of lmerTest (Kuznetsova et al. 2017).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse, special

from synth.arrays import Floats, Ints
from synth.estimates import Estimate, estimate

_FLAT = 1e-2


def indicators(codes: Ints, levels: int) -> sparse.csr_array:
    """Rows x levels, with a one at each row's code."""
    return sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)), (len(codes), levels))


class Solved(NamedTuple):
    """See :func:`solve_equations`. P is the matrix of the restricted likelihood's quadratic form."""

    log_determinant: float
    squares: float  # y' P y
    spread: Floats  # The covariance of the errors of all effects, with zeros for y.
    weights: Floats  # W times these is the residual.
    projected: Floats  # Z' P Z for each pair of effects, summed over the levels.
    scores: Floats  # Z' P y, as effects x levels.


def _mix(root: Floats, matrix: Floats, random: int) -> Floats:
    """T M T' for a symmetric M, where T applies ``root`` across effects and leaves the rest alone."""
    for _ in range(2):
        matrix = matrix.T.copy()
        matrix[:random] = (root @ matrix[:random].reshape(len(root), -1)).reshape(random, -1)
    return matrix


def solve_equations(inner: Floats, root: Floats, levels: int) -> Solved:
    """Henderson's equations for ``inner`` = W' R^-1 W, where W = [Z, X, y].

    Z has a column for each of ``levels`` for its first effect, then for its second, and so on. The effects of
    one level have the covariance ``root`` times its transpose, and R is the covariance of y apart from them.
    """
    k = len(root)
    q = k * levels
    equations = _mix(root.T, inner, q)
    equations[np.arange(q), np.arange(q)] += 1
    factor = linalg.cholesky(equations[:-1, :-1], lower=True, check_finite=False)
    half = np.zeros_like(inner)
    half[:-1, :-1] = linalg.lapack.dpotri(factor, lower=True)[0]
    spread = _mix(root, half + half.T - np.diag(half.diagonal()), q)
    weights = -spread @ inner[-1]
    weights[-1] = 1
    scores = inner @ weights
    projected = inner[:q, :q].reshape(k, levels, k, levels).trace(axis1=1, axis2=3)
    projected -= (inner[:q] @ spread).reshape(k, -1) @ inner[:q].reshape(k, -1).T
    log_determinant = 2 * np.log(factor.diagonal()).sum()
    return Solved(log_determinant, scores[-1], spread, weights, projected, scores[:q].reshape(k, -1))


def uncertainty(curvature: Floats) -> Floats:
    """The covariance of the variance parameters, from the deviance's second derivatives."""
    # Directions without curvature are those that the design cannot tell apart, and they change no test.
    values, vectors = np.linalg.eigh(curvature + curvature.T)
    curved = values > _FLAT
    covariance: Floats = 4 * (vectors[:, curved] / values[curved]) @ vectors[:, curved].T
    return covariance


class JointTest(NamedTuple):
    """An F-test with ``effects`` and ``df`` degrees of freedom."""

    f: float
    effects: int
    df: float
    p: float


@dataclass(frozen=True)
class FixedEffects:
    """Fixed effects ``beta`` with their ``covariance``, and how uncertain that is."""

    beta: Floats
    covariance: Floats
    _covariance_slopes: Floats
    _point_covariance: Floats

    def contrast(self, weights: Floats) -> Estimate:
        """The weighted sum of the fixed effects, tested against zero."""
        variance = float(weights @ self.covariance @ weights)
        slope = self._covariance_slopes @ weights @ weights
        df = 2 * variance**2 / max(float(slope @ self._point_covariance @ slope), 1e-9 * variance**2)
        return estimate(float(weights @ self.beta), np.sqrt(variance), max(df, 1.0))

    def joint(self, weights: Floats) -> JointTest:
        """Whether the contrasts in the rows of ``weights`` are all zero."""
        directions = np.linalg.eigh(weights @ self.covariance @ weights.T).eigenvectors.T
        t, dfs = np.array([(test.t, test.df) for test in map(self.contrast, directions @ weights)]).T
        f = float(np.mean(t**2))
        df = float(dfs.min() if dfs.min() <= 2 else 2 + 1 / np.mean(1 / (dfs - 2)))
        return JointTest(f, len(weights), df, float(special.fdtrc(len(weights), df, f)))
