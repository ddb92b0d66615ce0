"""Melodies from Python objects. Those of other libraries go through our readers, so the same rules hold."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from synth.errors import SynthError, naming
from synth.melody.inputs import library_of
from synth.melody.melody import Melody
from synth.melody.read import Reading, check_single_line, read_line
from synth.pitches import parse_pitch

_FINE_TICKS = 9600


def read_object(thing: Any, name: str, part: int | str | None) -> Reading:
    """The melody in anything that ``MELODIES`` claims, under ``name``."""
    if library_of(thing) & {"pretty_midi", "music21"}:
        return _through_a_file(thing, name, part)
    check_single_line(name, part)
    if isinstance(thing, Melody):
        return Reading(thing if thing.source == name else replace(thing, source=name))
    if isinstance(thing, Mapping):
        if not {"onsets", "durations"} <= thing.keys():
            raise SynthError(
                f"{name}: needs onsets and durations beside its pitches; or give the pitches alone"
            )
        melody = Melody(thing["onsets"], thing["durations"], thing["pitches"], name, thing.get("timed", True))
        with naming(name):
            return Reading(melody.with_signature(thing))
    notes = thing.replace(",", " ").split() if isinstance(thing, str) else thing
    is_numbers = all(isinstance(note, Real) for note in notes)
    if is_numbers and np.asarray(notes).dtype.kind == "f" and np.abs(notes).sum() < len(notes):
        raise SynthError(f"{name}: its numbers are too low for MIDI pitches; give a sound as (samples, rate)")
    with naming(name):
        return Reading(Melody.isochronous([parse_pitch(str(note)) for note in notes], source=name))


def _through_a_file(thing: Any, name: str, part: int | str | None) -> Reading:
    is_midi = "pretty_midi" in library_of(thing)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "melody.mid" if is_midi else "melody.musicxml")
        try:
            if is_midi:
                _finely_timed(thing).write(str(path))
            else:
                thing.write("musicxml", path)
        except Exception as error:  # Either library has many of its own.
            raise SynthError(
                f"{name}: this {type(thing).__name__} cannot be read ({error}); "
                "give a whole PrettyMIDI or music21 stream"
            ) from error
        try:
            reading = read_line(path, part)
        except SynthError as error:
            raise SynthError(str(error).replace(str(path), name)) from error
    return replace(reading, melody=replace(reading.melody, source=name))


def _finely_timed(midi: Any) -> Any:
    """A ``PrettyMIDI`` writes its seconds as ticks of 2 ms by default, which would make even notes uneven."""
    import pretty_midi

    _, tempi = midi.get_tempo_changes()
    if len(tempi) > 1:  # Only a file can have given it these, so its times lie on its own ticks.
        return midi
    fine = pretty_midi.PrettyMIDI(resolution=_FINE_TICKS, initial_tempo=float(tempi[0]))
    fine.instruments = midi.instruments
    fine.key_signature_changes = midi.key_signature_changes
    fine.time_signature_changes = midi.time_signature_changes
    return fine
