"""``synth dichotic``: a whole experiment's stimuli."""
