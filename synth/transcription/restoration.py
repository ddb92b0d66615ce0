"""The tracks and syllables that a sound in noise or reverberation would have had without them."""

import numpy as np

from synth.arrays import Floats
from synth.pitches import hz_to_midi, midi_to_hz
from synth.transcription.network import LEVEL_UNIT, probability
from synth.transcription.singing import peaks
from synth.transcription.tracks import STEP, Analysis, Tracks, levelled

#: A syllable starts where that is at least so probable, and the most probable within so many frames.
_SYLLABLE, _REACH = 0.24, 4
#: A pitch is drawn across frames that are not trusted, up to so many from one that is.
_BRIDGED = 5


def restored(analysis: Analysis, room: dict[str, Floats]) -> Tracks:
    """The tracks with the corrections in ``room``, the outputs of that network."""
    tracks, pitches = analysis.tracks, hz_to_midi(analysis.eager_hz) + room["bend"]
    voiced = room["voiced"] > 0
    trusted = voiced & np.isfinite(pitches) & (room["trusted"] > 0)
    if not trusted.any():
        return Tracks(tracks.times, np.full(len(tracks), np.nan), tracks.intensity_db)
    near = np.convolve(trusted, np.ones(2 * _BRIDGED + 1))[_BRIDGED:-_BRIDGED] > 0
    f0_hz = midi_to_hz(np.interp(tracks.times, tracks.times[trusted], pitches[trusted]))
    intensity = tracks.intensity_db + LEVEL_UNIT * room["level"]
    return levelled(Tracks(tracks.times, np.where(voiced & near, f0_hz, np.nan), intensity))


def syllable_onsets(tracks: Tracks, room: dict[str, Floats]) -> Floats:
    """When the thesis's method would have started a note in the clean speech, in seconds."""
    return tracks.times[peaks(probability(room["syllable"]), _SYLLABLE, _REACH)] - STEP / 2
