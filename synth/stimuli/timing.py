"""Giving pitches their times."""

from dataclasses import dataclass, replace

import numpy as np

from synth.arrays import Floats
from synth.errors import SynthError
from synth.melody import NOTES_PER_SECOND, Melody, check_rate


@dataclass(frozen=True)
class Timing:
    """An even rate, which is the paper's unless given, or the original's own rhythm."""

    notes_per_second: float | None = None
    keep_rhythm: bool = False

    def __post_init__(self) -> None:
        check_rate(self.notes_per_second, keep_rhythm=self.keep_rhythm)

    def check(self, melody: Melody) -> None:
        """Refuse to keep the rhythm of a melody that has none."""
        if self.keep_rhythm and not melody.timed:
            raise SynthError(f"{melody.name}: holds pitches but no rhythm; leave out `keep_rhythm`")

    def play(self, pitches: Floats, original: Melody, onset: int) -> Melody:
        """``pitches`` in time from zero, in the original's key.

        Its rhythm comes with its metre and tempo, and past its end repeats from ``onset``.
        """
        if not self.keep_rhythm:
            even = Melody.isochronous(
                pitches, self.notes_per_second or NOTES_PER_SECOND, source=original.source
            )
            return replace(even, key=original.key)
        index = np.arange(len(pitches))
        laps, place = np.divmod(index - onset, len(original) - onset)
        index, laps = np.where(index < onset, index, onset + place), np.maximum(laps, 0)
        onsets = original.onsets[index] + laps * (original.offsets[-1] - original.onsets[onset])
        return replace(
            original, onsets=onsets, durations=original.durations[index], pitches=pitches
        ).from_zero()
