"""The part of a simulation's report that says how often what was planted was found, and what is needed."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from synth.plots.figure import PALETTE, literal
from synth.study.analysis.figures import legend_below, panel, rule
from synth.study.analysis.population import Population
from synth.study.analysis.power import power
from synth.study.analysis.report import Block, Opening, Picture, Report, Table, counted
from synth.study.analysis.sample_size import TARGET, Doubling, Search
from synth.study.analysis.task import TaskAnalysis

_POWER = (
    "Power is the share of studies with p < 0.05 and the planted sign. Where nothing was planted it is "
    "the false-positive rate, which should be about 0.05. Coverage is the share of 95% intervals that "
    "held the planted value. A study that was too small to test counts as finding nothing."
)
_CURVE = (
    "The number needed comes from the fitted curve, which follows the standard errors of the simulated "
    "studies, as they vary much less than a count of significant ones. It is for p < 0.05 before any "
    "correction, and for all conditions together. Where the curve is nearly flat it is rough. Where the "
    "analysis corrects for several tests, the number marked Holm is enough even if the others find nothing."
)
_NO_RUNS = "no studies were simulated for a power estimate"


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


def why_no_number(search: Search | None, noun: str) -> str | None:
    """The reason why no number of listeners is named, if none is. ``noun`` names the stimuli."""
    if search is None:
        return _NO_RUNS
    if search.needed:
        return None
    if not search.curves:
        return "no effect was planted"
    largest = search.sizes[-1]
    curve = search.weakest(largest)
    if not curve.testable:
        return f"“{curve.term}” cannot be tested in this design even with {largest:,} listeners; add {noun}"
    reason = f"“{curve.term}” has {curve.power(largest):.0%} power with {largest:,} listeners"
    if largest == search.most:
        return f"{reason}, the most that are simulated"
    return f"{reason}, and would have about {curve.power(search.most):.0%} with {search.most:,}"


def _advice(doubling: Doubling, noun: str) -> str:
    return {
        "listeners": f"more listeners would help more than more {noun}",
        "stimuli": f"more {noun} would help more than more listeners",
        "either": f"more {noun} would help about as much as more listeners",
    }[doubling.better]


def _answer(search: Search, doubling: Doubling | None, noun: str) -> str:
    advice = f"; {_advice(doubling, noun)}" if doubling else ""
    if not search.needed:
        return (
            f"No number of listeners was found for {TARGET:.0%} power: {why_no_number(search, noun)}{advice}."
        )
    effects = "the planted effect" if len(search.curves) == 1 else "each planted effect"
    if any(curve.family > 1 for curve in search.curves):
        corrected = search.needed_by_all(corrected=True)
        if corrected != search.needed:
            effects += f" ({f'up to {corrected:,}' if corrected else 'more'} after Holm's correction)"
    if search.needed == search.fewest:
        fewest = f"Even {search.needed:,} listeners, the fewest tried,"
        return f"{fewest} give {TARGET:.0%} power for {effects}{advice}."
    return f"About {search.needed:,} listeners are needed for {TARGET:.0%} power for {effects}{advice}."


def _curve_table(search: Search) -> pd.DataFrame:
    counts, tables = power(search.tests).sort_values("listeners"), []
    for curve in search.curves:
        own = counts[(counts["effect"] == curve.effect) & (counts["term"] == curve.term)]
        tables.append(own.assign(fitted_power=curve.power(own["listeners"])))
    columns = ["effect", "term", "listeners", "fitted_power", "power", "low", "high", "power_holm", "runs"]
    return pd.concat(tables, ignore_index=True)[columns]


def _curve_figure(search: Search, table: pd.DataFrame) -> Figure:
    figure, axes = panel(4, xlabel="Listeners in all", ylabel="Power", ylim=(0, 1.03), xscale="log")
    listeners, lines = np.geomspace(search.sizes[0], search.sizes[-1], 100), []
    counts = (own for _, own in table.groupby(["effect", "term"], sort=False))
    for curve, own, colour in zip(search.curves, counts, cycle(PALETTE)):
        lines += axes.plot(listeners, curve.power(listeners), color=colour, label=literal(curve.term))
        axes.plot(own["listeners"], own["power"], "o", color=colour, markersize=4)
        axes.vlines(own["listeners"], own["low"], own["high"], color=colour, alpha=0.4)
    rule(axes, x=search.needed, y=TARGET)
    axes.set_xticks(search.sizes, [f"{size:,}" for size in search.sizes])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    legend_below(figure, lines)
    return figure


def _needed_table(search: Search) -> pd.DataFrame:
    """Each planted test, with the hardest first."""
    rows = [
        (curve.effect, curve.term, search.needed_for(curve), search.needed_for(curve, corrected=True))
        for curve in search.curves
    ]
    counts = ["listeners_needed", "listeners_needed_holm"]
    table = pd.DataFrame(rows, columns=["effect", "term", *counts]).astype(dict.fromkeys(counts, "Int64"))
    return table.sort_values("listeners_needed", ascending=False, na_position="first", kind="stable")


def _doubling_blocks(doubling: Doubling, noun: str) -> list[Block]:
    table = doubling.table.copy()
    table.insert(0, "design", ["as planned", "twice the listeners", f"twice the {noun}"])
    return [
        f"Either change doubles the answers. With twice the {noun}, each listener hears twice as many, and "
        "the new ones are like those that the study has. Tiredness is not simulated.",
        Table("doubling", f"Two ways to enlarge the study, for its weakest test, “{doubling.term}”", table),
    ]


def _size_report(search: Search, doubling: Doubling | None, asked: pd.DataFrame, noun: str) -> Report:
    if not search.curves:
        sentence = "No effect was planted, so there is no number of listeners to find, only false positives."
        rates = asked[["term", "power", "low", "high"]].rename(columns={"power": "false_positives"})
        return Report(opening=Opening(sentence, rates))
    curve, needed = _curve_table(search), _needed_table(search)
    caption = "Lines are the fitted power. Points are counts of significant studies, with 95% intervals."
    sections: dict[str, list[Block]] = {
        "How many listeners?": [
            _CURVE,
            Picture("power_curve", caption, _curve_figure(search, curve)),
            Table("power_curve", "Power by the number of listeners", curve, hidden=("effect",)),
        ]
    }
    if doubling:
        sections[f"More listeners, or more {noun}?"] = _doubling_blocks(doubling, noun)
    shown = needed.merge(asked[["effect", "term", "power"]], "left").drop(columns="effect")
    shown = shown.rename(columns={"power": f"power_with_{search.asked}"})
    if all(each.family == 1 for each in search.curves):
        shown = shown.drop(columns="listeners_needed_holm")
    opening = Opening(_answer(search, doubling, noun), shown)
    return Report([], sections, {"listeners_needed": needed}, opening)


def power_report(
    analysis: TaskAnalysis,
    population: Population,
    sizes: list[int],
    seed: int,
    search: Search | None,
    doubling: Doubling | None,
) -> Report:
    """``sizes`` are the numbers of listeners that were asked for. ``search`` has any replications."""
    planted = ", ".join(f"{name} {effect:g}".strip() for name, effect in population.effects.items())
    leap = f", plus {population.leap_effect:g} for each semitone of leap" if population.leap_effect else ""
    findings = [
        f"SIMULATED: {counted(sizes[-1], 'artificial listener')}, seed {seed}. Planted effect: "
        f"{planted}{leap}; SD {population.listener_sd:g} among listeners and {population.stimulus_sd:g} "
        "among stimuli."
    ]
    blocks: list[Block] = [
        f"{analysis.effect} Artificial listeners all finish and pass the checks, so recruit more than this. "
        "Power rests on the effect and the spreads that were chosen; a pilot's estimates are better than "
        "the defaults."
    ]
    if search is None:
        return Report(findings, {"The simulation": blocks})
    tests = search.tests[search.tests["listeners"].isin(sizes)]
    table, runs = power(tests), tests["run"].nunique()
    largest = table[(table["listeners"] == sizes[-1]) & ~table["effect"].isin(analysis.side_effects)]
    findings += _found(largest, runs)
    findings.append("After the sections on power comes one such study, analysed as real data would be.")
    caption = f"The leading test in {runs:,} simulated studies"
    blocks += [_POWER, Table("power", caption, table, hidden=("runs",))]
    own = Report(findings, {"Power": blocks}, {"runs": tests})
    return _size_report(search, doubling, largest, analysis.stimuli_noun) + own
