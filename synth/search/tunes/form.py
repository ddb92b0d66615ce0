"""The form of a tune: ideas of two bars, which come again, how they end, and the chords they imply."""

from dataclasses import dataclass
from enum import Enum, auto
from itertools import count

import numpy as np

#: Chords by the degree of their root, counted from 0. Each mode has its own way home, and way to that.
TONIC, SUBDOMINANT, DOMINANT = "tonic", "subdominant", "dominant"

# The first eight bars: periods, whose second phrase begins as the first did; a sentence; and two song forms.
_OPENINGS = {
    (0, 1, 0, 2): 0.35,
    (0, 1, 0, 1): 0.2,
    (0, 0, 1, 2): 0.15,
    (0, 1, 2, 1): 0.15,
    (0, 1, 2, 3): 0.15,
}
_FIRST_CHORDS = [(TONIC, TONIC), (TONIC, TONIC), (TONIC, DOMINANT), (TONIC, SUBDOMINANT)]
_LATER_CHORDS = [(SUBDOMINANT, TONIC), (DOMINANT, TONIC), (TONIC, SUBDOMINANT), (TONIC, TONIC)]


class Ending(Enum):
    """A breath within a phrase, a half cadence, or a close on the tonic."""

    BREATH = auto()
    HALF = auto()
    FULL = auto()


@dataclass(frozen=True)
class Unit:
    """One statement of an ``idea``. It begins with the pickup to ``first_bar``, and has a chord a bar."""

    idea: int
    first_bar: int
    chords: tuple[str, ...]
    ending: Ending

    @property
    def bars(self) -> int:
        return len(self.chords)


def _ideas(units: int, rng: np.random.Generator) -> list[int]:
    """After eight bars, a new phrase and the return of the second one take turns."""
    ideas = list(list(_OPENINGS)[rng.choice(len(_OPENINGS), p=list(_OPENINGS.values()))])
    unused = count(max(ideas) + 1)
    while len(ideas) < units:
        ideas += [next(unused), next(unused), *ideas[2:4]]
    return ideas[:units]


def _ending(place: int, units: int) -> Ending:
    if place == units - 1:
        return Ending.FULL
    if place % 2 == 0 or place == units - 2:
        return Ending.BREATH
    return Ending.HALF if place % 4 == 1 else Ending.FULL


def draw_form(bars: int, rng: np.random.Generator) -> list[Unit]:
    """Units that fill ``bars``, two to a phrase. An odd bar lengthens the last."""
    ideas = _ideas(max(bars // 2, 1), rng)
    chords_of = {}
    for idea in dict.fromkeys(ideas):
        choices = _LATER_CHORDS if idea else _FIRST_CHORDS
        chords_of[idea] = choices[rng.integers(len(choices))]
    units = []
    for place, idea in enumerate(ideas):
        ending, (first, second) = _ending(place, len(ideas)), chords_of[idea]
        last = {Ending.BREATH: second, Ending.HALF: DOMINANT, Ending.FULL: TONIC}[ending]
        added = (SUBDOMINANT,) * (bars % 2) if place == len(ideas) - 1 else ()
        units.append(Unit(idea, 2 * place, (first, *added, last), ending))
    return units
