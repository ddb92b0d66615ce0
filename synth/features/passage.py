"""All the notes that a phrase is heard among, and what is worked out once for them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from synth import tonal
from synth.arrays import Floats
from synth.melody import Melody

#: A phrase's context has this many notes, where there are so many.
CONTEXT_NOTES = 32
#: A pause counts for no more than this many seconds.
LONGEST_PAUSE = 0.2


@dataclass(frozen=True, eq=False)
class Passage:
    """A notated melody, or the notes of up to 30 s of a recording."""

    melody: Melody

    @cached_property
    def expectations(self) -> tonal.Scores:
        """The tonal model's bits for each note, given all the notes before it."""
        return tonal.score(self.melody.pitches, self.melody.onsets, self.melody.durations)

    @cached_property
    def slots(self) -> Floats:
        """Each note's seconds, with half of the pause on either side. The passage lies between two pauses."""
        gaps = self.melody.onsets[1:] - self.melody.offsets[:-1]
        pauses = np.pad(gaps.clip(0, LONGEST_PAUSE), 1, constant_values=LONGEST_PAUSE)
        return self.melody.durations + (pauses[:-1] + pauses[1:]) / 2

    def context(self, notes: slice) -> slice:
        """``notes``, widened evenly to ``CONTEXT_NOTES``, and moved to lie within the passage."""
        count = max(CONTEXT_NOTES, notes.stop - notes.start)
        first = max(min((notes.start + notes.stop - count) // 2, len(self.melody) - count), 0)
        return slice(first, first + count)
