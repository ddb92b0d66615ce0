"""Scoring the whole codebook. With a width of 1 this is the exhaustive search, and with more the beam."""

import numpy as np

from synth.arrays import Floats
from synth.search.objective import Judge


def search(
    candidates: Floats, judge: Judge, rng: np.random.Generator, width: int
) -> list[tuple[float, Floats]]:
    """The ``width`` best fragments."""
    values = judge(candidates)
    best = (
        np.flatnonzero(values >= np.partition(values, -width)[-width])
        if width < len(values)
        else range(len(values))
    )
    return [(values[i], candidates[i]) for i in best]
