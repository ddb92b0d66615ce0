"""The model's options, checked once and put in the form that the compiled filter reads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from synth.arrays import Floats, as_floats
from synth.drex import gaussian, mixture, poisson
from synth.drex.layout import FEATURE, FIRST_STATISTIC, GAUSSIAN, MIXTURE, POISSON, Features
from synth.errors import SynthError, check_choice, check_range

KINDS = {"gaussian": GAUSSIAN, "lognormal": GAUSSIAN, "gmm": MIXTURE, "poisson": POISSON}
HAZARD = 0.01
MAX_ORDER = 64
MAX_WINDOW = 10_000
MAX_MAGNITUDE = 1e50

_PER_FEATURE = ("distribution", "D", "noise", "min_variance")


def _number(name: str, value: Any, low: float, high: float, *, whole: bool = False) -> float:
    if not isinstance(value, Real) or (whole and not float(value).is_integer()):
        raise SynthError(f"`{name}` cannot be {value!r}: use a {'whole ' if whole else ''}number")
    check_range(f"`{name}`", value, low, high)  # type: ignore[arg-type]
    return float(value)


@dataclass(frozen=True)
class Model:
    """The options of D-REX. ``distribution``, ``D``, ``noise`` and ``min_variance`` may differ by feature.

    distribution
        ``gaussian``, ``lognormal``, ``gmm`` (a Gaussian mixture) or ``poisson``.
    D
        How many successive values are modelled together; for ``poisson``, the window that events are counted
        in. None means 2, or 1 for ``gmm``, which has no other.
    hazard
        The prior probability of a change, as one number or one for each step.
    noise
        The standard deviation of observation noise.
    memory
        How many hypotheses are kept. The oldest are merged.
    max_hypotheses
        How many hypotheses may have belief. The weakest are pruned.
    fill
        What stands for missing context in updates. None means the prior's mean.
    max_components, beta
        A mixture grows up to this many components, for values whose density is below ``beta`` in each.
    min_variance
        The least variance of a prior that is estimated from data.
    """

    distribution: str | Sequence[str] = "gaussian"
    D: int | Sequence[int | None] | None = None
    hazard: float | Sequence[float] = HAZARD
    noise: float | Sequence[float] = 0.0
    memory: int | None = None
    max_hypotheses: int | None = None
    fill: float | None = None
    max_components: int = 10
    beta: float = 0.001
    min_variance: float | Sequence[float] = 0.0

    def __post_init__(self) -> None:
        for name in (*_PER_FEATURE, "hazard"):
            if isinstance(value := getattr(self, name), list | np.ndarray):
                object.__setattr__(self, name, tuple(value))
        for hazard in self.hazard if isinstance(self.hazard, tuple) else [self.hazard]:
            _number("hazard", hazard, 0, 1)
        for name in ("memory", "max_hypotheses"):
            if getattr(self, name) is not None:
                _number(name, getattr(self, name), 2, 10**9, whole=True)
        if self.fill is not None:
            _number("fill", self.fill, -MAX_MAGNITUDE, MAX_MAGNITUDE)
        _number("max_components", self.max_components, 1, 1000, whole=True)
        _number("beta", self.beta, 0, MAX_MAGNITUDE)
        lists = [value for name in _PER_FEATURE if isinstance(value := getattr(self, name), tuple)]
        self.layout(max([1, *map(len, lists)]))

    @property
    def limits(self) -> tuple[int, int]:
        """``memory`` and ``max_hypotheses``, with 0 for none."""
        return int(self.memory or 0), int(self.max_hypotheses or 0)

    def most_hypotheses(self, steps: int) -> int:
        """How many hypotheses the filter holds at most, after that many steps."""
        return min(steps + 1, int(self.memory or self.max_hypotheses or steps + 1))

    def layout(self, width: int) -> "Layout":
        """The options for input with ``width`` features."""
        lists = []
        for name in _PER_FEATURE:
            value = getattr(self, name)
            given = value if isinstance(value, tuple) else (value,)
            if len(given) not in (1, width):
                raise SynthError(
                    f"`{name}` has {len(given)} values for {width} feature(s): give one, or one each"
                )
            if not all(isinstance(item, str | Real | None) for item in given):
                raise SynthError(f"`{name}` cannot be {value!r}: give one value, or a flat list")
            lists.append(given * (width // len(given)))
        return _layout(tuple(zip(*lists, strict=True)), self.fill, int(self.max_components), self.beta)


@dataclass(frozen=True, eq=False)
class Layout:
    """The features of one input: each one's distribution, and where its statistics lie in a state."""

    distributions: tuple[str, ...]
    features: Features
    rows: int
    longest_window: int

    def prepare(self, values: ArrayLike) -> Floats:
        """``values`` as the filter takes them: checked, time × feature, and logarithms where log-normal."""
        table = as_table(values)
        if table.shape[1] != len(self.distributions):
            raise SynthError(f"the input has {table.shape[1]} feature(s), not {len(self.distributions)}")
        for column, distribution in zip(table.T, self.distributions, strict=True):
            wrong, allowed = abs(column) > MAX_MAGNITUDE, f"finite numbers within ±{MAX_MAGNITUDE:g}"
            if distribution == "lognormal":
                wrong, allowed = wrong | (column <= 0), f"positive {allowed}"
            elif distribution == "poisson":
                wrong, allowed = (column != 0) & (column != 1) & ~np.isnan(column), "0 or 1"
            if wrong.any():
                index = wrong.argmax()
                raise SynthError(
                    f"value {index + 1} is {column[index]:g}, but {distribution} input is {allowed}; "
                    "write NaN for a missing value"
                )
            if distribution == "lognormal":
                np.log(column, out=column)
        return table


def as_table(values: ArrayLike) -> Floats:
    """A fresh time × feature array of ``values``."""
    table = np.array(as_floats("the input", values), order="C", ndmin=1)
    if table.ndim > 2 or 0 in table.shape[1:]:
        raise SynthError(f"the input has the shape {table.shape}: give time, or time × feature")
    return table if table.ndim == 2 else table[:, None]


@lru_cache(maxsize=256)
def _layout(
    options: tuple[tuple[Any, ...], ...], fill: float | None, max_components: int, beta: float
) -> Layout:
    records, start = [], FIRST_STATISTIC
    for distribution, D, noise, min_variance in options:
        check_choice("`distribution`", distribution, KINDS)
        kind = KINDS[distribution]
        if kind == MIXTURE and D not in (None, 1):
            raise SynthError(f"`D` cannot be {D} for a Gaussian mixture: use 1")
        if kind == POISSON and noise:
            raise SynthError("the Poisson distribution has no observation noise: leave it at 0")
        D = (1 if kind == MIXTURE else 2) if D is None else D
        D = int(_number("D", D, 1, MAX_WINDOW if kind == POISSON else MAX_ORDER, whole=True))
        stop = start + (gaussian.rows(D), poisson.ROWS, mixture.rows(max_components))[kind]
        variance = _number("noise", noise, 0, MAX_MAGNITUDE) ** 2
        floor = _number("min_variance", min_variance, 0, MAX_MAGNITUDE)
        records.append(
            (kind, D, start, stop, max_components, variance, math.nan if fill is None else fill, beta, floor)
        )
        start = stop
    features = np.array(records, dtype=FEATURE)
    return Layout(tuple(option[0] for option in options), features, start, int(features["D"].max()))
