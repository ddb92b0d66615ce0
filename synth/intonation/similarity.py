"""How alike pitch contours sound: two of them, a table of pairs, or each with each other."""

import os
from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, cast

import numpy as np

from synth import tables
from synth.arrays import Ints
from synth.errors import BatchError, SynthError
from synth.files import FIGURE_SUFFIXES, PathLike, check_not_input, check_output
from synth.inputs import Entry, Input, gather, only_inputs
from synth.intonation.comparisons import (
    CORNER,
    MAX_PLOTTED_PAIRS,
    Comparison,
    Comparisons,
    compare,
    counts_register,
)
from synth.intonation.contour import Contour
from synth.intonation.inputs import KINDS, contour_entry, located, read_contours
from synth.intonation.measures import MEASURES
from synth.learn.models import TrainedModel, load_model, shipped_model
from synth.melody.melody import Melody
from synth.options import Force, Jobs, Option, Part, Plot, gathered, public
from synth.parallel import attempt
from synth.tables.write import unguarded

MAX_MATRIX = 2000

OneContour = Annotated[
    Any, Option("A recording, a melody, a Praat PitchTier, a table of time and f0, or a Contour.")
]
SimilarityModel = Annotated[
    PathLike | TrainedModel | None,
    Option("A model of similarity that you trained. Default: the shipped one.", "FILE"),
]
Register = Annotated[
    bool | None, Option("Count a difference in overall pitch. Default: if the model was trained so.")
]
FixOctaves = Annotated[bool, Option("Undo what look like a tracker's octave errors.")]
Out = Annotated[PathLike | None, Option("Write the pairs, or the matrix, as CSV.", "FILE")]


@dataclass(frozen=True)
class _Comparer:
    """The options that every way of comparing shares."""

    model: PathLike | TrainedModel | None
    register: bool | None
    fix_octaves: bool
    part: int | str | None
    out: PathLike | None
    plot: PathLike | None
    force: bool
    jobs: int | None = 1

    def _loaded_model(self) -> TrainedModel:
        if self.model is None:
            return shipped_model("similarity")
        if not isinstance(self.model, TrainedModel):
            return load_model(self.model, tasks=["similarity"], features=MEASURES)
        if self.model.task != "similarity":
            raise SynthError(f"the model is one of {self.model.task}; give a model of similarity")
        return self.model

    def compare(self, entries: Sequence[Entry], pairs: Ints | None) -> Comparisons:
        """Compare ``pairs`` of ``entries``, or if None each with each other, and write the outputs."""
        check_not_input([self.out], (given.source for given in only_inputs(entries)))
        check_output(self.out, [".csv"], force=self.force)
        check_output(self.plot, FIGURE_SUFFIXES, force=self.force)
        model = self._loaded_model()
        register = counts_register(model) if self.register is None else self.register
        contours, failures = read_contours(
            entries, part=self.part, fix_octaves=self.fix_octaves, jobs=self.jobs
        )
        good = list(contours)
        names = [given.name for given in only_inputs(entries[index] for index in good)]
        if pairs is None:
            chosen = np.column_stack(np.triu_indices(len(good), 1))
        else:
            chosen = np.searchsorted(good, pairs[np.isin(pairs, good).all(axis=1)])
        results = compare(list(contours.values()), names, chosen, model, register=register, jobs=self.jobs)
        results = replace(results, is_matrix=pairs is None)
        for path in filter(None, [self.out, self.plot] if results else []):
            results.save(path, force=self.force)
        if failures:
            raise BatchError(failures, results)
        return results


@public
def similarity(
    a: OneContour,
    b: OneContour,
    *,
    model: SimilarityModel = None,
    register: Register = None,
    fix_octaves: FixOctaves = True,
    part: Part = None,
    out: Out = None,
    plot: Plot = None,
    force: Force = False,
) -> Comparison:
    """How alike two pitch contours sound, from 0 to 1, and the distances behind that.

    The shipped model was fitted on melodies and is untested on speech.

    >>> similarity([60, 62, 64, 60], ["G4", "A4", "B4", "G4"]).similarity
    1.0
    """
    comparer = gathered(_Comparer, locals())
    return comparer.compare([contour_entry(a, 1), contour_entry(b, 2)], np.array([[0, 1]]))[0]


