"""Features of the pitch and intensity tracks (section 3.1 of the thesis)."""

from collections.abc import Sequence

import numpy as np

from synth.arrays import Floats
from synth.melody import Melody
from synth.moments import mean
from synth.pitches import hz_to_midi, midi_to_hz
from synth.transcription.notes import note_frames
from synth.transcription.tracks import STEP, Tracks


def bridged_contours(tracks: Tracks, melody: Melody) -> list[Floats]:
    """Each note's frames as MIDI numbers, with any gap in its pitch interpolated."""
    voiced = tracks.voiced
    pitches = hz_to_midi(np.interp(tracks.times, tracks.times[voiced], tracks.f0_hz[voiced]))
    return [pitches[start:stop] for start, stop in note_frames(tracks.times, melody).tolist()]


def stability(contours: Sequence[Floats]) -> float:
    """Equation 3.1, in Hz: a sum over notes, so that more notes and a higher voice both raise it."""
    sizes = np.array([len(contour) for contour in contours])
    hz = midi_to_hz(np.concatenate(contours))
    steps = np.abs(hz[1:] - hz[:-1])
    steps[sizes.cumsum()[:-1] - 1] = 0
    return float(steps @ (1 / sizes).repeat(sizes)[:-1])


def audio_features(heard: Tracks, contours: Sequence[Floats]) -> dict[str, float]:
    """The three features, from the audible part of the tracks and the contours of the notes."""
    return {
        "stability": stability(contours),
        "length": len(heard) * STEP,
        "percent_pitched": mean(heard.voiced),
    }
