"""The counts of every context of every length, in space that is linear in the number of notes.

A store is a suffix automaton (Blumer et al., 1985). A *node* stands for the contexts that have occurred in
just the same places: its longest, and the suffixes of that down to one longer than its ``SHORTER`` node's.
They share their counts, which are on the node's *edges*, one for each symbol that has followed. An edge's
update-excluded count is that of the longest context; for the others it is 1.

Counts do not depend on the order of learning, so a melody is left out by taking its counts away again.
Changes after ``begin`` are undone by ``undo``, which lets one store serve any number of melodies and guesses.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from synth.arrays import Ints
from synth.jit import inner, kernel, variable

#: Every row has the ``DEPTH`` at which it last changed, and the ``NEXT`` edge: for a node, its first.
DEPTH, NEXT = 0, 1
#: A node's columns. ``KINDS`` is how many distinct symbols have followed it.
LENGTH, SHORTER, KINDS = 2, 3, 4
#: An edge's columns.
SYMBOL, TARGET, COUNT, EXCLUDED_COUNT = 2, 3, 4, 5
COLUMNS = 6
#: The entries of ``Stores.marks``.
ROWS_USED, ROWS_SAVED, OPEN_DEPTH = range(3)
MAX_DEPTH = 2
#: A sequence of n symbols has under 2n nodes and 3n edges.
ROWS_A_SYMBOL = 5

_LONG_LIST = 4

NONE = -1
END_MARK = -2


class Stores(NamedTuple):
    """Several stores in one table, whose first rows are their empty contexts.

    ``saved`` holds rows as they were before a change, each followed by its number.
    """

    rows: NDArray[np.int32]
    saved: NDArray[np.int32]
    marks: Ints


def empty_stores(count: int) -> Stores:
    """So many stores that have learned nothing."""
    rows = np.zeros((count, COLUMNS), np.int32)
    rows[:, [NEXT, SHORTER]] = NONE
    return Stores(rows, np.empty((0, COLUMNS + 1), np.int32), np.array([count, 0, 0]))


def with_room(stores: Stores, capacity: int) -> Stores:
    """A copy with room for ``capacity`` rows. Room that is never written takes no memory."""
    used = stores.marks[ROWS_USED]
    rows = np.empty((capacity, COLUMNS), np.int32)
    rows[:used] = stores.rows[:used]
    return Stores(rows, np.empty((MAX_DEPTH * capacity, COLUMNS + 1), np.int32), stores.marks.copy())


@inner
def begin(stores: Stores) -> tuple[int, int]:
    """Start changes that will be undone, and return what ``undo`` needs."""
    stores.marks[OPEN_DEPTH] += 1
    return stores.marks[ROWS_USED], stores.marks[ROWS_SAVED]


@inner
def undo(stores: Stores, begun: tuple[int, int]) -> None:
    rows, saved, marks = stores
    for entry in range(begun[1], marks[ROWS_SAVED]):
        for column in range(COLUMNS):
            rows[saved[entry, COLUMNS], column] = saved[entry, column]
    marks[ROWS_USED], marks[ROWS_SAVED] = begun
    marks[OPEN_DEPTH] -= 1


@inner
def _save(stores: Stores, row: int) -> None:
    """Call before changing ``row``."""
    rows, saved, marks = stores
    if rows[row, DEPTH] < marks[OPEN_DEPTH]:
        for column in range(COLUMNS):
            saved[marks[ROWS_SAVED], column] = rows[row, column]
        saved[marks[ROWS_SAVED], COLUMNS] = row
        marks[ROWS_SAVED] += 1
        rows[row, DEPTH] = marks[OPEN_DEPTH]


@inner
def _new_row(stores: Stores) -> int:
    rows, _, marks = stores
    row = marks[ROWS_USED]
    marks[ROWS_USED] += 1
    for column in range(COLUMNS):
        rows[row, column] = 0
    rows[row, DEPTH], rows[row, NEXT] = marks[OPEN_DEPTH], NONE
    return row


@inner
def _find(rows: NDArray[np.int32], node: int, symbol: int) -> tuple[int, int]:
    """The edge of ``node`` for ``symbol``, or ``NONE``; and the row before it in the node's list."""
    before, edge = node, variable(rows[node, NEXT])
    while edge != NONE and rows[edge, SYMBOL] != symbol:
        before, edge = edge, variable(rows[edge, NEXT])
    return edge, before


