"""The report of an intonation study: the paper's sections 2.4, 3 and 4.4.2."""

from itertools import combinations

import numpy as np
import pandas as pd

from synth.estimates import Estimate, correlation
from synth.intonation import analysis
from synth.intonation.analysis import Consistency, Difference, Judgements
from synth.study.analysis.figures import boxes_figure, scatter_figure
from synth.study.analysis.groups import Groups
from synth.study.analysis.models import Predictions
from synth.study.analysis.report import Block, Opening, Picture, Report, Table, p_words, tested
from synth.study.analysis.slopes import direction
from synth.study.tasks.intonation.distances import distance_scores, distance_slope, pair_distances

_IDENTICAL = (
    "Identical pairs only check the listeners. At no distance and the top of the scale, they would make any "
    "measure or model correlate with the answers, so lines, components, correlations and errors are over "
    "differing pairs. “r with identical” is for comparison with the paper, and is no evidence of an effect."
)


def _compared(result: Difference, first: str, second: str) -> str:
    if not all(result.counts):
        return f"there are no {second if result.counts[0] else first} yet."
    means = f"{result.means[0]:.2f} for {first}, {result.means[1]:.2f} for {second}"
    return f"{means} ({result.test}, {p_words(result.p)})."


def _capability(answers: Judgements, steady: Consistency, groups: Groups) -> Report:
    identical, same = analysis.identical_effect(answers), answers.identical
    findings = [
        f"Similarity: {_compared(identical, 'identical pairs', 'differing pairs')}",
        f"SD of answers: {_compared(steady.difference, 'repeated pairs', 'random sets')}",
    ]
    differences = {"similarity: identical, differing": identical, "SD: repeated, random": steady.difference}
    for column, members in groups.items():
        for a, b in combinations(members, 2):
            both = analysis.consistency(answers[np.isin(answers.listener, members[a] + members[b])])
            differences[f"SD by {column}: {a}, {b}"] = analysis.group_effect(both, members[a])
    tests = pd.DataFrame(
        [
            (name, *each.means, *each.counts, each.test, each.statistic, each.p)
            for name, each in differences.items()
        ],
        columns=["comparison", "first_mean", "second_mean", "first_n", "second_n", "test", "statistic", "p"],
    )
    boxes = {"identical": answers.similarity[same], "differing": answers.similarity[~same]}
    blocks: list[Block] = [
        "Each listener's answers are scaled to run from 0 to 1. As in the paper, these tests count each "
        "answer or each repeated pair as independent, so their p-values describe these listeners, not "
        "listeners in general.",
        Picture(
            "identical", "The paper's Figure 1; ◆ is the mean.", boxes_figure(boxes, "Perceived similarity")
        ),
    ]
    if len(steady.repeated):
        figure = boxes_figure(
            {"repeated": steady.repeated, "random": steady.random}, "SD of one listener's answers"
        )
        blocks.append(Picture("consistency", "The paper's Figure 2.", figure))
    blocks += [
        Table("tests", "The tests of the paper's section 2.4", tests),
        Table("consistency", "Each listener's consistency", pd.DataFrame(steady.listeners), folded=True),
    ]
    return Report(findings, {"Can listeners judge similarity?": blocks})


def _opening(slope: Estimate) -> Opening:
    sentence = direction(
        slope,
        "Listeners heard two contours as less alike the further apart they were in pitch.",
        "Listeners heard two contours as more alike the further apart they were in pitch.",
        "These data are too few to test whether ratings follow the distance in pitch between two contours."
        if pd.isna(slope.p)
        else "Listeners' ratings did not reliably follow the distance in pitch between two contours.",
    )
    row = ("perceived distance, per SD of Euclidean distance", slope.estimate, slope.low, slope.high, slope.p)
    return Opening(sentence, pd.DataFrame([row], columns=["change_in", "estimate", "low", "high", "p"]))


