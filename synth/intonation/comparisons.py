"""The results of comparing contours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from synth.arrays import Floats, Ints
from synth.intonation.contour import Contour
from synth.intonation.measures import REPORTED, measure_pairs
from synth.intonation.model import similarities
from synth.learn.models import TrainedModel
from synth.results import Result
from synth.tables import write_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_PLOTTED_PAIRS = 20
#: The first cell of a matrix's CSV file.
CORNER = "source"

_BLOCK = 10_000


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """``similarity`` runs from 0 to 1 (identical). ``model`` says what it was fitted on, and its limits."""

    a: str
    b: str
    similarity: float
    distances: dict[str, float]
    model: str
    contours: tuple[Contour, Contour] = field(compare=False)
    register: bool = False

    @property
    def limits(self) -> tuple[str, ...]:
        """The limits of transcription that either recording is beyond, such as ``chords``."""
        return tuple(dict.fromkeys(self.contours[0].limits + self.contours[1].limits))

    def summary(self) -> str:
        return f"{self.a} and {self.b}, similarity {self.similarity:.2f}"

    def rows(self) -> Iterator[dict[str, Any]]:
        pair = {"a": self.a, "b": self.b, "similarity": self.similarity}
        yield pair | self.distances | {"model": self.model, "limits": "; ".join(self.limits)}

    def plot(self) -> "Figure":
        from synth.intonation.figures import pairs_figure

        return pairs_figure(
            [self.contours], np.array([self.similarity]), register=self.register, note=self.model
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            name: getattr(self, name) for name in ("a", "b", "similarity", "distances", "model", "limits")
        }


@dataclass(frozen=True, eq=False, repr=False)
class Comparisons(Result, Sequence[Comparison]):
    """A sequence of :class:`Comparison`, held as arrays.

    Each row of ``pairs`` has two indices into ``names`` and ``contours``. ``distances`` is pairs x
    ``measures``.
    """

    names: Sequence[str]
    pairs: Ints
    similarity: Floats
    measures: Sequence[str]
    distances: Floats
    model: str
    contours: Sequence[Contour]
    register: bool
    is_matrix: bool = False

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
        names, contours = (self.names[a], self.names[b]), (self.contours[a], self.contours[b])
        return Comparison(
            *names, float(self.similarity[index]), distances, self.model, contours, self.register
        )

    def matrix(self) -> Floats:
        """The similarities, ``names`` x ``names``, with NaN for two that were not compared."""
        values = np.where(np.eye(len(self.names)), 1.0, np.nan)
        a, b = self.pairs.T
        values[a, b] = values[b, a] = self.similarity
        return values

    def summary(self) -> str:
        return f"{len(self):,} pair{'s' * (len(self) != 1)} of {len(set(self.names)):,} contours"

    def rows(self) -> Iterator[dict[str, Any]]:
        return (row for comparison in self for row in comparison.rows())

    def plot(self) -> "Figure":
        """The matrix, or the first 20 pairs before and after time warping."""
        from synth.intonation.figures import matrix_figure, pairs_figure

        if self.is_matrix:
            return matrix_figure(self.names, self.matrix(), note=self.model)
        pairs = [comparison.contours for comparison in self[:MAX_PLOTTED_PAIRS]]
        return pairs_figure(pairs, self.similarity[: len(pairs)], register=self.register, note=self.model)

    def write(self, path: Path, force: bool) -> None:
        if self.is_matrix and path.suffix.lower() == ".csv":
            rows = ([name, *row.tolist()] for name, row in zip(self.names, self.matrix(), strict=True))
            write_csv(path, [CORNER, *self.names], rows, force=force)
        else:
            super().write(path, force)

    def to_dict(self) -> list[Comparison]:
        return self[:]


def counts_register(model: TrainedModel) -> bool:
    """Whether a difference in overall pitch counted when the model was trained."""
    return bool(model.details.get("register"))


def compare(
    contours: Sequence[Contour],
    names: Sequence[str],
    pairs: Ints,
    model: TrainedModel,
    *,
    register: bool = False,
    jobs: int | None = 1,
) -> Comparisons:
    """Measure and rate each of ``pairs``, rows of two indices into ``contours`` and their ``names``."""
    measures = tuple(dict.fromkeys((*REPORTED, *model.features)))
    distances = measure_pairs(contours, pairs, measures, register=register, jobs=jobs)
    blocks = np.array_split(distances, len(pairs) // _BLOCK + 1)
    values = np.concatenate([similarities(model.predictors, block, measures) for block in blocks])
    return Comparisons(names, pairs, values, measures, distances, model.provenance, contours, register)
