"""Derive the ranges from which the intonation stimuli draw their cubic coefficients.

    python experiments/syllable_ranges.py DATA

DATA holds ``librispeech/``. A syllable is a voiced stretch between dips in intensity. The paper's ranges came
from a male speaker, so only voices with a median below 160 Hz count, each moved to a median of 100 Hz.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.signal import find_peaks

from synth.arrays import Floats
from synth.audio.inputs import read_sound
from synth.files import files_in
from synth.intonation.cubic import GRID, stylise, to_semitones
from synth.transcription.tracks import track

DIP_DB = 3
FRAMES = range(10, 51)


def syllables(f0_hz: Floats, intensity_db: Floats) -> Iterator[Floats]:
    """The pitch of each syllable of 0.1 to 0.5 s without a tracking jump, in semitones from the median."""
    pitch = to_semitones(f0_hz) - np.nanmedian(to_semitones(f0_hz))
    dips, _ = find_peaks(-intensity_db, prominence=DIP_DB)
    edges = np.flatnonzero(np.diff(np.isnan(pitch))) + 1
    for part in np.split(pitch, np.union1d(dips, edges)):
        if len(part) in FRAMES and np.abs(np.diff(part)).max() < 3:
            yield part


def main(data: Path) -> None:
    cubics, speakers = [], 0
    for path in files_in(data / "librispeech", {".flac"}):
        sound = read_sound(path)
        tracks = track(sound.samples[:, 0], sound.rate)
        if np.nanmedian(tracks.f0_hz) < 160:
            speakers += 1
            for part in syllables(tracks.f0_hz, tracks.intensity_db):
                cubics.append(stylise(np.interp(GRID, np.linspace(-1, 1, len(part)), part)))
    print(f"{len(cubics)} syllables of {speakers} speakers; 5th and 95th percentiles of each coefficient:")
    print(np.percentile(cubics, [5, 95], axis=0).round(1))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
