"""The model over a whole sequence."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from synth.arrays import Floats
from synth.drex import engine, moments
from synth.drex.change import find_change, without_rounding_errors
from synth.drex.filter import Filter, Steps
from synth.drex.layout import WORKINGS, Features, padded
from synth.drex.model import HAZARD, MAX_MAGNITUDE, Layout, Model, as_table
from synth.drex.priors import Prior, Priors
from synth.errors import SynthError, check_range
from synth.jit import kernel, variable
from synth.parallel import report_progress

log = logging.getLogger(__name__)

MAX_MATRIX_CELLS = 100_000_000

# Rough costs for each hypothesis and step. They size the chunks between progress reports, and the notice.
_SECONDS_PER_ROW = {"gaussian": 1e-9, "lognormal": 1e-9, "poisson": 2e-9, "gmm": 1e-8}
_ENTROPY_POINTS = 100
_LONG_SECONDS = 10
_CHUNK_SECONDS = 0.2
_MAX_DIRECT_STEPS = 5000


@dataclass(frozen=True, eq=False)
class Result(Steps):
    """The outputs for a whole sequence.

    ``prior_length`` is how many of the first observations fed the prior. ``entropy`` (time × feature),
    ``predictive`` (for each feature, time × point) and ``beliefs`` are None unless asked for. Row t of
    ``beliefs`` holds the beliefs after t observations, newest first, so that a column is a context length.
    ``modelled`` has the observations, as logarithms where log-normal, and ``noise`` each feature's noise.
    """

    modelled: Floats
    noise: Floats
    final_beliefs: Floats
    priors: list[Prior]
    prior_length: int
    entropy: Floats | None
    predictive: list[Floats] | None
    beliefs: Floats | None

    def first_change(self, threshold: float | None = None) -> int | None:
        """The first step after the values changed in level or spread, or None if they show no change.

        With a ``threshold`` it is the authors' decision: the first step whose change probability is above
        it. That comes sooner or later in any sequence, unless the hazard suits its length.
        """
        if threshold is None:
            return self._tested_change
        check_range("threshold", threshold, 0, 1)
        above = self.change_probability > threshold
        return int(above.argmax()) if above.any() else None

    @cached_property
    def _tested_change(self) -> int | None:
        return find_change(without_rounding_errors(self.modelled, self.noise))


def _seconds_per_step(model: Model, layout: Layout, steps: int, points: int) -> float:
    rows = layout.features["stop"] - layout.features["start"]
    costs = [_SECONDS_PER_ROW[name] for name in layout.distributions]
    return model.most_hypotheses(steps) * (float(rows @ costs) + 3 * points * sum(costs))


def run(
    values: ArrayLike,
    model: Model | None = None,
    priors: Priors | None = None,
    *,
    prior_length: int | None = None,
    entropy: bool = False,
    points: Sequence[ArrayLike] | None = None,
    beliefs: bool = False,
) -> Result:
    """Run D-REX over ``values``, which are time or time × feature.

    Without ``priors`` they come from the first ``prior_length`` values, by default half of them.
    ``points`` gives, for each feature, where to evaluate :meth:`Filter.density`. Memory is linear in the
    length unless ``beliefs`` asks for their full matrix.

    >>> run([0, 1] * 10 + [9, 8] * 10, Model(D=1)).first_change()
    20
    """
    model, table = model or Model(), as_table(values)
    steps, width = table.shape
    layout = model.layout(width)
    modelled = layout.prepare(table)
    if isinstance(model.hazard, tuple) and len(model.hazard) != steps:
        raise SynthError(f"`hazard` has {len(model.hazard)} values for {steps} steps: give one, or one each")
    if not steps:
        raise SynthError("the input has no values")
    if priors is not None and not (isinstance(priors, Sequence) and len(priors) == width):
        raise SynthError(f"`priors` must be a list of {width} prior(s), one for each feature")
    if points is not None and len(points) != width:
        raise SynthError(
            f"there are {len(points)} list(s) of points for {width} feature(s): give one for each"
        )
    contexts = min(steps + 1, int(model.memory or steps + 1))
    if beliefs and (steps + 1) * contexts > MAX_MATRIX_CELLS:
        raise SynthError(
            f"the belief matrix would have over {MAX_MATRIX_CELLS:,} cells: set a smaller `memory`"
        )
    if prior_length is not None:
        check_range("the prior's length", prior_length, 2, steps if priors is None else 0)
    prior_length = (prior_length or steps // 2) if priors is None else 0
    state = Filter.from_opening(table[:prior_length], model) if priors is None else Filter(model, priors)

    grids = [np.ravel(grid) for grid in points or []]
    cost = _seconds_per_step(model, layout, steps, _ENTROPY_POINTS * entropy + sum(map(len, grids)))
    if not any(model.limits) and cost * steps / 2 > _LONG_SECONDS:
        log.warning(
            f"{steps:,} values will take roughly {cost * steps / 120:,.1f} minutes, as time grows with the "
            "square of the length. With a memory (such as `memory=500`) it grows only with the length."
        )
    chunk = 1 if entropy or grids or beliefs else max(int(_CHUNK_SECONDS / cost), 1)
    outputs = {field.name: np.empty(steps) for field in fields(Steps)}
    outputs["surprisal"] = np.empty((steps, width))
    entropies = np.empty((steps, width)) if entropy else None
    densities = [np.empty((steps, len(grid))) for grid in grids]
    matrix = np.zeros((steps + 1, contexts)) if beliefs else None
    for t in range(0, steps, chunk):
        if entropies is not None:
            entropies[t] = [state.entropy(f) for f in range(width)]
        for f, grid in enumerate(grids):
            densities[f][t] = state.density(grid, f)
        part = state.observe(table[t : t + chunk])
        for name, output in outputs.items():
            output[t : t + chunk] = getattr(part, name)
        if matrix is not None:
            matrix[0, 0], matrix[t + 1, : t + 2] = 1.0, state.beliefs[::-1]
        if cost * steps > 1:
            report_progress("Observing", state.time, steps)
    return Result(
        **outputs,
        modelled=modelled,
        noise=np.sqrt(layout.features["noise_variance"]),
        final_beliefs=state.beliefs,
        priors=state.priors,
        prior_length=prior_length,
        entropy=entropies,
        predictive=densities or None,
        beliefs=matrix,
    )


@kernel
def _direct(features: Features, table: Floats) -> Floats:
    """The usual case in one compiled call. Returns nothing for input that needs :func:`run`'s care."""
    x = table.ravel()
    steps, D, rows = len(x), features[0].D, features[0].stop
    for value in x:
        if not abs(value) <= MAX_MAGNITUDE:
            return x[:0].copy()
    prior, state = np.zeros(rows), np.empty((rows, padded(steps + 1)))
    moments.pack_sums(features, 0, moments.lagged_sums(x[: steps // 2], D, x[0]), x[0], prior)
    engine.start(prior, state)
    windows, out = np.full((1, D), math.nan), np.empty((steps, engine.SURPRISAL + 1))
    room = np.empty((rows + D + WORKINGS, state.shape[1]))
    zero, hazards = variable(0), np.full(steps, HAZARD)
    engine.observe(
        features, prior, (zero, zero), state, zero + 1, windows, zero, table, hazards, zero > 0, out, room
    )
    return out[:, engine.JOINT].copy()


@cache
def _gaussian(D: int) -> Features:
    return Model(D=D).layout(1).features


def surprisal(
    values: ArrayLike, D: int | None = None, *, priors: Priors | None = None, **options: Any
) -> Floats:
    """One surprisal in bits for each observation; with several features, their joint surprisal.

    ``D`` is 2 unless given. The prior comes from the first half of ``values`` unless given, and ``options``
    are those of :class:`Model`. A missing value (NaN) has NaN surprisal.

    >>> int(surprisal([60, 62, 64, 62, 60, 62, 64, 62, 80, 62], D=2).argmax())
    8
    """
    table, order = as_table(values), 2 if D is None else D
    steps, width = table.shape
    is_plain = priors is None and not options and width == 1 and type(order) is int
    if is_plain and 2 * order + 2 <= steps <= _MAX_DIRECT_STEPS:
        bits = _direct(_gaussian(order), table)
        if len(bits):
            return bits
    return run(table, Model(D=D, **options), priors).joint_surprisal
