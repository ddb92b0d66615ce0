"""Notes from tracks: the thesis's syllables and tones, and our splitting at pitch steps."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from synth.arrays import Floats, Ints
from synth.melody.melody import Melody
from synth.pitches import hz_to_midi
from synth.transcription.parameters import THESIS, Parameters
from synth.transcription.steps import attack_start, held_part, with_steps, without_tremolo
from synth.transcription.syllables import syllable_boundaries
from synth.transcription.tones import TONES
from synth.transcription.tracks import STEP, Tracks

_BRIDGED_FRAMES, _STRAY_FRAMES = 2, 4


def notes_from(
    tracks: Tracks,
    parameters: Parameters = THESIS,
    *,
    method: str = "rule",
    split_steps: bool = True,
    onsets: ArrayLike | None = None,
    source: str = "",
) -> Melody:
    """The notes in ``tracks``. Each lasts from the first voiced frame of its syllable to the last.

    ``method`` is one of ``TONES``. Without ``split_steps``, this is the thesis's algorithm and nothing more.
    With ``onsets``, in seconds, those alone start the syllables.
    """
    held = split_steps and onsets is None and tracks.held
    if onsets is not None:
        boundaries = np.append(np.searchsorted(tracks.times, np.sort(np.asarray(onsets))), len(tracks))
    else:
        boundaries = syllable_boundaries(tracks, parameters)
        if held:
            boundaries = without_tremolo(boundaries, tracks)
        if split_steps:
            boundaries = with_steps(boundaries, tracks, held=held)
    voiced = np.flatnonzero(tracks.voiced)
    starts, stops, tones = [], [], []
    for boundary, (first, last) in zip(
        boundaries, pairwise(np.searchsorted(voiced, boundaries)), strict=False
    ):
        frames = voiced[first:last]
        if len(frames) and round(len(frames) * STEP, 6) >= parameters.min_length:
            frames = _without_strays(frames)
            contour = tracks.f0_hz[frames]
            starts.append(attack_start(tracks.intensity_db, boundary, frames) if held else frames[0])
            stops.append(frames[-1])
            tones.append(TONES[method](held_part(contour) if held else contour, parameters))
    begins, ends = tracks.times[starts] - STEP / 2, tracks.times[stops] + STEP / 2
    return Melody(begins.round(6), (ends - begins).round(6), hz_to_midi(tones), source)


def _without_strays(frames: Ints) -> Ints:
    """A syllable's voiced frames, less scraps at its ends: a neighbour's tail, or a pitch found in a hiss."""
    if frames[-1] - frames[0] < len(frames) + _BRIDGED_FRAMES:
        return frames
    parts = np.split(frames, 1 + np.flatnonzero(np.diff(frames) > _BRIDGED_FRAMES + 1))
    solid = [index for index, part in enumerate(parts) if len(part) > _STRAY_FRAMES]
    return np.concatenate(parts[solid[0] : solid[-1] + 1]) if solid else frames


def note_frames(times: Floats, melody: Melody) -> Ints:
    """The (start, stop) of each note among frames at ``times``, one row a note."""
    return np.searchsorted(times, np.column_stack([melody.onsets, melody.offsets]))


def note_contours(tracks: Tracks, melody: Melody) -> list[Floats]:
    """For each note, the pitches of its voiced frames as MIDI numbers."""
    pitches = tracks.pitches
    parts = (pitches[start:stop] for start, stop in note_frames(tracks.times, melody))
    return [part[np.isfinite(part)] for part in parts]


def joined(parts: Sequence[Melody]) -> Melody:
    """The notes of consecutive stretches, of which there is at least one, as one melody."""
    columns = ([getattr(part, name) for part in parts] for name in ("onsets", "durations", "pitches"))
    onsets, durations, pitches = map(np.concatenate, columns)
    return Melody(onsets, durations, pitches, parts[0].source)


def quantised(melody: Melody) -> Melody:
    """Each note at its nearest semitone, with A at 440 Hz. Times are left alone."""
    return replace(melody, pitches=np.rint(melody.pitches))
