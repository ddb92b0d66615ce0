"""The paper's control: any fragment, whatever its surprisal."""

import numpy as np

from synth.arrays import Floats
from synth.search.objective import Judge


def search(
    candidates: Floats, judge: Judge, rng: np.random.Generator, width: int
) -> list[tuple[float, Floats]]:
    """One fragment, each as likely as the next."""
    return [(0.0, candidates[rng.integers(len(candidates))])]
