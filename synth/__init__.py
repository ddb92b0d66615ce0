"""Stimuli, models and listening studies for musical surprisal, attention and speech-to-song.

Each command of the ``synth`` program is one function here. ``__init__.pyi`` lists them. They load on first
use, so importing the package is instant.
"""

import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
