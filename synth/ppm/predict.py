"""The distribution of the next note: from each store of each viewpoint, and then from all together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from synth.arrays import Floats, Ints
from synth.jit import inner
from synth.ppm.store import COUNT, END_MARK, EXCLUDED_COUNT, KINDS, LENGTH, NEXT, NONE, SHORTER, SYMBOL
from synth.ppm.viewpoints import MASK, PER_FIRST, PER_PREVIOUS, PER_TONIC, SHIFT, START, UNDEFINED, Tables

#: The place of the long-term store among the two of a viewpoint.
LONG_TERM = 0
UNBOUNDED = -1
_VIEWPOINT_BIAS, _STORE_BIAS = 2, 7


class Rule(NamedTuple):
    """One store's settings, as numbers. The first four are a row of ``ESCAPES``."""

    added: float
    escape: float
    escape_a_symbol: float
    escape_a_single: float
    update_exclusion: bool
    order: int
    used: bool
    learns: bool


class Scratch(NamedTuple):
    """Working space. The values of an attribute that share a code form a group, led by the first of them.

    ``leaders`` is attribute × code, and ``NONE`` for a code that the next note cannot have. ``met`` has, for
    each symbol that it can have, the last ``visit`` that met it. ``seen`` and ``weights`` list one context's
    symbols by their group of the predicted attribute. ``pooled`` is the weighted sum of log distributions
    for each store and then for both, and ``pooled_weight`` the sum of its weights.
    """

    leaders: Ints
    group_sizes: Ints
    met: Ints
    visit: Ints
    seen: Ints
    weights: Floats
    mass: Floats
    logs: Floats
    pooled: Floats
    pooled_weight: Floats


def scratch_for(tables: Tables, target: int) -> Scratch:
    size = tables.sizes[target]
    symbols = np.where(tables.layout[:, :, START] == UNDEFINED, 1, tables.sizes).prod(axis=1).max()
    return Scratch(
        leaders=np.full((len(tables.sizes), tables.layout[:, :, MASK].max() + 1), NONE),
        group_sizes=np.zeros(size, np.int64),
        met=np.zeros(symbols, np.int64),
        visit=np.zeros(1, np.int64),
        seen=np.zeros(symbols, np.int64),
        weights=np.zeros(symbols),
        mass=np.zeros(size),
        logs=np.zeros(size),
        pooled=np.zeros((3, size)),
        pooled_weight=np.zeros(3),
    )


@inner
def codes_start(tables: Tables, viewpoint: int, attribute: int, notes: Ints, at: int, tonic: int) -> int:
    """Where ``tables.codes`` has the code of each value that ``attribute`` could take at note ``at``."""
    layout, no_note = tables.layout, tables.sizes[attribute]
    previous, first = (notes[at - 1, attribute], notes[0, attribute]) if at else (no_note, no_note)
    return (
        layout[viewpoint, attribute, START]
        + layout[viewpoint, attribute, PER_PREVIOUS] * previous
        + layout[viewpoint, attribute, PER_FIRST] * first
        + layout[viewpoint, attribute, PER_TONIC] * tonic
    )


@inner
def symbol_at(tables: Tables, viewpoint: int, notes: Ints, at: int, tonic: int) -> int:
    """The viewpoint's symbol for note ``at``, or ``UNDEFINED``. Which of the two depends on earlier notes."""
    symbol = 0
    for attribute in range(len(tables.sizes)):
        if tables.layout[viewpoint, attribute, START] != UNDEFINED:
            start = codes_start(tables, viewpoint, attribute, notes, at, tonic)
            code = tables.codes[start + notes[at, attribute]]
            if code == UNDEFINED:
                return UNDEFINED
            symbol |= code << tables.layout[viewpoint, attribute, SHIFT]
    return symbol


