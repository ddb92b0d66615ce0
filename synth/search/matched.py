"""The matched control: a continuation's own notes, in the most predictable order with the same mean leap."""

from dataclasses import replace

import numpy as np

from synth.arrays import Floats, Ints
from synth.expectation.listener import Listener
from synth.search.continuation import Continuation, stream_for
from synth.search.objective import Hearings

LEAP_TOLERANCE = 0.05

_STARTS = 4000
_SURVIVORS = 8
_PROPOSALS = 160
# In bits of the whole continuation, one for each round.
_TEMPERATURES = np.geomspace(0.6, 0.1, 80)
# An order may stray past the tolerance by as much again, at this price in bits, on its way to a better one.
_STRAYING_BITS = 3.0


def _zigzags(length: int, count: int, rng: np.random.Generator) -> Ints:
    """Orders of sorted notes that run calmly through one register, zigzag, and run through the other.

    The most predictable orders have this shape, since the zigzag supplies the leaps in a regular pattern.
    """
    places = np.arange(length)
    split = rng.integers(length, size=(count, 1))
    high, swings = places >= split, rng.integers(np.minimum(split, length - split) + 1)
    first_low, first_high = (
        rng.integers(split - swings + 1),
        split + rng.integers(length - split - swings + 1),
    )
    turn = places - np.where(high, first_high, first_low)
    high_first, high_leads, *rising = rng.integers(2, size=(6, count, 1)).astype(bool)
    zigzag = 2 * np.where(np.where(high, *rising[:2]), turn, swings - 1 - turn) + (high != high_leads)
    calm = np.where(np.where(high, *rising[2:]), places, -places) + 4 * length * np.where(
        high == high_first, -1, 1
    )
    return np.where((turn >= 0) & (turn < swings), zigzag, calm).argsort(axis=1)


def _moves(length: int, count: int, rng: np.random.Generator) -> Ints:
    """Orders that each swap two places, reverse a stretch, or rotate a stretch."""
    first, middle, last = np.sort(rng.integers(length, size=(3, count, 1)), axis=0)
    places, kind = np.arange(length), rng.integers(3, size=(count, 1))
    first, last = np.where(kind == 0, middle, first), np.where(kind == 1, middle, last)
    moved = np.where(kind == 0, (places == first) | (places == last), (first <= places) & (places <= last))
    rotated = first + (places + middle - 2 * first) % (last - first + 1)
    return np.where(moved, np.where(kind == 2, rotated, first + last - places), places)


def _excess(orders: Floats, notes: Floats, last_pitch: float, max_leap: float | None) -> Floats:
    """How many tolerances too far each order's mean leap is off, with or without the join."""
    leaps, wanted = (abs(np.diff(each, prepend=last_pitch)) for each in (orders, notes))
    off = [
        abs(leaps[:, i:].sum(axis=1) - wanted[i:].sum()) / (LEAP_TOLERANCE * wanted[i:].sum() or 1e-9)
        for i in (0, 1)
    ]
    excess = np.maximum(np.maximum(*off) - 1, 0)
    return excess if max_leap is None else np.where(leaps.max(axis=1) > max_leap, np.inf, excess)


def match(
    continuation: Continuation, listener: Listener, *, seed: int, max_leap: float | None = None
) -> Continuation:
    """Reorder the new notes by annealing a small population of orders. The mean leap stays within 5%."""
    opening, notes = np.split(continuation.new.pitches, [continuation.onset])
    judge = Hearings(continuation.new, continuation.onset).mean_surprisal((), listener)
    rng = stream_for(continuation.original.pitches, seed, "matched")
    length, best, least = len(notes), notes, np.inf
    orders = np.vstack([notes, np.sort(notes)[_zigzags(length, _STARTS, rng)]])
    for temperature in _TEMPERATURES:
        orders = orders[np.lexsort(orders.T[::-1])]
        excess = _excess(orders, notes, opening[-1], max_leap)
        kept = (excess <= 1) & np.append(True, (orders[1:] != orders[:-1]).any(axis=1))
        orders, excess = orders[kept], excess[kept]
        bits = judge(orders) * length
        allowed = np.where(excess == 0, bits, np.inf)
        if allowed.min() < least:
            best, least = orders[allowed.argmin()], allowed.min()
        # Gumbel noise draws the survivors with their Boltzmann probabilities.
        cost = bits + _STRAYING_BITS * excess - temperature * rng.gumbel(size=len(bits))
        survivors = orders[cost.argsort()[:_SURVIVORS]]
        parents = survivors[rng.integers(len(survivors), size=_PROPOSALS)]
        orders = np.vstack([survivors, np.take_along_axis(parents, _moves(length, _PROPOSALS, rng), axis=1)])
    return replace(continuation, new=replace(continuation.new, pitches=np.append(opening, best)), steps=())
