"""Auto-tuning (thesis section 4.1.3): syllables drawn to a diatonic scale, and their contours flattened."""

from collections.abc import Sequence

import numpy as np
import parselmouth
from parselmouth.praat import call

from synth.arrays import Floats
from synth.audio.sound import Sound
from synth.melody.melody import Melody
from synth.pitches import midi_to_hz
from synth.transcription.bayes import KEYS
from synth.transcription.loss import sounding
from synth.transcription.notes import note_contours
from synth.transcription.tracks import STEP, Tracks

_MAJOR = np.array([0, 2, 4, 5, 7, 9, 11, 12])
#: Praat's overlap-add takes longer periods than this frequency's for silence.
_LOWEST_HZ = 55.0


def nearest_scale(tracks: Tracks, notes: Melody) -> tuple[str, Melody]:
    """The diatonic scale that moves the notes least, named by its major key, and the notes in it."""
    # An error of the tracker can put a syllable's tone where none of its frames is.
    pitches = np.array(
        [
            pitch if np.abs(contour - pitch).min() < 1 else np.median(contour)
            for pitch, contour in zip(notes.pitches, note_contours(tracks, notes), strict=True)
        ]
    )
    moves = _MAJOR - (pitches - np.arange(12)[:, None])[:, :, None] % 12
    moves = np.take_along_axis(moves, np.abs(moves).argmin(axis=2, keepdims=True), axis=2)[:, :, 0]
    tonic = int((moves**2 @ notes.durations).argmin())
    return KEYS[tonic], Melody(notes.onsets, notes.durations, np.rint(pitches + moves[tonic]), notes.source)


def tuned_contour(tracks: Tracks, targets: Melody, amount: float) -> Floats:
    """Each frame as a MIDI number, ``amount`` of the way to its note. Frames outside the notes stay."""
    return tracks.pitches + amount * np.nan_to_num(sounding(targets, tracks.times) - tracks.pitches)


def resynthesise(sound: Sound, guide: int, tracks: Tracks, contours: Sequence[Floats]) -> list[Floats]:
    """The samples of ``sound`` with each of ``contours``, by PSOLA, and as loud as before.

    ``tracks`` are those of channel ``guide``. All channels are cut at its pulses, so they stay in step.
    """
    channels = [parselmouth.Sound(channel, sound.rate) for channel in sound.samples.T]
    voiced = tracks.voiced
    floor, ceiling = max(0.8 * tracks.f0_hz[voiced].min(), 60), 1.25 * tracks.f0_hz[voiced].max()
    manipulation = call(channels[guide], "To Manipulation", STEP, floor, ceiling)
    results = []
    for contour in contours:
        tier = call("Create PitchTier", "tuned", 0, sound.duration)
        for time, hz in zip(tracks.times[voiced].tolist(), midi_to_hz(contour[voiced]).tolist(), strict=True):
            call(tier, "Add point", time, max(hz, _LOWEST_HZ))
        call([manipulation, tier], "Replace pitch tier")
        outputs = []
        for channel in channels:
            call([manipulation, channel], "Replace original sound")
            outputs.append(call(manipulation, "Get resynthesis (overlap-add)").values[0])
        samples = np.column_stack(outputs)
        results.append(samples * sound.samples[:, guide].std() / samples[:, guide].std())
    return results
