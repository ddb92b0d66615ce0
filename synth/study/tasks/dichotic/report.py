"""The report of a dichotic study."""

from typing import Any

import pandas as pd

from synth.estimates import ALPHA
from synth.study.analysis.figures import intervals_figure, scatter_figure
from synth.study.analysis.report import Block, Opening, Picture, Report, Table, in_words, p_words, ranged
from synth.study.tasks.dichotic import attention
from synth.study.tasks.dichotic.figures import time_course_figure
from synth.study.tasks.dichotic.report_targets import level_labels, targets_report
from synth.study.tasks.dichotic.shift_model import (
    ADJUSTED,
    CONDITION,
    CONTRAST,
    COVARIATE,
    TOTAL,
    TREND,
    LeadingTest,
    leading_test,
)
from synth.study.tasks.dichotic.stimuli import POST_S, PRE_S
from synth.study.tasks.dichotic.targets import target_levels

_MODEL = (
    "The shift is the mean preference for the synthesised ear from 0.5 to 2.5 s after the onset, minus "
    "that in the 2 s before it. A shift of 0.1 takes preference from 0.5 to 0.6. The test is a linear "
    "mixed model (REML, Satterthwaite's degrees of freedom) with listeners and melodies as crossed random "
    "effects, in which a melody's effect may differ between conditions. Its conclusions therefore extend "
    "to new listeners and new melodies. d is the shift over the standard deviation of one listener's shift "
    "for one melody. With under about ten listeners in a condition, treat p as rough."
)
_LEAP = (
    "Mean leap is a covariate, and conditions can differ in it by design, so each effect is given twice. "
    "The total effect is that of the stimuli as they are, leaps included. The leap-adjusted effect is what "
    "remains if the synthesised melody leaps no more and no less than the original, by the slope found "
    "within conditions. A total effect with no adjusted effect means that this design cannot tell "
    "surprisal from leaps, not that surprisal does nothing. Rows marked “extrapolated” follow that slope "
    "beyond the leaps that were heard: trust them less than a comparison of conditions with like leaps, "
    "such as short vs matched."
)
_NO_LEAP = (
    "There is no leap-adjusted effect. It needs a condition that can be tested, melodies that differ in "
    "leap, and the manifest's mean_leap_original and mean_leap_synth."
)


def _verdict(row: Any) -> str:
    if row.p_holm >= ALPHA:
        return "no reliable slope" if row.kind == TREND else "no reliable shift"
    if row.kind == TREND:
        return f"the shift {'grows' if row.estimate > 0 else 'shrinks'} with surprisal"
    if row.kind == CONDITION:
        return f"attention shifts to the {'synthesised' if row.estimate > 0 else 'original'} ear"
    return f"the first shifts {'more' if row.estimate > 0 else 'less'} towards the synthesised ear"


def _findings(effects: pd.DataFrame) -> list[str]:
    adjusted = {(row.kind, row.term): row for row in effects[effects["effect"] == ADJUSTED].itertuples()}
    totals, findings = effects[effects["effect"] == TOTAL], []
    unclear = (totals["kind"] == CONTRAST) & (totals["p_holm"] >= ALPHA)
    for row in totals[~unclear].itertuples():
        if pd.isna(row.p):
            mean = "no data" if pd.isna(row.estimate) else f"mean shift {row.estimate:+z.3f}, {row.note}"
            findings.append(f"{row.term}: {mean}.")
            continue
        text = f"{row.term}: {_verdict(row)}, {ranged(row)}, d = {row.d:z.2f}, Holm {p_words(row.p_holm)}."
        if other := adjusted.get((row.kind, row.term)):
            text += f" Adjusted for leap: {ranged(other)}{', ' + other.note if other.note else ''}."
        findings.append(text)
    if unclear.any():
        findings.append(
            f"No reliable difference after Holm's correction: {'; '.join(totals['term'][unclear])}."
        )
    return findings


def _opening(effects: pd.DataFrame) -> Opening:
    shifts = effects[(effects["effect"] == TOTAL) & (effects["kind"] == CONDITION)]
    reliable, clauses = shifts[shifts["p_holm"] < ALPHA], []
    for ear, own in (("synthesised", reliable["estimate"] > 0), ("original", reliable["estimate"] < 0)):
        if own.any():
            clauses.append(f"to the {ear} melody in {in_words(reliable['term'][own])}")
    unclear = shifts["term"][shifts["p_holm"] >= ALPHA]
    if clauses:
        rest = f", but not reliably in {in_words(unclear)}" if len(unclear) else ""
        sentence = f"Attention shifted {', and '.join(clauses)}{rest}."
    elif len(unclear):
        sentence = f"No reliable shift of attention was found in {in_words(unclear)}."
    else:
        sentence = "These data are too few, or too alike, to test whether attention shifts."
    table = shifts[["term", "estimate", "low", "high", "p_holm"]]
    return Opening(sentence, table.rename(columns={"term": "condition", "estimate": "shift"}))


