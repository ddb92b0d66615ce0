"""How power grows with listeners, how many are needed, and whether more stimuli would help more.

Counting significant studies is noisy: 200 give power only to within 7 points. Their standard errors are far
steadier. So each test's squared standard error is fitted as a + b / listeners, where a is the share of the
stimuli that no number of listeners removes, and power follows from the noncentral t distribution.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from synth.arrays import Floats
from synth.errors import SynthError
from synth.estimates import ALPHA
from synth.parallel import attempt

TARGET = 0.8
#: The fewest listeners in a condition that the search tries, and the most in all.
FEWEST_IN_A_CONDITION, MOST_LISTENERS = 3, 2000

#: The search goes down until power is below this, and stops going up if even the most would stay below it.
_POOR = 0.6
#: Designs whose least detectable effects are within this ratio are too alike for a simulation to rank.
_ALIKE = 1.05
#: A mean estimate this many of its standard errors from the planted value is biased.
_BIASED = 3.5

#: The tests of some studies with this many listeners, with the columns of ``power.replications``.
Simulate = Callable[[int], pd.DataFrame]


def t_test_power(effect: float, se: ArrayLike, df: ArrayLike, alpha: float = ALPHA) -> Floats:
    """The chance of p < ``alpha``, two-sided, with the sign of a positive ``effect``."""
    noncentrality = np.minimum(effect / np.asarray(se), 1e3)
    return np.asarray(stats.nct.sf(special.stdtrit(df, 1 - alpha / 2), df, noncentrality))


def _detectable(se: float, df: float) -> float:
    """About the least effect that has the target's power."""
    return float(se * special.stdtrit(df, [1 - ALPHA / 2, TARGET]).sum())


def _precision(runs: pd.DataFrame) -> pd.DataFrame:
    """By listeners: the mean squared standard error, the usual df, and the runs that could be tested."""
    sizes = runs.assign(variance=runs["se"] ** 2, tested=runs["se"].notna()).groupby("listeners")
    columns = {"variance": ("variance", "mean"), "df": ("df", "median"), "runs": ("tested", "sum")}
    return sizes.agg(**columns, tested=("tested", "mean"))


def _effect_seen(runs: pd.DataFrame) -> float:
    """The size of the planted effect, or of the mean estimate if, say, the end of a scale has shrunk it."""
    planted = runs["planted"].mean()
    tested = runs.dropna(subset="se")
    if tested.empty:
        return abs(planted)
    weights = 1 / (tested["se"] ** 2).groupby(tested["listeners"]).transform("mean")
    estimate = np.average(tested["estimate"], weights=weights)
    biased = abs(estimate - planted) > _BIASED / math.sqrt(weights.sum())
    return float((estimate if biased else planted) * np.sign(planted))


class Curve:
    """One test's power as a function of listeners, fitted to its ``runs`` at several sizes."""

    def __init__(self, runs: pd.DataFrame) -> None:
        self.effect, self.term = runs["effect"].iloc[0], runs["term"].iloc[0]
        self.size, self._sizes = _effect_seen(runs), _precision(runs)
        self._tested = self._sizes.dropna()
        # Holm's correction multiplies the smallest p by the number of tests in its family.
        self.family = round(np.nanmax([1, *(runs["p_holm"] / runs["p"].where(runs["p"] > 0))]))
        # A test of several effects at once says how many. ``se`` is that of the one that is planted.
        self._effects = int(runs["effects"].max()) if "effects" in runs else 1
        self.testable = len(self._tested) > 0
        if self.testable:
            listeners, variance = self._tested.index.to_numpy(), self._tested["variance"].to_numpy()
            trust = np.sqrt(self._tested["runs"] * self._tested["df"].clip(upper=100)).to_numpy()
            terms = np.column_stack([np.ones(len(listeners)), 1 / listeners]) / variance[:, None]
            self._of_stimuli, self._of_listeners = optimize.nnls(terms * trust[:, None], trust)[0]

    def se(self, listeners: ArrayLike) -> Floats:
        return np.sqrt(self._of_stimuli + self._of_listeners / np.asarray(listeners))

    def _df(self, listeners: Floats | float) -> Floats:
        return np.asarray(np.interp(listeners, self._tested.index, self._tested["df"]))

    def detectable(self, listeners: int) -> float:
        return _detectable(float(self.se(listeners)), float(self._df(listeners)))

    def power(self, listeners: ArrayLike, *, corrected: bool = False) -> Floats:
        """A study that is too small to test finds nothing. Holm's has at least the ``corrected`` power."""
        if not self.testable:
            return np.zeros(np.shape(listeners))
        at = np.asarray(listeners, dtype=float)
        tested = np.interp(at, self._sizes.index, self._sizes["tested"])
        return tested * self.power_at(self.se(at), self._df(at), ALPHA / self.family if corrected else ALPHA)

    def power_at(self, se: ArrayLike, df: ArrayLike, alpha: float = ALPHA) -> Floats:
        if self._effects == 1:
            return t_test_power(self.size, se, df, alpha)
        noncentrality = np.minimum(self.size / np.asarray(se), 1e3) ** 2
        return np.asarray(
            stats.ncf.sf(stats.f.isf(alpha, self._effects, df), self._effects, df, noncentrality)
        )


