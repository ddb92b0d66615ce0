"""Pitch points from a recording, a Praat PitchTier or Pitch file, or a table of time and f0."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from synth.arrays import Floats
from synth.audio.sound import Recording, sound_info
from synth.errors import SynthError
from synth.files import read_bytes
from synth.intonation.cleaning import FRAME_SPACING
from synth.intonation.contour import MAX_SECONDS
from synth.melody.text import holds_frames, holds_melody
from synth.pitches import NOTE_NAME, midi_to_hz
from synth.tables import Table, columns, read_table
from synth.tables.columns import HERTZ, MIDI, PITCH, find_column
from synth.tables.tools import CREPE_HEADER

PRAAT_SUFFIXES = frozenset({".pitchtier", ".pitch"})

_MAX_BYTES = 100_000_000
#: Hardly a voice is typically under this many hertz, and hardly a tune above this MIDI number.
_LOWEST_VOICE = 80


class Points(NamedTuple):
    """Times in seconds, and f0 in hertz with NaN or 0 where it is unvoiced."""

    times: Floats
    f0_hz: Floats


def recording_points(path: Recording) -> tuple[Points, tuple[str, ...]]:
    """The pitch track of a recording of one voice, and the limits of transcription that it is beyond."""
    from synth.transcription.channels import channels_of
    from synth.transcription.limits import in_order
    from synth.transcription.stretches import stretches

    if sound_info(path).duration > MAX_SECONDS:
        raise SynthError(f"{path}: lasts over {MAX_SECONDS} s; cut out the phrase to compare")
    channel, *others = channels_of(path)
    if others:
        raise SynthError(f"{path}: has different voices in its channels; save the one to compare as mono")
    tracks, limits = [], set[str]()
    for stretch in stretches(path, channel):
        tracks.append((stretch.tracks.times, stretch.tracks.f0_hz))
        limits.update(stretch.limits)
    return Points(*np.hstack(tracks)), in_order(limits)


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


def _hertz_or_midi(table: Table) -> SynthError:
    return SynthError(
        f"{table.path}: its pitches may be hertz or MIDI numbers; "
        "name their column f0 or midi, in a header such as time,f0"
    )


def _presumed_hertz(table: Table, column: int) -> Floats:
    """A column that is hertz by custom, unless its values are more like MIDI numbers."""
    values = columns.voiced_pitches(table, column)
    if (values > 0).any() and np.nanmax(values) <= 127 and np.nanmedian(values) < _LOWEST_VOICE:
        raise _hertz_or_midi(table)
    return values


def _f0(table: Table) -> Floats | None:
    """The f0 of a table with a header, in hertz. None if it has none, or holds notes."""
    if (named := find_column(table, HERTZ)) is not None:
        # PESTO can write MIDI numbers under CREPE's header.
        presumed = table.header[1:] == CREPE_HEADER[1:]
        return _presumed_hertz(table, named) if presumed else columns.voiced_pitches(table, named)
    if (midi := find_column(table, MIDI)) is not None:
        return midi_to_hz(columns.voiced_pitches(table, midi)) if holds_frames(table) else None
    unitless = find_column(table, ("pitch", "value"))
    if unitless is None or any(
        NOTE_NAME.fullmatch(cell) or cell.lower() in ("r", "rest") for cell in table.text(unitless)
    ):
        return None
    if (table.numbers(unitless) > 127).any():
        return columns.voiced_pitches(table, unitless)
    if holds_frames(table):
        raise _hertz_or_midi(table)
    return None


def _has_track(table: Table) -> bool:
    """Whether a table has f0 at the pace of frames. Its durations are then those of something else."""
    time = columns.onset_column(table)
    if time is None or find_column(table, HERTZ) is None or find_column(table, PITCH) is not None:
        return False
    steps = np.diff(time.seconds(table))
    return bool(steps.size and 0 < np.median(steps) <= FRAME_SPACING)


def text_points(path: str) -> Points | None:
    """The points in a table or in a file from Praat, or None if it holds a melody."""
    start = read_bytes(path, limit=_MAX_BYTES)[:40]
    if b"ooTextFile" in start or (Path(path).suffix.lower() in PRAAT_SUFFIXES and not start[:1].isdigit()):
        return _praat_points(path)
    table = read_table(path, hints=HERTZ + PITCH)
    time, f0 = columns.onset_column(table), None
    if not table.header and table.width == 2 and not holds_melody(table) and len(table.text(0)) > 1:
        times, f0 = table.numbers(0, required=True), _presumed_hertz(table, 1)
    elif columns.has_lengths(table) and not _has_track(table):
        return None
    elif time is None:
        if find_column(table, HERTZ) is None or holds_melody(table):
            return None
        raise SynthError(f"{path}: has f0 but no times; add a column named time, in seconds")
    else:
        times, f0 = time.seconds(table), _f0(table)
    if f0 is None:
        if holds_melody(table):
            return None
        raise SynthError(f"{path}: has no column of pitches; name it f0 for hertz, or pitch for notes")
    if len(times) >= 10 and np.median(np.diff(times)) >= 1:
        raise SynthError(
            f"{path}: its times look like milliseconds or frames; give seconds, or name it time_ms"
        )
    return Points(times, f0)
