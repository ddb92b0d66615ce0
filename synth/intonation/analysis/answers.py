"""Listeners' answers, scaled and with their pairs numbered."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from synth.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Judgements:
    """One entry for each answer. ``pair`` numbers the pairs, whichever contour came first.

    ``similarity`` runs from 0 to 1. ``previous`` is the same listener's answer before, NaN for the first.
    """

    listener: np.ndarray
    pair: Ints
    identical: Bools
    similarity: Floats
    previous: Floats

    def __getitem__(self, rows: Bools) -> "Judgements":
        return Judgements(*(column[rows] for column in vars(self).values()))


def judgements(
    listener: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    rating: ArrayLike,
    *,
    trial: ArrayLike | None = None,
    scale: bool = True,
) -> Judgements:
    """Answers from the columns of a table without practice trials, in the order of its rows.

    ``a`` and ``b`` name the contours. ``trial`` gives the order of answering, if the rows do not. With
    ``scale``, each listener's lowest answer becomes 0 and the highest 1; one who never varied gets 0.5.
    """
    names, answers = np.asarray(listener, dtype=str), pd.Series(np.asarray(rating, dtype=np.float64))
    contours = pd.factorize(np.concatenate([np.asarray(a, dtype=object), np.asarray(b, dtype=object)]))[0]
    first, second = np.sort(contours.reshape(2, -1), axis=0)
    if scale:
        low, high = (answers.groupby(names).transform(end) for end in ("min", "max"))
        answers = ((answers - low) / (high - low)).fillna(0.5)
    order = np.arange(len(names)) if trial is None else np.argsort(np.asarray(trial, float), kind="stable")
    previous = answers.iloc[order].groupby(names[order]).shift().sort_index()
    pair = pd.factorize(first * len(contours) + second)[0]
    return Judgements(names, pair, first == second, answers.to_numpy(), previous.to_numpy())
