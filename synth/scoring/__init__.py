"""``synth score`` and ``synth find``."""
