"""The compiled loops over melodies. Notes here are places in the alphabets, not values."""

from typing import NamedTuple

import numpy as np

from synth.arrays import Floats, Ints
from synth.jit import borrowed, inner, kernel, variable
from synth.ppm.predict import LONG_TERM, Rule, Scratch, predict, symbol_at
from synth.ppm.store import END_MARK, Stores, begin, follow, learn, undo
from synth.ppm.viewpoints import UNDEFINED, Tables

STORES_A_VIEWPOINT = 2


class Packed(NamedTuple):
    """Melodies end to end. Melody ``i`` is ``notes[bounds[i] : bounds[i + 1]]``."""

    notes: Ints
    bounds: Ints
    tonics: Ints


@inner
def _borrow(stores: Stores, tables: Tables) -> tuple[Stores, Tables]:
    return (
        Stores(borrowed(stores.rows), borrowed(stores.saved), borrowed(stores.marks)),
        Tables(borrowed(tables.codes), borrowed(tables.layout), borrowed(tables.sizes)),
    )


@kernel
def train(stores: Stores, tables: Tables, melodies: Packed, change: int) -> None:
    """Add ``melodies`` to the long-term stores, with their end marks. A ``change`` of -1 takes them away."""
    stores, tables = _borrow(stores, tables)
    for viewpoint in range(len(tables.layout)):
        for melody in range(len(melodies.tonics)):
            notes = borrowed(melodies.notes)[melodies.bounds[melody] : melodies.bounds[melody + 1]]
            node, tonic = STORES_A_VIEWPOINT * viewpoint + LONG_TERM, melodies.tonics[melody]
            for at in range(len(notes) + 1):
                symbol = symbol_at(tables, viewpoint, notes, at, tonic) if at < len(notes) else END_MARK
                if symbol != UNDEFINED:
                    node = learn(stores, node, symbol, change)


@kernel
def _hear(
    stores: Stores, contexts: Ints, rules: tuple[Rule, Rule], tables: Tables, notes: Ints, at: int, tonic: int
) -> None:
    """Move ``contexts`` past note ``at``, which the stores that learn also count."""
    for viewpoint in range(len(contexts)):
        symbol = symbol_at(tables, viewpoint, notes, at, tonic)
        for store in range(len(rules)):
            if symbol == UNDEFINED or not rules[store].used:
                continue
            node, length = contexts[viewpoint, store, 0], contexts[viewpoint, store, 1]
            if rules[store].learns:
                node, length = learn(stores, node, symbol, variable(1)), length + 1
            else:
                node, length = follow(stores.rows, node, length, symbol)
            contexts[viewpoint, store, 0], contexts[viewpoint, store, 1] = node, length


@inner
def _notes_in_common(continuations: Ints, one: int, other: int) -> int:
    for step in range(continuations.shape[1]):
        for attribute in range(continuations.shape[2]):
            if continuations[one, step, attribute] != continuations[other, step, attribute]:
                return step
    return continuations.shape[1]


@kernel
def run(
    stores: Stores,
    tables: Tables,
    rules: tuple[Rule, Rule],
    target: int,
    scratch: Scratch,
    left_out: Packed,
    notes: Ints,
    tonic: int,
    continuations: Ints,
    surprisal: Floats,
    entropy: Floats,
    distributions: Floats,
) -> None:
    """Score each of ``continuations``, and leave the stores as they were.

    ``notes`` is what has been heard, and then room for one continuation. ``distributions`` gets those of the
    last continuation. A continuation reuses the predictions of the one before it as far as the two agree.
    """
    stores, tables = _borrow(stores, tables)
    notes, (count, steps, attributes) = borrowed(notes), continuations.shape
    heard = len(notes) - steps
    before_melody = begin(stores)
    train(stores, tables, left_out, variable(-1))
    after_heard = np.zeros((len(tables.layout), STORES_A_VIEWPOINT, 2), np.int64)
    for root in range(len(tables.layout) * STORES_A_VIEWPOINT):
        after_heard[root // STORES_A_VIEWPOINT, root % STORES_A_VIEWPOINT, 0] = root
    for at in range(heard):
        _hear(stores, after_heard, rules, tables, notes, at, tonic)

    for row in range(count):
        shared = _notes_in_common(continuations, row, row - 1) if row else -1
        before_continuation, contexts = begin(stores), after_heard.copy()
        for step in range(steps):
            at = heard + step
            for attribute in range(attributes):
                notes[at, attribute] = continuations[row, step, attribute]
            if step <= shared:
                entropy[row, step] = entropy[row - 1, step]
            else:
                entropy[row, step] = predict(
                    stores.rows, contexts, rules, tables, target, notes, at, tonic, scratch
                )
                for value in range(len(scratch.mass)):
                    distributions[step, value] = scratch.mass[value]
            surprisal[row, step] = np.log2(1 / distributions[step, notes[at, target]])
            if step + 1 < steps:
                _hear(stores, contexts, rules, tables, notes, at, tonic)
        undo(stores, before_continuation)
    undo(stores, before_melody)
