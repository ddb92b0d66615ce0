"""The figures of a rating study's report."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from synth.plots.figure import PALETTE, literal
from synth.study.analysis.figures import legend_below, panel
from synth.study.tasks.rating.design import cell_name
from synth.study.tasks.rating.terms import Design

_MARKERS = "osD^v"


def means_figure(design: Design, means: pd.DataFrame, ylabel: str) -> Figure:
    """``means`` has a row for each cell. The factor with the most levels runs along the axis."""
    along = max(design.levels, key=lambda name: len(design.levels[name]))
    levels, others = design.levels[along], [name for name in design.levels if name != along]
    named = isinstance(levels[0], str)
    places = np.arange(len(levels)) if named else np.array(levels, dtype=float)
    figure, axes = panel(3.6, xlabel=literal(along), ylabel=literal(ylabel))
    lines = means.groupby([design.cells[name] for name in others], sort=False) if others else [((), means)]
    for index, ((cell, own), colour, marker) in enumerate(zip(lines, cycle(PALETTE), cycle(_MARKERS))):
        apart = places + 0.1 * np.diff(places).min() * (index - (len(lines) - 1) / 2) / np.sqrt(len(lines))
        axes.vlines(apart, own["low"], own["high"], color=colour)
        style, label = marker if named else f"{marker}-", literal(cell_name(others, cell))
        axes.plot(apart, own["estimate"], style, color=colour, label=label)
    labels = [literal(level) if named else f"{level:g}" for level in levels]
    crowded = len("".join(labels)) > 40
    axes.set_xticks(places, labels, rotation=25 * crowded, ha="right" if crowded else "center")
    if others:
        legend_below(figure, axes.lines)
    return figure


def course_figure(courses: Mapping[str, pd.Series], ylabel: str) -> Figure:
    """The mean slider over time, for each name of a cell."""
    figure, axes = panel(3.6, xlabel="Time (s)", ylabel=literal(ylabel), ylim=(0, 1))
    for index, (name, course) in enumerate(courses.items()):
        dashes, colour = divmod(index, len(PALETTE))
        axes.plot(course, ("-", "--", ":")[dashes % 3], color=PALETTE[colour], label=literal(name))
    if len(courses) > 1:
        legend_below(figure, axes.lines)
    return figure
