"""What artificial listeners are like."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from synth.arrays import Floats, Ints
from synth.errors import SynthError, check_choice, check_range

DEFAULT_EFFECT = 0.1
DEFAULT_SD = 0.05


class Listeners(Protocol):
    """Artificial listeners for a table of planned trials."""

    def answers(self, samples: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """Each field of the responses, with a row for each trial. A row of ``values`` has ``samples``."""

    def replicate(self, rng: np.random.Generator) -> pd.DataFrame:
        """See ``power.Replicate``."""


@dataclass(frozen=True)
class Population:
    """The planted effect of each condition, and its standard deviation among listeners and among stimuli.

    All are on the response's scale of 0 to 1. ``leap_effect`` is added for each semitone of change in leap.
    """

    effects: Mapping[str, float]
    listener_sd: float = DEFAULT_SD
    stimulus_sd: float = DEFAULT_SD
    leap_effect: float = 0.0


def _parsed(texts: Iterable[str]) -> float | dict[str, float]:
    text = ",".join(map(str, texts))
    entries = [entry.rpartition("=") for entry in text.split(",")]
    try:
        effects = {name.strip(): float(size) for name, _, size in entries}
    except ValueError:
        effects = {}
    if len(effects) < len(entries) or ("" in effects and len(effects) > 1):
        raise SynthError(
            f"`effect` cannot be {text!r}: give one number, or one for each condition, as in "
            "short=0.1,long=0.05"
        )
    return effects.get("", effects)


def effects_by_condition(effect: Any, conditions: list[str], controls: Collection[str]) -> dict[str, float]:
    """One number goes to every condition but the controls, if there is any other. The rest get no effect."""
    if not isinstance(effect, Mapping):
        effect = _parsed(effect if isinstance(effect, list | tuple) else [effect])
    if not isinstance(effect, Mapping):
        effect = dict.fromkeys([name for name in conditions if name not in controls] or conditions, effect)
    elif conditions == [""]:
        raise SynthError("this study has no conditions; give `effect` one number")
    for name, size in effect.items():
        check_choice("the condition in `effect`", name, conditions)
        check_range("`effect`", float(size), -0.5, 0.5)
    return {name: float(effect.get(name, 0)) for name in conditions}


def per_level(codes: Ints, sd: float, rng: np.random.Generator) -> Floats:
    """A normal deviation for each row, the same for rows with the same code."""
    return rng.normal(0, sd, codes.max() + 1)[codes]
