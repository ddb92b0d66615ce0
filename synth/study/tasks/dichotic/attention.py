"""Dichotic responses as preference for the synthesised ear, and the analyses of the paper's section 4.

Preference is 1 on the synthesised ear, 0 on the original and 0.5 in the middle. Times count from the onset.
"""

from itertools import combinations

import numpy as np
import pandas as pd

from synth.arrays import Floats
from synth.estimates import Estimate, line, margin, one_sample, welch
from synth.study.analysis.traces import sampled
from synth.study.tasks.dichotic import STEP_S
from synth.study.tasks.dichotic.stimuli import POST_S, PRE_S

NO_PREFERENCE = 0.5

#: The times that the analysis looks at, where the sounds are that long.
TIMES: Floats = np.linspace(-8, 8, round(16 / STEP_S) + 1).round(3) + 0.0


def aligned(trials: pd.DataFrame, samples: pd.DataFrame) -> tuple[Floats, Floats]:
    """Each trial's cursor (-1 left, 1 right; NaN past its end), and the times that every sound spans.

    Time 0 is the first sample at or after the onset, so a window holds exactly the samples inside it.
    Half precision holds the three values exactly, but is too coarse to add them in.
    """
    onsets = trials["onset_s"].to_numpy(dtype=float)
    start, end = -onsets.min() - STEP_S, (trials["duration_s"] - onsets).min() + STEP_S
    times = TIMES[(start <= TIMES) & (end >= TIMES)]
    first, steps = np.ceil(onsets / STEP_S - 1e-6).astype(np.int16), (times / STEP_S).round().astype(np.int16)
    return sampled(trials, samples, np.add.outer(steps, first), np.float16), times


def synth_side(trials: pd.DataFrame) -> Floats:
    """The cursor's value on the synthesised ear: -1 or 1."""
    return np.where(trials["synth_ear"] == "right", 1.0, -1.0)


def preference(trials: pd.DataFrame, cursor: Floats) -> Floats:
    """Cursor values, a row for each trial, recoded towards the synthesised ear."""
    return (1 + cursor * synth_side(trials)[:, None]) / 2


def leap_change(trials: pd.DataFrame) -> pd.Series:
    """Mean leap in semitones, synthesised minus original. NaN where the manifest does not say."""
    return _numbers(trials, "mean_leap_synth") - _numbers(trials, "mean_leap_original")


def gain_bits(trials: pd.DataFrame) -> pd.Series:
    """The gain in surprisal that each stimulus reached. NaN where the manifest does not say."""
    return _numbers(trials, "gain_bits")


def _numbers(trials: pd.DataFrame, column: str) -> pd.Series:
    return pd.to_numeric(trials.reindex(columns=[column])[column], errors="coerce")


def with_windows(trials: pd.DataFrame, cursor: np.ndarray, times: Floats) -> pd.DataFrame:
    """``trials`` with the mean preference ``pre`` and ``post`` onset, and the ``shift`` between them."""
    means = [
        np.nanmean(cursor[:, (times >= start) & (times < end)], axis=1, dtype=np.float64)
        for start, end in (PRE_S, POST_S)
    ]
    pre, post = preference(trials, np.column_stack(means)).T
    return trials.assign(pre=pre, post=post, shift=post - pre)


def _crossed_margin(cells: pd.DataFrame) -> Floats:
    """Half a 95% interval of each column's mean, with rows clustered by listener and by melody at once."""
    shares = (cells - cells.mean()) / len(cells)
    totals = [shares.groupby(level=level).sum().to_numpy() for level in ("listener", "melody")]
    fewest = min(map(len, totals))
    if fewest < 2:
        return np.full(cells.shape[1], np.nan)
    listeners, melodies, rows = (len(t) * t.var(axis=0, ddof=1) for t in (*totals, shares.to_numpy()))
    return margin(np.sqrt(np.max([listeners + melodies - rows, listeners, melodies], axis=0)), fewest - 1)


