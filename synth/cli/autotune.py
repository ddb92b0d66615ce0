"""``synth autotune``."""

from synth.cli._command import Command

COMMAND = Command(
    "autotune",
    "Make speech more like song: draw its syllables to a scale or a melody. Or make a monotone control.",
    lambda files: [file.summary() for file in files],
    repeated=["audio", "amount"],
)
