"""The levels of a dichotic study that aim at a gain, such as ``target:0.5``, and the gains that they reached.

A name says only what was asked for. A search stops short of a target that is out of reach, and every such
level then holds the same melodies, so analyses use the manifest's ``gain_bits``.
"""

import math
import re

import numpy as np
import pandas as pd

MIN_LEVELS = 3

#: Gains closer than this many bits are the same gain.
_SAME_BITS = 0.005
_COLUMNS = ["condition", "target_bits", "reached_bits", "lowest", "highest", "melodies", "missed", "same_as"]


def target_bits(condition: str) -> float:
    """The gain that a condition such as ``target:0.5`` aims at, and NaN for any other."""
    match = re.fullmatch(r"target:(-?\d+(\.\d+)?)", condition)
    return float(match[1]) if match else math.nan


def _same_gains(first: pd.Series, second: pd.Series) -> bool:
    differences = (first - second).dropna().abs()
    return len(differences) > 0 and differences.max() < _SAME_BITS


def _missed(gains: pd.Series, target: float) -> int:
    # The search's imports take 70 MB, in every worker of a simulation.
    from synth.search.target import TARGET_TOLERANCE

    return int(((gains - target).abs() > TARGET_TOLERANCE).sum())


def target_levels(trials: pd.DataFrame, conditions: list[str]) -> pd.DataFrame:
    """A row for each target among ``conditions`` that was heard, indexed by its name.

    ``reached_bits`` is the mean of its melodies' ``gain_bits``, or NaN unless all are known. ``missed``
    counts those off target. ``same_as`` names an earlier level with the same gain in every melody.
    """
    rows = []
    earlier: dict[str, pd.Series] = {}
    for name in conditions:
        target = target_bits(name)
        if math.isnan(target) or (heard := trials[trials["condition"] == name]).empty:
            continue
        gains = heard.groupby("melody", observed=True)["gain_bits"].mean()
        missed = _missed(gains, target)
        same_as = next((other for other, theirs in earlier.items() if _same_gains(gains, theirs)), "")
        rows.append(
            (name, target, gains.mean(skipna=False), gains.min(), gains.max(), len(gains), missed, same_as)
        )
        earlier[name] = gains
    return pd.DataFrame(rows, columns=_COLUMNS).set_index("condition")


def trend_obstacle(levels: pd.DataFrame) -> str:
    """Why no trend can be fitted to these rows of :func:`target_levels`, or "" if one can."""
    if levels["reached_bits"].isna().any():
        return "the manifest does not give every melody's gain_bits, so the bits reached are unknown"
    originals = levels["same_as"].where(levels["same_as"] != "", levels.index)
    reached = np.sort(levels["reached_bits"].groupby(originals).mean())
    different = int((np.diff(reached, prepend=-np.inf) >= _SAME_BITS).sum())
    if different < MIN_LEVELS:
        return f"it needs {MIN_LEVELS} testable levels that reached different gains, and has {different}"
    return ""


def trend_weights(levels: pd.DataFrame) -> pd.Series:
    """Each level's weight in the least-squares slope of their shifts on the bits reached."""
    centred = levels["reached_bits"] - levels["reached_bits"].mean()
    return centred / (centred @ centred)
