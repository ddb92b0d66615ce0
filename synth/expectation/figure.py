"""The figure of any listener's report: each feature's values over their surprisal."""

import numpy as np
from matplotlib.figure import Figure

from synth.arrays import Floats
from synth.expectation.inputs import Series
from synth.melody.figure import name_pitches
from synth.plots.figure import ORANGE, PALETTE, literal, new_figure, tidy

MAX_STEPS = 1000


def title_of(series: Series) -> str:
    """The source, and how much of it is drawn."""
    steps = len(series.values)
    return literal(series.source + f" (the first {MAX_STEPS:,} of {steps:,} values)" * (steps > MAX_STEPS))


def surprisal_figure(series: Series, surprisal: Floats) -> Figure:
    """``surprisal`` is time × feature."""
    figure = new_figure(10, 2 * len(series.features) + 2)
    *inputs, bottom = axes = figure.subplots(len(series.features) + 1, sharex=True)
    notes = np.arange(1, min(len(surprisal), MAX_STEPS) + 1)
    bottom.set_prop_cycle(color=PALETTE)
    for f, name in enumerate(series.features):
        inputs[f].plot(notes, series.values[:MAX_STEPS, f], ".", color=ORANGE)
        inputs[f].set_ylabel(name)
        if name == "pitch":
            name_pitches(inputs[f])
        bottom.plot(notes, surprisal[:MAX_STEPS, f], linewidth=1.1, label=name)
    bottom.set(xlabel="Note", ylabel="Surprisal (bits)")
    bottom.legend(frameon=False, ncols=4)
    figure.suptitle(title_of(series))
    tidy(*axes)
    return figure
