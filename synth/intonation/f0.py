"""Pitch points from a recording, a Praat PitchTier or Pitch file, or a table of time and f0."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from synth.arrays import Floats
from synth.audio.sound import sound_info
from synth.errors import SynthError
from synth.files import read_bytes
from synth.intonation.cleaning import FRAME_SPACING
from synth.intonation.contour import MAX_SECONDS
from synth.melody.names import NOTE_NAME
from synth.melody.text import holds_melody
from synth.tables import Table, read_table

PRAAT_SUFFIXES = frozenset({".pitchtier", ".pitch"})

_MAX_BYTES = 100_000_000
_SECONDS = ("time", "time_s", "time (s)", "time(s)", "time [s]", "times", "t", "seconds", "sec")
_MILLISECONDS = ("time_ms", "time (ms)", "time(ms)", "time [ms]", "t_ms", "ms")
_HERTZ = ("f0", "f0_hz", "f0 (hz)", "f0(hz)", "f0 [hz]", "pitch_hz", "pitch (hz)", "hz", "freq")
_FREQUENCY = ("frequency", "frequency_hz", "frequency (hz)")


class Points(NamedTuple):
    """Times in seconds, and f0 in hertz with NaN or 0 where it is unvoiced."""

    times: Floats
    f0_hz: Floats


def recording_points(path: str) -> Points:
    """The pitch track of a recording of one voice."""
    from synth.transcription.channels import channels_of
    from synth.transcription.stretches import stretches

    if sound_info(path).duration > MAX_SECONDS:
        raise SynthError(f"{path}: lasts over {MAX_SECONDS} s; cut out the phrase to compare")
    channel, *others = channels_of(path)
    if others:
        raise SynthError(f"{path}: has different voices in its channels; save the one to compare as mono")
    tracks = [stretch.tracks for stretch in stretches(path, channel.index)]
    return Points(*np.hstack([(each.times, each.f0_hz) for each in tracks]))


def _praat_points(path: str) -> Points:
    """The points of a PitchTier or Pitch that Praat saved as text, short text, spreadsheet or binary."""
    import parselmouth
    from parselmouth.praat import call

    cure = "in Praat, select the PitchTier and choose Save as text file"
    try:
        tier = parselmouth.read(path)
    except parselmouth.PraatError as error:
        raise SynthError(f"{path}: is damaged, or is not a Praat file; {cure}") from error
    kind = getattr(tier, "class_name", "Collection")
    if kind not in ("PitchTier", "Pitch"):
        raise SynthError(f"{path}: holds a {kind}, not a pitch contour; {cure}")
    if kind == "Pitch":
        tier = call(tier, "Down to PitchTier")
    if not call(tier, "Get number of points"):
        return Points(np.empty(0), np.empty(0))
    return Points(*call(call(tier, "Down to TableOfReal", "Hertz"), "To Matrix").values.T.copy())


def _f0_column(table: Table, time: int | None) -> int | None:
    """The column of hertz. One named pitch holds notes, unless its values cannot be notes."""
    named, pitch = table.find(*_HERTZ, *_FREQUENCY), table.find("pitch")
    if pitch is None or time is None:
        return named
    if any(name in table for name in ("duration", "duration_s", "offset")):
        return None
    if named is not None or any(map(NOTE_NAME.fullmatch, table.text(pitch))):
        return named
    if (table.numbers(pitch) > 127).any():
        return pitch
    steps = np.diff(table.numbers(time))
    if len(steps) and np.median(steps) <= FRAME_SPACING:
        raise SynthError(f"{table.path}: its pitch column may be hertz or MIDI numbers; give hertz, named f0")
    return None


def text_points(path: str) -> Points | None:
    """The points in a table or in a file from Praat, or None if it holds a melody."""
    start = read_bytes(path, limit=_MAX_BYTES)[:40]
    if b"ooTextFile" in start or (Path(path).suffix.lower() in PRAAT_SUFFIXES and not start[:1].isdigit()):
        return _praat_points(path)
    table = read_table(path, hints=(*_HERTZ, *_FREQUENCY, "pitch"))
    time = table.find(*_SECONDS, *_MILLISECONDS)
    f0 = _f0_column(table, time)
    if not table.header and table.width == 2 and not holds_melody(path) and len(table.text(0)) > 1:
        time, f0 = 0, 1
    if time is None or f0 is None:
        if time == f0 or holds_melody(path):
            return None
        if time is None:
            raise SynthError(f"{path}: has f0 but no times; add a column named time, in seconds")
        raise SynthError(f"{path}: has no column of pitches; name it f0 for hertz, or pitch for notes")
    times = table.numbers(time, required=True) / (1000 if time == table.find(*_MILLISECONDS) else 1)
    if len(times) >= 10 and np.median(np.diff(times)) >= 1:
        raise SynthError(
            f"{path}: its times look like milliseconds or frames; give seconds, or name it time_ms"
        )
    return Points(times, table.numbers(f0))
