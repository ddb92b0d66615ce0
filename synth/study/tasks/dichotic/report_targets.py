"""The part of a dichotic report that says what each target reached, and draws the trend over those bits."""

from typing import Any

import pandas as pd

from synth.study.analysis.report import Block, Picture, Report, Table
from synth.study.tasks.dichotic.figures import trend_figure
from synth.study.tasks.dichotic.shift_model import CONDITION, TOTAL, TREND
from synth.study.tasks.dichotic.targets import MIN_LEVELS, trend_obstacle

_METHOD = (
    "A search stops short of a target that is out of reach. The trend is therefore fitted to the bits "
    "reached, which are the mean gain_bits of the melodies heard at each level, and not to the targets."
)


def level_labels(levels: pd.DataFrame) -> dict[str, str]:
    """For each level that missed its target, a name that does not mislead."""
    reached = levels.loc[levels["missed"] > 0, "reached_bits"].dropna()
    return {name: f"{name} (reached {bits:z.2f})" for name, bits in reached.items()}


def _reached(level: Any) -> str:
    missed = f" (not reached in {level.missed} of {level.melodies} melodies)" if level.missed else ""
    return f"{level.reached_bits:z.2f} for {level.Index}{missed}"


def targets_report(levels: pd.DataFrame, effects: pd.DataFrame) -> Report:
    """``levels`` is from ``target_levels``, and ``effects`` from the leading test."""
    if levels.empty:
        return Report()
    findings = []
    if len(known := levels.dropna(subset="reached_bits")):
        findings.append(f"Bits reached: {'; '.join(map(_reached, known.itertuples()))}.")
    findings += [
        f"{name} has the same gain as {other} in every melody, so the two are one level of surprisal."
        for name, other in levels["same_as"].items()
        if other
    ]
    blocks: list[Block] = [
        _METHOD,
        Table("targets", "What each level reached, in bits", levels.reset_index()),
    ]

    totals = effects[(effects["effect"] == TOTAL) & effects["p"].notna()]
    shifts = totals[totals["kind"] == CONDITION].set_index("term")
    fitted, trend = levels.join(shifts, how="inner"), totals[totals["kind"] == TREND]
    if len(trend):
        figure = trend_figure(fitted, trend["estimate"].item())
        caption = "Each level's total shift with its 95% interval, at the bits reached, and the trend."
        blocks.append(Picture("trend", caption, figure))
    elif len(levels) >= MIN_LEVELS:
        findings.append(f"No trend over targets: {trend_obstacle(fitted)}.")
    return Report(findings, {"Targets and the bits reached": blocks})
