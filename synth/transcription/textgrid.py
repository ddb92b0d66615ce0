"""Praat's files: TextGrids of notes or of phrases, and PitchTiers."""

import io
import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import parselmouth
from parselmouth.praat import call

from synth.arrays import Floats
from synth.errors import SynthError
from synth.files import PathLike, read_bytes
from synth.melody.melody import Melody
from synth.options import Option
from synth.pitches import NOTE_NAME, note_name, parse_pitch
from synth.transcription.tracks import STEP, Tracks

TIER = "notes"
MAX_BYTES = 20_000_000

#: A start and an end in seconds, and a label.
Interval = tuple[float, float, str]

_NAME_WITH_CENTS = re.compile(rf"(?P<name>{NOTE_NAME.pattern}) *(?P<cents>[+-]\d\d?) *(c|cents?)?", re.I)


def _name_with_cents(pitch: float) -> str:
    cents = round(100 * (pitch - round(pitch)))
    return note_name(pitch) + (f"{cents:+}" if cents else "")


#: The ways to write a pitch. Each is exact to a cent.
LABELS: dict[str, Callable[[float], str]] = {
    "midi": lambda pitch: f"{round(pitch, 2):g}",
    "names": _name_with_cents,
}

Labels = Annotated[
    str, Option("A TextGrid's labels: midi (57.23), or names with cents (A3+23).", "KIND", choices=LABELS)
]


def _pitch_of(label: str) -> float:
    label = label.strip().replace(",", ".").replace("−", "-")
    if detuned := _NAME_WITH_CENTS.fullmatch(label):
        return parse_pitch(detuned["name"]) + int(detuned["cents"]) / 100
    return parse_pitch(label)


def tiers_bytes(tiers: Mapping[str, Sequence[Interval]], duration_s: float) -> bytes:
    """The contents of a TextGrid file with these interval tiers. No two intervals of a tier overlap."""
    end = duration_s or STEP
    grid = parselmouth.TextGrid(0, end, ["unnamed"] * len(tiers))
    for tier, (name, intervals) in enumerate(tiers.items(), 1):
        call(grid, "Set tier name", tier, name)
        spans = np.reshape([interval[:2] for interval in intervals], (-1, 2)).round(6).clip(0, round(end, 6))
        edges = np.unique(np.append(0, spans))
        for edge in edges[(edges > 0) & (edges < round(end, 6))].tolist():
            call(grid, "Insert boundary", tier, edge)
        for index, (*_, label) in zip(np.searchsorted(edges, spans[:, 0]).tolist(), intervals, strict=True):
            call(grid, "Set interval text", tier, index + 1, label)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tiers.TextGrid")
        grid.save_as_text_file(str(path))
        return path.read_bytes()


def textgrid_bytes(melody: Melody, duration_s: float, labels: str = "midi") -> bytes:
    """The contents of a TextGrid file with the notes of a recording of ``duration_s`` seconds."""
    texts = map(LABELS[labels], melody.pitches.tolist())
    return tiers_bytes({TIER: list(zip(melody.onsets, melody.offsets, texts, strict=True))}, duration_s)


def pitch_points(tracks: Tracks) -> Floats:
    """A row for each voiced frame: its time in seconds, and its frequency in Hz."""
    return np.column_stack([tracks.times, tracks.f0_hz])[tracks.voiced]


def pitchtier_bytes(points: Floats, duration_s: float) -> bytes:
    """The contents of a PitchTier file, in Praat's short text format, from rows of :func:`pitch_points`."""
    header = f'File type = "ooTextFile"\nObject class = "PitchTier"\n\n0\n{duration_s or STEP}\n{len(points)}'
    file = io.BytesIO()
    np.savetxt(file, points, "%.3f", delimiter="\n", header=header, comments="")
    return file.getvalue()


def read_textgrid(path: PathLike) -> Melody:
    """The labelled intervals of the tier named "notes", or of the only tier: MIDI numbers or note names."""
    read_bytes(path, limit=MAX_BYTES)
    try:
        grid = parselmouth.read(str(Path(path).resolve()))
        names = [call(grid, "Get tier name", tier + 1) for tier in range(call(grid, "Get number of tiers"))]
        tiers = [
            tier for tier, name in enumerate(names, 1) if name.strip().lower() == TIER or len(names) == 1
        ]
        if len(tiers) != 1:
            raise SynthError(
                f'{path}: has the tiers {", ".join(names)}; name the one with the notes "{TIER}"'
            )
        queries = ("Get start time of interval", "Get end time of interval", "Get label of interval")
        intervals = [
            [call(grid, query, tiers[0], interval + 1) for query in queries]
            for interval in range(call(grid, "Get number of intervals", tiers[0]))
        ]
    except parselmouth.PraatError as error:
        raise SynthError(
            f"{path}: is not a TextGrid with notes as intervals; save it again from Praat"
        ) from error
    notes = []
    for start, end, label in intervals:
        try:
            if label.strip():
                notes.append((start, end - start, _pitch_of(label)))
        except SynthError as error:
            raise SynthError(f"{path}, interval at {start:g} s: {error}") from error
    onsets, durations, pitches = np.reshape(notes, (-1, 3)).T
    return Melody(onsets, durations, pitches, str(path))
