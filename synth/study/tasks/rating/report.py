"""The report of a rating study: a mixed model for each question."""

from typing import Any

import numpy as np
import pandas as pd

from synth.estimates import ALPHA, estimate, holm
from synth.parallel import one_thread
from synth.study.analysis.report import Block, Opening, Picture, Report, Table, p_words, tested
from synth.study.tasks.rating.design import cell_name, level_name
from synth.study.tasks.rating.figures import course_figure, means_figure
from synth.study.tasks.rating.outcomes import Outcome, outcomes_of
from synth.study.tasks.rating.section import RatingTrials
from synth.study.tasks.rating.terms import MEAN, Design, Fitted, Layout
from synth.study.tidy import StudyTables

_METHOD = (
    "Each question has a linear mixed model, fitted by REML, with listeners and melodies as crossed random "
    "effects. Both have intercepts, and independent slopes for every term that varies within them. Degrees "
    "of freedom are Satterthwaite's. Estimates are on the question's own scale; for an option, they are "
    "shares of the trials. A linear trend is the change from the lowest level to the highest. A quadratic "
    "one is how far those ends lie above the middle, so an inverted U is negative. Each term is averaged "
    "over the other factors. Holm's correction is over the tests of one question."
)
_ESTIMATE = ["estimate", "se", "low", "high", "t"]


class _Modelled:
    """One outcome, on the trials that have an answer to it."""

    def __init__(self, outcome: Outcome, trials: pd.DataFrame, design: Design) -> None:
        values = outcome.of(trials[outcome.question.name]).dropna()
        self.outcome, self.values, self.layout = outcome, values, Layout(design, trials.loc[values.index])
        with one_thread():
            self.fitted: Fitted | None = self.layout.fit(values.to_numpy())

    def tests(self) -> list[dict[str, Any]]:
        if not self.fitted or not self.layout.design.levels:
            return []
        tests = self.fitted.tests(middle=0)
        tests.loc[tests["effects"] > 1, _ESTIMATE] = np.nan
        return list(tests.assign(family=self.outcome.question.name).to_dict("records"))

    def means(self) -> pd.DataFrame:
        """Each cell's mean by the model or, without one, its plain mean."""
        cells, answers = self.layout.design.cells, self.values.groupby(self.layout.cells)
        plain = answers.mean().reindex(cells.index)
        means = self.fitted.means() if self.fitted else pd.DataFrame(map(estimate, plain))
        counts = answers.size().reindex(cells.index, fill_value=0)
        return means[["estimate", "se", "low", "high"]].assign(answers=counts)

    def caveat(self) -> str | None:
        if not self.fitted:
            return f"{self.outcome.name} has no model: {self.layout.shortfall or 'its answers do not vary'}."
        if "melody" not in self.layout.groupings:
            return f"With one melody a cell, the results for {self.outcome.name} hold for these sounds only."
        return None


def _cell_names(design: Design) -> list[str]:
    cells = design.cells.to_numpy(dtype=object)
    if len(design.levels) == 1:
        return [level_name(level) for (level,) in cells]
    return [cell_name(list(design.levels), cell) or "all" for cell in cells]


def _stacked(models: list[_Modelled], rows_of: Any) -> pd.DataFrame:
    return pd.DataFrame(
        [{"question": model.outcome.name} | row for model in models for row in rows_of(model)]
    )


def _finding(row: Any) -> str:
    result = (
        tested(row) if row.effects == 1 else f"F({row.effects}, {row.df:.0f}) = {row.f:.2f}, {p_words(row.p)}"
    )
    return f"{row.question}, {row.term} ({row.meaning}): {result}; after Holm, {p_words(row.p_holm)}."


def _plainly(row: Any, design: Design) -> str:
    """What one test found, without its statistics."""
    factors = next(term.factors for term in design.terms if term.name == row.term)
    if len(factors) > 1:
        return f"showed an interaction of {' and '.join(factors)}"
    if row.meaning == "linear":
        return f"{'rose' if row.estimate > 0 else 'fell'} with {factors[0]} (by {abs(row.estimate):.2f})"
    if row.meaning == "quadratic":
        return f"curved {'down' if row.estimate < 0 else 'up'}wards over {factors[0]}"
    if len(levels := design.levels[factors[0]]) == 2:
        lower, higher = levels if row.estimate > 0 else levels[::-1]
        return f"was higher for {higher} than for {lower} (by {abs(row.estimate):.2f})"
    return f"differed between the levels of {factors[0]}"


