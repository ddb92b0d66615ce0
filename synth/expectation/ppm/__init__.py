"""The PPM model behind the interface of a listener."""
