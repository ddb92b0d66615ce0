"""The compiled filter: one step, a run of steps, and many alternative runs from one state."""

import math

from synth.arrays import Floats
from synth.drex import beliefs, distributions
from synth.drex.elementary import log_evidence
from synth.drex.lanes import LANES, load, store
from synth.drex.layout import BORN, DENSITY, JOINT_DENSITY, LOG_BELIEF, Features
from synth.jit import borrowed, inner, kernel, variable

BITS = 1 / math.log(2)

# Columns of the output, which then has one of surprisal for each feature.
JOINT, CHANGE, SHIFT, SURPRISAL = range(4)

#: ``memory`` and ``max_hypotheses``, with 0 for none.
Limits = tuple[int, int]


@inner
def _log_odds(hazard: float) -> tuple[float, float]:
    """The log probabilities of no change and of a change."""
    return math.log1p(-hazard), math.log(hazard)


@inner
def _copy(state: Floats, target: Floats, first_row: int, stop_row: int, count: int) -> None:
    for row in range(first_row, stop_row):
        for h in range(0, count, LANES):
            store(target, row, h, load(state, row, h))


@inner
def _advance(
    features: Features,
    prior: Floats,
    limits: Limits,
    state: Floats,
    after: Floats,
    count: int,
    windows: Floats,
    work: Floats,
    evidence: float,
    log_odds: tuple[float, float],
    time: int,
) -> tuple[int, int]:
    """Write to ``after`` the state that follows the last values of ``windows``, given their joint density.

    Returns the new count, and the hypothesis to remove or -1. NaN evidence means that nothing was observed.
    """
    memory, limit = limits
    observed = not math.isnan(evidence)
    for f in range(len(features)):
        feature = features[f]
        if math.isnan(windows[f, feature.D - 1]):
            _copy(state, after, feature.start, feature.stop, count)
        else:
            distributions.absorb(feature, prior, state, after, count, windows[f], work)
    for h in range(0, count, LANES):
        log_belief = load(state, LOG_BELIEF, h)
        if observed:
            log_belief = log_belief + load(work, JOINT_DENSITY, h) + (log_odds[0] - evidence)
        store(after, LOG_BELIEF, h, log_belief)
        store(after, BORN, h, load(state, BORN, h))
    # A hypothesis without belief matters only under a memory, where it can inherit the oldest one's.
    if not observed and not memory:
        return count, -1
    beliefs.append(after, count, prior, log_odds[1] if observed else -math.inf, time + 1)
    forgets = 0 < memory <= count
    if forgets:
        beliefs.forget_oldest(after[LOG_BELIEF])
    weakest = beliefs.prune(after[LOG_BELIEF], count, limit) if limit and observed else -1
    return count + 1, 0 if forgets else -1 if memory else weakest


@inner
def _slide(window: Floats, moved: Floats, D: int) -> None:
    """Make room for the next value in the last place."""
    for i in range(D - 1):
        moved[i] = window[i + 1]


@kernel
def start(prior: Floats, state: Floats) -> None:
    """Make ``state`` the prior with belief 1."""
    beliefs.append(state, variable(0), prior, 0.0, variable(0))


