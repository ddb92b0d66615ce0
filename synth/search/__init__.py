"""Continuing a melody with fragments of a corpus (Kothinti, Skerritt-Davis, Nair & Elhilali 2020).

Melodies here are arrays of MIDI pitches. docs/generate.md describes the method.
"""
