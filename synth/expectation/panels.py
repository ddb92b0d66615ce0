"""D-REX at work: the input over its predictive distribution, the beliefs, and the surprisal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from synth.arrays import Floats
from synth.plots.figure import GREY, ORANGE, PALETTE, literal, new_figure, tidy


@dataclass(frozen=True)
class Panel:
    """One feature's values, and its predictive ``density`` as time × ``points``."""

    label: str
    values: Floats
    points: Floats
    density: Floats


def surprisal_figure(
    panels: Sequence[Panel], beliefs: Floats, surprisal: Mapping[str, Floats], prior_length: int, title: str
) -> Figure:
    """``beliefs`` is time × context length. The first ``prior_length`` steps are shaded."""
    figure = new_figure(10, 2 * len(panels) + 4)
    *inputs, contexts, bottom = axes = figure.subplots(len(panels) + 2, sharex=True)
    steps = np.arange(1, len(beliefs) + 1)
    for axis, panel in zip(inputs, panels, strict=True):
        mesh = axis.pcolormesh(steps, panel.points, panel.density.T, cmap="Blues", vmin=0, rasterized=True)
        figure.colorbar(mesh, label="Predicted", pad=0.01)
        axis.plot(steps, panel.values, ".", color=ORANGE, markersize=6 if len(steps) < 200 else 2)
        axis.set_ylabel(literal(panel.label))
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
    figure.suptitle(literal(title))
    tidy(*axes)
    return figure
