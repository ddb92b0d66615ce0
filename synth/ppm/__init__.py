"""Prediction by partial matching over multiple viewpoints, as IDyOM 1.7 (Pearce, 2005) computes it.

Events in, numbers out: pitches are whole MIDI numbers, and times whole 24ths of a quarter note.
"""

from synth.ppm.events import ATTRIBUTES, Events, alphabets_of
from synth.ppm.model import NoteScores, PpmModel, State
from synth.ppm.settings import PpmSettings, Smoothing

__all__ = [
    "ATTRIBUTES",
    "Events",
    "NoteScores",
    "PpmModel",
    "PpmSettings",
    "Smoothing",
    "State",
    "alphabets_of",
]
