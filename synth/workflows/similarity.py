"""How alike pitch contours sound: two of them, a table of pairs, or each with each other."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from synth import tables
from synth.arrays import Ints
from synth.errors import BatchError, SynthError, check_choice
from synth.files import PathLike, check_free, check_not_input
from synth.intonation.comparisons import Comparison, Comparisons, compare, counts_register
from synth.intonation.contour import Contour
from synth.intonation.measures import MEASURES
from synth.intonation.sources import Source, located, name_of, read_contours, sources_in
from synth.learn.models import Model, load_model, shipped_model
from synth.melody.melody import Melody
from synth.parallel import attempt
from synth.tables.write import unguarded

MAX_MATRIX = 2000
MAX_PLOTTED_PAIRS = 20

_CORNER = "source"


@dataclass(frozen=True)
class _Job:
    """The options that every way of comparing shares."""

    model: PathLike | Model | None
    register: bool | None
    fix_octaves: bool
    part: int | str | None
    out: PathLike | None
    plot: PathLike | None
    force: bool
    jobs: int | None

    def prepare(self) -> Model:
        """Refuse bad outputs before any work, and load the model."""
        if self.out is not None:
            check_choice(f"{self.out}: a table's extension", Path(self.out).suffix.lower(), [".csv"])
            check_free(self.out, force=self.force)
        if self.plot is not None:
            from synth.plots.figure import check_figure_path

            check_figure_path(self.plot, force=self.force)
        if self.model is None:
            return shipped_model("similarity")
        if not isinstance(self.model, Model):
            return load_model(self.model, tasks=["similarity"], features=MEASURES)
        if self.model.task != "similarity":
            raise SynthError(f"the model is one of {self.model.task}; give a model of similarity")
        return self.model

    def run(self, sources: Sequence[Source], names: Sequence[str], pairs: Ints | None) -> Comparisons:
        """Compare ``pairs`` of ``sources``, or if None each with each other, and write the outputs."""
        check_not_input([self.out], sources)
        model = self.prepare()
        register = counts_register(model) if self.register is None else self.register
        found, failures = read_contours(sources, part=self.part, fix_octaves=self.fix_octaves, jobs=self.jobs)
        contours, good = list(found.values()), list(found)
        if pairs is None:
            chosen = np.column_stack(np.triu_indices(len(good), 1))
        else:
            chosen = np.searchsorted(good, pairs[np.isin(pairs, good).all(axis=1)])
        results = compare(
            contours, [names[i] for i in good], chosen, model, register=register, jobs=self.jobs
        )
        if results and self.out is not None:
            _write_table(self.out, results, matrix=pairs is None, force=self.force)
        if results and self.plot is not None:
            self._draw(self.plot, results, contours, matrix=pairs is None, register=register)
        if failures:
            raise BatchError(failures, results)
        return results

    def _draw(
        self, path: PathLike, results: Comparisons, contours: list[Contour], *, matrix: bool, register: bool
    ) -> None:
        from synth.plots.figure import save_figure
        from synth.plots.similarity import matrix_figure, pairs_figure

        if matrix:
            figure = matrix_figure(results.names, results.matrix(), note=results.model)
        else:
            pairs = [(contours[a], contours[b]) for a, b in results.pairs]
            figure = pairs_figure(pairs, results.similarity, register=register, note=results.model)
        save_figure(figure, path, force=self.force)


def _write_table(path: PathLike, results: Comparisons, *, matrix: bool, force: bool) -> None:
    rows: Iterable[Sequence[object]]
    if matrix:
        header = [_CORNER, *results.names]
        rows = ([name, *row.tolist()] for name, row in zip(results.names, results.matrix(), strict=True))
    else:
        header = ["a", "b", "similarity", *results.measures, "model"]
        rows = ([each.a, each.b, each.similarity, *each.distances.values(), each.model] for each in results)
    tables.write_csv(path, header, rows, force=force)


def _is_matrix(path: PathLike) -> bool:
    """Whether ``path`` is a matrix from an earlier run, and so no contour."""
    table = attempt(partial(tables.read_table, columns=[_CORNER]), path)
    if isinstance(table, SynthError):
        return False
    return attempt(table.text, _CORNER) == [unguarded(name) for name in table.header[1:]]


def similarity(
    a: Source,
    b: Source,
    *,
    model: PathLike | Model | None = None,
    register: bool | None = None,
    fix_octaves: bool = True,
    part: int | str | None = None,
    out: PathLike | None = None,
    plot: PathLike | None = None,
    force: bool = False,
) -> Comparison:
    """How alike two pitch contours sound, from 0 to 1, and the distances behind that.

    Each is a recording, a melody file or corpus id, a Praat PitchTier, a table of time and f0, a ``Melody``
    or a ``Contour``. The shipped model was fitted on melodies and is untested on speech; ``model`` is one
    from ``train_similarity``. With ``register``, a difference in overall pitch counts; by default it does if
    it did in the model's training. ``fix_octaves`` undoes a tracker's octave errors. ``out`` is a CSV file,
    and ``plot`` a figure of the aligned contours.

    >>> similarity("man.wav", "woman.wav").similarity  # doctest: +SKIP
    """
    job = _Job(model, register, fix_octaves, part, out, plot, force, jobs=1)
    return job.run([a, b], [name_of(a), name_of(b)], np.array([[0, 1]]))[0]


def similarity_pairs(
    pairs: PathLike | Iterable[tuple[Source, Source]],
    *,
    model: PathLike | Model | None = None,
    register: bool | None = None,
    fix_octaves: bool = True,
    part: int | str | None = None,
    out: PathLike | None = None,
    plot: PathLike | None = None,
    force: bool = False,
    jobs: int | None = None,
) -> Comparisons:
    """:func:`similarity` for each pair, with each file analysed once.

    ``pairs`` may be a table with columns ``a`` and ``b``, whose file names are relative to the table. If some
    sources are bad, the other pairs are in the ``results`` of the ``BatchError``.

    >>> [pair.similarity for pair in similarity_pairs("pairs.csv")]  # doctest: +SKIP
    """
    listed: list[tuple[str, Source]]
    if isinstance(pairs, str | os.PathLike):
        check_not_input([out], [pairs])
        listed = [(name, located(name, Path(pairs).parent)) for name in _names_in(pairs)]
    else:
        listed = [(name_of(source), source) for a, b in pairs for source in (a, b)]
    if plot is not None and len(listed) > 2 * MAX_PLOTTED_PAIRS:
        raise SynthError(
            f"{plot}: a figure holds {MAX_PLOTTED_PAIRS} pairs at most; list fewer, or leave out --plot"
        )
    numbers = {entry: number for number, entry in enumerate(dict.fromkeys(listed))}
    indices = np.array([numbers[entry] for entry in listed], dtype=np.int64).reshape(-1, 2)
    job = _Job(model, register, fix_octaves, part, out, plot, force, jobs)
    return job.run([source for _, source in numbers], [name for name, _ in numbers], indices)


def _names_in(path: PathLike) -> list[str]:
    """The cells of a table of pairs, row by row."""
    table = tables.read_table(path, columns=["a", "b"])
    return [
        name for row in zip(*(table.text(side, required=True) for side in "ab"), strict=True) for name in row
    ]


def similarity_matrix(
    inputs: PathLike | Iterable[Source],
    *,
    model: PathLike | Model | None = None,
    register: bool | None = None,
    fix_octaves: bool = True,
    part: int | str | None = None,
    out: PathLike | None = None,
    plot: PathLike | None = None,
    force: bool = False,
    jobs: int | None = None,
) -> Comparisons:
    """:func:`similarity` of every two of up to 2,000 contours: a folder, or a list of sources and folders.

    ``out`` and ``plot`` get the square matrix, which the result also gives.

    >>> similarity_matrix("recordings").matrix()  # doctest: +SKIP
    """
    given = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    sources = sources_in(given, but=out if out is not None and _is_matrix(out) else None)
    if not 2 <= len(sources) <= MAX_MATRIX:
        place = f"{name_of(given[0])}: " if len(given) == 1 else ""
        raise SynthError(
            f"{place}a matrix takes 2 to {MAX_MATRIX:,} contours, not {len(sources):,}; change the inputs"
        )
    job = _Job(model, register, fix_octaves, part, out, plot, force, jobs)
    return job.run(sources, [name_of(source) for source in sources], None)


def melody_similarity(a: Melody, b: Melody) -> float:
    """The shipped model's similarity of two melodies, from 0 to 1, whatever their register.

    >>> melody_similarity(Melody.isochronous([60, 62, 64]), Melody.isochronous([67, 69, 71]))
    1.0
    """
    contours = [Contour.from_melody(a), Contour.from_melody(b)]
    return compare(contours, "ab", np.array([[0, 1]]), shipped_model("similarity"))[0].similarity
