"""The figures of a dichotic report."""

from collections.abc import Sequence
from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure

from synth.plots.figure import PALETTE, literal
from synth.study.analysis.figures import legend_below, panel, rule


def time_course_figure(curves: pd.DataFrame, windows: Sequence[tuple[float, float]]) -> Figure:
    """Preference against time, from the columns condition, time_s, preference, low and high."""
    figure, axes = panel(4.4, xlabel="Time from the onset (s)", ylabel="Preference for the synthesised ear")
    for start, end in windows:
        axes.axvspan(start, end, color="0.94", linewidth=0)
    lines = []
    for (name, curve), colour in zip(curves.groupby("condition", sort=False), cycle(PALETTE)):
        low, high = curve["low"].clip(0, 1), curve["high"].clip(0, 1)
        axes.fill_between(curve["time_s"], low, high, color=colour, alpha=0.18, linewidth=0)
        lines += axes.plot(curve["time_s"], curve["preference"], color=colour, label=literal(name))
    rule(axes, x=0, y=0.5)
    axes.margins(x=0)
    legend_below(figure, lines)
    return figure


def trend_figure(levels: pd.DataFrame, slope: float) -> Figure:
    """Each level's shift, from the columns reached_bits, estimate, low and high, and a line of ``slope``."""
    figure, axes = panel(4, xlabel="Gain reached (bits)", ylabel="Shift in preference")
    lines = []
    for (name, level), colour in zip(levels.iterrows(), cycle(PALETTE)):
        axes.vlines(level["reached_bits"], level["low"], level["high"], color=colour)
        lines += axes.plot(level["reached_bits"], level["estimate"], "o", color=colour, label=literal(name))
    centre = levels["reached_bits"].mean(), levels["estimate"].mean()
    axes.axline(centre, slope=slope, color="black", linewidth=1.2)
    rule(axes, y=0)
    legend_below(figure, lines)
    return figure
