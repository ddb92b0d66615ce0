"""What a listener expects: the interface, the models behind it, and ``synth surprisal``."""