@public
def similarity_pairs(
    pairs: Annotated[
        PathLike | Iterable[tuple[Any, Any]],
        Option("Pairs of contours, or a table with columns a and b, whose files are relative to it."),
    ],
    *,
    model: SimilarityModel = None,
    register: Register = None,
    fix_octaves: FixOctaves = True,
    part: Part = None,
    out: Out = None,
    plot: Plot = None,
    force: Force = False,
    jobs: Jobs = None,
) -> Comparisons:
    """:func:`similarity` for each pair, with each file analysed once.

    If some sources are bad, the other pairs are in the ``results`` of the ``BatchError``.

    >>> len(similarity_pairs([("chorales/1", "chorales/2"), ("chorales/1", "phrase.wav")]))
    2
    """
    comparer = gathered(_Comparer, locals())
    if isinstance(pairs, str | os.PathLike):
        check_not_input([out], [pairs])
        entries, indices = _listed_in(pairs)
    else:
        entries = [contour_entry(side, place) for place, side in enumerate(_sides(pairs), 1)]
        indices = list(range(len(entries)))
    if plot is not None and len(indices) > 2 * MAX_PLOTTED_PAIRS:
        raise SynthError(
            f"{plot}: a figure holds {MAX_PLOTTED_PAIRS} pairs at most; list fewer, or leave out `plot`"
        )
    return comparer.compare(entries, np.array(indices, dtype=np.int64).reshape(-1, 2))


def _sides(pairs: Iterable[Any]) -> Iterable[Any]:
    if not isinstance(pairs, Iterable):
        raise SynthError(f"`pairs` cannot be {pairs!r:.60}: give a list of pairs, or a table's file")
    for number, pair in enumerate(pairs, 1):
        if isinstance(pair, str) or not isinstance(pair, Sized) or len(pair) != 2:
            raise SynthError(f"`pairs` must hold two contours each, and number {number} does not")
        yield from cast(Iterable[Any], pair)


def _listed_in(path: PathLike) -> tuple[list[Entry], list[int]]:
    """The distinct cells of a table of pairs as inputs, and which of those each cell is, row by row."""
    table = tables.read_table(path, columns=["a", "b"])
    cells = list(_sides(zip(*(table.text(side, required=True) for side in "ab"), strict=True)))
    numbers = {cell: number for number, cell in enumerate(dict.fromkeys(cells))}
    entries = {cell: contour_entry(located(cell, Path(path).parent)) for cell in numbers}
    named = [
        replace(entry, name=cell) if isinstance(entry, Input) else entry for cell, entry in entries.items()
    ]
    return named, [numbers[cell] for cell in cells]


@public
def similarity_matrix(
    inputs: Annotated[Any, Option("Contours, folders or a corpus: up to 2,000 in all.")],
    *,
    model: SimilarityModel = None,
    register: Register = None,
    fix_octaves: FixOctaves = True,
    part: Part = None,
    out: Out = None,
    plot: Plot = None,
    force: Force = False,
    jobs: Jobs = None,
) -> Comparisons:
    """:func:`similarity` of every two contours. The result's ``matrix()`` is square, as its CSV file is.

    >>> similarity_matrix("chorales").matrix().shape
    (39, 39)
    """
    comparer = gathered(_Comparer, locals())
    entries = gather(inputs, *KINDS)
    if out is not None and _is_matrix(out):
        entries = [entry for entry in entries if not _is_found_at(entry, out)]
    if len(entries) == 1:
        (only,) = entries
        if isinstance(only, SynthError):
            raise only
        raise SynthError(f"{only.name}: is the only contour; give two contours or more, or a folder of them")
    if not 2 <= len(entries) <= MAX_MATRIX:
        raise SynthError(
            f"a matrix takes 2 to {MAX_MATRIX:,} contours, not {len(entries):,}; change the inputs"
        )
    return comparer.compare(entries, None)


def _is_matrix(path: PathLike) -> bool:
    """Whether ``path`` is a matrix from an earlier run, and so no contour."""
    table = attempt(partial(tables.read_table, columns=[CORNER]), path)
    if isinstance(table, SynthError):
        return False
    return attempt(table.text, CORNER) == [unguarded(name) for name in table.header[1:]]


def _is_found_at(entry: Entry, path: PathLike) -> bool:
    return (
        isinstance(entry, Input)
        and bool(entry.collection)
        and Path(entry.name).resolve() == Path(path).resolve()
    )


def melody_similarity(a: Melody, b: Melody) -> float:
    """The shipped model's similarity of two melodies, from 0 to 1, whatever their register."""
    contours = [Contour.from_melody(a), Contour.from_melody(b)]
    return compare(contours, "ab", np.array([[0, 1]]), shipped_model("similarity"))[0].similarity
