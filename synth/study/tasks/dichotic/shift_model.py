"""The leading test of a dichotic study: does attention shift to the synthesised ear at the onset?

The covariate is the change in mean leap, synthesised minus original. Conditions differ in leap by design, so
one model is read in two ways. The *total* effect is a condition's shift with the leaps that it really has.
The *leap-adjusted* effect follows the slope found within conditions to where the leaps equal the original's.
"""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from synth.arrays import Floats
from synth.estimates import estimate, holm
from synth.study.analysis.mixed import MixedFit, fit_mixed
from synth.study.tasks.dichotic.targets import target_levels, trend_obstacle, trend_weights

MIN_LISTENERS = 3
MIN_MELODIES = 3

TOTAL, ADJUSTED = "total", "leap-adjusted"
CONDITION, CONTRAST, TREND, COVARIATE = "condition", "contrast", "trend", "covariate"

_COVARIATES = {
    "leap": "mean leap, per semitone",
    "ear": "synthesised melody on the right",
    "instrument": "instrument assignment",
}
_COLUMNS = ["effect", "kind", "term", "estimate", "se", "low", "high", "t", "df", "p", "p_holm", "d", "note"]

#: A test's kind, its name, and its weights on the conditions.
Term = tuple[str, str, Floats]


@dataclass(frozen=True, eq=False)
class LeadingTest:
    """``effects`` has a row for each test, and ``variation`` the random effects' standard deviations.

    ``weights`` gives, for each test's kind and term, its weight on each condition that it involves.
    """

    effects: pd.DataFrame
    variation: pd.DataFrame
    weights: dict[tuple[str, str], dict[str, float]]


def cells_of(trials: pd.DataFrame) -> pd.DataFrame:
    """One row per listener and melody. Its two hearings are not independent, so they are averaged."""
    instruments = trials["synth_instrument"]
    coded = trials.assign(
        ear=(trials["synth_ear"] == "right") - 0.5, instrument=(instruments == instruments.max()) - 0.5
    )
    keys = ["condition", "listener", "melody"]
    return coded.groupby(keys, sort=False, observed=True)[["shift", *_COVARIATES]].mean().reset_index()


def _obstacle(cells: pd.DataFrame) -> str:
    if cells["listener"].nunique() < MIN_LISTENERS or cells["melody"].nunique() < MIN_MELODIES:
        return f"not tested: needs {MIN_LISTENERS} listeners and {MIN_MELODIES} melodies"
    return "" if cells["shift"].std() > 1e-9 else "not tested: the responses do not vary"


def _design(cells: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The conditions, and each covariate that is known, adds something and leaves melodies to vary."""
    groups, codes = cells.groupby("condition", observed=True), pd.Index(names).get_indexer(cells["condition"])
    centred = cells.assign(leap=cells["leap"] - groups["leap"].transform("mean"))
    spare = groups["melody"].nunique().sum() - 2 * len(names)
    design, labels = np.eye(len(names))[codes], [*range(len(names)), *_COVARIATES]
    for name in _COVARIATES:
        wider = np.column_stack([design, centred[name]])
        width = wider.shape[1]
        if width <= spare and np.isfinite(wider).all() and np.linalg.matrix_rank(wider, tol=1e-6) == width:
            design = wider
        else:
            labels.remove(name)
    return pd.DataFrame(design, columns=labels)


def _trend(names: list[str], levels: pd.DataFrame) -> list[Term]:
    if levels.empty or trend_obstacle(levels):
        return []
    weights = trend_weights(levels).reindex(names, fill_value=0).to_numpy()
    return [(TREND, "trend over targets, per bit reached", weights)]


def _terms(names: list[str], levels: pd.DataFrame) -> list[Term]:
    """Each condition, each difference of two, and any trend over the target ``levels``."""
    unit = dict(zip(names, np.eye(len(names)), strict=True))
    return [
        *((CONDITION, name, unit[name]) for name in names),
        *((CONTRAST, f"{a} vs {b}", unit[a] - unit[b]) for a, b in combinations(names, 2)),
        *_trend(names, levels),
    ]


def _tests(
    fit: MixedFit, cells: pd.DataFrame, names: list[str], terms: list[Term], columns: pd.Index
) -> list[dict]:
    variances = fit.variances.listener + fit.variances.residual + fit.variances.melody.diagonal()
    leap, least, most = (
        cells.groupby("condition", observed=True)["leap"].agg(["mean", "min", "max"]).loc[names].to_numpy().T
    )
    is_leap = columns == "leap"

    def row(effect: str, kind: str, term: str, weights: Floats, sd: float, note: str = "") -> dict:
        test = fit.contrast(weights)
        return dict(effect=effect, kind=kind, term=term, **test._asdict(), d=test.estimate / sd, note=note)

    rows = []
    for kind, term, weights in terms:
        involved = weights != 0
        padded, sd = np.pad(weights, (0, len(columns) - len(names))), math.sqrt(variances[involved].mean())
        rows.append(row(TOTAL, kind, term, padded, sd))
        if is_leap.any():
            aim = [0] if kind == CONDITION else []
            apart = max([*least[involved], *aim]) > min([*most[involved], *aim])
            adjusted = padded - is_leap * (weights @ leap)
            rows.append(row(ADJUSTED, kind, term, adjusted, sd, "extrapolated" if apart else ""))
    return rows + [
        row(COVARIATE, COVARIATE, _COVARIATES[name], 1.0 * (columns == name), math.nan)
        for name in columns[len(names) :]
    ]


def leading_test(trials: pd.DataFrame, conditions: list[str]) -> LeadingTest:
    """Test each condition's shift against zero, and every two conditions against each other.

    ``trials`` has the columns listener, condition, melody, synth_ear, synth_instrument, leap and shift, and
    for targets gain_bits. A condition with too few data gets its plain mean and a note. ``p_holm`` corrects
    within each effect and kind. ``d`` is the estimate over the standard deviation of one listener's shift
    for one melody.
    """
    cells, rows, names = cells_of(trials), [], []
    for name in conditions:
        own = cells[cells["condition"] == name]
        if note := _obstacle(own):
            mean = estimate(own["shift"].mean())
            rows.append(dict(effect=TOTAL, kind=CONDITION, term=name, **mean._asdict(), note=note))
        else:
            names.append(name)
    terms = _terms(names, target_levels(trials, names))
    weights = {(CONDITION, name): {name: 1.0} for name in conditions}
    weights |= {(kind, term): dict(zip(names, values, strict=True)) for kind, term, values in terms}
    deviations: dict[str, Floats] = {}
    if names:
        cells = cells[cells["condition"].isin(names)]
        design = _design(cells, names)
        fit = fit_mixed(
            cells["shift"].to_numpy(),
            design.to_numpy(),
            listener=pd.factorize(cells["listener"])[0],
            melody=pd.factorize(cells["melody"])[0],
            condition=pd.Index(names).get_indexer(cells["condition"]),
        )
        rows = _tests(fit, cells, names, terms, design.columns) + rows
        listener, residual, melody = fit.variances
        deviations = {"listener_sd": listener, "melody_sd": melody.diagonal(), "residual_sd": residual}
    effects = pd.DataFrame(rows, columns=_COLUMNS)
    effects["p_holm"] = effects.groupby(["effect", "kind"])["p"].transform(holm)
    effects.loc[effects["kind"] == COVARIATE, "p_holm"] = np.nan
    effects = effects.sort_values(["effect", "kind"], ascending=[False, True], ignore_index=True)
    variation = pd.DataFrame({"condition": names} | {key: np.sqrt(v) for key, v in deviations.items()})
    return LeadingTest(effects, variation, weights)
