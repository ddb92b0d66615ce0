"""``synth train``: models fitted to a user's own ratings."""
