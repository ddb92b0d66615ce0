"""Melodies as piano rolls."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from synth.melody.melody import Melody
from synth.pitches import note_name
from synth.plots.figure import BLUE, literal, new_figure, tidy


def name_pitches(panel: Axes) -> None:
    """Label a panel's vertical axis, which is in MIDI numbers, with note names."""
    panel.yaxis.set_major_locator(MaxNLocator(7, integer=True))
    panel.yaxis.set_major_formatter(lambda pitch, _: note_name(pitch))


def roll_figure(melody: Melody) -> Figure:
    """Each note as a bar, at its pitch and time."""
    figure = new_figure(9, 2.6)
    panel = figure.subplots()
    panel.hlines(melody.pitches, melody.onsets, melody.onsets + 0.9 * melody.durations, BLUE, linewidth=4)
    panel.set_title(literal(melody.source), loc="left", fontsize="medium")
    panel.set_xlabel("Time (s)")
    panel.set_ymargin(0.15)
    name_pitches(panel)
    tidy(panel)
    return figure
