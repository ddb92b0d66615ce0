"""Continuing melodies: ``synth generate``, and the parts that ``synth dichotic`` shares."""
