"""Probes: one note of a tune, in versions of given surprisal."""

from dataclasses import dataclass

import numpy as np

from synth.arrays import Bools, Floats, Ints
from synth.melody.key import Key

#: A probe counts as reached within this many bits. There are only so many pitches to choose from.
PROBE_TOLERANCE = 0.5
#: The largest leap to a probe, in semitones.
REACH = 12


@dataclass(frozen=True)
class Probe:
    """``note`` counts from 1, and ``levels`` rise. The version at the first level is the standard.

    ``key`` is ``in``, ``any``, or ``out``, with which the standard is in key and the others are not.
    With ``match_leap``, the leaps to the versions differ in size by at most a semitone.
    """

    note: int
    levels: tuple[float, ...]
    key: str = "in"
    match_leap: bool = False

    def _suits(self, pitches: Floats | Ints, key: Key) -> Bools:
        """Level × pitch."""
        in_key = np.isin(np.rint(pitches) % 12, key.pitch_classes)
        suits = np.tile({"in": in_key, "out": ~in_key, "any": in_key | True}[self.key], (len(self.levels), 1))
        if self.key == "out" and len(self.levels) > 1:
            suits[0] = in_key
        return suits

    def choose(
        self, surprisal: Floats, pitches: Floats | Ints, before: Floats, key: Key
    ) -> tuple[Ints, Floats]:
        """For each context, the index of a different pitch for each level, and their summed squared misses.

        ``surprisal`` is context × pitch, and ``before`` is each context's last pitch. The sum is infinite
        where there are too few pitches.
        """
        leaps = np.rint(abs(pitches - before[:, None]))
        smallest = np.arange(1, REACH)[:, None, None]
        bands = (smallest <= leaps) & (leaps <= smallest + 1) if self.match_leap else (leaps <= REACH)[None]
        choices, misses = [], np.zeros(bands.shape[:2])
        for level, suits in zip(self.levels, self._suits(pitches, key), strict=True):
            squares = np.where(bands & suits, (surprisal - level) ** 2, np.inf)
            choices.append(squares.argmin(axis=-1))
            misses += squares.min(axis=-1)
            bands = bands & (np.arange(len(pitches)) != choices[-1][..., None])
        best, contexts = misses.argmin(axis=0), np.arange(len(before))
        chosen = np.stack(choices, axis=-1)[best, contexts]
        if self.key != "out":
            # Two levels that are both out of reach must still come in their order.
            chosen = np.take_along_axis(chosen, np.take_along_axis(surprisal, chosen, 1).argsort(axis=1), 1)
        return chosen, misses[best, contexts]
