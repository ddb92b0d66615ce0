"""Melodies and tables as the sequences of numbers that D-REX models."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from synth import tables
from synth.arrays import Floats
from synth.errors import SynthError
from synth.files import PathLike
from synth.melody import NOTES_PER_SECOND, Melody
from synth.melody.corpus import load_corpus, load_melodies, melody_files
from synth.melody.named import definitions
from synth.melody.text import holds_melody
from synth.parallel import attempt
from synth.tables.columns import ONSET, PITCH
from synth.tables.series import read_series

log = logging.getLogger(__name__)

#: Each feature of a melody, and its distribution. The first note has no interval or ioi.
MELODY_FEATURES: dict[str, tuple[Callable[[Melody], Floats], str]] = {
    "pitch": (lambda melody: melody.pitches, "gaussian"),
    "interval": (lambda melody: np.diff(melody.pitches, prepend=np.nan), "gaussian"),
    "ioi": (lambda melody: np.diff(melody.onsets, prepend=np.nan), "lognormal"),
    "duration": (lambda melody: melody.durations, "lognormal"),
}


@dataclass(frozen=True, eq=False)
class Series:
    """One input. ``values`` is time × feature, and ``onsets`` is None for a table without times."""

    source: str
    features: tuple[str, ...]
    values: Floats
    onsets: Floats | None
    is_melody: bool

    @property
    def kind(self) -> tuple[str, ...]:
        """Series of one kind can share a prior. A bare list of numbers goes with pitches."""
        return ("pitch",) if self.features == ("feature1",) else tuple(map(tables.name_key, self.features))

    @property
    def distributions(self) -> tuple[str, ...]:
        """The distribution that suits each feature."""
        return tuple(MELODY_FEATURES[name][1] if self.is_melody else "gaussian" for name in self.features)


@dataclass(frozen=True)
class Reader:
    """Turns inputs into series. ``features`` is empty for the default: pitch, or every column."""

    features: tuple[str, ...]
    part: int | str | None
    notes_per_second: float | None
    jobs: int | None

    def read(self, inputs: Sequence[PathLike | Melody]) -> tuple[list[Series], list[SynthError]]:
        """The series of files, corpus ids and melodies, in order, and the failures."""
        outcomes = [attempt(self._table, source) for source in inputs]
        wanted = [source for source, outcome in zip(inputs, outcomes, strict=True) if outcome is None]
        melodies, failures = load_melodies(wanted, part=self.part, jobs=self.jobs)
        if untimed := [m.source for m in melodies if not m.timed and self.notes_per_second is None]:
            others = f" (likewise for {len(untimed) - 1} more)" if len(untimed) > 1 else ""
            log.info(
                f"{untimed[0]}: has no rhythm, so its onsets are at {NOTES_PER_SECOND:g} notes a second; "
                f"--notes-per-second sets another rate{others}"
            )
        found = [outcome for outcome in outcomes if outcome] + [attempt(self._melody, m) for m in melodies]
        places = {os.fspath(source): i for i, source in enumerate(inputs) if not isinstance(source, Melody)}
        series = [outcome for outcome in found if isinstance(outcome, Series)]
        failures += [outcome for outcome in found if isinstance(outcome, SynthError)]
        return sorted(series, key=lambda each: places.get(each.source, len(inputs))), failures

    def read_collection(self, name: PathLike) -> tuple[list[Series], list[SynthError]]:
        """As :meth:`read`, for a named corpus or a folder, whose pieces stay whole."""
        if name in definitions():
            return self.read(load_corpus(name, part=self.part).melodies)
        return self.read(melody_files(name))

    def _melody(self, melody: Melody) -> Series:
        features = tuple(name.lower() for name in self.features) or ("pitch",)
        if unknown := [name for name in features if name not in MELODY_FEATURES]:
            raise SynthError(
                f"{melody.source}: has no feature {unknown[0]!r}; use {', '.join(MELODY_FEATURES)}"
            )
        if not melody.timed and {"ioi", "duration"} & set(features):
            raise SynthError(f"{melody.source}: holds no rhythm; model pitch or interval, or give a score")
        if self.notes_per_second is not None:
            melody = Melody.isochronous(melody.pitches, self.notes_per_second, source=melody.source)
        values = np.column_stack([MELODY_FEATURES[name][0](melody) for name in features])
        return Series(melody.source, features, values, melody.onsets, is_melody=True)

    def _table(self, source: PathLike | Melody) -> Series | None:
        """The series in a table of numbers, or None for anything that is to be read as a melody."""
        if isinstance(source, Melody) or Path(source).suffix.lower() not in tables.SUFFIXES:
            return None
        table = tables.read_table(source, hints=PITCH + ONSET)
        melodic = {name.lower() for name in self.features} <= MELODY_FEATURES.keys()
        derived = not all(name in table for name in self.features)
        return None if melodic and (derived or holds_melody(table)) else self._columns(table)

    def _columns(self, table: tables.Table) -> Series:
        names, values, onsets = read_series(table, self.features)
        if self.notes_per_second is not None:
            onsets = np.arange(len(values)) / self.notes_per_second
        return Series(table.path, tuple(names), values, onsets, is_melody=False)


def is_collection(source: PathLike | Melody) -> bool:
    """Whether ``source`` is a named corpus or a folder."""
    return not isinstance(source, Melody) and (source in definitions() or os.path.isdir(source))  # noqa: PTH112
