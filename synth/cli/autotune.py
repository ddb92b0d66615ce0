"""``synth autotune``."""

from synth.cli._command import Command

COMMAND = Command(
    "autotune",
    "Make speech more like song: draw its syllables to a diatonic scale, and flatten their pitch.",
    lambda files: [file.summary() for file in files],
    repeated=["amount"],
)
