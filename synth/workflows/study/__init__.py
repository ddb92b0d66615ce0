"""``synth study``: making, serving and analysing listening studies."""
