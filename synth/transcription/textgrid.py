"""Notes as one interval tier of a Praat TextGrid, labelled with MIDI numbers."""

import tempfile
from pathlib import Path

import numpy as np
import parselmouth
from parselmouth.praat import call

from synth.errors import SynthError
from synth.files import PathLike, read_bytes
from synth.melody.melody import Melody
from synth.pitches import parse_pitch
from synth.transcription.tracks import STEP

TIER = "notes"
MAX_BYTES = 20_000_000


def textgrid_bytes(melody: Melody, duration_s: float) -> bytes:
    """The contents of a TextGrid file for a recording of ``duration_s`` seconds."""
    end = duration_s or STEP
    grid = parselmouth.TextGrid(0, end, [TIER])
    edges = np.unique(np.concatenate([[0], melody.onsets, melody.offsets]).round(6))
    for edge in edges[(edges > 0) & (edges < end)].tolist():
        call(grid, "Insert boundary", 1, edge)
    for interval, pitch in zip(np.searchsorted(edges, melody.onsets.round(6)), melody.pitches, strict=True):
        call(grid, "Set interval text", 1, int(interval) + 1, f"{round(pitch, 2):g}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "notes.TextGrid")
        grid.save_as_text_file(str(path))
        return path.read_bytes()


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
                notes.append((start, end - start, parse_pitch(label.strip().replace(",", "."))))
        except SynthError as error:
            raise SynthError(f"{path}, interval at {start:g} s: {error}") from error
    onsets, durations, pitches = np.reshape(notes, (-1, 3)).T
    return Melody(onsets, durations, pitches, str(path))
