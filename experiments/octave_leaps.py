"""What the mending of octave errors does to real pitch tracks, and to leaps and errors planted in them.

    python experiments/octave_leaps.py DATA

DATA holds ``librispeech/``, ``ravdess/`` and ``ozaki/``.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from synth.arrays import Floats, Ints
from synth.files import files_in
from synth.intonation.cleaning import STEP, undo_octave_errors
from synth.intonation.cubic import to_semitones
from synth.intonation.f0 import recording_points
from synth.intonation.steps import NOTE_PRICE, SHORTEST_NOTE_FRAMES, level_steps

TRIALS = 10
ERROR_FRAMES = (5, 15)


def tracks(data: Path) -> dict[str, list[tuple[Floats, Floats]]]:
    """The times and semitones of each recording's voiced frames, by the kind of recording."""
    found = defaultdict(list)
    for path in files_in(data / "librispeech", {".flac"}):
        found["LibriSpeech"].append(recording_points(str(path))[0])
    for path in files_in(data / "ravdess", {".flac"}):
        found["RAVDESS song" if path.name[3:5] == "02" else "RAVDESS speech"].append(
            recording_points(str(path))[0]
        )
    for name, rows in pd.read_csv(data / "ozaki" / "f0.csv.gz").groupby("recording"):
        found["Ozaki song" if "song" in name else "Ozaki speech"].append(
            rows[["time_s", "f0_hz"]].to_numpy().T
        )
    return {
        kind: [(times[f0 > 0], to_semitones(f0[f0 > 0])) for times, f0 in points if (f0 > 0).sum() >= 50]
        for kind, points in found.items()
    }


def share_left(times: Floats, pitches: Floats, frames: Ints, shift: int) -> float:
    """How much of an octave, added to these frames, is still there after mending."""
    planted = pitches.copy()
    planted[frames] += shift
    left = undo_octave_errors(times, planted, STEP) - undo_octave_errors(times, pitches, STEP)
    return float(np.mean(np.abs(left[frames]) > 6))


def leap_left(times: Floats, pitches: Floats, note: Ints, shift: int) -> float:
    """The same for a whole note, set off by 50 ms without pitch at each end, as by consonants."""
    frames = np.arange(len(times))
    return share_left(times + 0.05 * (frames >= note[0]) + 0.05 * (frames > note[-1]), pitches, note, shift)


def main(data: Path) -> None:
    rng = np.random.default_rng(1)
    print("Recordings | percent of frames moved | errors of 50 and 150 ms mended | whole notes kept")
    for kind, recordings in tracks(data).items():
        moved, left, kept = [], defaultdict(list), []
        for times, pitches in recordings:
            moved += list(undo_octave_errors(times, pitches, STEP) != pitches)
            starts = level_steps(pitches - pitches[0], NOTE_PRICE, SHORTEST_NOTE_FRAMES)
            notes = [note for note in np.split(np.arange(len(times)), starts[1:]) if len(note) >= 15]
            for shift in rng.choice([-12, 12], TRIALS):
                for length in ERROR_FRAMES:
                    frames = rng.integers(len(times) - length) + np.arange(length)
                    left[length].append(share_left(times, pitches, frames, shift))
                if "song" in kind and notes:
                    kept.append(leap_left(times, pitches, notes[rng.integers(len(notes))], shift))
        mended = [f"{1 - np.mean(left[length]):.0%}" for length in ERROR_FRAMES]
        leaps = f"{np.mean(kept):.0%}" if kept else ""
        print(f"| {kind}, {len(recordings)}", f"{np.mean(moved):.2%}", *mended, leaps, sep=" | ", end=" |\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
