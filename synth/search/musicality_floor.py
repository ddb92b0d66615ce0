"""Trading surprisal for musicality."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from synth.arrays import Floats
from synth.errors import SynthError
from synth.expectation.listener import Listener
from synth.search.constraints import Fragment
from synth.search.objective import Judge, Objective

# The prices of roughness at which melodies are sought, and how many are kept of each.
_PRICES = np.geomspace(0.1, 8, 24)
_PATHS_PER_PRICE = 3


@dataclass(frozen=True)
class Tuneful:
    """``objective`` less a price, in bits a note, for leaps and for notes outside ``scale``."""

    objective: Objective
    last_pitch: float
    scale: list[int]
    price: float

    def __call__(self, notes: Fragment, listener: Listener) -> Judge:
        judge, line = self.objective(notes, listener), np.array([self.last_pitch, *notes])
        outside = ~np.isin(np.arange(12), self.scale)

        def roughness(leaps: Floats, pitches: Floats) -> Floats:
            # The root makes one wide leap cheaper than several small ones, and it is the more surprising.
            return (np.sqrt(np.maximum(abs(leaps) - 2, 0)) + outside[np.rint(pitches).astype(int) % 12]).sum(
                axis=-1
            )

        so_far = roughness(np.diff(line), line[1:])

        def priced(fragments: Floats) -> Floats:
            rough = so_far + roughness(np.diff(fragments, prepend=line[-1]), fragments)
            return judge(fragments) - self.price * rough / (len(notes) + fragments.shape[1])

        return priced


def tuneful_paths(
    search: Callable[[Objective], list[Fragment]], free: Objective, last_pitch: float, scale: list[int]
) -> list[Fragment]:
    """What ``search`` finds as roughness grows dearer."""
    priced = (Tuneful(free, last_pitch, scale, price) for price in _PRICES)
    return [path for objective in priced for path in search(objective)[:_PATHS_PER_PRICE]]


def first_musical(paths: list[Fragment], musicality: Callable[[Fragment], float], floor: float) -> Fragment:
    """The first of ``paths`` whose musicality reaches ``floor``."""
    highest = 0.0
    for path in paths:
        highest = max(highest, musicality(path))
        if highest >= floor:
            return path
    raise SynthError(
        f"no continuation reached `min_musicality={floor:g}`; the highest was {highest:.2f}, "
        "so lower it or choose another melody"
    )
