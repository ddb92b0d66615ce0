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
#: Noise leaves the loudest frames alone. In a room their corrections, in dB, spread by more than this.
_LOUDEST_DB, _ECHO_DB = 68.0, 1.0


def echoes(analysis: Analysis, room: dict[str, Floats]) -> bool:
    """Whether a degraded sound has reverberation, and not just noise."""
    return bool(LEVEL_UNIT * room["level"][analysis.tracks.intensity_db > _LOUDEST_DB].std() > _ECHO_DB)


def restored(analysis: Analysis, room: dict[str, Floats]) -> Tracks:
    """The tracks with the corrections in ``room``, the outputs of that network."""
    tracks, pitches = analysis.tracks, hz_to_midi(analysis.eager_hz) + room["bend"]
    voiced = room["voiced"] > 0
    trusted = voiced & np.isfinite(pitches) & (room["trusted"] > 0)
    if not trusted.any():
        return Tracks(tracks.times, np.full(len(tracks), np.nan), tracks.intensity_db)
    near = np.convolve(trusted, np.ones(2 * _BRIDGED + 1))[_BRIDGED:-_BRIDGED] > 0
    f0_hz = midi_to_hz(np.interp(tracks.times, tracks.times[trusted], pitches[trusted]))
    voiced &= near
    if not echoes(analysis, room):
        # Noise hides a pitch more often than it falsifies one, so what Praat is sure of stays.
        sure = (
            tracks.voiced
            & (np.abs(tracks.pitches - hz_to_midi(analysis.eager_hz)) < 1)
            & (room["trusted"] > 0)
        )
        f0_hz, voiced = np.where(sure, tracks.f0_hz, f0_hz), voiced | sure
    intensity = tracks.intensity_db + LEVEL_UNIT * room["level"]
    return levelled(Tracks(tracks.times, np.where(voiced, f0_hz, np.nan), intensity))


def syllable_onsets(tracks: Tracks, room: dict[str, Floats]) -> Floats:
    """When the thesis's method would have started a note in the clean speech, in seconds."""
    return tracks.times[peaks(probability(room["syllable"]), _SYLLABLE, _REACH)] - STEP / 2
