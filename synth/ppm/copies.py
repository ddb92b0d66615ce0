"""Which melodies of a corpus are a given melody over again, and so must not train its store."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from synth.arrays import Ints
from synth.ppm.events import Events, all_notes
from synth.ppm.viewpoints import PITCH

#: From this length, a melody is known in any transposition and inside another. Shorter ones recur by chance.
TELLING_NOTES = 16
_RUN = TELLING_NOTES - 1
_HASH_BASE = 1_000_003


class Copies:
    """Finds the melodies of ``corpus`` that equal a melody, hold the whole of it, or are wholly held in it.

    They are compared in pitch and, if ``target`` is a time, in that too. They are found through an index.
    """

    def __init__(self, corpus: Sequence[Events], target: int) -> None:
        self._corpus, self._target = corpus, target
        self._equals = defaultdict(list)
        for number, melody in enumerate(corpus):
            self._equals[self._identity(melody.notes)].append(number)
        lengths = np.array([len(melody.notes) for melody in corpus], np.int64)
        self._ends = np.cumsum(lengths)
        self._steps = self._steps_of(all_notes(corpus))
        runs = _hashes(self._steps)
        self._runs = _Index(runs, np.arange(len(runs)))
        long_enough = np.flatnonzero(lengths >= TELLING_NOTES)
        self._openings = _Index(runs[(self._ends - lengths)[long_enough]], long_enough)

    def of(self, melody: Events) -> set[int]:
        """The places in the corpus of the copies of ``melody``."""
        found = set(self._equals.get(self._identity(melody.notes), ()))
        if len(melody.notes) < TELLING_NOTES:
            return found
        steps = self._steps_of(melody.notes)
        runs = _hashes(steps)
        for _, start in self._runs.find(runs[:1]):
            number, end = int(np.searchsorted(self._ends, start, side="right")), start + len(steps)
            if end < self._ends[number] and np.array_equal(self._steps[start:end], steps):
                found.add(number)
        for start, number in self._openings.find(runs):
            theirs = self._steps_of(self._corpus[number].notes)
            if np.array_equal(steps[start : start + len(theirs)], theirs):
                found.add(number)
        return found

    def _identity(self, notes: Ints) -> bytes:
        return notes[:1, PITCH].tobytes() + self._steps_of(notes).tobytes()

    def _steps_of(self, notes: Ints) -> Ints:
        """One number for each note after the first: its interval, with its time if that is the target."""
        intervals = notes[1:, PITCH] - notes[:-1, PITCH]
        return intervals if self._target == PITCH else intervals + 2**16 * notes[1:, self._target]


def _hashes(steps: Ints) -> Ints:
    """A hash of each run of ``_RUN`` steps. The arithmetic wraps around."""
    if len(steps) < _RUN:
        return steps[:0]
    return np.correlate(steps, _HASH_BASE ** np.arange(_RUN))


class _Index:
    """Numbers, filed under keys that may repeat."""

    def __init__(self, keys: Ints, numbers: Ints) -> None:
        order = np.argsort(keys)
        self._keys, self._numbers = keys[order], numbers[order]

    def find(self, keys: Ints) -> list[tuple[int, int]]:
        """Each place in ``keys``, with each number that is filed under its key."""
        starts, ends = np.searchsorted(self._keys, keys), np.searchsorted(self._keys, keys, side="right")
        hits = np.flatnonzero(starts < ends).tolist()
        return [(at, number) for at in hits for number in self._numbers[starts[at] : ends[at]].tolist()]
