"""Runs of consecutive frames."""

import numpy as np

from synth.arrays import Bools, Ints


def runs(mask: Bools) -> Ints:
    """The (start, stop) of each run of true values, one row a run."""
    closed = np.concatenate([[False], mask, [False]])
    return (closed[1:] != closed[:-1]).nonzero()[0].reshape(-1, 2)
