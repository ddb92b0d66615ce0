"""What a search maximises."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from synth.arrays import Floats
from synth.drex import Filter, Model
from synth.search.constraints import Fragment

#: Gives each row of candidate fragments a value. Higher is better.
Judge = Callable[[Floats], Floats]

#: Takes the new notes so far and the step's D. Its judge values those notes and a fragment together.
Objective = Callable[[Fragment, int], Judge]

_STATES_KEPT = 96
_NOTES_WORTH_A_THREAD = 4000


class Listener:
    """D-REX after an opening, which gives its prior, and after whatever new notes it is asked about."""

    def __init__(self, opening: Floats, *, cores: int = 1) -> None:
        self._opening, self._cores = opening, cores
        self._roots: dict[int, Filter] = {}
        self._states: dict[tuple[int, Fragment], tuple[Filter, float]] = {}

    def after(self, notes: Fragment, D: int) -> tuple[Filter, float]:
        """The filter after the opening and ``notes``, and the total surprisal of ``notes``."""
        if D not in self._roots:
            self._roots[D] = Filter.from_opening(self._opening, Model(D=D))
            self._roots[D].observe(self._opening)
        known = next((n for n in range(len(notes), 0, -1) if (D, notes[:n]) in self._states), 0)
        state, bits = self._states[D, notes[:known]] if known else (self._roots[D], 0.0)
        if known < len(notes):
            state = state.copy()
            bits += state.observe(notes[known:]).joint_surprisal.sum()
            self._states[D, notes] = state, bits
            if len(self._states) > _STATES_KEPT:
                del self._states[next(iter(self._states))]
        return state, bits

    def mean_surprisal(self, notes: Fragment, D: int) -> Judge:
        """The paper's objective: the mean surprisal, in bits, of the new notes."""
        state, bits = self.after(notes, D)

        def judge(fragments: Floats) -> Floats:
            threads = min(self._cores, fragments.size // _NOTES_WORTH_A_THREAD)
            if threads > 1:
                with ThreadPoolExecutor(threads) as pool:
                    totals = np.concatenate(list(pool.map(state.score, np.array_split(fragments, threads))))
            else:
                totals = state.score(fragments)
            return (bits + totals) / (len(notes) + fragments.shape[1])

        return judge


def negated(objective: Objective) -> Objective:
    """The objective of the dullest continuation."""

    def opposite(notes: Fragment, D: int) -> Judge:
        judge = objective(notes, D)
        return lambda fragments: -judge(fragments)

    return opposite