@dataclass(frozen=True)
class Doubling:
    """One test in a study of ``listeners``: ``table`` has its se and power as planned and with each doubling.

    ``better`` is "listeners", "stimuli" or "either".
    """

    term: str
    listeners: int
    table: pd.DataFrame
    better: str


class Search:
    """Studies of several sizes. It starts from the ``tests`` of the sizes that were asked for.

    Sizes are multiples of ``conditions``, up to ``most``. Kinds of effect in ``ignored`` need no power.
    """

    def __init__(self, tests: pd.DataFrame, conditions: int, most: int, ignored: Collection[str]) -> None:
        self.tests, self._step, self._ignored = tests, conditions, ignored
        self.asked = int(tests["listeners"].max())
        self.fewest = min(FEWEST_IN_A_CONDITION * conditions, most)
        self.most = max(min(most, MOST_LISTENERS), self.asked)
        self.curves = self._fit()

    def _fit(self) -> list[Curve]:
        planted = self.tests[(self.tests["planted"] != 0) & ~self.tests["effect"].isin(self._ignored)]
        return [Curve(runs) for _, runs in planted.groupby(["effect", "term"], sort=False)]

    @property
    def sizes(self) -> list[int]:
        return sorted(map(int, self.tests["listeners"].unique()))

    def _add(self, simulate: Simulate, listeners: int) -> bool:
        """Simulate about so many listeners. False if that size is known already, or the task refuses it."""
        listeners = min(max(math.ceil(listeners / self._step) * self._step, self.fewest), self.most)
        if listeners in self.sizes or isinstance(tests := attempt(simulate, listeners), SynthError):
            return False
        self.tests = pd.concat([self.tests, tests], ignore_index=True)
        self.curves = self._fit()
        return True

    def weakest(self, listeners: int) -> Curve:
        """The test with the least power, or of several with full power the one with the least to spare."""

        def strength(curve: Curve) -> tuple[float, float]:
            spare = float(curve.size / curve.se(listeners)) if curve.testable else 0.0
            return round(float(curve.power(listeners)), 3), spare

        return min(self.curves, key=strength)

    def least_power(self, listeners: int) -> float:
        return float(self.weakest(listeners).power(listeners))

    def explore(self, simulate: Simulate) -> None:
        """Halve and double the listeners until the curve spans the target, or plainly never will."""
        if not self.curves:
            return
        while self.sizes[0] > self.fewest and (
            len(self.sizes) < 2 or self.least_power(self.sizes[0]) > _POOR
        ):
            if not self._add(simulate, self.sizes[0] // 2):
                break
        while self._worth_doubling() and self._add(simulate, 2 * self.sizes[-1]):
            pass

    def _worth_doubling(self) -> bool:
        largest = self.sizes[-1]
        if largest < 2 * max(self._base(), self.fewest):
            return True
        # With few listeners the share of the stimuli is too small to see, and its estimate is mostly noise.
        hopeless = self.least_power(self.most) < _POOR and largest >= 16 * self.fewest
        return self.least_power(largest) < TARGET and not hopeless

    def needed_for(self, curve: Curve, *, corrected: bool = False) -> int | None:
        """The fewest listeners with the target's power, if that lies among the sizes simulated."""
        sizes = np.arange(self.fewest, self.sizes[-1] + 1, self._step)
        enough = sizes[curve.power(sizes, corrected=corrected) >= TARGET]
        return int(enough[0]) if len(enough) else None

    def needed_by_all(self, *, corrected: bool = False) -> int | None:
        each = [self.needed_for(curve, corrected=corrected) for curve in self.curves]
        return None if not each or None in each else max(filter(None, each))

    @property
    def needed(self) -> int | None:
        """The listeners who give every planted test the target's power."""
        return self.needed_by_all()

    def _base(self) -> int:
        """Where to compare the doublings. Past the number needed, neither has much to add."""
        return max(min(self.asked, self.needed or self.asked, self.most // 2), self.fewest)

    def doubling(self, with_twice_the_stimuli: Simulate) -> Doubling | None:
        """Twice the listeners against twice the stimuli, for the weakest test. Both double the answers."""
        listeners = self._base()
        if not self.curves or not (curve := self.weakest(listeners)).testable:
            return None
        tests = attempt(with_twice_the_stimuli, listeners)
        if isinstance(tests, SynthError):
            return None
        wider = _precision(tests[(tests["effect"] == curve.effect) & (tests["term"] == curve.term)]).dropna()
        if wider.empty:
            return None
        variance, df, tested = wider[["variance", "df", "tested"]].iloc[0]
        se, sizes = math.sqrt(variance), [listeners, 2 * listeners]
        table = pd.DataFrame(
            {
                "listeners": [*sizes, listeners],
                "se": [*curve.se(sizes), se],
                "power": [*curve.power(sizes), tested * float(curve.power_at(se, df))],
            }
        )
        # What counts is the least effect that each would find, which also falls with the degrees of freedom.
        ratio = curve.detectable(2 * listeners) / _detectable(se, df)
        better = "stimuli" if ratio > _ALIKE else "listeners" if ratio < 1 / _ALIKE else "either"
        return Doubling(curve.term, listeners, table, better)
