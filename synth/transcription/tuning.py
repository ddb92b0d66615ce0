"""Auto-tuning (thesis section 4.1.3): syllables drawn to a scale, a melody or one pitch, and flattened."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import parselmouth
from parselmouth.praat import call

from synth.arrays import Floats
from synth.audio.sound import Sound
from synth.errors import SynthError
from synth.melody.key import Key
from synth.melody.melody import Melody
from synth.pitches import midi_to_hz
from synth.transcription.bayes import KEYS
from synth.transcription.loss import sounding
from synth.transcription.notes import note_contours
from synth.transcription.tracks import STEP, Tracks

log = logging.getLogger(__name__)

#: A melody whose median is farther than this from the voice's is moved by octaves.
_FARTHEST_SEMITONES = 12
#: Praat's overlap-add takes longer periods than this frequency's for silence.
_LOWEST_HZ = 55.0


@dataclass(frozen=True)
class Aim:
    """What a voice is drawn to: its ``name``, a pitch for each note, and one for each frame (NaN to stay)."""

    name: str
    notes: Floats
    frames: Floats

    def contour(self, tracks: Tracks, amount: float) -> Floats:
        """Each frame as a MIDI number, ``amount`` of the way to its aim."""
        return tracks.pitches + amount * np.nan_to_num(self.frames - tracks.pitches)


def _moves_into(scale: Sequence[int], pitches: Floats) -> Floats:
    """How far each pitch is from the nearest of these pitch classes, in semitones."""
    moves = (np.array(scale) - pitches[:, None] + 6) % 12 - 6
    return np.asarray(moves[np.arange(len(pitches)), np.abs(moves).argmin(axis=1)])


def to_scale(tracks: Tracks, notes: Melody, key: Key | None) -> Aim:
    """The scale of ``key``, or else the diatonic one that moves the notes least. Other frames stay."""
    # An error of the tracker can put a syllable's tone where none of its frames is.
    pitches = np.array(
        [
            pitch if np.abs(contour - pitch).min() < 1 else np.median(contour)
            for pitch, contour in zip(notes.pitches, note_contours(tracks, notes), strict=True)
        ]
    )
    scales = (
        {str(key): key.scale} if key else {KEYS[tonic]: Key.on(tonic, "major").scale for tonic in range(12)}
    )
    name = min(scales, key=lambda name: _moves_into(scales[name], pitches) ** 2 @ notes.durations)
    targets = np.rint(pitches + _moves_into(scales[name], pitches))
    return Aim(name, targets, sounding(Melody(notes.onsets, notes.durations, targets), tracks.times))


def to_melody(tracks: Tracks, notes: Melody, melody: Melody) -> Aim:
    """A note of ``melody`` for each syllable in turn. Frames between syllables go with the nearer one."""
    targets = np.resize(melody.pitches, len(notes))
    if len(melody) not in (1, len(notes)):
        fate = "starts again" if len(melody) < len(notes) else "is cut short"
        log.warning(
            f"{notes.source}: has {len(notes)} syllables for {len(melody)} notes, so the melody {fate}"
        )
    distance = np.median(notes.pitches) - np.median(targets)
    if abs(distance) > _FARTHEST_SEMITONES:
        shift = 12 * round(distance / 12)
        targets = targets + shift
        log.warning(f"{notes.source}: the melody is far from the voice, and was moved by {shift:+} semitones")
    if midi_to_hz(targets.min()) < _LOWEST_HZ:
        raise SynthError(f"{notes.source}: cannot be resynthesised below {_LOWEST_HZ:g} Hz; raise the melody")
    borders = (notes.offsets[:-1] + notes.onsets[1:]) / 2
    return Aim("the melody", targets, targets[np.searchsorted(borders, tracks.times)])


def to_monotone(tracks: Tracks, notes: Melody) -> Aim:
    """The voice's median pitch, throughout."""
    pitch = np.nanmedian(tracks.pitches)
    return Aim("a monotone", np.full(len(notes), pitch), np.full(len(tracks), pitch))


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
