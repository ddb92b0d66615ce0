"""The leading test of an intonation study: how far ratings move with one SD of physical distance."""

import numpy as np
import pandas as pd

from synth.estimates import Estimate, one_sample
from synth.intonation.distances import TABLE_1, table_distances
from synth.intonation.stimuli import curves
from synth.study.analysis.slopes import standardised

_TRIALS_A_BLOCK = 500


def pair_distances(trials: pd.DataFrame) -> pd.DataFrame:
    """The twelve distances of the intonation paper's Table 1 for each trial."""
    blocks = np.array_split(trials[["a", "b"]].to_numpy(), len(trials) // _TRIALS_A_BLOCK + 1)
    distances = [table_distances(*map(curves, block.T)) for block in blocks]
    return pd.DataFrame(np.vstack(distances), trials.index, TABLE_1)


def distance_scores(trials: pd.DataFrame, distances: pd.DataFrame) -> pd.Series:
    """The standardised Euclidean distance of each pair of differing contours; missing for identical ones."""
    return standardised(distances["contour_euclidean"].where(trials["a"] != trials["b"]))


def distance_slope(trials: pd.DataFrame, distance: pd.Series) -> Estimate:
    """The mean of listeners' own slopes of 1 - rating on ``distance``.

    Each listener hears pairs of their own, so with the listener as the unit both count as random.
    """
    rated = pd.DataFrame({"x": distance, "y": 1 - trials["rating"]}).dropna(subset="x")
    listeners = rated.groupby(trials["listener"])
    deviations = rated - listeners.transform("mean")
    covariances = (deviations["x"] * deviations["y"]).groupby(trials["listener"]).mean()
    spreads = listeners.std(ddof=0)
    slopes = covariances / spreads["x"] ** 2
    has_a_line = (listeners.size() >= 3) & (spreads > 1e-9).all(axis="columns")
    return one_sample(slopes[has_a_line])
