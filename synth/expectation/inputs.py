"""Melodies and tables as the sequences of numbers that D-REX models."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from synth import tables
from synth.arrays import Floats
from synth.errors import SynthError
from synth.files import TEXT_SUFFIXES
from synth.inputs import Entry, Input, Kind, only_inputs
from synth.melody import NOTES_PER_SECOND, Melody
from synth.melody.corpus import read_melodies
from synth.melody.inputs import MELODIES
from synth.melody.text import holds_melody
from synth.parallel import attempt
from synth.tables.columns import ONSET, PITCH
from synth.tables.series import read_series

log = logging.getLogger(__name__)

SERIES = Kind("table of numbers", TEXT_SUFFIXES, lambda _: False)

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

    def read(self, entries: Sequence[Entry]) -> list[Series | SynthError]:
        """The series of each entry, or its failure."""
        with_tables = [attempt(self._table, entry) for entry in entries]
        read = read_melodies(with_tables, part=self.part, jobs=self.jobs)
        untimed = [given.name for given in only_inputs(read, MELODIES) if not given.source.timed]
        if untimed and self.notes_per_second is None:
            others = f" (likewise for {len(untimed) - 1} more)" if len(untimed) > 1 else ""
            log.info(
                f"{untimed[0]}: has no rhythm, so its onsets are at {NOTES_PER_SECOND:g} notes a second; "
                f"--notes-per-second sets another rate{others}"
            )
        return [attempt(self._series, entry) if isinstance(entry, Input) else entry for entry in read]

    def _series(self, given: Input) -> Series:
        return given.source if given.kind == SERIES else self._melody(given.source)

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

    def _table(self, entry: Entry) -> Entry:
        """A table of numbers, with its series as its source. Anything else is to be read as a melody."""
        if not (isinstance(entry, Input) and isinstance(entry.source, str)):
            return entry
        if Path(entry.source).suffix.lower() not in TEXT_SUFFIXES:
            return entry
        table = tables.read_table(entry.source, hints=PITCH + ONSET)
        melodic = {name.lower() for name in self.features} <= MELODY_FEATURES.keys()
        derived = not all(name in table for name in self.features)
        if melodic and (derived or holds_melody(table)):
            return entry
        return replace(entry, source=self._columns(table), kind=SERIES)

    def _columns(self, table: tables.Table) -> Series:
        names, values, onsets = read_series(table, self.features)
        if self.notes_per_second is not None:
            onsets = np.arange(len(values)) / self.notes_per_second
        return Series(table.path, tuple(names), values, onsets, is_melody=False)
