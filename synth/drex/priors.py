"""Priors: given as values, or estimated from one sequence or a corpus."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from synth.arrays import Floats
from synth.drex import gaussian, mixture, moments, poisson
from synth.drex.layout import GAUSSIAN, Feature
from synth.drex.model import Layout, Model, as_table
from synth.errors import SynthError


@dataclass(frozen=True, eq=False)
class GaussianPrior:
    """D means, a D × D scatter and a count. For a log-normal feature they describe the logarithm."""

    mean: ArrayLike
    scatter: ArrayLike
    count: ArrayLike

    def pack(self, feature: Feature, own: Floats) -> None:
        D = feature["D"]
        mean = _values(self, "mean", (D,), positive=False)
        scatter = _values(self, "scatter", (D, D), positive=False)
        moments.pack_gaussian(mean, scatter, float(_values(self, "count", ())), own)
        if not (np.allclose(scatter, scatter.T) and (own[gaussian.MEAN + D :][:D] > 0).all()):
            raise SynthError("the prior's scatter must be symmetric and positive definite")

    @classmethod
    def unpack(cls, feature: Feature, own: Floats) -> "GaussianPrior":
        D = feature["D"]
        mean, delta, factor = np.split(own[gaussian.MEAN :], [D, 2 * D])
        lower = np.eye(D)
        lower[np.tril_indices(D, -1)] = factor
        return cls(mean, lower * delta @ lower.T, own[gaussian.COUNT])


@dataclass(frozen=True, eq=False)
class PoissonPrior:
    """The mean number of events in a window, and how many windows that is worth."""

    rate: ArrayLike
    count: ArrayLike

    def pack(self, feature: Feature, own: Floats) -> None:
        own[poisson.RATE], own[poisson.COUNT] = _values(self, "rate", ()), _values(self, "count", ())

    @classmethod
    def unpack(cls, feature: Feature, own: Floats) -> "PoissonPrior":
        return cls(own[poisson.RATE], own[poisson.COUNT])


@dataclass(frozen=True, eq=False)
class MixturePrior:
    """The mean, variance and mass of each component."""

    means: ArrayLike
    variances: ArrayLike
    masses: ArrayLike

    def pack(self, feature: Feature, own: Floats) -> None:
        used = len(self.means) if isinstance(self.means, Sequence | np.ndarray) else 1
        if not 1 <= used <= feature["max_components"]:
            raise SynthError(f"the prior has {used} components: give 1 to max_components")
        own[mixture.USED] = used
        for row, name in ((mixture.MEAN, "means"), (mixture.VARIANCE, "variances"), (mixture.MASS, "masses")):
            own[row :: mixture.STRIDE][:used] = _values(self, name, (used,), positive=name != "means")

    @classmethod
    def unpack(cls, feature: Feature, own: Floats) -> "MixturePrior":
        return cls(*own[mixture.MEAN :].reshape(-1, mixture.STRIDE)[: int(own[mixture.USED])].T)


Prior = GaussianPrior | PoissonPrior | MixturePrior

#: One prior for each feature, each an object or a dictionary of its fields.
Priors = Sequence[Prior | Mapping[str, Any]]

_CLASSES: tuple[type[Prior], ...] = (GaussianPrior, PoissonPrior, MixturePrior)


def _values(prior: Prior, name: str, shape: tuple[int, ...], *, positive: bool = True) -> Floats:
    try:
        values = np.array(getattr(prior, name), dtype=np.float64, order="C").reshape(shape)
        if np.isfinite(values).all() and not (positive and (values <= 0).any()):
            return values
    except (TypeError, ValueError):
        pass
    size = " × ".join(map(str, shape)) or "one"
    raise SynthError(
        f"the prior's {name} must be {size} {'positive' if positive else 'finite'} number(s) here"
    )


def pack(layout: Layout, priors: Priors) -> Floats:
    """``priors`` as a column of a state."""
    if not isinstance(priors, Sequence) or len(priors) != len(layout.features):
        raise SynthError(f"give a list of {len(layout.features)} prior(s), one for each feature")
    column = np.zeros(layout.rows)
    for feature, distribution, prior in zip(layout.features, layout.distributions, priors, strict=True):
        kind = _CLASSES[feature["kind"]]
        names = [field.name for field in fields(kind)]
        if isinstance(prior, Mapping) and set(prior) == set(names):
            prior = kind(**prior)
        if not isinstance(prior, kind):
            raise SynthError(f"a {distribution} prior must have exactly these fields: {', '.join(names)}")
        prior.pack(feature, column[feature["start"] : feature["stop"]])
    return column


def unpack(layout: Layout, column: Floats) -> list[Prior]:
    """The priors that a column of a state holds."""
    return [_CLASSES[f["kind"]].unpack(f, column[f["start"] : f["stop"]]) for f in layout.features]


def _sums(layout: Layout, tables: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Lagged sums as sequence × feature × 3 × lag, and each feature's origin: its first value."""
    width, longest = len(layout.features), layout.longest_window
    origins, sums = np.zeros(width), np.empty((len(tables), width, 3, longest))
    for f in range(width):
        origins[f] = next((x for table in tables for x in table[:, f] if not np.isnan(x)), 0.0)
        for i, table in enumerate(tables):
            sums[i, f] = moments.lagged_sums(table[:, f].copy(), longest, origins[f])
    return sums, origins


def _column(layout: Layout, sums: Floats, origins: Floats) -> Floats:
    column = np.zeros(layout.rows)
    for f, feature in enumerate(layout.features):
        count, needed = sums[f, moments.PAIRS, 0], max(2, feature["D"] if feature["kind"] == GAUSSIAN else 0)
        if count < needed:
            raise SynthError(
                f"too short for D = {feature['D']}: the prior needs {needed} values and has {count:.0f}; "
                "use a longer input" + (" or a smaller D" if needed > 2 else "")
            )
        moments.pack_sums(layout.features, f, sums[f], origins[f], column)
    return column


def estimate_column(layout: Layout, tables: Sequence[Floats]) -> Floats:
    """The pooled prior of prepared ``tables``, as a column of a state."""
    sums, origins = _sums(layout, tables)
    return _column(layout, sums.sum(axis=0), origins)


def _prepare(sequences: Sequence[ArrayLike], model: Model) -> tuple[Layout, list[Floats]]:
    if not len(sequences):
        raise SynthError("a prior needs at least one sequence")
    layout = model.layout(as_table(sequences[0]).shape[1])
    return layout, [layout.prepare(sequence) for sequence in sequences]


def estimate_priors(sequences: Sequence[ArrayLike], model: Model) -> list[Prior]:
    """One prior for each feature, pooled over ``sequences``, each of which is time or time × feature.

    >>> estimate_priors([[60, 62, 64, 62]], Model(D=1))[0].scatter
    array([[2.]])
    """
    layout, tables = _prepare(sequences, model)
    return unpack(layout, estimate_column(layout, tables))


def priors_from_others(sequences: Sequence[ArrayLike], model: Model) -> Iterator[list[Prior]]:
    """For each sequence in turn, the priors pooled over all the others."""
    layout, tables = _prepare(sequences, model)
    sums, origins = _sums(layout, tables)
    # Subtracting a sequence from the total would leave a trace of its outliers, so the others are added.
    before, after = np.zeros_like(sums), np.zeros_like(sums)
    before[1:], after[:-1] = sums[:-1].cumsum(axis=0), sums[:0:-1].cumsum(axis=0)[::-1]
    for others in before + after:
        yield unpack(layout, _column(layout, others, origins))
