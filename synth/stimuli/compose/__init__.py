"""``synth compose``: tunes to order, and the set that holds them. The search is ``synth.search.tunes``."""
