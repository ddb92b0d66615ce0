"""The report of a speech-to-song study."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from synth.estimates import Estimate
from synth.learn.ratings import MIN_RATINGS
from synth.learn.statistics import feature_tests
from synth.plots.figure import BLUE
from synth.study.analysis.figures import boxes_figure, panel, scatter_figure
from synth.study.analysis.models import Predictions
from synth.study.analysis.report import Block, Opening, Picture, Report, Table, counted, tested
from synth.study.analysis.slopes import direction
from synth.study.tasks.illusion import clips as analysis
from synth.study.tasks.illusion.clips import THESIS_SCHEME, score_slope


def _ratings(
    trials: pd.DataFrame, demo: pd.DataFrame, clips: pd.DataFrame, subsets: dict[str, pd.Index]
) -> Report:
    boxes = {name: trials["rating"][trials["file"].isin(files)].to_numpy() for name, files in subsets.items()}
    findings = [
        f"{counted(len(trials), 'rating')} of {counted(len(clips), 'clip')} ({clips['listeners'].min()} to "
        f"{clips['listeners'].max()} each), with a mean of {trials['rating'].mean():.2f} on a scale of 0 to "
        "1."
    ]
    if len(demo):
        boxes["demonstration"] = demo["rating"].to_numpy()
        own = trials["listener"].map(demo.groupby("listener")["rating"].mean())
        above = ((trials["rating"] - own).groupby(trials["file"]).mean() > 0).sum()
        findings.append(
            f"The demonstration was rated {demo['rating'].mean():.2f}; {counted(above, 'clip')} had a "
            "higher mean from the same listeners."
        )
    blocks: list[Block] = [
        Picture(
            "ratings",
            "Final ratings (the thesis's Figure 6.2); ◆ is the mean.",
            boxes_figure(boxes, "Final rating"),
        ),
        f"A clip transforms if its rating is above the thesis's threshold. Only clips with {MIN_RATINGS} "
        "listeners or more are labelled. The mean of the top three ratings rises with the number of "
        "listeners, and its threshold was set for about eight, so look at the other schemes too.",
        Table("schemes", "Transforming clips under each scheme", analysis.scheme_table(clips)),
        Table("clips", "Each clip", clips.reset_index(), folded=True),
    ]
    return Report(findings, {"Ratings": blocks})


def _repetitions_figure(curve: pd.DataFrame) -> Figure:
    """The slider after each repetition, from the columns repetition, estimate, low and high."""
    figure, axes = panel(
        3, xlabel="Repetition", ylabel="Mean slider", ylim=(0, 1), xticks=curve["repetition"]
    )
    axes.fill_between(curve["repetition"], curve["low"], curve["high"], color=BLUE, alpha=0.18, linewidth=0)
    axes.plot(curve["repetition"], curve["estimate"], "o-", color=BLUE, markersize=4)
    return figure


def _repetitions(trials: pd.DataFrame, samples: pd.DataFrame, options: dict[str, Any]) -> Report:
    curve = analysis.by_repetition(trials, samples, options)
    caption = "The slider starts at 0. Intervals are 95%, over listeners' means."
    picture = Picture("repetitions", caption, _repetitions_figure(curve))
    return Report(sections={"Over the repetitions": [picture]}, data={"repetitions": curve})


def _opening(trials: pd.DataFrame, slopes: dict[str, Estimate]) -> Opening:
    name, first = next(iter(slopes.items()))
    verdict = direction(
        first,
        f"clips with higher scores from {name} sounded more like song",
        f"clips with higher scores from {name} sounded less like song",
        "the data are too few to test a model"
        if pd.isna(first.p)
        else f"{name} did not reliably predict the ratings",
    )
    rows = [(name, each.estimate, each.low, each.high, each.p) for name, each in slopes.items()]
    table = pd.DataFrame(rows, columns=["model", "rating_per_SD_of_score", "low", "high", "p"])
    mean = f"The mean rating was {trials['rating'].mean():.2f}, from 0 for speech to 1 for song"
    return Opening(f"{mean}, and {verdict}.", table)


def _models(
    trials: pd.DataFrame, clips: pd.DataFrame, predictions: Predictions, validation: pd.DataFrame
) -> Report:
    scores, heading = predictions.scores, "Do the models predict these ratings?"
    if scores.empty:
        return Report(
            ["No clip could be scored, so no model was validated."], {heading: [*predictions.notes]}
        )
    slopes = {name: score_slope(trials, scores[name]) for name in scores}
    findings = [
        f"Change in mean rating per SD of the score of {name}: {tested(slope)}."
        for name, slope in slopes.items()
    ]
    for row in validation[(validation["labels"] != "median") & (validation["subset"] == "all")].itertuples():
        interval = f"95% CI {row.low:.2f} to {row.high:.2f}; chance 0.5"
        result = f"balanced accuracy {row.balanced_accuracy:.2f} ({interval}), F1 {row.f1:.2f}"
        findings.append(
            f"By their {row.labels} rating, {row.transforming} of {counted(row.clips, 'clip')} transform; "
            + (f"{row.model} has {result}." if pd.notna(row.low) else "one label alone cannot test a model.")
        )
    known = {name: scores[name].dropna() for name in scores}
    panels = {name: (own.to_numpy(), clips.loc[own.index, "mean"].to_numpy()) for name, own in known.items()}
    slope_table = pd.DataFrame([{"model": name, **slope._asdict()} for name, slope in slopes.items()])
    blocks: list[Block] = [
        *predictions.notes,
        "This validates a model only if it was neither fitted nor chosen on these clips or their speakers.",
        Picture("scores", "One point for each clip.", scatter_figure(panels, "Model's score", "Mean rating")),
        Table("slopes", "Change in a clip's mean rating with one SD of the score", slope_table),
        Table(
            "validation", "The thesis's Table 6.2. A score above 0.5 predicts a transforming clip", validation
        ),
    ]
    if validation.empty:
        blocks.append(f"Table 6.2 needs clips that {MIN_RATINGS} listeners have rated; there are none yet.")
    return Report(
        findings, {heading: blocks}, {"scores": scores.reset_index(names="file")}, _opening(trials, slopes)
    )


def _features(clips: pd.DataFrame, features: pd.DataFrame) -> Report:
    labels = analysis.transforms(clips, THESIS_SCHEME)
    files = labels.index.intersection(features.index)
    if files.empty:
        return Report()
    ratings = clips.loc[files, THESIS_SCHEME].to_numpy()
    tests = feature_tests(
        features.loc[files].to_numpy(dtype=float), list(features), labels[files].to_numpy(), ratings
    )
    caption = "Transforming clips against the rest, and r with the top-three rating; q is the corrected p"
    hidden = ("shapiro_p", "t", "t_p", "mann_whitney_u")
    return Report(
        sections={"Features": [Table("features", caption, pd.DataFrame(tests), hidden, folded=True)]}
    )


def illusion_report(
    trials: pd.DataFrame, samples: pd.DataFrame, design: dict[str, Any], predictions: Predictions
) -> Report:
    """The analyses of ``trials``, whose practice trials are the demonstration."""
    demo, trials = trials[trials["practice"]], trials[~trials["practice"]]
    clips = analysis.clip_ratings(trials)
    groups = analysis.clip_groups(design["manifest"], clips.index)
    subsets = {"all": clips.index} | {
        name: files for members in groups.values() for name, files in members.items()
    }
    speakers = clips.index.to_series().map(
        lambda file: design["manifest"][file].get("speaker", "").casefold() or file
    )
    report = _ratings(trials, demo, clips, subsets) + _repetitions(trials, samples, design["trials"])
    if groups:
        table = Table(
            "groups", "Mann-Whitney tests of clips' mean ratings", analysis.group_tests(clips, groups)
        )
        report.sections["Groups of clips"] = [table]
    report.data["ratings"] = trials[trials.columns.intersection(["file", "listener", "rating", "speaker"])]
    validation = analysis.validation(clips, predictions.scores, subsets, speakers)
    return report + _models(trials, clips, predictions, validation) + _features(clips, predictions.features)
