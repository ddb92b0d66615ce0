"""The figure of ``synth score``: each source's curve and drivers, or one dot each for a large batch."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from synth.plots.figure import BLUE, GREY, ORANGE, literal, new_figure, tidy

if TYPE_CHECKING:
    from synth.scoring.results import Score

#: Up to the first many results get a row of panels each, and up to the second a named line each.
MAX_DETAILED, MAX_NAMED = 6, 80

_COLOURS = {"illusion": ORANGE, "musicality": BLUE}
_DRIVERS_SHOWN = 9


def score_figure(results: Sequence["Score"]) -> Figure:
    """The most detailed picture that this many results leave room for."""
    if len(results) > MAX_DETAILED:
        named = len(results) <= MAX_NAMED
        figure = new_figure(9, 1.2 + 0.2 * len(results) if named else 4)
        (_dots if named else _histogram)(figure.subplots(), results)
    else:
        figure = new_figure(13, 2.6 * len(results))
        rows = figure.subplots(len(results), 3, squeeze=False, width_ratios=[2.6, 1, 1])
        for (left, *others), result in zip(rows, results, strict=True):
            _curve(left, result)
            for panel, task in zip(others, _COLOURS, strict=True):
                _drivers(panel, result, task)
    tidy(*figure.axes)
    return figure


def _name(result: "Score") -> str:
    return literal(result.label if len(result.label) <= 50 else "…" + result.label[-49:])


def _curve(panel: Axes, result: "Score") -> None:
    for task, colour in _COLOURS.items():
        if (mean := getattr(result, task)) is not None:
            points = [(getattr(phrase, task), phrase.start, phrase.end) for phrase in result.phrases]
            scores, starts, ends = zip(*(point for point in points if point[0] is not None), strict=True)
            panel.hlines(scores, starts, ends, colour, lw=3, label=f"{task}, mean {mean:.2f}")
            panel.axhline(mean, color=colour, lw=0.8, ls=":")
    if result.phrases:
        panel.legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=2, frameon=False, fontsize="small")
    else:
        panel.text(0.5, 0.5, result.reason or "", ha="center", color=GREY)
    panel.set_title(_name(result), loc="left", pad=18)
    panel.set(xlabel="Time (s)", ylabel="Score of each phrase", ylim=(-0.03, 1.03))


def _drivers(panel: Axes, result: "Score", task: str) -> None:
    if task not in result.drivers:
        panel.set_axis_off()
        return
    names, shares = zip(*list(result.drivers[task].items())[:_DRIVERS_SHOWN], strict=True)
    panel.barh(names, shares, color=_COLOURS[task])
    panel.axvline(0, color=GREY, lw=0.8)
    panel.invert_yaxis()
    panel.tick_params(labelsize="small")
    panel.set_xlabel(f"Effect on {task}")


def _values(results: Sequence["Score"], task: str) -> np.ndarray:
    return np.array([getattr(result, task) for result in results], dtype=float)


def _dots(panel: Axes, results: Sequence["Score"]) -> None:
    places = np.arange(len(results))
    for (task, colour), marker in zip(_COLOURS.items(), "os", strict=True):
        panel.plot(_values(results, task), places, marker, color=colour, label=task)
    panel.set_yticks(places, [_name(result) for result in results], fontsize="small")
    panel.set(xlabel="Score", xlim=(-0.03, 1.03), ylim=(len(results), -1))
    panel.grid(axis="y", color="0.92")
    panel.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False)


def _histogram(panel: Axes, results: Sequence["Score"]) -> None:
    for task, colour in _COLOURS.items():
        values = _values(results, task)
        values = values[np.isfinite(values)]
        panel.hist(
            values, bins=20, range=(0, 1), color=colour, alpha=0.6, label=f"{task} ({len(values)} scored)"
        )
    panel.set(xlabel="Score", ylabel="Sources")
    panel.legend(frameon=False)
