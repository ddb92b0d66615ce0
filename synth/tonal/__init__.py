"""The tonal model: a small trained network that predicts the next pitch and the time to its next note.

Notes in, numbers out. Pitches are MIDI numbers, times are in seconds, and surprisal is in bits. It needs no
key, and gives the same numbers in any transposition and tempo. docs/tonal.md states the model.

``score`` and ``score_each`` do whole melodies. ``start`` gives a ``State``, which hears notes in many
melodies side by side, holds their ``Forecast``, and scores continuations.

The pitch prediction knows the lengths of the notes already heard, but not when the next will start. The
timing prediction is made at the last note's onset, and uses no durations.
"""

from synth.tonal.forecast import MIDI_PITCHES, Forecast, Scores
from synth.tonal.scales import RATIOS
from synth.tonal.state import State, score, score_each, start

__all__ = ["MIDI_PITCHES", "RATIOS", "Forecast", "Scores", "State", "score", "score_each", "start"]
