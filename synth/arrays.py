"""The array types that the package passes around."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from synth.errors import SynthError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def as_floats(name: str, values: ArrayLike) -> Floats:
    """A user's numbers as an array, which may be the one that was given. ``name`` begins a refusal."""
    try:
        if not np.iscomplexobj(values):
            return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise SynthError(f"{name} must be numbers, in rows of one length ({error})") from error
    raise SynthError(f"{name} must be real numbers, not complex ones")
