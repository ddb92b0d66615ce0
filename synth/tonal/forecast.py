"""What the model expects of the next note, and how surprising each outcome would be."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from synth.arrays import Floats, Ints
from synth.tonal.scales import LEAPS, RATIOS, REACH, TAIL, Singles, leap_class, ratio_class, semitones

MIDI_PITCHES = np.arange(128)

#: The entropy, in bits, of the leaps within one of the two outermost classes.
_TAIL_ENTROPY = -np.log2(1 - TAIL) - TAIL / (1 - TAIL) * np.log2(TAIL)


class Scores(NamedTuple):
    """Bits, with a value for each note.

    Pitch is NaN at the first note and timing at the first two: nothing came before to measure them against.
    """

    pitch_surprisal: Floats
    pitch_entropy: Floats
    time_surprisal: Floats
    time_entropy: Floats


class Forecast(NamedTuple):
    """Predictions of a next note: one for each melody, or for each note of each. Those axes come first.

    A method that takes outcomes takes one for each prediction, or several along one more axis.
    """

    #: The natural log probabilities of ``LEAPS``, and the pitch that a leap of 0 would give.
    leaps: Singles
    origin: Floats
    #: The natural log probabilities of ``RATIOS``, and the time between onsets that a ratio of 1 would give.
    ratios: Singles
    gap: Floats

    def pitch_surprisal(self, pitches: ArrayLike) -> Floats:
        """The bits of hearing these pitches next. Each counts as its nearest semitone."""
        leaps = semitones(np.asarray(pitches) - self._beside(self.origin, pitches))
        beyond = np.abs(leaps) - REACH
        within_class = np.where(beyond >= 0, np.log2(1 - TAIL) + beyond * np.log2(TAIL), 0)
        return self._bits(self.leaps, leap_class(leaps)) - within_class

    def pitch_entropy(self) -> Floats:
        """In bits, over every leap."""
        outermost = np.exp(self.leaps[..., 0]) + np.exp(self.leaps[..., -1])
        return _entropy(self.leaps) + outermost * _TAIL_ENTROPY

    def pitch_probabilities(self) -> Floats:
        """The probability of each of ``MIDI_PITCHES``. The first and last take in all beyond them."""
        inner = np.broadcast_to(MIDI_PITCHES[1:-1], (*self.origin.shape, len(MIDI_PITCHES) - 2))
        lowest = self._share_up_to(self.leaps, semitones(MIDI_PITCHES[0] - self.origin))
        highest = self._share_up_to(self.leaps[..., ::-1], -semitones(MIDI_PITCHES[-1] - self.origin))
        shares = np.concatenate(
            [lowest[..., None], np.exp2(-self.pitch_surprisal(inner)), highest[..., None]], -1
        )
        return shares / shares.sum(axis=-1, keepdims=True)

    def time_surprisal(self, gaps: ArrayLike) -> Floats:
        """The bits of the next onset coming this many seconds after the last, to the nearest ratio."""
        return self._bits(self.ratios, ratio_class(np.log2(np.asarray(gaps) / self._beside(self.gap, gaps))))

    def time_entropy(self) -> Floats:
        """In bits, over ``RATIOS``."""
        return _entropy(self.ratios)

    def time_probabilities(self) -> Floats:
        """The probability of each of ``RATIOS`` times ``gap`` as the time to the next onset."""
        shares = np.exp(self.ratios.astype(np.float64))
        return shares / shares.sum(axis=-1, keepdims=True)

    def scores(self, pitches: ArrayLike, gaps: ArrayLike) -> Scores:
        """Surprisal and entropy, given one outcome for each prediction."""
        return Scores(
            self.pitch_surprisal(pitches),
            self.pitch_entropy(),
            self.time_surprisal(gaps),
            self.time_entropy(),
        )

    @staticmethod
    def _beside(values: Floats, outcomes: ArrayLike) -> Floats:
        return values[..., None] if np.ndim(outcomes) > values.ndim else values

    @staticmethod
    def _bits(log_shares: Singles, classes: Ints) -> Floats:
        """The class past the last arises only where there is no prediction, and the shares are NaN."""
        several = np.minimum(classes.reshape(*log_shares.shape[:-1], -1), log_shares.shape[-1] - 1)
        return np.take_along_axis(log_shares, several, axis=-1).reshape(classes.shape) / -np.log(2)

    @staticmethod
    def _share_up_to(log_shares: Singles, leaps: Floats) -> Floats:
        """The probability of a leap of at most ``leaps``."""
        shares = np.exp(log_shares.astype(np.float64))
        inner = (shares[..., 1:-1] * (LEAPS[1:-1] <= leaps[..., None])).sum(axis=-1)
        below = shares[..., 0] * TAIL ** np.maximum(-REACH - leaps, 0)
        above = shares[..., -1] * (1 - TAIL ** np.maximum(leaps - REACH + 1, 0))
        return below + inner + above


def no_forecast(count: int) -> Forecast:
    """What ``count`` melodies expect before their first note."""
    leaps, ratios = (np.full((count, len(scale)), np.nan, np.float32) for scale in (LEAPS, RATIOS))
    return Forecast(leaps, np.full(count, np.nan), ratios, np.full(count, np.nan))


def _entropy(log_shares: Singles) -> Floats:
    return np.vecdot(np.exp(log_shares), log_shares) / -np.log(2)
