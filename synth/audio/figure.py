"""A sound's waveform."""

import numpy as np
from matplotlib.figure import Figure

from synth.arrays import Floats
from synth.plots.figure import BLUE, new_figure, tidy

_COLUMNS = 2000


def waveform_figure(samples: Floats, rate: int) -> Figure:
    """A panel for each channel, with the lowest and highest sample of each column of the picture."""
    figure = new_figure(9, 1 + 1.2 * samples.shape[1])
    panels = figure.subplots(samples.shape[1], sharex=True, sharey=True, squeeze=False)[:, 0]
    starts = np.arange(0, len(samples), max(len(samples) // _COLUMNS, 1))
    for panel, channel in zip(panels, samples.T, strict=True):
        lows, highs = np.minimum.reduceat(channel, starts), np.maximum.reduceat(channel, starts)
        panel.fill_between(starts / rate, lows, highs, color=BLUE, linewidth=0.6)
    panels[-1].set_xlabel("Time (s)")
    tidy(*panels)
    return figure