@inner
def _group(
    tables: Tables, viewpoint: int, target: int, notes: Ints, at: int, tonic: int, scratch: Scratch
) -> tuple[int, int]:
    """Find the groups at note ``at``. Returns how many symbols it can have, and how many a target's group."""
    symbols, target_groups = 1, 1
    scratch.group_sizes[:] = 0
    for attribute in range(len(tables.sizes)):
        if tables.layout[viewpoint, attribute, START] == UNDEFINED:
            continue
        start, groups = codes_start(tables, viewpoint, attribute, notes, at, tonic), 0
        for value in range(tables.sizes[attribute]):
            code = tables.codes[start + value]
            if scratch.leaders[attribute, code] == NONE:
                scratch.leaders[attribute, code] = value
                groups += 1
            if attribute == target:
                scratch.group_sizes[scratch.leaders[attribute, code]] += 1
                target_groups = groups
        symbols *= groups
    return symbols, symbols // target_groups


@inner
def _ungroup(tables: Tables, viewpoint: int, notes: Ints, at: int, tonic: int, scratch: Scratch) -> None:
    for attribute in range(len(tables.sizes)):
        if tables.layout[viewpoint, attribute, START] != UNDEFINED:
            start = codes_start(tables, viewpoint, attribute, notes, at, tonic)
            for value in range(tables.sizes[attribute]):
                scratch.leaders[attribute, tables.codes[start + value]] = NONE


@inner
def _place(tables: Tables, viewpoint: int, target: int, symbol: int, leaders: Ints) -> tuple[int, int]:
    """A symbol's number among those that the next note can have, and its target's group; or ``NONE``."""
    layout, number, group = tables.layout, 0, 0
    for attribute in range(len(tables.sizes)):
        if layout[viewpoint, attribute, START] != UNDEFINED:
            code = (symbol >> layout[viewpoint, attribute, SHIFT]) & layout[viewpoint, attribute, MASK]
            leader = leaders[attribute, code]
            if leader == NONE:
                return NONE, NONE
            number = number * tables.sizes[attribute] + leader
            if attribute == target:
                group = leader
    return number, group


@inner
def _starting_context(rows: NDArray[np.int32], node: int, length: int, bound: int) -> tuple[int, int, bool]:
    """The node and order to start from, and whether a longer context has been followed by anything."""
    while rows[node, KINDS] == 0 and rows[node, SHORTER] != NONE:
        node = rows[node, SHORTER]
        length = rows[node, LENGTH]
    top = length
    if bound != UNBOUNDED:
        length = min(top, bound)
        while rows[node, SHORTER] != NONE and rows[rows[node, SHORTER], LENGTH] >= length:
            node = rows[node, SHORTER]
    elif top > 1 and rows[node, KINDS] == 1:  # PPM* takes the shortest context that has had one outcome.
        while rows[rows[node, SHORTER], KINDS] == 1 and rows[rows[node, SHORTER], LENGTH] > 0:
            node = rows[node, SHORTER]
        length = rows[rows[node, SHORTER], LENGTH] + 1
    return node, length, length < top


@inner
def _smooth(
    rows: NDArray[np.int32],
    node: int,
    length: int,
    rule: Rule,
    tables: Tables,
    viewpoint: int,
    target: int,
    scratch: Scratch,
) -> tuple[float, int]:
    """Put each group's probability in ``scratch.mass``, by interpolated smoothing with exclusion.

    Returns the probability left over, and the number of symbols seen. Of a node's contexts only the first
    that is visited counts, since the shorter ones bring no new symbol.
    """
    node, order, shortened = _starting_context(rows, node, length, rule.order)
    column = EXCLUDED_COUNT if rule.update_exclusion and not shortened else COUNT
    counts_are_one = column == EXCLUDED_COUNT and order < rows[node, LENGTH]
    scratch.mass[:] = 0
    scratch.visit[0] += 1
    rest, kinds = 1.0, 0
    while node != NONE:
        kinds, singles, total_of_new = 0, 0, 0.0
        edge = rows[node, NEXT]
        while edge != NONE:
            if rows[edge, COUNT] > 0 and rows[edge, SYMBOL] != END_MARK:
                number, group = _place(tables, viewpoint, target, rows[edge, SYMBOL], scratch.leaders)
                if number != NONE:
                    count = 1 if counts_are_one else rows[edge, column]
                    scratch.seen[kinds], scratch.weights[kinds] = group, count + rule.added
                    kinds += 1
                    singles += count == 1
                    if scratch.met[number] != scratch.visit[0]:
                        scratch.met[number] = scratch.visit[0]
                        total_of_new += count + rule.added
            edge = rows[edge, NEXT]
        if total_of_new > 0:
            escape = rule.escape + rule.escape_a_symbol * kinds + rule.escape_a_single * singles
            share = rest / (total_of_new + escape)
            for each in range(kinds):
                scratch.mass[scratch.seen[each]] += share * scratch.weights[each]
            rest = share * escape
        node = rows[node, SHORTER]
        column, counts_are_one = EXCLUDED_COUNT if rule.update_exclusion else COUNT, False
    return rest, kinds


