"""One pitch contour, ready to compare, whether it came from notes or from a pitch track."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.polynomial import polynomial
from numpy.typing import ArrayLike

from synth.arrays import Floats, as_floats
from synth.errors import SynthError
from synth.intonation.cleaning import STEP, unbroken
from synth.intonation.cubic import POINTS, REFERENCE_HZ, to_hz, to_semitones
from synth.intonation.steps import NOTE_PRICE, SHORTEST_NOTE_FRAMES, equal_steps, level_steps
from synth.intonation.stimuli import TARGET, Cubic
from synth.melody.melody import Melody
from synth.pitches import hz_to_midi

MAX_NOTES = 5000
MAX_SECONDS = 600
F0_LIMITS_HZ = (20, 5000)

#: The MIDI number of the semitone reference.
REFERENCE_PITCH = float(hz_to_midi(REFERENCE_HZ))

#: The movement within notes over that between them is 0 for level notes and 1 or more for a glide.
#: Steadiness falls from 1 to 0 between these values.
STEADY, GLIDING = 0.25, 0.5

_QUARTILES = np.array([[0.25], [0.5], [0.75]])

_SYLLABLE_TIMES = np.linspace(0, TARGET[1] - TARGET[0], 2 * POINTS + 1)
_SYLLABLE_POWERS = polynomial.polyvander(np.linspace(-1, 1, len(_SYLLABLE_TIMES)), 3)
_SYLLABLE_FRAMES = np.arange(round(_SYLLABLE_TIMES[-1] / STEP) + 1) * STEP


@dataclass(frozen=True, eq=False)
class Contour:
    """``semitones`` above 100 Hz at ``times`` in seconds, from zero on, joined by straight lines.

    ``notes`` are a melody's own, or if ``tracked`` the level steps that fit best. ``steadiness`` says how far
    they are real: 1 for a melody or a steady instrument, 0 for the glides of speech.
    ``limits`` names those of transcription that a recording is beyond.
    """

    times: Floats
    semitones: Floats
    notes: Melody
    steadiness: float = 1.0
    tracked: bool = False
    source: str = ""
    limits: tuple[str, ...] = ()

    @classmethod
    def from_melody(cls, melody: Melody) -> Self:
        """Each note's pitch, held through any rest until the next."""
        if not 0 < len(melody) <= MAX_NOTES:
            raise SynthError(f"{melody.name}: has {len(melody):,} notes; give a melody of 1 to {MAX_NOTES:,}")
        melody = melody.from_zero()
        times = np.repeat([*melody.onsets, melody.offsets[-1]], 2)[1:-1]
        return cls(times, np.repeat(melody.pitches - REFERENCE_PITCH, 2), melody, source=melody.source)

    @classmethod
    def from_f0(
        cls, times: ArrayLike, f0_hz: ArrayLike, *, source: str = "", fix_octaves: bool = True
    ) -> Self:
        """A pitch track, or a few points to join. ``times`` are seconds; NaN, 0 or less is unvoiced.

        >>> rise = Contour.from_f0([0, 0.4], [100, 140])
        """
        name = source or "contour"
        times, f0_hz = as_floats("`times`", times), as_floats("`f0_hz`", f0_hz)
        if times.ndim != 1 or times.shape != f0_hz.shape or not np.isfinite(times).all():
            raise SynthError(f"{name}: needs one time for each f0 value; fill in the missing times")
        if (back := np.flatnonzero(np.diff(times) < 1e-6)).size:
            raise SynthError(
                f"{name}: time {times[back[0] + 1]:g} follows {times[back[0]]:g}; "
                "give one contour, in time order"
            )
        times, f0_hz = times[f0_hz > 0], f0_hz[f0_hz > 0]
        if not len(times):
            raise SynthError(f"{name}: has no pitch at all; give voiced speech, singing or a melody")
        if (wild := f0_hz[(f0_hz < F0_LIMITS_HZ[0]) | (f0_hz > F0_LIMITS_HZ[1])]).size:
            raise SynthError(
                f"{name}: has an f0 of {wild[0]:g}; give {F0_LIMITS_HZ[0]} to {F0_LIMITS_HZ[1]:,} Hz, "
                "and 0 where it is unvoiced"
            )
        if times[-1] - times[0] > MAX_SECONDS:
            raise SynthError(f"{name}: lasts over {MAX_SECONDS} s; give times in seconds, or split it")
        track = unbroken(times, to_semitones(f0_hz), fix_octaves=fix_octaves)
        frames = np.clip(np.arange(-0.5, len(track) + 1, dtype=np.float64), 0, len(track)) * STEP
        return cls(frames, np.pad(track, 1, mode="edge"), *_as_notes(track), True, source)

    @classmethod
    def from_cubic(cls, cubic: Cubic) -> Self:
        """The middle syllable of a stimulus, which is what the paper compares."""
        semitones = _SYLLABLE_POWERS @ cubic
        track = np.interp(_SYLLABLE_FRAMES, _SYLLABLE_TIMES, semitones)
        low, high = F0_LIMITS_HZ
        if not low <= to_hz(track.min()) <= to_hz(track.max()) <= high:
            raise SynthError(f"{cubic}: leaves the range of {low} to {high:,} Hz; use smaller coefficients")
        return cls(_SYLLABLE_TIMES, semitones, *_as_notes(track), True, str(cubic))

    @property
    def duration(self) -> float:
        """Seconds from the first pitch to the last."""
        return float(self.times[-1])

    @property
    def timed(self) -> bool:
        """False for a list of pitches, whose times are ours."""
        return self.notes.timed

    def sampled(self, count: int) -> Floats:
        """The mean pitch in each of ``count`` equal stretches of the contour."""
        return equal_steps(self.times, self.semitones, count)

    def evened(self) -> "Contour":
        """The notes without their timing, to set against a list of pitches."""
        return replace(
            Contour.from_melody(Melody.isochronous(self.notes.pitches)), steadiness=self.steadiness
        )

    def tied(self) -> "Contour":
        """A melody with its repeated notes joined, to set against a pitch track, which cannot show them."""
        fresh = np.diff(self.notes.pitches, prepend=np.inf) != 0
        onsets, pitches = self.notes.onsets[fresh], self.notes.pitches[fresh]
        lengths = np.diff(onsets, append=self.duration)
        return replace(self, notes=replace(self.notes, onsets=onsets, durations=lengths, pitches=pitches))


def _as_notes(track: Floats) -> tuple[Melody, float]:
    """The level steps of a track, and its steadiness."""
    starts = level_steps(track - track[0], NOTE_PRICE, SHORTEST_NOTE_FRAMES)
    lengths = np.concatenate([starts[1:], [len(track)]]) - starts
    ordered = track[np.lexsort((track, starts.repeat(lengths)))]
    low, middle, high = np.interp(starts + _QUARTILES * (lengths - 1), np.arange(len(track)), ordered)
    within, between = 2 * (high - low).sum(), np.abs(middle[1:] - middle[:-1]).sum()
    steadiness = float(np.interp(within / between, [STEADY, GLIDING], [1, 0])) if between else 0.0
    return Melody(starts.astype(np.float64) * STEP, lengths * STEP, middle + REFERENCE_PITCH), steadiness
