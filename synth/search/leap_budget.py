"""Surprise without leaping: holding a continuation's mean leap to that of the random control."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from synth.arrays import Floats
from synth.expectation.listener import Listener
from synth.search.constraints import Fragment
from synth.search.objective import Judge, Objective

# Bits for each semitone leapt. Without a price, the search spends its budget as soon as it has any.
_PRICE = 0.3
# Bits for each semitone over the budget, which no surprise repays.
_FINE = 1000.0
# The notes' worth of budget that may be spent in advance, but no more than half of what is still to come.
_CREDIT_NOTES = 2
_CONTROLS = 8


def control_leap(control: Callable[[], Fragment], last_pitch: float) -> float:
    """The mean leap of the first ``control`` drawn, or of several if that is less: one may leap by chance."""
    leaps = [abs(np.diff(control(), prepend=last_pitch)).mean() for _ in range(_CONTROLS)]
    return float(min(leaps[0], np.mean(leaps)))


@dataclass(frozen=True)
class WithinBudget:
    """``objective``, for ``length`` new notes after ``last_pitch`` whose mean leap is at most ``budget``."""

    objective: Objective
    last_pitch: float
    budget: float
    length: int

    def __call__(self, notes: Fragment, listener: Listener) -> Judge:
        judge, line = self.objective(notes, listener), np.array([self.last_pitch, *notes])

        def priced(fragments: Floats) -> Floats:
            count = len(notes) + fragments.shape[1]
            leapt = abs(np.diff(line)).sum() + abs(np.diff(fragments, prepend=line[-1])).sum(axis=1)
            allowed = self.budget * (count + min(_CREDIT_NOTES, (self.length - count) / 2))
            return judge(fragments) - (_PRICE * leapt + _FINE * np.maximum(leapt - allowed, 0)) / count

        return priced
