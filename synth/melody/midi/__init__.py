"""Standard MIDI files, in and out. A file is read as the notes that a synthesiser would sound."""

from synth.melody.midi.read import read_parts
from synth.melody.midi.write import midi_bytes

__all__ = ["midi_bytes", "read_parts"]
