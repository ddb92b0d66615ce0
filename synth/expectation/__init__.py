"""``synth surprisal``: D-REX on files."""
