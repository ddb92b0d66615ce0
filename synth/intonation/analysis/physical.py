"""Which physical distances guide the listeners? Section 3."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from synth.arrays import Floats
from synth.estimates import correlation
from synth.intonation.analysis.answers import Judgements
from synth.intonation.distances import TABLE_1


@dataclass(frozen=True)
class Component:
    """A principal component: its share of the variance, the measures that load most on it, its weight."""

    variance: float
    group: str
    weight: float
    loadings: dict[str, float]


@dataclass(frozen=True)
class DistanceAnalysis:
    """Hypothesis 3. ``r`` and ``p`` are Table 1; ``regression_r`` is the fit of the components together.

    All are over differing pairs but ``r_with_identical``, which is for comparison with the paper.
    """

    r: dict[str, float]
    p: dict[str, float]
    components: list[Component]
    regression_r: float
    r_with_identical: dict[str, float]


def _group(measure: str) -> str:
    kind = "correlation-based" if measure.endswith(("cosine", "correlation")) else "non-correlation"
    return f"{kind} distances of {measure.split('_')[0]}s"


def distance_analysis(measures: Floats, answers: Judgements) -> DistanceAnalysis:
    """Relate perceived distance, 1 - similarity, to ``measures``, which is answers x ``TABLE_1``.

    The measures are standardised, and the components that explain 98% of their variance are kept. Identical
    pairs are left out: at no distance and the top of the scale, they make any measure correlate.
    """
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import StandardScaler

    perceived = 1 - answers.similarity
    with_identical = {
        name: correlation(column, perceived)[0] for name, column in zip(TABLE_1, measures.T, strict=True)
    }
    measures, perceived = measures[~answers.identical], perceived[~answers.identical]
    tests = {name: correlation(column, perceived) for name, column in zip(TABLE_1, measures.T, strict=True)}
    r, p = ({name: test[which] for name, test in tests.items()} for which in (0, 1))
    if len(perceived) <= len(TABLE_1) or not np.ptp(measures, axis=0).any():
        return DistanceAnalysis(r, p, [], math.nan, with_identical)
    pca = PCA(0.98, svd_solver="full")
    scores = pca.fit_transform(StandardScaler().fit_transform(measures))
    weights = np.linalg.lstsq(scores, perceived - perceived.mean())[0]
    groups = [_group(name) for name in TABLE_1]
    components = []
    for variance, axis, weight in zip(pca.explained_variance_ratio_, pca.components_, weights, strict=True):
        strongest = pd.Series(axis**2).groupby(groups).mean().idxmax()
        loadings = dict(zip(TABLE_1, axis.tolist(), strict=True))
        components.append(Component(float(variance), strongest, float(weight), loadings))
    return DistanceAnalysis(r, p, components, correlation(scores @ weights, perceived)[0], with_identical)