def _leading(test: LeadingTest, labels: dict[str, str]) -> list[Block]:
    shifts = test.effects[(test.effects["effect"] != COVARIATE) & test.effects["estimate"].notna()]
    return [
        _MODEL,
        _LEAP if (shifts["effect"] == ADJUSTED).any() else _NO_LEAP,
        Picture(
            "effects",
            "Shifts and their differences, with 95% intervals.",
            intervals_figure(shifts.replace({"term": labels}), "Shift in preference for the synthesised ear"),
        ),
        Table(
            "effects",
            "The mixed model. Holm's correction is over the conditions, or over their differences",
            test.effects,
            hidden=("kind",),
        ),
        Table("variation", "Standard deviations of the shift", test.variation, folded=True),
    ]


def _gain(melodies: pd.DataFrame, levels: pd.DataFrame) -> list[Block]:
    known = melodies.dropna(subset="gain_bits")
    if known.empty:
        return ["The manifest gives no gain_bits."]
    on_target = levels.index[levels["missed"] == 0]
    known = known[~known["condition"].isin(on_target)]
    if known.empty:
        return ["The melodies of a target that was reached share one gain, so compare the levels instead."]
    panels = {
        name: (own["gain_bits"].to_numpy(), own["post"].to_numpy())
        for name, own in known.groupby("condition", sort=False)
    }
    figure = scatter_figure(panels, "Surprisal gain (bits)", "Preference after the onset", level=0.5)
    caption = "One point for each melody (the paper's Figure 4b). Gains at different D are not comparable."
    lines = Table("gain", "The lines; the estimate is preference per bit", attention.gain_lines(known))
    return [Picture("gain", caption, figure), lines]


def dichotic_report(trials: pd.DataFrame, samples: pd.DataFrame, conditions: list[str]) -> Report:
    """The analyses of ``trials``, with the conditions in the order given."""
    trials = trials.sort_values("condition", key=lambda names: names.map(conditions.index), kind="stable")
    cursor, times = attention.aligned(trials, samples)
    trials = trials.assign(leap=attention.leap_change(trials), gain_bits=attention.gain_bits(trials))
    trials = attention.with_windows(trials, cursor, times)
    test, levels = leading_test(trials, conditions), target_levels(trials, conditions)
    targets, labels = targets_report(levels, test.effects), level_labels(levels)
    curves, melodies = attention.time_course(trials, cursor, times), attention.by_melody(trials)
    sections: dict[str, list[Block]] = {
        "Does attention shift at the onset?": _leading(test, labels),
        **targets.sections,
        "Time course": [
            Picture(
                "time_course",
                "Mean preference (the paper's Figure 3): 1 is the synthesised ear and 0 the original. The "
                "95% intervals allow for both listeners and melodies, and need two of each. Grey marks the "
                "windows.",
                time_course_figure(curves.replace({"condition": labels}), (PRE_S, POST_S)),
            )
        ],
        "Instrument and ear bias": [
            "Before the onset both ears hear the same notes, so a share of attention other than 0.5 is a "
            "bias. Counterbalancing keeps it out of the shift.",
            Table("biases", "Listeners' shares before the onset, against 0.5", attention.biases(trials)),
        ],
        "Preference against surprisal gain": _gain(melodies, levels),
        "The paper's t-tests": [
            "These are for comparison with the paper. Each ignores the variation of either melodies or "
            "listeners, so it finds effects too easily.",
            Table(
                "paper_tests", "Two-sided t-tests, uncorrected", attention.paper_tests(trials), folded=True
            ),
        ],
    }
    heard = ["listener", "trial", "condition", "melody", "file", "synth_ear", "synth_instrument"]
    measured = trials.reindex(columns=[*heard, "gain_bits", "leap", "pre", "post", "shift"])
    data = {"trials": measured, "melodies": melodies, "time_course": curves}
    return Report(targets.findings + _findings(test.effects), sections, data, _opening(test.effects))
