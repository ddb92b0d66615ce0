"""``synth transcribe`` and ``synth autotune``."""
