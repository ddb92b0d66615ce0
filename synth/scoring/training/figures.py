"""The figures of a classifier's training report."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from synth.plots.figure import BLUE, GREY, ORANGE, mark_simulated, new_figure, tidy


def accuracy_figure(table: pd.DataFrame, *, simulated: bool) -> Figure:
    """Each classifier's accuracy on the selection folds, beside the nested one with its interval."""
    figure = new_figure(7.5, 1.7 + 0.35 * len(table))
    axes, rows = figure.subplots(), np.arange(len(table))
    names, selection, value, low, high = (
        table[name] for name in ("classifier", "selection", "nested", "low", "high")
    )
    axes.axvline(0.5, color=GREY, linewidth=0.8, linestyle=":")
    axes.errorbar(
        value, rows, xerr=[value - low, high - value], fmt="o", color=BLUE, label="Nested, 95% interval"
    )
    axes.plot(
        selection, rows, "D", color=ORANGE, fillstyle="none", label="On the folds that chose the features"
    )
    axes.set(
        xlabel="Balanced accuracy", xlim=(min(0.4, low.min() - 0.02), 1.01), ylim=(len(names) - 0.5, -0.5)
    )
    axes.set_yticks(rows, names)
    figure.legend(loc="outside lower center", frameon=False)
    tidy(axes)
    if simulated:
        mark_simulated(figure)
    return figure


def held_out_figure(scores: Mapping[str, Sequence[float]], *, simulated: bool) -> Figure:
    """A histogram of held-out scores for each of two named classes."""
    figure = new_figure(7.5, 3)
    axes = figure.subplots()
    axes.hist(list(scores.values()), np.linspace(0, 1, 21).tolist(), color=[BLUE, ORANGE], label=list(scores))
    axes.axvline(0.5, color=GREY, linewidth=0.8, linestyle=":")
    axes.set(xlabel="Score when held out", ylabel="Clips", xlim=(0, 1))
    axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    tidy(axes)
    if simulated:
        mark_simulated(figure)
    return figure
