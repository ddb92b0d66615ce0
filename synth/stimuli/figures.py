"""Figures 2 and 4a of Kothinti et al. (2020)."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from synth.melody.figure import name_pitches
from synth.plots.figure import BLUE, GREEN, GREY, ORANGE, literal, new_figure, tidy

_STYLES = [(GREEN, "--"), ("black", "-"), (ORANGE, ":")]


def continuation_figure(
    pitches: Sequence[Sequence[float]],
    surprisal: Mapping[str, Sequence[Sequence[float]]],
    onset: int,
    title: str,
) -> Figure:
    """The original beside the new melody, each over its surprisal to every listener in ``surprisal``."""
    figure = new_figure(10, 5)
    figure.set_layout_engine(None)  # The labels are always the same, and measuring them doubles the time.
    figure.subplots_adjust(left=0.07, right=0.99, bottom=0.095, top=0.88, wspace=0.03, hspace=0.07)
    axes = figure.subplots(2, 2, sharex=True, sharey="row")
    for side, (name, colour) in enumerate([("Original", BLUE), ("Synthesised", ORANGE)]):
        top, bottom = axes[:, side]
        notes = np.arange(1, len(pitches[side]) + 1)
        top.plot(notes, pitches[side], color=GREY, linewidth=0.6)
        top.scatter(notes, pitches[side], s=16, c=np.where(notes > onset, colour, BLUE), zorder=3)
        top.set_title(name)
        for (label, curves), (line, dashes) in zip(surprisal.items(), cycle(_STYLES)):
            bottom.plot(notes, curves[side], dashes, color=line, linewidth=1.2, label=label)
        bottom.set_xlabel("Note")
        for panel in (top, bottom):
            panel.axvline(onset + 0.5, color=GREY, linewidth=0.8, linestyle=":")
    axes[0, 0].set_ylabel("Pitch")
    name_pitches(axes[0, 0])
    axes[1, 0].set_ylabel("Surprisal (bits)")
    axes[1, 0].legend(frameon=False, ncols=3)
    figure.suptitle(literal(title))
    tidy(*axes.flat)
    return figure


def conditions_figure(conditions: Mapping[str, Sequence[tuple[float, float]]]) -> Figure:
    """For each condition, the mean surprisal of every original and new melody from the onset on."""
    figure = new_figure(1 + 2.2 * len(conditions), 4)
    axes = figure.subplots(1, len(conditions), sharey=True, squeeze=False)[0]
    for panel, (name, pairs) in zip(axes, conditions.items(), strict=True):
        bits = np.array(pairs).T
        panel.plot([0, 1], bits, color=GREY, alpha=0.25, linewidth=0.7)
        for side, colour in enumerate([BLUE, ORANGE]):
            panel.plot(np.full(bits.shape[1], side), bits[side], ".", color=colour, alpha=0.6)
        panel.plot([0, 1], bits.mean(axis=1), "o-", color="black", linewidth=2)
        panel.set_xticks([0, 1], ["Original", "New"])
        panel.set(xlim=(-0.4, 1.4), title=f"{literal(name)}\n{np.diff(bits.mean(axis=1))[0]:+.2f} bits")
    axes[0].set_ylabel("Mean surprisal (bits)")
    tidy(*axes)
    return figure
