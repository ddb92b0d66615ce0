"""``synth render``."""

from synth.cli._command import Command

COMMAND = Command(
    "render",
    "Play a melody into a sound file, with calibrated pitch, loudness and timing, or write its notation.",
    lambda rendering: [rendering.summary()],
)
