"""The thesis's section 6.2: ratings of clips, groups of clips, and how well models predict them."""

from collections.abc import Mapping
from itertools import combinations
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from synth.estimates import Estimate, holm, line, one_sample
from synth.learn.metrics import performance
from synth.learn.ratings import MIN_RATINGS, THRESHOLDS, aggregate
from synth.study.analysis.groups import MAX_GROUPS
from synth.study.analysis.slopes import standardised
from synth.study.analysis.traces import sampled
from synth.study.tasks.illusion import STEP_S

#: The labelling of Table 6.2.
THESIS_SCHEME = "top-three"


def clip_ratings(trials: pd.DataFrame) -> pd.DataFrame:
    """By file: the number of listeners, their standard deviation, and the rating under each scheme."""
    columns = [trials[name].tolist() for name in ("file", "listener", "rating")]
    schemes = {name: aggregate(*columns, aggregation=name) for name in THRESHOLDS}
    first = schemes[THESIS_SCHEME]
    ratings = {"listeners": first.listeners} | {name: each.ratings for name, each in schemes.items()}
    return pd.DataFrame(ratings, pd.Index(first.names, name="file")).assign(
        sd=trials.groupby("file")["rating"].std()
    )


def transforms(clips: pd.DataFrame, scheme: str) -> pd.Series:
    """Whether each clip with enough ratings is above the thesis's threshold for ``scheme``."""
    return clips.loc[clips["listeners"] >= MIN_RATINGS, scheme] > THRESHOLDS[scheme]


def scheme_table(clips: pd.DataFrame) -> pd.DataFrame:
    """How many clips each scheme calls transforming."""
    labels = {scheme: transforms(clips, scheme) for scheme in THRESHOLDS}
    rows = [(name, THRESHOLDS[name], len(own), own.sum(), own.mean()) for name, own in labels.items()]
    return pd.DataFrame(rows, columns=["scheme", "threshold", "clips", "transforming", "share"])


def clip_groups(manifest: Mapping[str, Mapping[str, str]], files: pd.Index) -> dict[str, dict[str, pd.Index]]:
    """For each manifest column with a few values, such as language: the files with each value."""
    table = pd.DataFrame(
        [{"folder": str(PurePosixPath(file).parent), **manifest[file]} for file in files], files
    ).drop(columns=["file", "duration_s"], errors="ignore")
    # Dutch and dutch are one value, spelt as it first was.
    table = table.apply(lambda cells: cells.groupby(cells.str.casefold()).transform("first"))
    return {
        column: {f"{column}: {value}": own.index for value, own in cells.groupby(cells)}
        for column, cells in table.mask(table == "").items()
        if 2 <= cells.nunique() <= min(MAX_GROUPS, cells.count() / 2)
    }


def group_tests(clips: pd.DataFrame, groups: dict[str, dict[str, pd.Index]]) -> pd.DataFrame:
    """Two-sided Mann-Whitney tests of clips' mean ratings, with Holm's correction within each column."""
    from scipy.stats import mannwhitneyu

    rows = []
    for members in groups.values():
        means = {name: clips.loc[files, "mean"] for name, files in members.items()}
        pairs = list(combinations(means, 2))
        p = [mannwhitneyu(means[a], means[b]).pvalue for a, b in pairs]
        rows += [
            (a, b, means[a].mean(), means[b].mean(), *ps)
            for (a, b), *ps in zip(pairs, p, holm(p), strict=True)
        ]
    return pd.DataFrame(rows, columns=["first", "second", "first_mean", "second_mean", "p", "p_holm"])


def by_repetition(trials: pd.DataFrame, samples: pd.DataFrame, options: Mapping[str, Any]) -> pd.DataFrame:
    """The slider as each repetition ends, with 95% intervals over listeners' means."""
    repetitions = np.arange(1, options["repetitions"] + 1)
    ends = np.outer(repetitions, trials["duration_s"] + options["pause_s"]) - options["pause_s"]
    sliders = pd.DataFrame(sampled(trials, samples, (ends / STEP_S).astype(int)), columns=repetitions)
    means = sliders.groupby(trials["listener"].to_numpy()).mean()
    rows = [(repetition, *one_sample(own.dropna())) for repetition, own in means.items()]
    return pd.DataFrame(rows, columns=["repetition", *Estimate._fields])[
        ["repetition", "estimate", "low", "high"]
    ]


def validation(
    clips: pd.DataFrame, scores: pd.DataFrame, subsets: Mapping[str, pd.Index], speakers: pd.Series
) -> pd.DataFrame:
    """Table 6.2, for each scheme, model and subset, on the clips that have enough ratings."""
    rows = []
    for scheme in sorted(THRESHOLDS, key=lambda name: name != THESIS_SCHEME):
        labels = transforms(clips, scheme)
        for subset, members in subsets.items():
            files = labels.index.intersection(members).intersection(scores.index)
            for model in scores if len(files) else []:
                result = performance(labels[files], scores.loc[files, model], groups=speakers[files].tolist())
                counts = (scheme, subset, model, result.count, result.positives)
                rows.append(
                    (
                        *counts,
                        result.balanced_accuracy,
                        *result.interval,
                        result.f1,
                        result.chance_f1,
                        result.auc,
                    )
                )
    names = ["labels", "subset", "model", "clips", "transforming", "balanced_accuracy", "low", "high"]
    return pd.DataFrame(rows, columns=[*names, "f1", "chance_f1", "auc"])


def score_slope(trials: pd.DataFrame, scores: pd.Series) -> Estimate:
    """Clips' mean ratings against a model's ``scores``, indexed by file. The clip is the unit."""
    means = trials.groupby("file")["rating"].mean()
    clips = pd.DataFrame({"score": standardised(scores), "rating": means}).dropna()
    return line(clips["score"], clips["rating"])[0]
