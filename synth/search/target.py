"""Steering the gain to a given value."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from synth.arrays import Floats
from synth.errors import SynthError
from synth.expectation.listener import Listener
from synth.search.constraints import Fragment
from synth.search.loop import Step
from synth.search.objective import Judge, Objective, negated

#: A target counts as reached within this many bits.
TARGET_TOLERANCE = 0.05

#: How often the fragments' lengths are drawn before a target counts as out of reach.
DRAWS = 16

# The model adapts, so late notes gain less than early ones. A missed target is tried again with these leads.
_LEADS = (0.5, 2.0, 20.0)

#: New notes, and the steps that added them.
Attempt = tuple[Fragment, Sequence[Step]]


def reached(target: float | None, gain_bits: float) -> bool | None:
    """Whether the gain is on target, or None where there is none."""
    return None if target is None else abs(gain_bits - target) <= TARGET_TOLERANCE


@dataclass(frozen=True)
class Near:
    """Brings ``objective`` to ``goal`` by the ``length``-th note, aiming ``lead`` higher until then."""

    objective: Objective
    goal: float
    length: int
    lead: float = 0.0

    def __call__(self, notes: Fragment, listener: Listener) -> Judge:
        judge = self.objective(notes, listener)

        def closeness(fragments: Floats) -> Floats:
            remaining = 1 - (len(notes) + fragments.shape[1]) / self.length
            return -abs(judge(fragments) - self.goal - self.lead * remaining)

        return closeness


def steer(
    near: Near,
    draws: Iterable[Sequence[Step]],
    *,
    best: Callable[[Objective, Sequence[Step]], Attempt],
    bits: Callable[[Fragment], float],
    unsteered: Callable[[bool], Attempt],
) -> Attempt:
    """The attempt whose ``bits`` come nearest to the goal.

    ``best`` searches along one of ``draws``. ``unsteered`` gives the dullest continuation, or else the most
    surprising, that the same options find without a target: no result falls further short than that.
    """

    def miss(attempt: Attempt) -> float:
        return abs(bits(attempt[0]) - near.goal)

    def led(nearest: Attempt, steps: Sequence[Step]) -> Attempt:
        for lead in _LEADS:
            if miss(nearest) > TARGET_TOLERANCE / 2:
                with suppress(SynthError):
                    nearest = min(nearest, best(replace(near, lead=direction * lead), steps), key=miss)
        return nearest

    first, *others = draws
    nearest = best(near, first)
    direction = 1 if bits(nearest[0]) < near.goal else -1
    nearest = led(nearest, first)
    # Where the joins fall limits how far a continuation can go. Other joins may also break the constraints.
    for steps in others:
        if miss(nearest) <= TARGET_TOLERANCE:
            return nearest
        with suppress(SynthError):
            furthest = best(near.objective if direction > 0 else negated(near.objective), steps)
            nearest = min(nearest, furthest, key=miss)
            if direction * (bits(furthest[0]) - near.goal) > 0:
                nearest = led(nearest, steps)
    if miss(nearest) > TARGET_TOLERANCE:
        with suppress(SynthError):
            nearest = min(nearest, unsteered(direction < 0), key=miss)
    return nearest
