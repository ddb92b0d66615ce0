"""Lines that are not tunes. Each takes a tune's pitches and a generator, and gives as many pitches."""

import numpy as np

from synth.arrays import Floats

MODES = ([0, 2, 4, 5, 7, 9, 11], [0, 2, 3, 5, 7, 8, 10], [0, 2, 3, 5, 7, 8, 11], [0, 2, 4, 7, 9])
CHROMATIC, WHOLE_TONES, TRIAD = list(range(12)), list(range(0, 12, 2)), [0, 4, 7]


def _ladder(tune: Floats, rng: np.random.Generator) -> Floats:
    """Pitches to move along: the tune's own, or one to three octaves of a scale near it."""
    if rng.random() < 0.3:
        return np.unique(tune)
    classes = [MODES[0], *MODES, CHROMATIC, WHOLE_TONES][
        rng.choice(7, p=[0.25, 0.2, 0.15, 0.05, 0.05, 0.25, 0.05])
    ]
    span = rng.choice([7, 12, 12, 19, 24, 36])
    return np.rint(tune.mean() - span / 2) + np.flatnonzero(np.isin(np.arange(span + 1) % 12, classes))


def _reflected(ladder: Floats, rungs: Floats) -> Floats:
    """The pitches at ``rungs``, which turn back at each end of the ladder."""
    top = max(len(ladder) - 1, 1)
    return ladder[np.minimum(top - np.abs(rungs % (2 * top) - top), len(ladder) - 1)]


def shuffle(tune: Floats, rng: np.random.Generator) -> Floats:
    """The same pitches in random order."""
    return rng.permutation(tune)


def walk(tune: Floats, rng: np.random.Generator) -> Floats:
    """Random moves of one rung, or of up to two, with or without repeats."""
    moves = [[-1, 1], [-1, 1], [-1, 0, 1], [-2, -1, 1, 2], [-2, -1, 0, 1, 2], [-2, -1, -1, 0, 1, 1, 2]]
    ladder = _ladder(tune, rng)
    return _reflected(ladder, len(ladder) // 2 + rng.choice(moves[rng.integers(6)], len(tune)).cumsum())


def scale(tune: Floats, rng: np.random.Generator) -> Floats:
    """Up and down a ladder, or one way again and again."""
    ladder = _ladder(tune, rng)[:: rng.choice([1, -1])]
    rungs = np.arange(len(tune)) + rng.integers(len(ladder)) * rng.integers(2)
    return _reflected(ladder, rungs) if rng.random() < 0.7 else ladder[rungs % len(ladder)]


def repeated(tune: Floats, rng: np.random.Generator) -> Floats:
    """One note with a few others among it, or a few of the tune's notes, each many times over."""
    if rng.random() < 0.5:
        return np.repeat(rng.permutation(tune), rng.integers(5, 17))[: len(tune)]
    others = rng.permutation(len(tune)) < max(rng.uniform(0, 0.12) * len(tune), 1)
    return np.where(others, rng.choice(tune, len(tune)), rng.choice(tune))


def stuck(tune: Floats, rng: np.random.Generator) -> Floats:
    """The tune, stuck on one pitch for 8 to 16 of every 32 notes."""
    places = np.arange(len(tune))
    return tune[np.where(places % 32 < rng.integers(8, 17), places - places % 32, places)]


def loop(tune: Floats, rng: np.random.Generator) -> Floats:
    """Two to eight notes over and over: the tune's, or a broken chord."""
    length = rng.integers(2, min(8, len(tune) // 3) + 1)
    start = rng.integers(len(tune) - length)
    chord = tune[0] + rng.choice([*TRIAD, 12], length)
    return np.resize(tune[start : start + length] if rng.random() < 0.85 else chord, len(tune))


def scatter(tune: Floats, rng: np.random.Generator) -> Floats:
    """Independent draws from a ladder, or from up to five octaves."""
    wide = tune.min() - 12 + np.arange(rng.integers(18, 61))
    return rng.choice(_ladder(tune, rng) if rng.random() < 0.7 else wide, len(tune))


def shuffled_intervals(tune: Floats, rng: np.random.Generator) -> Floats:
    """The tune's moves among its own pitches, in random order."""
    ladder, rungs = np.unique(tune, return_inverse=True)
    return _reflected(ladder, rungs[0] + rng.permutation(np.diff(rungs, prepend=rungs[0])).cumsum())


def wrong_notes(tune: Floats, rng: np.random.Generator) -> Floats:
    """The tune with about half of its notes moved by up to three semitones."""
    return tune + rng.choice([-3, -2, -1, 1, 2, 3], len(tune)) * (rng.random(len(tune)) < 0.5)


KINDS = {
    "shuffles": shuffle,
    "walks": walk,
    "scales": scale,
    "repeated notes": repeated,
    "loops": loop,
    "stuck tunes": stuck,
    "scatter": scatter,
    "shuffled intervals": shuffled_intervals,
    "wrong notes": wrong_notes,
}
#: The kinds that are tested unseen, each with all that is then left out of the fit.
TESTED = {kind: {kind} for kind in list(KINDS)[:5]} | {"repeated notes": {"repeated notes", "stuck tunes"}}