def _distances(trials: pd.DataFrame, answers: Judgements, distances: pd.DataFrame) -> Report:
    slope = distance_slope(trials, distance_scores(trials, distances))
    related = analysis.distance_analysis(distances.to_numpy(), answers)
    perceived, differing = 1 - answers.similarity, ~answers.identical
    table = pd.DataFrame(
        {
            "r": related.r,
            "p": related.p,
            "r_differing": related.r,
            "r_with_identical": related.r_with_identical,
        }
    )
    components = pd.DataFrame(related.components, columns=["variance", "group", "weight"])
    components.insert(0, "component", components.index + 1)
    points = {"": (distances["contour_euclidean"].to_numpy()[differing], perceived[differing])}
    blocks: list[Block] = [
        "The leading test takes each listener's own slope of perceived on Euclidean distance, over "
        "differing pairs and in heights of the answer field, and tests the mean slope. Every listener "
        "hears other pairs, so it extends to new listeners and new pairs.",
        _IDENTICAL,
        Table(
            "slopes", "Change in perceived distance with one SD of Euclidean distance", pd.DataFrame([slope])
        ),
        Picture(
            "distance",
            "One point for each answer to a differing pair.",
            scatter_figure(points, "Euclidean distance (semitones RMS)", "Perceived distance"),
        ),
        Table(
            "distances",
            "The paper's Table 1, over differing pairs",
            table.reset_index(names="measure"),
            hidden=("r_differing",),
        ),
        Table(
            "components",
            f"Principal components over differing pairs, which together reach r = {related.regression_r:.2f}",
            components,
        ),
    ]
    findings = [f"Change in perceived distance per SD of Euclidean distance: {tested(slope)}."]
    return Report(findings, {"Physical and perceived distance": blocks}, opening=_opening(slope))


def _models(answers: Judgements, steady: Consistency, predictions: Predictions) -> Report:
    heading, kept = "Do the models predict these ratings?", ~np.isin(answers.listener, steady.inconsistent)
    findings = []
    if steady.inconsistent:
        findings.append(
            "Left out of the models' validation only, since they answered repeated pairs no more alike than "
            f"chance: {', '.join(steady.inconsistent)}."
        )
    if not kept.any():
        return Report(findings, {heading: ["No consistent listener is left to validate a model on."]})
    rated, differing = answers.similarity[kept], ~answers.identical[kept]
    scores = {name: own.to_numpy()[kept] for name, own in predictions.scores.items()}
    errors = {name: np.abs(own - rated)[differing] for name, own in scores.items()}
    agreement = {name: correlation(own[differing], rated[differing])[0] for name, own in scores.items()}
    humans = analysis.compare_with_humans(
        steady.repeated[~np.isin(steady.listener, steady.inconsistent)], errors
    )
    table = pd.DataFrame(
        {
            "model": name,
            "answers": int(differing.sum()),
            "r": agreement[name],
            "r_differing": agreement[name],
            "mean_error": humans.mean_error[name],
            "human_error": humans.mean_error["human"],
            "p_against_human": humans.post_hoc.get(f"human vs {name}", np.nan),
            "r_with_identical": correlation(own, rated)[0],
        }
        for name, own in scores.items()
    )
    findings += [
        f"{row.model}: r = {row.r:.2f} with single answers to differing pairs, "
        f"mean error {row.mean_error:.2f}."
        for row in table.dropna(subset="r").itertuples()
    ]
    blocks: list[Block] = [
        *predictions.notes,
        "This validates a model only if it was not fitted on these answers. Human error is the standard "
        "deviation of a listener's answers to a repeated pair, and the test is Tukey and Kramer's.",
        Table("validation", "The paper's section 4.4, over differing pairs", table, hidden=("r_differing",)),
    ]
    return Report(findings, {heading: blocks})


def intonation_report(trials: pd.DataFrame, predictions: Predictions, groups: Groups) -> Report:
    """The analyses of ``trials``, which hold no practice. ``groups`` names sets of listeners to compare."""
    answers = analysis.judgements(
        trials["listener"], trials["a"], trials["b"], trials["rating"], trial=trials["trial"]
    )
    steady, distances = analysis.consistency(answers), pair_distances(trials)
    report = _distances(trials, answers, distances) + _capability(answers, steady, groups)
    ratings = trials[["listener", "trial", "a", "b", "subset", "pair", "rating"]]
    report.data["ratings"] = ratings
    report.data["trials"] = ratings.assign(similarity=answers.similarity, previous=answers.previous).join(
        [distances, predictions.scores.add_prefix("model_")]
    )
    return report + _models(answers, steady, predictions)
