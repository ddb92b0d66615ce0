"""Melodies as the model sees them, and the alphabets of their attributes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from synth.arrays import Ints

#: The basic attributes of a note, in the order of the columns of ``Events.notes``.
ATTRIBUTES = ("cpitch", "bioi", "dur")
#: The column that each feature predicts.
FEATURES = {"pitch": 0, "ioi": 1, "duration": 2}


class Events(NamedTuple):
    """One melody. ``notes`` is note × ``ATTRIBUTES``, and ``tonic`` is a pitch class, from C = 0."""

    notes: Ints
    tonic: int = 0


def all_notes(melodies: Sequence[Events]) -> Ints:
    """The notes of ``melodies``, end to end."""
    return np.concatenate([np.empty((0, len(ATTRIBUTES)), np.int64), *(each.notes for each in melodies)])


def alphabets_of(melodies: Sequence[Events]) -> list[Ints]:
    """For each attribute, the values that it takes in ``melodies``, in ascending order."""
    return [np.unique(column) for column in all_notes(melodies).T]
