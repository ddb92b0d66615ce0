"""The part of a simulation's report that says what was planted, and how often it was found."""

from typing import Any

import pandas as pd

from synth.study.analysis.population import Population
from synth.study.analysis.power import power
from synth.study.analysis.report import Block, Report, Table, counted
from synth.study.analysis.task import TaskAnalysis


def _share(row: Any) -> str:
    corrected = f" ({row.power_holm:.0%} after Holm)" if row.planted and row.power_holm < row.power else ""
    return f"{row.term} {row.power:.0%}{corrected}"


def _found(tests: pd.DataFrame, runs: int) -> list[str]:
    headings = {True: "Power", False: "False positives, where nothing was planted,"}
    return [
        f"{heading} in {runs:,} simulated studies: {'; '.join(map(_share, own.itertuples()))}."
        for planted, heading in headings.items()
        if len(own := tests[(tests["planted"] != 0) == planted])
    ]


def power_report(
    analysis: TaskAnalysis, population: Population, listeners: int, seed: int, tests: pd.DataFrame | None
) -> Report:
    """``tests`` are the replications, if any were run."""
    planted = ", ".join(f"{name} {effect:g}".strip() for name, effect in population.effects.items())
    leap = f", plus {population.leap_effect:g} for each semitone of leap" if population.leap_effect else ""
    findings = [
        f"SIMULATED: {counted(listeners, 'artificial listener')}, seed {seed}. Planted effect: "
        f"{planted}{leap}; SD {population.listener_sd:g} among listeners and {population.stimulus_sd:g} "
        "among stimuli."
    ]
    blocks: list[Block] = [
        f"{analysis.effect} Artificial listeners all finish and pass the checks, so recruit more than this. "
        "Power rests on the effect and the spreads that were chosen; a pilot's estimates are better than "
        "the defaults."
    ]
    if tests is None:
        return Report(findings, {"The simulation": blocks})
    table, runs = power(tests), tests["run"].nunique()
    findings += _found(table[~table["effect"].isin(analysis.side_effects)], runs)
    findings.append("What follows is one such study, analysed as real data would be.")
    blocks += [
        "Power is the share of studies with p < 0.05 and the planted sign. Where nothing was planted it is "
        "the false-positive rate, which should be about 0.05. Coverage is the share of 95% intervals that "
        "held the planted value. A study that was too small to test counts as finding nothing.",
        Table("power", f"The leading test in {runs:,} simulated studies", table, hidden=("runs",)),
    ]
    return Report(findings, {"Power": blocks}, {"runs": tests})
