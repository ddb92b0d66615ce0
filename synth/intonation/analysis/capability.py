"""Can listeners judge similarity? Section 2.4."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from synth.arrays import Floats, Ints
from synth.estimates import ALPHA
from synth.intonation.analysis.answers import Judgements
from synth.intonation.analysis.differences import Difference, difference
from synth.seeds import stream

#: A listener with fewer repeated pairs than this is too little known to be called inconsistent.
MIN_REPEATED_PAIRS = 20
_CHANCE_DRAWS = 25


def identical_effect(answers: Judgements) -> Difference:
    """Hypothesis 1: identical pairs (first) are judged more alike than differing ones (second)."""
    same = answers.identical
    return difference(answers.similarity[same], answers.similarity[~same], "Welch", "greater")


@dataclass(frozen=True)
class ListenerConsistency:
    """One listener's mean standard deviation within repeated pairs, and within answers drawn at random.

    ``consistent`` is False if there are ``MIN_REPEATED_PAIRS`` and the first is not significantly the lower.
    """

    listener: str
    repeated_pairs: int
    repeated_sd: float
    random_sd: float
    p: float
    consistent: bool


@dataclass(frozen=True, eq=False)
class Consistency:
    """Hypothesis 2. ``repeated`` holds the standard deviation (n - 1) of each listener's repeated pairs.

    ``random`` holds as many from sets of that listener's answers drawn at random, and ``listener`` says whose
    each entry is. ``difference`` compares the two.
    """

    repeated: Floats
    random: Floats
    listener: np.ndarray
    difference: Difference
    listeners: list[ListenerConsistency]

    @property
    def inconsistent(self) -> list[str]:
        """The listeners whom section 4.3 leaves out of the models."""
        return [entry.listener for entry in self.listeners if not entry.consistent]


def _chance_deviations(pool: Floats, sizes: Ints, rng: np.random.Generator) -> Floats:
    """For each of ``sizes``, the standard deviations of ``_CHANCE_DRAWS`` random sets of so many answers."""
    deviations = np.empty((len(sizes), _CHANCE_DRAWS))
    for size, count in zip(*np.unique(sizes, return_counts=True), strict=True):
        wanted, dealt = count * _CHANCE_DRAWS, len(pool) // size
        shuffles = rng.permuted(np.tile(pool, (math.ceil(wanted / dealt), 1)), axis=1)
        sets = shuffles[:, : dealt * size].reshape(-1, size)[:wanted]
        deviations[sizes == size] = sets.std(axis=1, ddof=1).reshape(count, -1)
    return deviations


def consistency(answers: Judgements, *, seed: int = 0) -> Consistency:
    """Are answers to a repeated pair closer together than answers to different pairs?

    Identical pairs are left out on both sides: nearly everyone puts them at the top, which would flatter.
    """
    differing = answers[~answers.identical]
    table = pd.DataFrame({"listener": differing.listener, "pair": differing.pair, "s": differing.similarity})
    sets = table.groupby(["listener", "pair"])["s"].agg(["std", "size"]).query("size > 1").reset_index()
    random, listeners = np.empty(len(sets)), []
    pools = table.groupby("listener")["s"]
    for name, own in sets.groupby("listener"):
        pool = np.sort(pools.get_group(name))
        chance = _chance_deviations(pool, own["size"].to_numpy(), stream(seed, "chance", name))
        random[own.index] = chance[:, 0]
        test = difference(own["std"].to_numpy(), chance.ravel(), "Mann-Whitney", "less")
        consistent = len(own) < MIN_REPEATED_PAIRS or test.p < ALPHA
        listeners.append(ListenerConsistency(name, len(own), *test.means, test.p, consistent))
    repeated = sets["std"].to_numpy(dtype=np.float64)
    overall = difference(repeated, random, "Mann-Whitney", "less")
    return Consistency(repeated, random, sets["listener"].to_numpy(dtype=str), overall, listeners)


def group_effect(result: Consistency, members: Collection[str], *, test: str = "Mann-Whitney") -> Difference:
    """The inconsistency of ``members`` (first) against everyone else's, by "Mann-Whitney" or "Welch".

    As in the paper, each repeated pair counts as one observation.
    """
    inside = np.isin(result.listener, list(members))
    return difference(result.repeated[inside], result.repeated[~inside], test, "two-sided")