@kernel
def observe(
    features: Features,
    prior: Floats,
    limits: Limits,
    state: Floats,
    count: int,
    windows: Floats,
    time: int,
    values: Floats,
    hazards: Floats,
    derived: bool,
    out: Floats,
    room: Floats,
) -> int:
    """Filter ``values``, updating ``state`` and ``windows`` in place. Returns the new count of hypotheses.

    The columns CHANGE and SHIFT of ``out`` are written only if ``derived``. ``room`` is a second state on top
    of a work matrix.
    """
    features, prior, windows = borrowed(features), borrowed(prior), borrowed(windows)
    state, room = borrowed(state), borrowed(room)
    now, after, work, log_odds = state, room[: len(state)], room[len(state) :], (0.0, 0.0)
    for t in range(len(values)):
        if not t or hazards[t] != hazards[t - 1]:
            log_odds = _log_odds(hazards[t])
        present, evidence = 0, math.nan
        for f in range(len(features)):
            feature, x = features[f], values[t, f]
            _slide(windows[f], windows[f], feature.D)
            windows[f, feature.D - 1] = x
            out[t, SURPRISAL + f] = math.nan
            if not math.isnan(x):
                row = DENSITY if present else JOINT_DENSITY
                distributions.forecast(feature, now, count, windows[f], work)
                distributions.log_density(feature, now, count, x, work, row)
                evidence = log_evidence(now, work, row, count)
                out[t, SURPRISAL + f] = -BITS * evidence
                for h in range(0, count if present else 0, LANES):
                    store(work, JOINT_DENSITY, h, load(work, JOINT_DENSITY, h) + load(work, DENSITY, h))
                present += 1
        if present > 1:
            evidence = log_evidence(now, work, variable(JOINT_DENSITY), count)
        out[t, JOINT] = -BITS * evidence
        grown, gone = _advance(
            features, prior, limits, now, after, count, windows, work, evidence, log_odds, time + t
        )
        if derived:
            if limits[0] and gone == 0:
                beliefs.forget_oldest(now[LOG_BELIEF])
            out[t, SHIFT] = beliefs.shift(now, after, count)
        count = grown if gone < 0 else beliefs.remove(after, grown, gone)
        if derived:
            oldest_is_held = limits[0] > 0 or after[BORN, 0] == 0
            out[t, CHANGE] = max(-math.expm1(after[LOG_BELIEF, 0]), 0.0) if oldest_is_held else 1.0
        now, after = after, now
    if len(values) % 2:
        _copy(now, state, variable(0), len(state), count)
    return count


@kernel
def score(
    features: Features,
    prior: Floats,
    limits: Limits,
    state: Floats,
    count: int,
    windows: Floats,
    hazard: float,
    fragments: Floats,
    totals: Floats,
    rooms: Floats,
    trail: Floats,
) -> None:
    """Write to ``totals`` the surprisal of each row of ``fragments`` as the next values of the only feature.

    The rows are walked as a tree. What a row shares with the one before it is not done again, each branch
    writes its state one level down without copying its parent's, and a last value needs no update at all.
    Each level has one of ``rooms``, as in :func:`observe`, and a row of ``trail``: its window, then its count
    and its log evidence.
    """
    features, prior, trail = borrowed(features), borrowed(prior), borrowed(trail)
    state, rooms = borrowed(state), borrowed(rooms)
    feature, depth, rows = features[0], fragments.shape[1], len(state)
    D, log_odds, row, time = feature.D, _log_odds(hazard), variable(JOINT_DENSITY), variable(0)
    _slide(windows[0], trail[0], D)
    trail[0, D] = count
    for i in range(len(fragments)):
        shared = 0
        while i and shared < depth and fragments[i, shared] == fragments[i - 1, shared]:
            shared += 1
        for k in range(shared, depth):
            now, work = rooms[k][:rows] if k else state, rooms[k][rows:]
            held, x = int(trail[k, D]), fragments[i, k]
            if k > shared or not i:
                distributions.forecast(feature, now, held, trail[k], work)
            distributions.log_density(feature, now, held, x, work, row)
            evidence = log_evidence(now, work, row, held)
            trail[k, D - 1], trail[k, D + 1] = x, evidence
            if k + 1 < depth:
                after, window = rooms[k + 1][:rows], trail[k : k + 1]
                grown, gone = _advance(
                    features, prior, limits, now, after, held, window, work, evidence, log_odds, time
                )
                trail[k + 1, D] = grown if gone < 0 else beliefs.remove(after, grown, gone)
                _slide(trail[k], trail[k + 1], D)
        totals[i] = 0.0
        for k in range(depth):
            totals[i] -= BITS * trail[k, D + 1]