def _opening(effects: pd.DataFrame, means: pd.DataFrame, design: Design) -> Opening:
    if effects.empty:
        overall = "; ".join(f"{row.question} {row.estimate:.2f}" for row in means.head(4).itertuples())
        sentence = (
            "The answers allow no test of the factors."
            if design.levels
            else f"The mean answers were: {overall}."
        )
        return Opening(sentence, means[["question", "cell", "estimate", "low", "high"]].head(8))
    strongest = effects.loc[effects["p_holm"].nsmallest(8).index]
    clear = effects[effects.index.isin(strongest.index[:4]) & (effects["p_holm"] < ALPHA)]
    clauses = [
        f"{question} {' and '.join(dict.fromkeys(_plainly(row, design) for row in own.itertuples()))}"
        for question, own in clear.groupby("question", sort=False)
    ]
    more = " Further effects are listed below." * bool((effects["p_holm"] < ALPHA).sum() > len(clear))
    sentence = (
        f"In these answers, {'; '.join(clauses)}.{more}"
        if clauses
        else "No factor had a clear effect on any answer."
    )
    return Opening(
        sentence, strongest.sort_index()[["question", "term", "estimate", "low", "high", "p_holm"]]
    )


def _with_slider(
    trials: pd.DataFrame, samples: pd.DataFrame, name: str, design: Design
) -> tuple[pd.DataFrame, list[Block]]:
    """``trials`` with the slider's mean over each as the column ``name``, and its course in each cell."""
    keys = pd.MultiIndex.from_frame(trials[["listener", "trial"]])
    row = keys.get_indexer(pd.MultiIndex.from_frame(samples[["listener", "trial"]]))
    samples, row = samples[row >= 0], row[row >= 0]
    cells = pd.Categorical.from_codes(design.cell_numbers(trials)[row], _cell_names(design))
    course = samples.groupby([cells, "time_s"], observed=True)["value"].agg(mean="mean", trials="size")
    course = course.rename_axis(["cell", "time_s"]).reset_index()
    courses = {cell: own.set_index("time_s")["mean"] for cell, own in course.groupby("cell", observed=True)}
    blocks: list[Block] = [
        f"The model of {name} is of the slider's mean over each sound.",
        Picture("course", "The slider's mean, of the sounds still playing", course_figure(courses, name)),
        Table("course", "The mean slider at each moment", course, folded=True),
    ]
    return trials.assign(**{name: samples["value"].groupby(row).mean().to_numpy()}), blocks


def _effects_table(effects: pd.DataFrame) -> Table:
    if (effects["effects"] == 1).all():
        return Table("effects", "Each term's test", effects, hidden=("se", "f", "effects", "per_unit"))
    caption = "Each term's test; the two degrees of freedom of F are under effects and df"
    return Table("effects", caption, effects, hidden=("se", "t", "per_unit"))


def _by_sound(models: list[_Modelled], trials: pd.DataFrame) -> pd.DataFrame:
    """The plain mean of each sound, for choosing stimuli."""
    summary = {"answers": "size", "mean": "mean", "sd": "std"}
    return _stacked(
        models,
        lambda model: model.values.groupby(trials["file"]).agg(**summary).reset_index().to_dict("records"),
    )


def rating_report(trials: pd.DataFrame, tables: StudyTables, options: RatingTrials, design: Design) -> Report:
    """The report on the rated ``trials``, with neither practice nor catch trials among them."""
    sections: dict[str, list[Block]] = {}
    if slider := options.while_listening:
        trials, sections["While listening"] = _with_slider(trials, tables.samples, slider.name, design)
    models = [_Modelled(outcome, trials, design) for each in options.asked for outcome in outcomes_of(each)]
    if not models:
        return Report(["Typed text is not analysed. It is in the trials of synth study export."])

    effects = _stacked(models, _Modelled.tests)
    cells = pd.DataFrame({"cell": _cell_names(design)})
    means = _stacked(models, lambda model: cells.join(model.means()).to_dict("records"))
    fitted = [model for model in models if model.fitted]
    differences = _stacked(fitted, lambda model: model.fitted.differences())
    spreads = _stacked(fitted, lambda model: model.fitted.spreads())

    findings, tests = [caveat for model in models if (caveat := model.caveat())], list[Block]([_METHOD])
    if len(effects):
        corrected = effects.groupby(effects.pop("family"))["p"].transform(holm)
        effects.insert(effects.columns.get_loc("p") + 1, "p_holm", corrected)
        findings += map(_finding, effects[effects["p"] < ALPHA].itertuples())
        findings.append(f"{(effects['p'] >= ALPHA).sum()} of the {len(effects)} tests have p ≥ {ALPHA:g}.")
        tests.append(_effects_table(effects))
    if len(differences):
        tests.append(Table("differences", "Differences between levels", differences, hidden=("se",)))
    if len(spreads):
        caption = f"Standard deviations of the random effects; {MEAN} is the intercept"
        tests.append(Table("spreads", caption, spreads, folded=True))

    pictures = [
        Picture(
            f"means_{number}",
            f"{model.outcome.name}: means with 95% intervals",
            means_figure(design, model.means(), model.outcome.name),
        )
        for number, model in enumerate(models, 1)
        if design.levels and len(model.values)
    ]
    sounds = Table("sounds", "The plain mean of each sound", _by_sound(models, trials), folded=True)
    by_cell: list[Block] = [*pictures, Table("means", "The mean of each cell", means), sounds]
    return Report(
        findings, {"Effects": tests, "Means": by_cell} | sections, opening=_opening(effects, means, design)
    )
