"""D-REX at work: the input over its predictive distribution, the beliefs, and the surprisal."""

from dataclasses import replace

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from synth.arrays import Floats
from synth.drex import Model, Result, run
from synth.expectation.figure import MAX_STEPS, title_of
from synth.expectation.inputs import Series
from synth.melody.figure import name_pitches
from synth.plots.figure import GREY, ORANGE, PALETTE, literal, new_figure, tidy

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


def drex_figure(series: Series, model: Model, whole: Result) -> Figure:
    """The first steps of a run, with those that fed the prior shaded."""
    values, prior_length = series.values[:MAX_STEPS], whole.prior_length
    if isinstance(model.hazard, tuple):
        model = replace(model, hazard=model.hazard[:MAX_STEPS])
    layout = model.layout(values.shape[1])
    panels = list(map(_modelled, series.features, values.T, layout.distributions, layout.features["D"]))
    result = run(values, model, whole.priors, points=[points for *_, points in panels], beliefs=True)
    assert result.predictive is not None and result.beliefs is not None
    beliefs, surprisal = result.beliefs[1:], dict(zip(series.features, result.surprisal.T, strict=True))
    if len(surprisal) > 1:
        surprisal["joint"] = result.joint_surprisal

    figure = new_figure(10, 2 * len(panels) + 4)
    *inputs, contexts, bottom = axes = figure.subplots(len(panels) + 2, sharex=True)
    steps = np.arange(1, len(beliefs) + 1)
    for axis, (label, shown, points), density in zip(inputs, panels, result.predictive, strict=True):
        mesh = axis.pcolormesh(steps, points, density.T, cmap="Blues", vmin=0, rasterized=True)
        figure.colorbar(mesh, label="Predicted", pad=0.01)
        axis.plot(steps, shown, ".", color=ORANGE, markersize=6 if len(steps) < 200 else 2)
        axis.set_ylabel(literal(label))
        if label == "pitch" and series.melody is not None:
            name_pitches(axis)
    lengths, faintest = np.arange(beliefs.shape[1]), 1e-4
    mesh = contexts.pcolormesh(
        steps,
        lengths,
        np.maximum(beliefs.T, faintest),
        cmap="Greys",
        norm=LogNorm(faintest, 1),
        rasterized=True,
    )
    figure.colorbar(mesh, label="Belief", pad=0.01)
    contexts.set_ylabel("Context length")
    bottom.set_prop_cycle(color=PALETTE)
    for name, curve in surprisal.items():
        bottom.plot(steps, curve, linewidth=1.1, label=literal(name))
    if prior_length:
        end = min(prior_length, len(steps)) + 0.5
        bottom.axvspan(0.5, end, color=GREY, alpha=0.1, linewidth=0, label="fed the prior")
    bottom.set(xlabel="Observation", ylabel="Surprisal (bits)", xlim=(0.5, len(steps) + 0.5))
    bottom.legend(frameon=False, ncols=6, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
    figure.suptitle(title_of(series))
    tidy(*axes)
    return figure
