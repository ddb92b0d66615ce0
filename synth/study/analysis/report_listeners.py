"""The part of every report that says who took part and who was left out."""

import pandas as pd

from synth.study.analysis.exclusions import Screened
from synth.study.analysis.report import Block, Report, Table, counted

_ANONYMOUS = [
    "listener",
    "condition",
    "status",
    "trials_planned",
    "trials_done",
    "languages",
    "included",
    "reason",
]


def listeners_report(screened: Screened) -> Report:
    """Counts and exclusions. Recruiters' ids stay out, so that the report can be shared."""
    people, exclusions = screened.participants, screened.exclusions
    whole = exclusions["trial"].isna()
    reasons = [f"{reason} ({count})" for reason, count in exclusions["reason"][whole].value_counts().items()]
    finding = f"{people['included'].sum():,} of {counted(len(people), 'listener')} analysed"
    finding += f", with {counted(int((~screened.trials['practice']).sum()), 'trial')}."
    if reasons:
        finding += f" Left out: {'; '.join(reasons)}."
    if not whole.all():
        finding += (
            f" Also left out: {counted(int((~whole).sum()), 'trial')} with an interruption or a reload."
        )
    findings = [finding]
    if not people["included"].any():
        findings.append("Nobody is left to analyse. For a pilot, lower the share of trials needed.")

    counts = pd.DataFrame(
        {
            "consented": 1,
            "finished": people["completed"],
            "left_out": ~people["included"],
            "analysed": people["included"],
        }
    )
    counts = counts.groupby(people["condition"].replace("", "all"), sort=False).sum().reset_index()
    blocks: list[Block] = [Table("listener_counts", "Listeners", counts)]
    if exclusions.empty:
        blocks.append("No listener and no trial was left out.")
    blocks.append(Table("exclusions", "Left out; a row without a trial is a whole listener", exclusions))
    return Report(findings, {"Listeners and exclusions": blocks}, {"listeners": people[_ANONYMOUS]})
