"""Figures, and parts of them, for any task's report."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from synth.arrays import Floats
from synth.plots.figure import BLUE, GREY, ORANGE, PALETTE, literal, new_figure, tidy

WIDTH = 8.0
_LEGEND_LETTERS = 56


def panel(height: float, **settings: object) -> tuple[Figure, Axes]:
    figure = new_figure(WIDTH, height)
    axes = figure.subplots()
    axes.set(**settings)
    tidy(axes)
    return figure, axes


def rule(axes: Axes, *, x: float | None = None, y: float | None = None) -> None:
    for draw, place in ((axes.axvline, x), (axes.axhline, y)):
        if place is not None:
            draw(place, color=GREY, linewidth=0.8, linestyle=":")


def legend_below(figure: Figure, lines: Sequence[Line2D]) -> None:
    """Name the ``lines`` by their labels beneath the figure, which leaves a phone the panel's width."""
    names = [str(line.get_label()) for line in lines]
    across = max(1, min(3, _LEGEND_LETTERS // (max(map(len, names), default=0) + 6)))
    figure.legend(lines, names, loc="outside lower center", ncols=across, frameon=False)


def intervals_figure(rows: pd.DataFrame, xlabel: str) -> Figure:
    """Estimates with intervals, from the columns term, effect, estimate, low and high."""
    terms = pd.Index(rows["term"].unique())
    figure, axes = panel(1.7 + 0.34 * len(terms), xlabel=xlabel, ylim=(len(terms) - 0.5, -0.5))
    series, lines = rows.groupby("effect", sort=False), []
    for index, ((name, own), colour, marker) in enumerate(zip(series, (BLUE, ORANGE), "os", strict=False)):
        places = terms.get_indexer(own["term"]) + 0.26 * (index - (len(series) - 1) / 2)
        axes.hlines(places, own["low"], own["high"], color=colour)
        lines += axes.plot(own["estimate"], places, marker, color=colour, markersize=5, label=name)
    axes.set_yticks(range(len(terms)), map(literal, terms))
    rule(axes, x=0)
    legend_below(figure, lines)
    return figure


def scatter_figure(
    panels: Mapping[str, tuple[Floats, Floats]], xlabel: str, ylabel: str, *, level: float | None = None
) -> Figure:
    """A panel of points with their least-squares line for each title, and a rule at the height ``level``."""
    across = min(len(panels), 4)
    down = -(-len(panels) // across)
    figure = new_figure(WIDTH, 0.7 + 2.6 * down)
    grid = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    for axes, (title, (x, y)), colour in zip(grid, panels.items(), cycle(PALETTE)):
        crowded = len(x) > 500
        axes.scatter(
            x, y, 4 if crowded else 14, colour, alpha=0.2 if crowded else 0.7, lw=0, rasterized=crowded
        )
        if len(x) > 2 and np.ptp(x) > 1e-9:
            axes.plot(*np.polynomial.Polynomial.fit(x, y, 1).linspace(2), color="black", linewidth=1.2)
        axes.set_title(literal(title), fontsize=10)
        rule(axes, y=level)
    for axes in grid[len(panels) :]:
        axes.remove()
    tidy(*grid)
    figure.supxlabel(xlabel, fontsize=10)
    figure.supylabel(ylabel, fontsize=10)
    return figure


def boxes_figure(groups: Mapping[str, Floats], xlabel: str) -> Figure:
    """A box plot of each group, with its mean as a diamond."""
    figure, axes = panel(1.2 + 0.42 * len(groups), xlabel=xlabel, ylim=(len(groups) + 0.5, 0.5))
    axes.boxplot(
        list(groups.values()),
        tick_labels=[f"{literal(name)} (n = {len(values):,})" for name, values in groups.items()],
        orientation="horizontal",
        widths=0.6,
        showmeans=True,
        medianprops={"color": ORANGE},
        meanprops={"marker": "D", "markersize": 4, "markerfacecolor": BLUE, "markeredgecolor": BLUE},
        flierprops={"markersize": 2, "markeredgecolor": GREY},
    )
    return figure
