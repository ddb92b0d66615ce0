"""The notes of song, from the network's onsets, and the pitch at the centre of each."""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from synth.arrays import Floats, Ints
from synth.melody.melody import Melody
from synth.transcription.network import Singles, probability, run
from synth.transcription.notes import note_contours
from synth.transcription.tracks import STEP, Tracks

#: An onset is at least so probable, and the most probable within so many frames.
_ONSET, _REACH = 0.35, 6
#: A note has at least so many voiced frames.
_SHORTEST = 5
#: Frames further than this from a note's median, in semitones, are a scoop, a glide or an error.
_VIBRATO = 2.0
#: A step of so many semitones parts two stretches of so many frames, in each of which the pitch, averaged
#: under a taper, stays within ``_LEVEL``.
_STEP, _LEVEL_FRAMES, _TAPER_FRAMES, _LEVEL = 0.85, 45, 34, 0.15
#: A note glides if each third of it lies so many semitones beyond the last.
_GLIDE = 0.3


def sung_notes(tracks: Tracks, cues: Singles) -> Melody:
    """Each note lasts from an onset to its last voiced frame before the next."""
    outputs = run("notes", cues)
    pitches, sounding = tracks.pitches, tracks.voiced & (outputs["inside"] > 0)
    starts = peaks(probability(outputs["onset"]), _ONSET, _REACH).tolist()
    for start, stop in list(pairwise([*starts, len(tracks)])):
        frames = start + np.flatnonzero(sounding[start:stop])
        starts += frames[_hidden_steps(pitches[frames])].tolist()
    rows = []
    for start, stop in pairwise([*sorted(starts), len(tracks)]):
        frames = start + np.flatnonzero(sounding[start:stop])
        if len(frames) >= _SHORTEST:
            duration = (frames[-1] + 1 - start) * STEP
            rows.append((tracks.times[start] - STEP / 2, duration, centre(pitches[frames])))
    onsets, durations, centres = np.reshape(rows, (-1, 3)).T
    return Melody(onsets.round(6), durations.round(6), centres)


def _hidden_steps(contour: Floats) -> Ints:
    """Where a long note moves from one level centre to another, by less than its vibrato may swing."""
    if len(contour) < 2 * _LEVEL_FRAMES:
        return np.empty(0, dtype=np.int64)
    taper = np.hanning(_TAPER_FRAMES + 2)[1:-1]
    centres = np.convolve(contour, taper / taper.sum(), "valid")
    windows = sliding_window_view(centres, _LEVEL_FRAMES - _TAPER_FRAMES + 1)
    means, level = windows.mean(axis=1), np.ptp(windows, axis=1) < _LEVEL
    sizes = np.abs(means[_LEVEL_FRAMES:] - means[:-_LEVEL_FRAMES])
    steps = level[_LEVEL_FRAMES:] & level[:-_LEVEL_FRAMES] & (sizes < _VIBRATO)
    return _LEVEL_FRAMES + peaks(sizes * steps, _STEP, _LEVEL_FRAMES)


def mostly_glide(tracks: Tracks, notes: Melody) -> bool:
    """Whether most notes move one way from start to end, as syllables do and sung notes do not."""
    gliding = 0
    for contour in note_contours(tracks, notes):
        first, middle, last = (third.sum() / len(third) for third in np.array_split(contour, 3))
        gliding += min(middle - first, last - middle) > _GLIDE or min(first - middle, middle - last) > _GLIDE
    return 2 * gliding > len(notes)


def peaks(values: Floats, least: float, reach: int) -> Ints:
    """The frames that reach ``least`` and are the first of the highest within ``reach``."""
    around = sliding_window_view(np.pad(values, reach), 2 * reach + 1)
    return np.flatnonzero((around.argmax(axis=1) == reach) & (values >= least))


def centre(contour: Floats) -> float:
    """A note's mean pitch under a taper, so that neither its ends nor half a cycle of vibrato move it."""
    near = np.abs(contour - np.sort(contour)[len(contour) // 2]) < _VIBRATO
    return float(np.average(contour, weights=near * np.hanning(len(contour) + 2)[1:-1]))
