"""Written time: the tempo turns seconds into quarter notes, and the metre groups those in bars."""

import re
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from synth.arrays import Floats, as_floats
from synth.errors import SynthError


@dataclass(frozen=True)
class Tempo:
    """From each of ``times``, in seconds, its rate in quarter notes a minute holds. The first time is 0."""

    times: tuple[float, ...]
    rates: tuple[float, ...]

    @classmethod
    def stated(cls, rate: float, changes: ArrayLike) -> "Tempo":
        """A tempo from its first rate, and the time and rate of each change."""
        first, later = as_floats("the tempo", rate), as_floats("the tempo's changes", changes)
        if first.ndim or (later.size and later.shape[1:] != (2,)):
            raise SynthError("the tempo must be one number, and its changes pairs of seconds and a rate")
        times, rates = np.vstack([[0, first], *later]).T
        if not (np.isfinite([times, rates]).all() and rates.min() > 0 and (np.diff(times) >= 0).all()):
            raise SynthError("each tempo must be above 0, and the changes in order of time")
        return cls(tuple(times.tolist()), tuple(rates.tolist()))

    def __repr__(self) -> str:
        changes = f", {len(self.rates) - 1} changes" if len(self.rates) > 1 else ""
        return f"Tempo({self.rates[0]:g} quarter notes a minute{changes})"

    def quarters(self, seconds: ArrayLike) -> Floats:
        """How many quarter notes have passed at these times."""
        times, quarters_a_second = np.array(self.times), np.array(self.rates) / 60
        passed = np.append(0, np.cumsum(np.diff(times) * quarters_a_second[:-1]))
        mark = np.searchsorted(times[1:], seconds, side="right")
        return passed[mark] + (np.asarray(seconds) - times[mark]) * quarters_a_second[mark]

    def starting_at(self, seconds: float) -> "Tempo":
        """The same tempo, on a clock that starts at ``seconds``."""
        in_force = int(np.searchsorted(self.times[1:], seconds, side="right"))
        later = (time - seconds for time in self.times[in_force + 1 :])
        return Tempo((0.0, *later), self.rates[in_force:])


@dataclass(frozen=True)
class Metre:
    """A time signature: 6/8 has 6 ``beats`` of the ``unit`` 8.

    ``pickup`` is the quarter notes from time zero to the first bar line, and 0 where a bar starts then.
    """

    beats: int
    unit: int
    pickup: float = 0.0

    def __post_init__(self) -> None:
        if self.beats < 1 or self.unit < 1:
            raise SynthError(f"a metre cannot be {self}: use whole numbers above 0, as in 3/4")

    @classmethod
    def parse(cls, text: str, pickup: float = 0.0) -> "Metre":
        """A metre from text such as ``6/8``."""
        if not (match := re.fullmatch(r"\s*(\d{1,3})\s*/\s*(\d{1,3})\s*", text)):
            raise SynthError(f"a metre cannot be {text!r}: write it like 3/4 or 6/8")
        if not (isinstance(pickup, Real) and np.isfinite(pickup)):
            raise SynthError(f"a pickup cannot be {pickup!r}: give it in quarter notes")
        return cls(int(match[1]), int(match[2]), pickup)

    def __str__(self) -> str:
        return f"{self.beats}/{self.unit}"

    @property
    def bar(self) -> float:
        """The length of a bar, in quarter notes."""
        return 4 * self.beats / self.unit

    def starting_at(self, quarters: float) -> "Metre":
        """The same bars, on a clock that starts after so many quarter notes."""
        return replace(self, pickup=round(self.pickup - quarters, 6) % self.bar)