@inner
def _pool(scratch: Scratch, pool: int, entropy: float, bias: int) -> None:
    """Add ``scratch.logs`` to a geometric mean, in which a surer distribution weighs more."""
    weight = 1 / max(entropy, 1e-30) ** bias
    scratch.pooled_weight[pool] += weight
    for value in range(len(scratch.logs)):
        scratch.pooled[pool, value] += weight * scratch.logs[value]


@inner
def _mean_of(scratch: Scratch, pool: int) -> float:
    """Put a pool's distribution in ``scratch.mass`` and ``scratch.logs``, and return its entropy in nats."""
    mass, logs, total, entropy = scratch.mass, scratch.logs, 0.0, 0.0
    scale = 1 / scratch.pooled_weight[pool] if scratch.pooled_weight[pool] else 0.0
    for value in range(len(mass)):
        logs[value] = scratch.pooled[pool, value] * scale
        mass[value] = np.exp(logs[value])
        total += mass[value]
    log_total = np.log(total)
    for value in range(len(mass)):
        mass[value] /= total
        logs[value] -= log_total
        entropy -= mass[value] * logs[value]
    return entropy


@inner
def _spread(tables: Tables, start: int, target: int, floor: float, scratch: Scratch) -> float:
    """Share each group's mass, and ``floor``, among its values, as ``scratch.logs``. Returns the entropy."""
    mass, sizes, total, entropy = scratch.mass, scratch.group_sizes, 0.0, 0.0
    for value in range(len(mass)):
        if sizes[value]:
            mass[value] += floor
            total += mass[value]
    for value in range(len(mass)):
        if sizes[value]:
            scratch.logs[value] = np.log(mass[value] / (total * sizes[value]))
            entropy -= mass[value] / total * scratch.logs[value]
        else:
            scratch.logs[value] = scratch.logs[scratch.leaders[target, tables.codes[start + value]]]
    return entropy


@inner
def predict(
    rows: NDArray[np.int32],
    contexts: Ints,
    rules: tuple[Rule, Rule],
    tables: Tables,
    target: int,
    notes: Ints,
    at: int,
    tonic: int,
    scratch: Scratch,
) -> float:
    """Put the distribution of note ``at`` in ``scratch.mass``, and return its entropy in bits.

    ``contexts`` is viewpoint × store × (node, length). IDyOM divides each entropy by that of the uniform
    distribution, which cancels between the weights.
    """
    both = len(rules)
    scratch.pooled[:] = 0
    scratch.pooled_weight[:] = 0
    for viewpoint in range(len(contexts)):
        if symbol_at(tables, viewpoint, notes, at, tonic) == UNDEFINED:
            continue
        symbols, symbols_a_group = _group(tables, viewpoint, target, notes, at, tonic, scratch)
        start = codes_start(tables, viewpoint, target, notes, at, tonic)
        for store in range(len(rules)):
            if rules[store].used:
                node, length = contexts[viewpoint, store, 0], contexts[viewpoint, store, 1]
                rest, kinds = _smooth(rows, node, length, rules[store], tables, viewpoint, target, scratch)
                floor = symbols_a_group * rest / (symbols + 1 - kinds)
                _pool(scratch, store, _spread(tables, start, target, floor, scratch), _VIEWPOINT_BIAS)
        _ungroup(tables, viewpoint, notes, at, tonic, scratch)
    for store in range(len(rules)):
        if rules[store].used:
            _pool(scratch, both, _mean_of(scratch, store), _STORE_BIAS)
    return _mean_of(scratch, both) / np.log(2)
