"""The paper's search: a simplex over continuous pitches, then the nearest fragment."""

import numpy as np

from synth.arrays import Floats
from synth.search import exhaustive
from synth.search.objective import Judge

# The result is rounded to a fragment, so settling it more finely than this changes nothing but the time.
_TOLERANCES = {"xatol": 0.02, "fatol": 1e-3}


def search(
    candidates: Floats, judge: Judge, rng: np.random.Generator, width: int
) -> list[tuple[float, Floats]]:
    """Start from K + 1 distinct fragments. Surprisal has no maximum, so the codebook's range is a bound."""
    from scipy.optimize import Bounds, minimize

    count, K = candidates.shape
    if count <= K:
        return exhaustive.search(candidates, judge, rng, width)
    simplex = candidates[rng.choice(count, K + 1, replace=False)]
    optimum = minimize(
        lambda pitches: -judge(pitches[None])[0],
        simplex[0],
        method="Nelder-Mead",
        bounds=Bounds(candidates.min(), candidates.max()),
        options={"initial_simplex": simplex, **_TOLERANCES},
    ).x
    nearest = candidates[((candidates - optimum) ** 2).sum(axis=1).argmin()]
    return [(judge(nearest[None])[0], nearest)]
