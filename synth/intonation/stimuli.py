"""The stimuli of Reichel et al. (2009), sections 2.2 and 2.3: [mama:ma] with a random cubic in the middle.

>>> pair = pair_list(seed=1, listener="ann")[0]
>>> Cubic.parse(str(pair.a)) == pair.a
True
>>> sound = speak(pair.a)
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial
from numpy.typing import ArrayLike

from synth.arrays import Bools, Floats
from synth.audio.sound import Sound
from synth.errors import SynthError
from synth.intonation.cubic import curve, to_hz
from synth.intonation.voice import BOUNDARIES, DURATION, mamama
from synth.seeds import stream

#: The paper gives no ranges. These are about the 5th and 95th percentiles of each coefficient over syllables
#: of LibriSpeech (Panayotov et al. 2015): see experiments/syllable_ranges.py.
COEFFICIENT_RANGES = ((-4.4, -4.6, -3.1, -3.3), (7.1, 3.5, 2.3, 2.6))

F0_RANGE_HZ = (70.0, 160.0)
MAX_STEP = 0.1
MAX_SPAN_HZ = 50.0

#: The pitch is given every 10 ms.
TIMES = np.arange(round(DURATION * 100) + 1) / 100
TARGET = (float(BOUNDARIES[2]), float(BOUNDARIES[4]))

PRACTICE_PAIRS, IDENTICAL_PAIRS, REPEATED_PAIRS, REPEATS, SINGLE_PAIRS = 10, 20, 40, 3, 160

_TEXT = re.compile(r"cubic\(\s*" + r"\s+".join([r"([-+]?\d{1,2}(?:\.\d+)?)"] * 4) + r"\s*\)", re.IGNORECASE)


class Cubic(NamedTuple):
    """A stimulus: the coefficients of its middle syllable (see :mod:`synth.intonation.cubic`).

    ``str`` gives the text that stands for it in tables, such as ``cubic(1.5 -2.25 0 0.4)``.
    """

    c0: float
    c1: float
    c2: float
    c3: float

    def __str__(self) -> str:
        return f"cubic({' '.join(np.format_float_positional(c + 0.0, trim='-') for c in self)})"

    @classmethod
    def parse(cls, text: str) -> "Cubic":
        """The stimulus that ``str`` wrote."""
        match = _TEXT.fullmatch(text.strip())
        if not match:
            raise SynthError(
                f"{text}: is not a contour; write four semitone values, as in cubic(1.5 -2 0 0.4)"
            )
        return cls(*map(float, match.groups()))


def is_cubic_text(text: str) -> bool:
    """Whether ``text`` is meant as a :class:`Cubic`, and not as a file's name."""
    return text.strip().lower().startswith("cubic(") and text.strip().endswith(")")


def curves(texts: Iterable[str]) -> Floats:
    """The middle syllables of stimuli written as text, as the distances take them: stimuli x points."""
    return curve(np.reshape([Cubic.parse(text) for text in texts], (-1, 4)))


@cache
def _basis() -> Floats:
    """What each coefficient adds to the pitch at ``TIMES``.

    On either side a cubic spline leaves the middle syllable with its pitch and slope, and levels out at the
    syllable's mean pitch at the edge of the word. The cubic itself would leave any voice's range there.
    """
    from scipy.interpolate import CubicHermiteSpline

    powers, half = np.eye(4), (TARGET[1] - TARGET[0]) / 2
    mean, level = [1, 0, 1 / 3, 0], np.zeros(4)
    values = polynomial.polyval([-1, 1], powers).T
    slopes = polynomial.polyval([-1, 1], polynomial.polyder(powers)).T / half
    return CubicHermiteSpline([0, *TARGET, DURATION], [mean, *values, mean], [level, *slopes, level])(TIMES).T


def f0_of(contours: ArrayLike) -> Floats:
    """The pitch in hertz at ``TIMES`` of one stimulus, or of each of a stack."""
    return to_hz(np.asarray(contours, dtype=np.float64) @ _basis())


def allowed(f0_hz: Floats) -> Bools:
    """Which rows of pitches at ``TIMES`` keep to the paper's limits on range, step and span."""
    good = (f0_hz.min(axis=1) >= F0_RANGE_HZ[0]) & (f0_hz.max(axis=1) <= F0_RANGE_HZ[1])
    good &= np.abs(np.diff(np.log(f0_hz))).max(axis=1) <= np.log1p(MAX_STEP)
    for start, end in zip(BOUNDARIES[:-2:2], BOUNDARIES[2::2], strict=True):
        good &= np.ptp(f0_hz[:, (start <= TIMES) & (end >= TIMES)], axis=1) <= MAX_SPAN_HZ
    return good


def random_contours(count: int, rng: np.random.Generator) -> list[Cubic]:
    """``count`` different stimuli, drawn uniformly from the ranges until they keep to the limits."""
    found: dict[Cubic, None] = {}
    while len(found) < count:
        drawn = np.round(rng.uniform(*COEFFICIENT_RANGES, size=(count, 4)), 2)
        found.update(dict.fromkeys(Cubic(*row) for row in drawn[allowed(f0_of(drawn))].tolist()))
    return list(found)[:count]


def speak(contour: Cubic) -> Sound:
    """The stimulus as sound: mono, 44.1 kHz, 0.99 s, always at the same level."""
    f0_hz = f0_of(contour)
    if not 40 <= f0_hz.min() <= f0_hz.max() <= 600:
        raise SynthError(f"{contour}: leaves the voice's range of 40 to 600 Hz; use smaller coefficients")
    return mamama(TIMES, f0_hz)


@dataclass(frozen=True)
class Pair:
    """One trial. ``subset`` is practice, ident, consist or other. Repeats share their ``pair``, a number."""

    a: Cubic
    b: Cubic
    subset: str
    pair: int


def pair_list(seed: int, listener: str | int) -> list[Pair]:
    """A listener's own 10 practice pairs, then their 300 trials in random order.

    Of those, 20 are identical pairs, 40 pairs come three times (never twice running), and 160 come once. The
    first practice pair is identical, to show the top of the scale.
    """
    rng = stream(seed, "intonation", listener)
    sizes = {
        "practice": PRACTICE_PAIRS,
        "ident": IDENTICAL_PAIRS,
        "consist": REPEATED_PAIRS,
        "other": SINGLE_PAIRS,
    }
    subsets = [subset for subset, size in sizes.items() for _ in range(size)]
    contours = random_contours(2 * len(subsets), rng)
    pairs = [
        Pair(a, a if subset == "ident" or number == 0 else b, subset, number)
        for number, (subset, a, b) in enumerate(zip(subsets, contours[::2], contours[1::2], strict=True))
    ]
    trials = [
        pair.pair
        for pair in pairs[PRACTICE_PAIRS:]
        for _ in range(REPEATS if pair.subset == "consist" else 1)
    ]
    order = rng.permutation(trials)
    while not np.diff(order).all():
        order = rng.permutation(trials)
    return pairs[:PRACTICE_PAIRS] + [pairs[number] for number in order]