@inner
def _split(stores: Stores, node: int, symbol: int, target: int) -> int:
    """Give the contexts of ``target`` that are reached from ``node`` and its suffixes a node of their own."""
    rows = stores.rows
    split = last = _new_row(stores)
    rows[split, LENGTH] = rows[node, LENGTH] + 1
    rows[split, SHORTER], rows[split, KINDS] = rows[target, SHORTER], rows[target, KINDS]
    edge = rows[target, NEXT]
    while edge != NONE:
        copy = _new_row(stores)
        rows[copy, SYMBOL], rows[copy, TARGET] = rows[edge, SYMBOL], rows[edge, TARGET]
        rows[copy, COUNT], rows[copy, EXCLUDED_COUNT] = rows[edge, COUNT], min(rows[edge, COUNT], 1)
        rows[last, NEXT] = copy
        last, edge = copy, rows[edge, NEXT]
    _save(stores, target)
    rows[target, SHORTER] = split
    while node != NONE:
        leading = _find(rows, node, symbol)[0]
        if rows[leading, TARGET] != target:
            break
        _save(stores, leading)
        rows[leading, TARGET] = split
        node = rows[node, SHORTER]
    return split


@inner
def learn(stores: Stores, whole: int, symbol: int, change: int) -> int:
    """Add ``change``, 1 or -1, to the counts of ``symbol`` after the melody so far, whose node is ``whole``.

    Returns the node of the melody with that symbol.
    """
    rows = stores.rows
    grown = known_after = known_target = variable(NONE)
    node, root, excluded = whole, whole, False
    while node != NONE:
        edge, before = _find(rows, node, symbol)
        if edge == NONE:
            if grown == NONE:
                grown = _new_row(stores)
                rows[grown, LENGTH] = rows[whole, LENGTH] + 1
            edge = _new_row(stores)
            rows[edge, SYMBOL], rows[edge, TARGET] = symbol, grown
            _save(stores, before)
            rows[before, NEXT] = edge
        elif known_after == NONE:
            known_after, known_target = node, rows[edge, TARGET]
        _save(stores, edge)
        followed_otherwise = min(rows[edge, COUNT], rows[edge, COUNT] + change) > 0
        rows[edge, COUNT] += change
        if not excluded:
            rows[edge, EXCLUDED_COUNT] += change
        if followed_otherwise:
            excluded = True
        else:
            _save(stores, node)
            rows[node, KINDS] += change
        root, node = node, rows[node, SHORTER]

    if known_after == NONE:
        longest_known = root
    elif rows[known_target, LENGTH] == rows[known_after, LENGTH] + 1:
        longest_known = known_target
    else:
        longest_known = _split(stores, known_after, symbol, known_target)
    if grown == NONE:
        return longest_known
    rows[grown, SHORTER] = longest_known
    return grown


@inner
def follow(rows: NDArray[np.int32], node: int, length: int, symbol: int) -> tuple[int, int]:
    """The node and length of the longest known context after ``symbol``, which is not learned."""
    while True:
        edge = _find(rows, node, symbol)[0]
        if edge != NONE:
            return variable(rows[edge, TARGET]), length + 1
        if rows[node, SHORTER] == NONE:
            return node, 0
        node = rows[node, SHORTER]
        length = rows[node, LENGTH]


@kernel
def gather_edges(stores: Stores) -> int:
    """Move each long list of edges to adjacent rows, which are quicker to read. Returns the rows taken."""
    rows, used = stores.rows, stores.marks[ROWS_USED]
    for row in range(used):
        is_node = rows[row, EXCLUDED_COUNT] == 0
        last = row
        while is_node and rows[row, KINDS] >= _LONG_LIST and rows[last, NEXT] != NONE:
            moved = _new_row(stores)
            for column in range(COLUMNS):
                rows[moved, column] = rows[rows[last, NEXT], column]
            rows[last, NEXT] = moved
            last = moved
    return stores.marks[ROWS_USED] - used
