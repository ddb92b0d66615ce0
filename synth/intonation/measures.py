"""Every distance between contours, for many pairs at once. Each is symmetric, and 0 for identical input."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from synth.arrays import Floats, Ints
from synth.intonation.alignment import packed, warp_distances
from synth.intonation.contour import Contour
from synth.intonation.cubic import POINTS
from synth.intonation.distances import PAPER_FEATURES, TABLE_1, paper_features, table_distances
from synth.intonation.notes import FROM_NOTES, note_measures
from synth.parallel import report_progress, worker_count

#: Our measures, which go past the paper's.
ALIGNMENT = ("time_warp", *FROM_NOTES)
#: These are NaN if either contour is a list of pitches.
TIMING = ("rhythm_edit", "tempo", "duration")
#: What a comparison reports.
REPORTED = (*TABLE_1, *ALIGNMENT, "register")
MEASURES = tuple(dict.fromkeys((*REPORTED, *PAPER_FEATURES)))

_BLOCK = 500
#: A contour takes about 10 kB when it is ready to compare, so a long list is made ready in parts.
_PAIRS_AT_ONCE = 2000


def warping_line(contour: Contour, register: bool) -> Floats:
    """The contour as time warping sees it: six evenly spaced points a note, and from 40 to 3,000 in all."""
    line = contour.sampled(min(max(6 * len(contour.notes), 40), 3000))
    return line if register else line - line.mean()


def comparable(contours: Sequence[Contour], pairs: Ints) -> tuple[list[Contour], Ints]:
    """Take from each side of a pair what the other cannot have: timing, or repeated notes."""
    forms = list(contours)
    timed, tracked = (np.array([getattr(each, name) for each in contours]) for name in ("timed", "tracked"))

    @cache
    def form(index: int, tie: bool, even: bool) -> int:
        contour = contours[index].tied() if tie else contours[index]
        forms.append(contour.evened() if even else contour)
        return len(forms) - 1

    ties = ~tracked[pairs] & tracked[pairs[:, ::-1]]
    evens = ~timed[pairs].all(axis=1, keepdims=True) & (timed[pairs] | ties)
    changed, chosen = ties | evens, pairs.copy()
    chosen[changed] = list(map(form, pairs[changed], ties[changed], evens[changed]))
    return forms, chosen


def measure_pairs(
    contours: Sequence[Contour],
    pairs: Ints,
    names: Sequence[str] = REPORTED,
    *,
    register: bool = False,
    jobs: int | None = 1,
) -> Floats:
    """Pairs x ``names``, of ``MEASURES``. Each row of ``pairs`` holds two indices into ``contours``.

    Without ``register``, each contour's mean pitch is taken away and notes are transposed to fit.
    """
    measures = np.empty((len(pairs), len(names)))
    if not len(pairs):
        return measures
    if len(contours) > 2 * _PAIRS_AT_ONCE:
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            rows = slice(start, start + _PAIRS_AT_ONCE)
            used, own = np.unique(pairs[rows], return_inverse=True)
            few = [contours[index] for index in used]
            measures[rows] = measure_pairs(few, own.reshape(-1, 2), names, register=register, jobs=jobs)
        return measures
    forms, pairs = comparable(contours, np.ascontiguousarray(pairs, dtype=np.int64))
    curves = np.array([contour.sampled(POINTS) for contour in forms])
    means = curves.mean(axis=1)
    curves -= 0 if register else means[:, None]
    lines = packed([warping_line(contour, register) for contour in forms])
    from_notes = note_measures(forms, pairs, register)
    timed = np.array([contour.timed for contour in forms])

    def fill(start: int) -> int:
        block = pairs[start : start + _BLOCK]
        a, b = block.T
        found = dict(zip(TABLE_1, table_distances(curves[a], curves[b]).T, strict=True))
        if not set(names) <= set(REPORTED):
            found.update(zip(PAPER_FEATURES, paper_features(curves[a], curves[b]).T, strict=True))
        found.update(zip(FROM_NOTES, from_notes(block).T, strict=True))
        found.update(time_warp=warp_distances(*lines, block), register=np.abs(means[a] - means[b]))
        for name in TIMING:
            found[name][~(timed[a] & timed[b])] = np.nan
        measures[start : start + _BLOCK] = np.column_stack([found[name] for name in names]).round(6)
        return start + len(block)

    # Threads of this process, also on a cluster: the contours would take longer to send than to compare.
    with ThreadPoolExecutor(worker_count(jobs)) as pool:
        for done in pool.map(fill, range(0, len(pairs), _BLOCK)):
            report_progress("Comparing" if len(pairs) > _BLOCK else None, done, len(pairs))
    return measures
