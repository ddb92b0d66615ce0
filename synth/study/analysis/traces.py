"""Reading the table of continuous responses, which has millions of rows, one trial's after another's."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from synth.arrays import Floats, Ints


def _runs(samples: pd.DataFrame) -> tuple[pd.DataFrame, Ints]:
    """Each trial's listener and number, and the row where its samples start."""
    starts = np.flatnonzero(samples["time_s"].to_numpy() == 0)
    return samples.iloc[starts][["listener", "trial"]].astype({"listener": str}), starts


def extremes(samples: pd.DataFrame) -> pd.DataFrame:
    """Each trial's listener, with its ``least`` and ``most`` value."""
    (keys, starts), values = _runs(samples), samples["value"].to_numpy()
    return keys.assign(least=np.minimum.reduceat(values, starts), most=np.maximum.reduceat(values, starts))


def sampled(
    trials: pd.DataFrame, samples: pd.DataFrame, moments: NDArray[np.integer], dtype: type = np.float64
) -> Floats:
    """Trials x moments. Each row of ``moments`` numbers a sample of every trial; one that it lacks is NaN."""
    (keys, starts), values = _runs(samples), samples["value"].to_numpy()
    run = pd.MultiIndex.from_frame(keys).get_indexer(pd.MultiIndex.from_frame(trials[list(keys)]))
    first, counts = starts[run], np.diff(starts, append=len(samples))[run]
    table: Floats = np.empty((len(trials), len(moments)), dtype, order="F")
    for column, steps in zip(table.T, moments, strict=True):
        column[:] = np.where((steps >= 0) & (steps < counts), values.take(first + steps, mode="clip"), np.nan)
    return table
