"""Listeners' ratings, and turning them into labels (the thesis's section 4.2)."""

import logging
import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np

from synth.arrays import Bools, Floats
from synth.errors import SynthError, check_choice, check_range
from synth.files import natural_order
from synth.tables import Table, first_spellings, name_key
from synth.tables.table import TRUTHS

log = logging.getLogger(__name__)

THRESHOLDS = {"mean": 0.36, "median": 0.35, "top-three": 0.46}
MIN_RATINGS = 3
AMBIGUOUS_SHARE = 0.3

_AGGREGATES: dict[str, Callable[[list[float]], float]] = {
    "mean": fmean,
    "median": median,
    "top-three": lambda values: fmean(sorted(values)[-3:]),
}
_TOTAL = re.compile(r"(grand |sub-?)?(total|sum|mean|average|avg|median)s?[:.]?", re.IGNORECASE)
_FLAGS = TRUTHS | {"1": True, "0": False, "": False}


def flags(table: Table, column: str) -> Bools:
    """A column of true or false. It is false throughout if the table has no such column."""
    if column not in table:
        return np.zeros(sum(1 for _ in table.rows()), dtype=bool)
    cells = table.text(column)
    for row, cell in enumerate(cells):
        if name_key(cell) not in _FLAGS:
            raise table.error(row, f"{column} cannot be {cell[:40]!r}; write true or false")
    return np.array([_FLAGS[name_key(cell)] for cell in cells])


def refuse_totals(table: Table, names: Sequence[str]) -> None:
    """Refuse a row that has a word such as Total or Mean where it should have one of ``names``."""
    for row, name in enumerate(names):
        if _TOTAL.fullmatch(name):
            raise table.error(row, f"{name!r} looks like a summary of other rows; delete it, or rename it")


def listeners_in(table: Table) -> list[str]:
    """Each row's listener, in the spelling that comes first."""
    listeners = table.names("listener", required=True)
    refuse_totals(table, listeners)
    return listeners


def is_simulated(table: Table) -> bool:
    """Whether the table holds simulated listeners' answers, which may not be mixed with real ones."""
    marks = flags(table, "simulated")
    if marks.any() and not marks.all():
        raise table.error(
            int((marks != marks[0]).argmax()), "mixes simulated and real ratings; keep one kind"
        )
    return bool(marks.any())


def unit_ratings(table: Table, scale: tuple[float, float] = (0, 1)) -> Floats:
    """The ``rating`` column, taken from ``scale`` to 0 to 1. Practice trials and empty cells are NaN."""
    low, high = scale
    if not 0 < high - low < math.inf:
        raise SynthError(f"scale cannot be {low:g} to {high:g}: give its lowest value, then its highest")
    values, practice = table.numbers("rating"), flags(table, "practice")
    if (outside := ~practice & ((values < low) | (values > high))).any():
        row = int(outside.argmax())
        raise table.error(
            row,
            f"the rating {values[row]:g} is not from {low:g} to {high:g}; correct it, or give the ends of "
            "your scale as `scale`, such as 1 and 7",
        )
    if empty := int((np.isnan(values) & ~practice).sum()):
        log.warning(f"{table.path}: skipped {empty} of its rows, which have no rating")
    if (practice | np.isnan(values)).all():
        raise SynthError(f"{table.path}: has no rating outside practice trials; collect some first")
    return np.where(practice, np.nan, (values - low) / (high - low))


@dataclass(frozen=True, eq=False)
class ClipRatings:
    """For each clip, in natural order: its name, how many listeners rated it, and their aggregate."""

    names: list[str]
    listeners: np.ndarray
    ratings: Floats


def aggregate(
    clips: Sequence[str], listeners: Sequence[str], ratings: Floats, *, aggregation: str = "mean"
) -> ClipRatings:
    """Reduce single ratings to one for each clip. A listener's repeats are averaged first; NaN is skipped.

    >>> aggregate(["a", "a"], ["p1", "p2"], [0.25, 0.75]).ratings
    array([0.5])
    """
    check_choice("aggregation", aggregation, THRESHOLDS)
    given: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for clip, listener, rating in zip(clips, first_spellings(listeners), ratings, strict=True):
        if not math.isnan(rating):
            given[clip][listener].append(rating)
    names = sorted(sorted(given), key=natural_order)
    means = [[fmean(repeats) for repeats in given[name].values()] for name in names]
    # Rounding keeps a rating that is on the threshold from crossing it through the last binary digit.
    overall = np.array([_AGGREGATES[aggregation](values) for values in means]).round(12)
    return ClipRatings(names, np.array([len(values) for values in means], dtype=int), overall)


def unambiguous(ratings: Floats, threshold: float, share: float = AMBIGUOUS_SHARE) -> Bools:
    """False for the ``share`` of clips nearest the threshold. Clips that tie at the cut all stay."""
    check_range("the ambiguous share", share, 0, 0.9)
    distances = np.abs(ratings - threshold).round(12)
    cut = np.append(np.sort(distances), np.inf)[round(share * len(distances))]
    return distances >= cut
