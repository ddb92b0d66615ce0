"""The terms of a design's mixed model, and their tests.

Each factor is coded by orthogonal polynomials of its levels, so a term is an average over the levels of the
other factors. The model has every interaction. A term varies by listener if its factors do within listeners,
and by melody if they do within melodies.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from synth.arrays import Floats, Ints
from synth.estimates import estimate, holm
from synth.study.tasks.rating.model import CrossedFit, Grouping, fit_crossed

MEAN = "mean"
GROUPINGS = ("listener", "melody")

#: A term with more columns gets independent slopes, since no study could estimate their covariances.
_MAX_BLOCK = 5
_TRENDS = (("", "linear"), ("^2", "quadratic"), ("^3", "higher"))


class Term(NamedTuple):
    """``codes`` is cells x columns. ``per_unit`` puts a trend's estimate in the factors' own units."""

    name: str
    meaning: str
    factors: tuple[str, ...]
    codes: Floats
    per_unit: float = np.nan


def _polynomials(places: Floats) -> Floats:
    """Levels x degrees from 1. The first rises by 1 from the lowest place to the highest.

    The second is 1 higher at those ends than halfway between them.
    """
    centred = (places - places.min()) / np.ptp(places) - 0.5
    basis, triangle = np.linalg.qr(np.vander(centred, increasing=True))
    scales = triangle.diagonal() * np.r_[1, 1, 4.0 ** np.arange(1, len(places) - 1)]
    return np.asarray(basis * scales)[:, 1:]


def _parts(factor: str, levels: Sequence[Any]) -> list[Term]:
    """A factor's own terms, with a row of codes for each level."""
    if isinstance(levels[0], str):
        meaning = f"{levels[1]} − {levels[0]}" if len(levels) == 2 else "any difference"
        return [Term(factor, meaning, (factor,), _polynomials(np.arange(len(levels), dtype=float)))]
    span = levels[-1] - levels[0]
    codes = np.split(_polynomials(np.array(levels, dtype=float)), [1, 2], axis=1)
    return [
        Term(factor + suffix, meaning, (factor,), own, per_unit)
        for (suffix, meaning), own, per_unit in zip(
            _TRENDS, codes, (1 / span, 4 / span**2, np.nan), strict=True
        )
        if own.size
    ]


@dataclass(frozen=True, eq=False)
class Design:
    """The levels of each factor. Cells run through the last factor fastest."""

    levels: Mapping[str, Sequence[Any]]

    @cached_property
    def cells(self) -> pd.DataFrame:
        return pd.DataFrame(list(product(*self.levels.values())), columns=list(self.levels))

    @cached_property
    def terms(self) -> list[Term]:
        """The mean, then the factors' own terms, then their interactions."""
        parts = {name: _parts(name, levels) for name, levels in self.levels.items()}
        subsets = [own for size in range(len(parts)) for own in combinations(parts, size + 1)]
        crossed = [self._crossed(own) for names in subsets for own in product(*map(parts.__getitem__, names))]
        return [Term(MEAN, "", (), np.ones((len(self.cells), 1))), *crossed]

    def _crossed(self, parts: Sequence[Term]) -> Term:
        own = {part.factors[0]: part.codes for part in parts}
        codes = np.ones((1, 1))
        for name, levels in self.levels.items():
            codes = np.kron(codes, own.get(name, np.ones((len(levels), 1)))).astype(float)
        meanings = [
            f"({part.meaning})" if " " in part.meaning and len(parts) > 1 else part.meaning for part in parts
        ]
        per_unit = float(np.prod([part.per_unit for part in parts]))
        return Term(":".join(part.name for part in parts), " × ".join(meanings), tuple(own), codes, per_unit)

    @cached_property
    def codes(self) -> Floats:
        return np.hstack([term.codes for term in self.terms])

    @cached_property
    def term_of_column(self) -> Ints:
        return np.repeat(np.arange(len(self.terms)), [term.codes.shape[1] for term in self.terms])

    def cell_numbers(self, trials: pd.DataFrame) -> Ints:
        numbers = np.zeros(len(trials), dtype=int)
        for name, levels in self.levels.items():
            numbers = numbers * len(levels) + pd.Index(levels).get_indexer(trials[name])
        return numbers


