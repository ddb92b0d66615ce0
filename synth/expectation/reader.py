"""From melodies, recordings, tables and arrays to the series that a listener hears."""

import logging
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from synth import tables
from synth.arrays import Floats
from synth.audio.inputs import RECORDINGS, recording_of
from synth.drex.model import as_table
from synth.errors import BatchError, SynthError, likewise, naming
from synth.expectation.inputs import MELODY_FEATURES, Series
from synth.files import TEXT_SUFFIXES
from synth.inputs import Entry, Input, Kind, gather, map_inputs, only_inputs
from synth.melody import NOTES_PER_SECOND, Melody
from synth.melody.corpus import Corpus, load_melody, read_melodies
from synth.melody.inputs import MELODIES, is_pitch_list
from synth.melody.text import holds_melody
from synth.parallel import attempt
from synth.tables.columns import ONSET, PITCH
from synth.tables.series import read_series

log = logging.getLogger(__name__)


def is_numbers(thing: Any) -> bool:
    """Whether ``thing`` is a flat list or array of numbers, or an array or DataFrame of time × feature."""
    if isinstance(thing, np.ndarray):
        return thing.dtype.kind in "fiub" or thing.ndim == 2
    is_flat = not isinstance(thing, str) and is_pitch_list(thing) and isinstance(next(iter(thing)), Real)
    return is_flat or getattr(thing, "ndim", None) == 2


def _holds_series(path: str) -> bool:
    return not isinstance(attempt(lambda file: read_series(tables.read_table(file), ()), path), SynthError)


SERIES = Kind("series", TEXT_SUFFIXES, is_numbers, recognises=_holds_series)


def _index_of(channel: str | None) -> int | None:
    """The place among a recording's channels of the one that a transcription names."""
    if channel is None:
        return None
    return ("left", "right").index(channel) if channel.isalpha() else int(channel.split()[-1]) - 1


def entries_of(inputs: Any) -> list[Entry]:
    """The melodies, series and recordings that ``inputs`` stands for, which may also be a ``Corpus``."""
    if isinstance(inputs, Corpus):
        return [
            replace(each, collection=inputs.name) for each in only_inputs(gather(inputs.melodies, MELODIES))
        ]
    entries = gather(inputs, MELODIES, SERIES, RECORDINGS)
    # Beside scores, a folder's sounds are renderings of them.
    with_notes = {each.collection for each in only_inputs(entries) if each.kind != RECORDINGS} - {None}
    renderings = {each for each in only_inputs(entries, RECORDINGS) if each.collection in with_notes}
    return [entry for entry in entries if entry not in renderings]


def one_for_each_trial(entries: Sequence[Entry]) -> list[Entry]:
    """``entries`` without a folder's notation of a MIDI file beside it, which is the same stimulus."""
    in_folders = {each: Path(each.name) for each in only_inputs(entries, MELODIES) if each.collection}
    played = {path.with_suffix("") for path in in_folders.values() if path.suffix.lower() == ".mid"}
    notation = {each for each, path in in_folders.items() if path.suffix.lower() == ".musicxml"}
    twins = {each for each in notation if in_folders[each].with_suffix("") in played}
    return [entry for entry in entries if entry not in twins]


