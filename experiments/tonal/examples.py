"""Training examples: stretches of tunes as they are written, and as users' melodies may come."""

from typing import NamedTuple

import numpy as np

from experiments.tonal.corpus import Tune
from synth.melody import Melody

LONGEST = 129
#: The share of the training notes that each style gives.
SHARES = {"song": 0.52, "dance": 0.19, "chorale": 0.09, "classical": 0.14, "early": 0.04, "tones": 0.02}
STYLES = {
    "essenFolksong": "song",
    "bach": "chorale",
    **dict.fromkeys(["airdsAirs", "oneills1850", "ryansMammoth", "miscFolk", "nottingham-dataset"], "dance"),
    **dict.fromkeys(["trecento", "monteverdi", "josquin", "ciconia", "luca", "lusitano"], "early"),
}
#: A top part is drawn this many times as often as one below it.
TOP_PART = 3
#: The shares that start in mid-tune, lose their rhythm, are performed, and have notes of one length.
CUT, EVEN, PERFORMED, PIPS = 0.15, 0.12, 0.08, 0.02


class Notes(NamedTuple):
    """Whole semitones, seconds since the onset before, and lengths in seconds."""

    steps: np.ndarray
    gaps: np.ndarray
    lengths: np.ndarray


def style(tune: Tune) -> str:
    return STYLES.get(tune.collection, "classical")


def as_written(melody: Melody) -> Notes:
    return Notes(
        np.rint(melody.pitches), np.diff(melody.onsets, prepend=melody.onsets[0] - 1), melody.durations
    )


def performed(notes: Notes, random: np.random.Generator) -> Notes:
    """With loose timing, uneven articulation, and in half the cases a few notes a semitone off."""
    count = len(notes.steps)
    looseness = random.uniform(0.02, 0.15)
    stretch = np.exp(random.normal(0, looseness, count + 1))
    articulation = np.exp(-np.abs(random.normal(0, 2 * looseness, count)))
    wrong = random.random(count) < random.choice([0, random.uniform(0, 0.15)])
    steps = notes.steps + wrong * random.choice([-1, 1], count)
    return Notes(steps, notes.gaps * stretch[:-1], notes.lengths * stretch[1:] * articulation)


def varied(melody: Melody, random: np.random.Generator) -> Notes:
    """A stretch of a tune, in one of the forms that the model must take."""
    start = 0
    if random.random() < CUT:
        start = random.integers(len(melody) // 2)
    elif len(melody) > LONGEST * 1.5:
        start = max(0, random.integers(-LONGEST, len(melody) - LONGEST))
    notes = Notes(*(values[start : start + LONGEST] for values in as_written(melody)))
    even = np.ones(len(notes.steps))
    form = random.random()
    if form < EVEN:
        return Notes(notes.steps, even, even)
    if form < EVEN + PERFORMED:
        return performed(notes, random)
    if form < EVEN + PERFORMED + PIPS:
        return Notes(notes.steps, notes.gaps, even * notes.gaps[1:].min())
    return notes


def tones(random: np.random.Generator) -> Notes:
    """A laboratory's sequence: a random walk, tones drawn from a pool, or a cycle with deviants."""
    count = random.integers(20, LONGEST)
    spread = np.exp(random.uniform(np.log(1.5), np.log(20)))
    pool = np.rint(random.normal(0, spread, random.integers(2, 20)))
    drawn = random.choice(pool, count, p=random.dirichlet(np.ones(len(pool))))
    walk = np.rint(random.laplace(0, spread / 2, count)).cumsum()
    cycle = np.where(
        random.random(count) < random.uniform(0, 0.2), drawn, np.resize(pool[: random.integers(1, 12)], count)
    )
    gaps = np.exp(random.normal(0, random.choice([0, 0, 0.6]), count + 1))
    return Notes([drawn, walk, cycle][random.integers(3)], gaps[:-1], gaps[1:])


def examples(tunes: list[Tune], count: int, random: np.random.Generator) -> list[Notes]:
    """About ``count`` examples, with their notes shared among the styles by ``SHARES``."""
    drawn = [tones(random) for _ in range(round(count * SHARES["tones"]))]
    for name, share in SHARES.items():
        if members := [tune for tune in tunes if style(tune) == name]:
            sizes = np.array([len(tune.melody) for tune in members])
            chances = np.maximum(sizes / LONGEST, 1) * [1 if tune.part else TOP_PART for tune in members]
            chances /= chances.sum()
            wanted = round(count * share * 70 / (chances @ np.minimum(sizes, LONGEST)))
            drawn += [
                varied(members[index].melody, random)
                for index in random.choice(len(members), wanted, p=chances)
            ]
    return drawn
