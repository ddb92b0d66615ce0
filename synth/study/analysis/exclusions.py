"""Who and what is left out of an analysis, and why. No rule looks at the direction of anyone's answers."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from synth.errors import SynthError
from synth.study.analysis.report import Block, Report, Table, counted
from synth.study.tasks import task_named
from synth.study.tidy import StudyTables

MIN_DONE = 0.5
_MIN_TRIALS_TO_VARY = 4
_TRIAL_FAULTS = {
    "interrupted": "the page was hidden or the sound stalled",
    "replayed": "was heard again after a reload",
}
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


@dataclass(frozen=True)
class Rules:
    """``min_done`` is the share of trials needed. ``exclude`` and ``keep`` name listeners."""

    min_done: float = MIN_DONE
    exclude: Sequence[str] = ()
    keep: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Screened:
    """``participants`` gains ``included`` and ``reason``. ``trials`` are the usable ones, practice too.

    ``exclusions`` has a row for each listener left out, whose ``trial`` is missing, and for each other trial.
    """

    participants: pd.DataFrame
    trials: pd.DataFrame
    exclusions: pd.DataFrame


def _named(people: pd.DataFrame, names: Sequence[str], option: str) -> pd.Series:
    for name in names:
        if not name or name not in {*people["listener"], *people["person"]}:
            raise SynthError(
                f"{option} cannot be {name!r}: name a listener such as p0001, or a recruiter's id"
            )
    return people["listener"].isin(names) | people["person"].isin(names)


def _unvarying(ranges: pd.DataFrame) -> pd.Index:
    answers = ranges.groupby("listener")
    same = (answers.size() >= _MIN_TRIALS_TO_VARY) & (answers["least"].min() == answers["most"].max())
    return same.index[same]


def screen(
    tables: StudyTables, rules: Rules, ranges: pd.DataFrame, failed: Mapping[str, Collection[str]]
) -> Screened:
    """Apply the rules in order. A listener's reason is the first that holds. See ``answer_ranges``.

    ``failed`` names the listeners who broke a task's own rules, under the reason for each.
    """
    people, trials = tables.participants, tables.trials
    by_hand, kept = _named(people, rules.exclude, "`exclude`"), _named(people, rules.keep, "`keep`")
    if (both := by_hand & kept).any():
        raise SynthError(
            f"{people['listener'][both].iloc[0]}: is named by both `exclude` and `keep`; drop one"
        )
    fault = _first({text: trials[column] for column, text in _TRIAL_FAULTS.items()})
    usable = trials["listener"][~trials["practice"] & (fault == "")]
    reasons = {
        "left out by the researcher": by_hand,
        "withdrew": people["status"] == "withdrawn",
        "had taken part before": people["repeat"] & ~kept,
        "failed the left/right check": _failed(people, "sides") & ~kept,
        "failed the headphone test": _failed(people, "huggins") & ~kept,
        **{reason: people["listener"].isin(names) & ~kept for reason, names in failed.items()},
        "has no usable trial": ~people["listener"].isin(usable),
        f"did under {100 * rules.min_done:g}% of the trials": (
            (people["trials_done"] / people["trials_planned"] < rules.min_done) & ~kept
        ),
        "gave the same response throughout": people["listener"].isin(_unvarying(ranges)) & ~kept,
    }
    reason = _first(reasons)
    people = people.assign(included=reason == "", reason=reason)

    theirs = trials["listener"].isin(people["listener"][people["included"]])
    left_out = [people[~people["included"]], trials.assign(reason=fault)[theirs & (fault != "")]]
    exclusions = pd.concat(
        [each.filter(["listener", "trial", "reason"]) for each in left_out], ignore_index=True
    )
    exclusions = exclusions[["listener", "trial", "reason"]].astype({"trial": "Int64"})
    return Screened(people, trials[theirs & (fault == "")].reset_index(drop=True), exclusions)


def usable_listeners(folder: Path, tables: StudyTables) -> pd.Series:
    """Whether each participant counts towards a target: all trials done, and no default rule against them."""
    people = tables.participants
    done = people["trials_done"] == people["trials_planned"]
    if not done.any():
        return done
    analysis = task_named(tables.task).analysis()(folder, [], {}, None)
    return done & analysis.screened(tables, Rules()).participants["included"]


def _first(reasons: dict[str, pd.Series]) -> pd.Series:
    """For each row, the first reason that holds, or no text."""
    holds = pd.DataFrame(reasons, dtype=bool)
    return holds.assign(**{"": True}).idxmax(axis=1).astype(str)


def _failed(people: pd.DataFrame, check: str) -> pd.Series:
    return (~people[f"{check}_passed"] & ~people["passed_checks"]).fillna(False).astype(bool)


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