@dataclass(frozen=True)
class Reader:
    """Turns inputs into series. ``features`` is empty for the default: pitch, or every column."""

    features: tuple[str, ...]
    part: int | str | None
    notes_per_second: float | None
    jobs: int | None
    melodies_only: bool = False

    def read(self, entries: Sequence[Entry]) -> list[Series | SynthError]:
        """The series of each entry, or its failure. Each ear of a dichotic recording has one."""
        with_tables = [
            attempt(self._numbers, entry) if isinstance(entry, Input) else entry for entry in entries
        ]
        read = read_melodies(with_tables, part=self.part, jobs=self.jobs)
        untimed = [given.name for given in only_inputs(read, MELODIES) if not given.source.timed]
        if untimed and self.notes_per_second is None:
            log.info(
                f"{untimed[0]}: has no rhythm, so its onsets are at {NOTES_PER_SECOND:g} notes a second; "
                f"`notes_per_second` sets another rate{likewise(len(untimed))}"
            )
        recordings = only_inputs(read, RECORDINGS)
        voices = map_inputs(self._voices, recordings, jobs=self.jobs, label="Transcribing")
        heard = dict(zip(recordings, voices, strict=True))
        outcomes: list[Series | SynthError] = []
        for entry in read:
            if isinstance(entry, SynthError):
                outcomes.append(entry)
            else:
                found = heard[entry] if entry in heard else attempt(self._series, entry)
                outcomes += found if isinstance(found, list) else [found]
        return outcomes

    def _voices(self, given: Input) -> list[Series]:
        from synth.transcription.transcribe import transcribe

        if self.notes_per_second is not None:
            raise SynthError(
                f"{given.name}: is a recording, and keeps its own times; leave out `notes_per_second`"
            )
        recording, voices = recording_of(given), []
        try:
            transcriptions = transcribe(recording)
        except BatchError as error:
            raise error.failures[0] from None
        for voice in transcriptions:
            name = f"{given.name} ({voice.channel})" if voice.channel else given.name
            if not len(voice.melody):
                raise SynthError(
                    f"{name}: no notes were found in it; give a recording of one voice or instrument"
                )
            series = self._melody(replace(voice.melody, source=name))
            sound = recording, _index_of(voice.channel)
            voices.append(replace(series, collection=given.collection, sound=sound))
        return voices

    def _series(self, given: Input) -> Series:
        series = given.source if given.kind == SERIES else self._melody(given.source)
        return replace(series, collection=given.collection)

    def _melody(self, melody: Melody) -> Series:
        if not len(melody):
            raise SynthError(f"{melody.source}: has no notes; give a melody")
        features = tuple(name.lower() for name in self.features) or ("pitch",)
        if unknown := [name for name in features if name not in MELODY_FEATURES]:
            raise SynthError(
                f"{melody.source}: has no feature {unknown[0]!r}; use {', '.join(MELODY_FEATURES)}"
            )
        if not melody.timed and {"ioi", "duration"} & set(features):
            raise SynthError(f"{melody.source}: holds no rhythm; model pitch or interval, or give a score")
        if self.notes_per_second is not None:
            even = Melody.isochronous(melody.pitches, self.notes_per_second, source=melody.source)
            melody = replace(even, key=melody.key)
        values = np.column_stack([MELODY_FEATURES[name][0](melody) for name in features])
        return Series(melody.source, features, values, melody.onsets, melody)

    def _numbers(self, given: Input) -> Input:
        """A table or array of numbers, with its series as its source. Anything else is to be a melody."""
        source = given.source
        if isinstance(source, str):
            return self._table(given, source) if Path(source).suffix.lower() in TEXT_SUFFIXES else given
        if given.kind == RECORDINGS or not is_numbers(source):
            return given
        if hasattr(source, "columns"):
            return self._frame(given)
        with naming(given.name):
            values = as_table(source)
        # Numbers that are mostly 0 are events or counts, whatever their type.
        is_notes = np.isin(values, np.arange(128)).all() and values.sum() >= len(values)
        if given.kind == MELODIES and (self.melodies_only or self.features or is_notes):
            return given
        if not values.size:
            raise SynthError(f"{given.name}: has no values; give a melody, or numbers")
        if self.melodies_only or self.features:
            raise SynthError(f"{given.name}: its columns have no names; give pitches alone, or a DataFrame")
        return self._as_series(given, [f"feature{n + 1}" for n in range(values.shape[1])], values, None)

    def _frame(self, given: Input) -> Input:
        """A DataFrame goes through a file, so that the same rules say which columns are times or notes."""
        frame = given.source.reset_index() if given.source.index.name else given.source
        header = [name if isinstance(name, str) else f"feature{n}" for n, name in enumerate(frame.columns, 1)]
        with tempfile.TemporaryDirectory() as folder:
            path = str(Path(folder, "table.csv"))
            frame.to_csv(path, header=header, index=False, na_rep="NaN")
            try:
                read = self._table(replace(given, kind=MELODIES), path)
                if read.kind == SERIES:
                    return read
                return replace(read, source=replace(load_melody(path), source=given.name))
            except SynthError as error:
                raise SynthError(str(error).replace(path, given.name)) from error

    def _table(self, given: Input, path: str) -> Input:
        if self.melodies_only:
            return given
        table = replace(tables.read_table(path, hints=PITCH + ONSET), path=given.name)
        melodic = {name.lower() for name in self.features} <= MELODY_FEATURES.keys()
        derived = not all(name in table for name in self.features)
        if melodic and (derived or holds_melody(table)):
            return given
        return self._as_series(given, *read_series(table, self.features))

    def _as_series(self, given: Input, names: Sequence[str], values: Floats, onsets: Floats | None) -> Input:
        if self.notes_per_second is not None:
            onsets = np.arange(len(values)) / self.notes_per_second
        return replace(given, source=Series(given.name, tuple(names), values, onsets), kind=SERIES)
