"""Notes drawn over the pitch and intensity that they came from, as in the thesis's Figure 2.1."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from synth.pitches import note_name
from synth.plots.figure import BLUE, GREEN, GREY, ORANGE, literal, new_figure, tidy
from synth.transcription.result import Transcription
from synth.transcription.tracks import STEP

#: A figure shows this much of each recording, and so many recordings.
SHOWN_S, MAX_RECORDINGS = 30.0, 12


def transcription_figure(results: Sequence[Transcription]) -> Figure:
    """Two panels for each transcription."""
    longest = min(max(result.duration_s for result in results), SHOWN_S)
    figure = new_figure(9 + longest / 4, 3.8 * len(results))
    panels = figure.subplots(2 * len(results), height_ratios=[3, 1] * len(results))
    for result, above, below in zip(results, panels[::2], panels[1::2], strict=True):
        _draw(result, above, below)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def _draw(result: Transcription, above: Axes, below: Axes) -> None:
    tracks, count = result.tracks.between(0, SHOWN_S), int((result.melody.onsets < SHOWN_S).sum())
    notes = result.melody[:count]
    above.hlines(notes.pitches, notes.onsets, notes.offsets, ORANGE, linewidth=5, alpha=0.7, label="Notes")
    above.plot(tracks.times, tracks.pitches, ".", color=BLUE, markersize=2.5, label="F0")
    if result.bayes:
        best = result.bayes.melody.pitches[:count]
        above.hlines(best, notes.onsets, notes.offsets, GREEN, linewidth=1.5, label="Bayesian melody")
    low, high = above.get_ylim() if tracks.voiced.any() else (48, 72)
    above.set(ylim=(low - 1, high + 1), ylabel="Pitch (MIDI)")
    above.yaxis.set_major_locator(MaxNLocator(7, integer=True))
    above.yaxis.set_major_formatter(lambda pitch, _: f"{note_name(pitch)} ({pitch:g})")
    part = f", first {SHOWN_S:g} s" if result.duration_s > SHOWN_S else ""
    above.set_title(literal(result.label) + part, loc="left", fontsize="medium")
    above.sharex(below)
    above.tick_params(labelbottom=False)
    below.plot(tracks.times, tracks.intensity_db, color=GREY, linewidth=1)
    below.vlines(notes.onsets, 30, 85, ORANGE, linewidth=0.6)
    below.set(
        xlim=(0, min(result.duration_s, SHOWN_S) or STEP), ylim=(30, 85), xlabel="Time (s)", ylabel="dB"
    )
    tidy(above, below)
