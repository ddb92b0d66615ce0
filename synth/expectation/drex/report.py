"""What D-REX reports beyond surprisal: changes, beliefs and its priors."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from synth.drex import Filter, Model, Result, run
from synth.errors import SynthError, naming
from synth.expectation.drex.priors import TIMING_NOISE, Job
from synth.expectation.inputs import Batch
from synth.expectation.report import Prediction, SurprisalReport

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SECONDS = 2 ** (np.arange(-96, 61) / 12)
#: The values among which a feature's density is shared out.
_GRIDS = {
    "pitch": np.arange(128.0),
    "interval": np.arange(-127.0, 128),
    "ioi": _SECONDS,
    "duration": _SECONDS,
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class DrexReport(SurprisalReport):
    """``threshold`` is None unless changes are decided by the change probability."""

    settings: Model
    result: Result
    threshold: float | None

    @property
    def joint_surprisal(self) -> np.ndarray:
        return self.result.joint_surprisal

    @property
    def first_change(self) -> int | None:
        return self.result.first_change(self.threshold)

    def in_probabilities(self, bits: np.ndarray) -> np.ndarray:
        """Each density times the width that is heard as one value: a semitone, or 2% of a time."""
        widths = np.ones_like(bits)
        distributions = self.settings.layout(bits.shape[1]).distributions
        for f, (name, distribution) in enumerate(zip(self.series.features, distributions, strict=True)):
            if distribution == "lognormal":  # The density is that of the logarithm.
                widths[:, f] = TIMING_NOISE if name in ("ioi", "duration") else 1 / self.series.values[:, f]
            elif name in ("ioi", "duration"):
                widths[:, f] = TIMING_NOISE * self.series.values[:, f]
        return np.maximum(bits - np.log2(widths), 0)

    def steps(self) -> dict[str, np.ndarray]:
        result, first, steps = self.result, self.first_change, np.arange(len(self.surprisal))
        return super().steps() | {
            "change_probability": result.change_probability,
            "change_detected": steps >= (len(steps) if first is None else first),
            "belief_shift": result.belief_shift,
            "in_prior": steps < result.prior_length,
        }

    def to_dict(self) -> dict[str, Any]:
        result = self.result
        return super().to_dict() | {
            "first_change": self.first_change,
            "final_beliefs": result.final_beliefs,
            **({} if result.beliefs is None else {"beliefs": result.beliefs}),
            "priors": [asdict(prior) for prior in result.priors],
        }

    def plot(self) -> "Figure":
        from synth.expectation.drex.figure import drex_figure

        return drex_figure(self.series, self.settings, self.result)


def next_value(state: Filter, name: str, feature: int = 0) -> Prediction:
    """The predictive density at each value of the feature's grid, times its width, scaled to sum to 1."""
    values = _GRIDS[name]
    if state.layout.distributions[feature] == "lognormal":
        values = values[values > 0]
        density = state.density(np.log(values), feature) / values
    else:
        density = state.density(values, feature)
    weights = density * np.gradient(values)
    return Prediction(values, weights / weights.sum())


def _predictions(job: Job, result: Result) -> list[Prediction]:
    state = Filter(job.model, result.priors)
    names, distributions = job.series.kind, state.layout.distributions
    for name, values, distribution in zip(names, job.series.values.T, distributions, strict=True):
        grid = _GRIDS.get(name)
        if grid is None or distribution == "poisson" or ((values < grid[0]) | (values > grid[-1])).any():
            raise SynthError(
                f"`predictions` are of MIDI pitches, intervals and times from 4 ms to 32 s, and its {name} "
                "has other values; leave that out, or choose other `features`"
            )
    rows = [[next_value(state, name, f) for f, name in enumerate(names)]]
    for values in job.series.values:
        state.observe(values[None])
        rows.append([next_value(state, name, f) for f, name in enumerate(names)])
    return [Prediction.stacked(column) for column in zip(*rows, strict=True)]


def report_of(
    job: Job, *, batch: Batch, prior_length: int | None, beliefs: bool, threshold: float | None
) -> SurprisalReport:
    """Run the model on one series."""
    with naming(job.series.source):
        asked: dict[str, Any] = {"prior_length": prior_length, "entropy": batch.entropy, "beliefs": beliefs}
        result = run(job.series.values, job.model, job.priors, **asked)
        return DrexReport(
            series=job.series,
            model="drex",
            options=vars(job.model),
            surprisal=result.surprisal,
            entropy=result.entropy,
            predictions=_predictions(job, result) if batch.predictions else None,
            prior_from=job.prior_from,
            settings=job.model,
            result=result,
            threshold=threshold,
        )
