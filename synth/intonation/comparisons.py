"""The results of comparing contours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import overload

import numpy as np

from synth.arrays import Floats, Ints
from synth.intonation.contour import Contour
from synth.intonation.measures import REPORTED, measure_pairs
from synth.intonation.model import similarities
from synth.learn.models import Model

_BLOCK = 10_000


@dataclass(frozen=True)
class Comparison:
    """``similarity`` runs from 0 to 1 (identical). ``model`` says what it was fitted on, and its limits."""

    a: str
    b: str
    similarity: float
    distances: dict[str, float]
    model: str


@dataclass(frozen=True, eq=False)
class Comparisons(Sequence[Comparison]):
    """A sequence of :class:`Comparison`, held as arrays.

    Each row of ``pairs`` has two indices into ``names``. ``distances`` is pairs x ``measures``.
    """

    names: Sequence[str]
    pairs: Ints
    similarity: Floats
    measures: Sequence[str]
    distances: Floats
    model: str

    def __len__(self) -> int:
        return len(self.pairs)

    @overload
    def __getitem__(self, index: int) -> Comparison: ...
    @overload
    def __getitem__(self, index: slice) -> list[Comparison]: ...
    def __getitem__(self, index: int | slice) -> Comparison | list[Comparison]:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        a, b = self.pairs[index]
        distances = dict(zip(self.measures, self.distances[index].tolist(), strict=True))
        return Comparison(self.names[a], self.names[b], float(self.similarity[index]), distances, self.model)

    def matrix(self) -> Floats:
        """The similarities, ``names`` x ``names``, with NaN for two that were not compared."""
        values = np.where(np.eye(len(self.names)), 1.0, np.nan)
        a, b = self.pairs.T
        values[a, b] = values[b, a] = self.similarity
        return values


def describe(model: Model) -> str:
    """What a reader of the model's output must be told."""
    return f"Model fitted on {model.fitted_on}. {model.caveat}".strip()


def counts_register(model: Model) -> bool:
    """Whether a difference in overall pitch counted when the model was trained."""
    return bool(model.details.get("register"))


def compare(
    contours: Sequence[Contour],
    names: Sequence[str],
    pairs: Ints,
    model: Model,
    *,
    register: bool = False,
    jobs: int | None = 1,
) -> Comparisons:
    """Measure and rate each of ``pairs``, rows of two indices into ``contours`` and their ``names``."""
    measures = tuple(dict.fromkeys((*REPORTED, *model.features)))
    distances = measure_pairs(contours, pairs, measures, register=register, jobs=jobs)
    blocks = np.array_split(distances, len(pairs) // _BLOCK + 1)
    values = np.concatenate([similarities(model.predictors, block, measures) for block in blocks])
    return Comparisons(names, pairs, values, measures, distances, describe(model))
