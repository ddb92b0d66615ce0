"""What the figure of ``synth surprisal`` needs beyond a report: beliefs and predictive densities."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from synth.arrays import Floats
from synth.drex import run
from synth.expectation.panels import Panel, surprisal_figure
from synth.expectation.report import SurprisalReport

MAX_STEPS = 1000
_POINTS = 120


def _modelled(name: str, values: Floats, distribution: str, D: int) -> tuple[str, Floats, Floats]:
    """The label and values of what the distribution predicts, and where to evaluate its density."""
    if distribution == "poisson":
        counts = np.convolve(np.nan_to_num(values), np.ones(D))[: len(values)]
        return (
            f"{name}: events in {D}",
            np.where(np.isnan(values), np.nan, counts),
            np.arange(counts.max() + 3),
        )
    if distribution == "lognormal":
        name, values = f"ln {name}", np.log(values)
    present = values[~np.isnan(values)]
    low, high = (present.min(), present.max()) if len(present) else (0, 0)
    margin = 0.2 * (high - low) or 1
    return name, values, np.linspace(low - margin, high + margin, _POINTS)


def figure_of(report: SurprisalReport) -> Figure:
    """The figure of a report's first thousand steps."""
    series, model, values = report.series, report.model, report.series.values[:MAX_STEPS]
    if isinstance(model.hazard, tuple):
        model = replace(model, hazard=model.hazard[:MAX_STEPS])
    layout = model.layout(values.shape[1])
    shown = list(map(_modelled, series.features, values.T, layout.distributions, layout.features["D"]))
    result = run(values, model, report.result.priors, points=[points for *_, points in shown], beliefs=True)
    assert result.predictive is not None and result.beliefs is not None
    panels = [Panel(*feature, density) for feature, density in zip(shown, result.predictive, strict=True)]
    curves = dict(zip(series.features, result.surprisal.T, strict=True))
    if len(curves) > 1:
        curves["joint"] = result.joint_surprisal
    cut = (
        f" (the first {MAX_STEPS:,} of {len(series.values):,} values)"
        if len(series.values) > MAX_STEPS
        else ""
    )
    return surprisal_figure(
        panels, result.beliefs[1:], curves, report.result.prior_length, series.source + cut
    )