def time_course(trials: pd.DataFrame, cursor: Floats, times: Floats) -> pd.DataFrame:
    """Figure 3: each condition's mean preference with 95% intervals, over the time that all trials share."""
    shared = np.isfinite(cursor).all(axis=0)
    curves = []
    for condition in trials["condition"].unique():
        rows = (trials["condition"] == condition).to_numpy()
        keys = pd.MultiIndex.from_frame(trials.loc[rows, ["listener", "melody"]])
        heard = pd.DataFrame(preference(trials[rows], cursor[np.ix_(rows, shared)]), keys, copy=False)
        own = heard.groupby(keys.names, sort=False).mean()
        mean, half = own.mean().to_numpy(), _crossed_margin(own)
        columns = {"time_s": times[shared], "preference": mean, "low": mean - half, "high": mean + half}
        curves.append(pd.DataFrame({"condition": condition, **columns}))
    return pd.concat(curves, ignore_index=True)


def _table(rows: list[tuple], keys: list[str]) -> pd.DataFrame:
    return pd.DataFrame([(*row[:-1], *row[-1]) for row in rows], columns=[*keys, *Estimate._fields])


def paper_tests(trials: pd.DataFrame) -> pd.DataFrame:
    """The paper's t-tests. It does not say whether its unit is the listener or the melody, so both are."""
    rows = []
    for unit, plural in (("listener", "listeners"), ("melody", "melodies")):
        means = {
            condition: own.groupby(unit)[["pre", "post", "shift"]].mean()
            for condition, own in trials.groupby("condition", sort=False)
        }
        for test, column, null in (
            ("before the onset, against 0.5", "pre", NO_PREFERENCE),
            ("after the onset, against 0.5", "post", NO_PREFERENCE),
            ("after minus before, paired", "shift", 0),
        ):
            rows += [(plural, test, name, one_sample(own[column], null)) for name, own in means.items()]
        rows += [
            (plural, "after the onset, unpaired", f"{a} vs {b}", welch(means[a]["post"], means[b]["post"]))
            for a, b in combinations(means, 2)
        ]
    return _table(rows, ["means_of", "test", "term"])


def biases(trials: pd.DataFrame) -> pd.DataFrame:
    """The share of attention on the right ear and on one instrument before the onset, by listeners' means.

    ``paper_p`` is the paper's unpaired test: trials with the synthesised melody there against the rest.
    """
    instrument = trials["synth_instrument"].max()
    rows = []
    for towards, there in (
        (instrument, trials["synth_instrument"] == instrument),
        ("right ear", trials["synth_ear"] == "right"),
    ):
        shares = trials.assign(there=there, share=trials["pre"].where(there, 1 - trials["pre"]))
        for name, own in shares.groupby("condition", sort=False):
            pooled = welch(own["pre"][own["there"]], own["pre"][~own["there"]])
            means = own.groupby("listener")["share"].mean()
            rows.append((towards, name, pooled.p, one_sample(means, NO_PREFERENCE)))
    return _table(rows, ["towards", "condition", "paper_p"])[
        ["towards", "condition", *Estimate._fields, "paper_p"]
    ]


def by_melody(trials: pd.DataFrame) -> pd.DataFrame:
    """Each stimulus's gain, change in leap and mean responses."""
    groups = trials.assign(gain_bits=gain_bits(trials)).groupby(["condition", "melody"], sort=False)
    means = groups[["gain_bits", "leap", "pre", "post", "shift"]].mean()
    return means.assign(listeners=groups["listener"].nunique()).reset_index()


def gain_lines(melodies: pd.DataFrame) -> pd.DataFrame:
    """Figure 4b: preference after the onset against gain. Conditions stay apart, as their D differs."""
    rows = []
    for name, own in melodies.groupby("condition", sort=False):
        slope, r = line(own["gain_bits"], own["post"])
        rows.append((name, len(own), r, r * r, slope))
    return _table(rows, ["condition", "melodies", "r", "r_squared"])
