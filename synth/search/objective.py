"""What a search maximises."""

from collections.abc import Callable

import numpy as np

from synth.arrays import Floats
from synth.expectation.listener import Hearing, Listener
from synth.melody import Melody
from synth.search.constraints import Fragment

#: Gives each row of candidate fragments a value. Higher is better.
Judge = Callable[[Floats], Floats]

#: Takes the new notes so far and the step's listener. Its judge values those notes and a fragment together.
Objective = Callable[[Fragment, Listener], Judge]

_STATES_KEPT = 96


class Hearings:
    """Listeners after the first ``onset`` notes of ``melody``, and after new notes in place of the rest."""

    def __init__(self, melody: Melody, onset: int) -> None:
        self._melody, self._onset = melody, onset
        self._roots: dict[str, Hearing] = {}
        self._states: dict[tuple[str, Fragment], tuple[Hearing, float]] = {}

    def after(self, notes: Fragment, listener: Listener) -> tuple[Hearing, float]:
        """The hearing after the opening and ``notes``, and the total surprisal of ``notes``."""
        variant = listener.label
        if variant not in self._roots:
            self._roots[variant] = listener.start(self._melody, self._onset)
            self._roots[variant].hear(self._melody.pitches[: self._onset])
        known = next((n for n in range(len(notes), 0, -1) if (variant, notes[:n]) in self._states), 0)
        state, bits = self._states[variant, notes[:known]] if known else (self._roots[variant], 0.0)
        if known < len(notes):
            state = state.copy()
            bits += state.hear(np.array(notes[known:])).sum()
            self._states[variant, notes] = state, bits
            if len(self._states) > _STATES_KEPT:
                del self._states[next(iter(self._states))]
        return state, bits

    def mean_surprisal(self, notes: Fragment, listener: Listener) -> Judge:
        """The paper's objective: the mean surprisal, in bits, of the new notes."""
        state, bits = self.after(notes, listener)
        return lambda fragments: (bits + state.score(fragments)) / (len(notes) + fragments.shape[1])


def negated(objective: Objective) -> Objective:
    """The objective of the dullest continuation."""

    def opposite(notes: Fragment, listener: Listener) -> Judge:
        judge = objective(notes, listener)
        return lambda fragments: -judge(fragments)

    return opposite
