"""D-REX as a listener. The model itself is ``synth.drex``."""