class Layout:
    """How some trials fill a design. ``shortfall`` says why they are too few for a model, if they are."""

    def __init__(self, design: Design, trials: pd.DataFrame) -> None:
        self.design, self.cells = design, design.cell_numbers(trials)
        # Columns of one size give the slopes that share a block, or a starting value, one scale.
        self.sizes = np.sqrt(np.mean(design.codes**2, axis=0))
        self.x = (design.codes / self.sizes)[self.cells]
        groupings = {name: self._grouping(trials, name) for name in GROUPINGS}
        self.groupings = {name: grouping for name, grouping in groupings.items() if grouping}
        self.shortfall = None
        if len(np.unique(self.cells)) < len(design.cells):
            self.shortfall = "some cells of the design have no answer"
        elif "listener" not in self.groupings:
            self.shortfall = "it needs more than one listener in a group"
        elif len(trials) < len(design.cells) + 2:
            self.shortfall = "there are too few answers"

    def _grouping(self, trials: pd.DataFrame, name: str) -> Grouping | None:
        """None if there is only one listener or melody in each cell, so that their spread is unknown."""
        factors, terms = list(self.design.levels), self.design.terms
        varying = {factor for factor in factors if trials.groupby(name)[factor].nunique().max() > 1}
        codes, members = pd.factorize(trials[name])
        if len(members) <= np.prod([len(self.design.levels[each]) for each in {*factors} - varying]):
            return None
        random = [index for index, term in enumerate(terms) if varying.issuperset(term.factors)]
        columns = np.flatnonzero(np.isin(self.design.term_of_column, random))
        blocks = self.design.term_of_column[columns]
        wide = np.bincount(blocks)[blocks] > _MAX_BLOCK
        return Grouping(codes, columns, np.where(wide, len(terms) + columns, blocks))

    def fit(self, y: Floats) -> "Fitted | None":
        """The model of ``y``, which has an answer for each trial. None if none can be made."""
        if self.shortfall or np.ptp(y - pd.Series(y).groupby(self.cells).transform("mean")) < 1e-9:
            return None
        return Fitted(self, fit_crossed(y, self.x, list(self.groupings.values())))


@dataclass(frozen=True, eq=False)
class Fitted:
    """The model of one outcome. Its tables have the fields of an ``Estimate``."""

    layout: Layout
    fit: CrossedFit

    def _of_cells(self, weights: Floats) -> dict[str, float]:
        """The estimate of a weighted sum of the cells' means."""
        return self.fit.contrast(weights @ self.layout.design.codes / self.layout.sizes)._asdict()

    def tests(self, middle: float) -> pd.DataFrame:
        """A row for each term, or without factors for the mean less ``middle``.

        A term with several columns has an F-test, beside the estimate for its first column.
        """
        design, rows = self.layout.design, []
        for index, term in enumerate(design.terms):
            weights = np.eye(len(self.layout.sizes))[design.term_of_column == index]
            test = self.fit.contrast(weights[0] / self.layout.sizes)
            test = test if index else estimate(test.estimate - middle, test.se, test.df)
            row = test._asdict() | {"f": test.t**2, "effects": 1, "per_unit": test.estimate * term.per_unit}
            joint = self.fit.joint(weights)._asdict() if len(weights) > 1 else {}
            rows.append({"term": term.name, "meaning": term.meaning} | row | joint)
        return pd.DataFrame(rows[1:] or rows)

    def means(self) -> pd.DataFrame:
        """A row for each cell."""
        return pd.DataFrame(map(self._of_cells, np.eye(len(self.layout.design.cells))))

    def differences(self) -> list[dict[str, Any]]:
        """Each pair of levels of each factor with three or more names, with Holm's correction in a factor."""
        design, rows = self.layout.design, []
        for factor, levels in design.levels.items():
            if len(levels) < 3 or not isinstance(levels[0], str):
                continue
            share = {
                level: (design.cells[factor] == level).to_numpy() * len(levels) / len(design.cells)
                for level in levels
            }
            pairs = [
                {"factor": factor, "difference": f"{later} − {first}"}
                | self._of_cells(share[later] - share[first])
                for first, later in combinations(levels, 2)
            ]
            rows += [
                pair | {"p_holm": p}
                for pair, p in zip(pairs, holm([pair["p"] for pair in pairs]), strict=True)
            ]
        return rows

    def spreads(self) -> list[dict[str, Any]]:
        """The SD of each random term's first column, in its estimate's units, and the residual's."""
        design, rows = self.layout.design, []
        for (name, grouping), variances in zip(
            self.layout.groupings.items(), self.fit.variances, strict=True
        ):
            sds = np.sqrt(variances.diagonal()) / self.layout.sizes[grouping.columns]
            terms, firsts = np.unique(design.term_of_column[grouping.columns], return_index=True)
            rows += [
                {"among": name, "term": design.terms[term].name, "sd": sds[first]}
                for term, first in zip(terms, firsts, strict=True)
            ]
        return [*rows, {"among": "trial", "term": "residual", "sd": np.sqrt(self.fit.residual)}]
