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
            raise SynthError(
                f"{melody.source or 'melody'}: holds pitches but no rhythm; leave out `keep_rhythm`"
            )

    def play(self, pitches: Floats, original: Melody, onset: int) -> Melody:
        """``pitches`` in time from zero. Past the original's end, its rhythm repeats from ``onset``."""
        if not self.keep_rhythm:
            return Melody.isochronous(
                pitches, self.notes_per_second or NOTES_PER_SECOND, source=original.source
            )
        index = np.arange(len(pitches))
        laps, place = np.divmod(index - onset, len(original) - onset)
        index, laps = np.where(index < onset, index, onset + place), np.maximum(laps, 0)
        onsets = original.onsets[index] + laps * (original.offsets[-1] - original.onsets[onset])
        return Melody(onsets, original.durations[index], pitches, original.source).from_zero()

    def as_heard(self, pitches: Floats, original: Melody, onset: int) -> Melody:
        """As :meth:`play`, with the original's key, and its metre and tempo if its rhythm is kept."""
        played = replace(self.play(pitches, original, onset), key=original.key)
        if not self.keep_rhythm:
            return played
        written = original.from_zero()
        return replace(played, metre=written.metre, tempo=written.tempo)
