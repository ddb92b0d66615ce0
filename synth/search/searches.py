"""The ways to choose one step's fragment."""

from collections.abc import Callable

import numpy as np

from synth.arrays import Floats
from synth.search.objective import Judge

#: Fragments with their values.
Found = list[tuple[float, Floats]]
#: A search: from the allowed fragments, their judge and a generator, up to ``width`` of them.
Search = Callable[[Floats, Judge, np.random.Generator, int], Found]

# The result is rounded to a fragment, so settling it more finely than this changes nothing but the time.
_TOLERANCES = {"xatol": 0.02, "fatol": 1e-3}


def exhaustive(candidates: Floats, judge: Judge, rng: np.random.Generator, width: int) -> Found:
    """The ``width`` best fragments of the whole codebook. With more than one, this is the beam."""
    values = judge(candidates)
    best = (
        np.flatnonzero(values >= np.partition(values, -width)[-width])
        if width < len(values)
        else range(len(values))
    )
    return [(values[i], candidates[i]) for i in best]


def nelder_mead(candidates: Floats, judge: Judge, rng: np.random.Generator, width: int) -> Found:
    """The paper's search: a simplex from K + 1 fragments over continuous pitches, then the nearest fragment.

    Surprisal has no maximum, so the codebook's range is a bound.
    """
    from scipy.optimize import Bounds, minimize

    count, K = candidates.shape
    if count <= K:
        return exhaustive(candidates, judge, rng, width)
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


def random_choice(candidates: Floats, judge: Judge, rng: np.random.Generator, width: int) -> Found:
    """The paper's control: one fragment, each as likely as the next."""
    return [(0.0, candidates[rng.integers(len(candidates))])]


SEARCHES: dict[str, Search] = {
    "nelder-mead": nelder_mead,
    "exhaustive": exhaustive,
    "beam": exhaustive,
    "random": random_choice,
}
