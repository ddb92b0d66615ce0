"""Figures of intonation similarity: aligned contours, a matrix, and a model's training."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from synth.arrays import Floats
from synth.intonation.alignment import warp_path
from synth.intonation.contour import Contour
from synth.intonation.measures import comparable, warping_line
from synth.plots.figure import BLUE, GREY, ORANGE, literal, new_figure, tidy

_MOST_LABELS = 40


def _short(name: str) -> str:
    return literal(name if len(name) <= 40 else "…" + name[-39:])


def _draw_pair(heard: Axes, aligned: Axes, pair: Sequence[Contour], register: bool) -> None:
    forms, (chosen,) = comparable(pair, np.array([[0, 1]]))
    lines = [warping_line(forms[index], register) for index in chosen]
    path = warp_path(*lines)
    progress = (100 * (path + 0.5) / [len(line) for line in lines]).mean(axis=1)
    warped = [line[steps] for line, steps in zip(lines, path.T, strict=True)]
    looks = [("a", BLUE, "-"), ("b", ORANGE, "--")]
    for contour, line, (side, colour, style) in zip(pair, warped, looks, strict=True):
        level = 0 if register else contour.sampled(1)[0]
        file = Path(contour.source)
        label = _short(f"{side}: {file.name if file.suffix else contour.source}")
        heard.plot(contour.times, contour.semitones - level, style, color=colour, label=label)
        aligned.plot(progress, line, style, color=colour)
    aligned.fill_between(progress, warped[0], warped[1], color=GREY, alpha=0.15, linewidth=0)
    heard.set(
        xlabel="Time from the first pitch (s)",
        ylabel=f"Semitones from {'100 Hz' if register else 'own mean'}",
    )
    aligned.set(xlabel="Aligned time (%)", xlim=(0, 100))
    heard.legend(frameon=False, fontsize="small", loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    tidy(heard, aligned)


def pairs_figure(pairs: Sequence[Sequence[Contour]], values: Floats, *, register: bool, note: str) -> Figure:
    """A row for each pair: both contours with their gaps bridged, and the same after time warping."""
    figure = new_figure(10, 0.3 + 3 * len(pairs))
    rows = figure.subplots(len(pairs), 2, sharey="row", squeeze=False)
    for (heard, aligned), pair, value in zip(rows, pairs, values, strict=True):
        _draw_pair(heard, aligned, pair, register)
        aligned.set_title(f"Aligned; similarity {value:.2f}", fontsize="medium")
    figure.supxlabel(literal(note), fontsize="x-small", color=GREY)
    return figure


def matrix_figure(names: Sequence[str], values: Floats, *, note: str) -> Figure:
    """The similarity of each contour to each other."""
    figure = new_figure(8.5, 7.5)
    axes = figure.subplots()
    figure.colorbar(axes.imshow(values, vmin=0, vmax=1, interpolation="nearest"), label="Similarity")
    if len(names) <= _MOST_LABELS:
        labels = [_short(name) for name in names]
        axes.set_xticks(range(len(names)), labels, rotation=90, fontsize="x-small")
        axes.set_yticks(range(len(names)), labels, fontsize="x-small")
    else:
        axes.set(xlabel="Contour, in the order of the matrix", ylabel="Contour")
    figure.supxlabel(literal(note), fontsize="x-small", color=GREY)
    return figure


def boxes_figure(panels: Mapping[str, Mapping[str, Floats]]) -> Figure:
    """Box plots, as in Figures 1 to 4 of Reichel et al. (2009): each panel's quantity, then its samples."""
    heights = [len(samples) for samples in panels.values()]
    figure = new_figure(8, 0.6 * len(panels) + 0.34 * sum(heights))
    column = figure.subplots(len(panels), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (quantity, samples) in zip(column, panels.items(), strict=True):
        axes.boxplot(
            list(samples.values()),
            tick_labels=list(samples),
            orientation="horizontal",
            widths=0.6,
            medianprops={"color": ORANGE},
            flierprops={"markersize": 2, "markeredgecolor": GREY},
        )
        axes.set(xlabel=quantity, ylim=(len(samples) + 0.5, 0.5))
        tidy(axes)
    return figure
