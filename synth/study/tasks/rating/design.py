"""The factors of a rating study, and which versions of which melodies each listener hears."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from synth.seeds import stream
from synth.study.manifest import Stimulus, melody_of
from synth.study.plans import deal
from synth.tables import first_spellings

MAX_LEVELS = 12
MAX_CELLS = 64

#: The targets of a set of melody pairs belong to some of its conditions, and are crossed with nothing.
_NOT_FACTORS = ("target_bits", "target_reached")

#: A level of each of some factors.
Cell = tuple[Any, ...]
#: One melody's stimuli, by their cell.
Versions = dict[Cell, list[Stimulus]]


def cell_of(row: Stimulus, factors: Sequence[str]) -> Cell:
    return tuple(row[name] for name in factors)


def level_name(level: Any) -> str:
    return level if isinstance(level, str) else f"{level:.12g}"


def cell_name(factors: Sequence[str], cell: Cell) -> str:
    return " ".join(f"{name}={level_name(level)}" for name, level in zip(factors, cell, strict=True))


def levels_of(rows: Iterable[Stimulus], factor: str) -> list[Any]:
    """Numbers in rising order, and names as they come."""
    levels = list(dict.fromkeys(row[factor] for row in rows))
    return levels if isinstance(levels[0], str) else sorted(levels)


def cells_of(rows: Sequence[Stimulus], factors: Sequence[str]) -> list[Cell]:
    return list(product(*(levels_of(rows, name) for name in factors)))


def with_one_spelling(rows: Sequence[Stimulus], factors: Sequence[str]) -> list[Stimulus]:
    """``rows``, where levels that differ only in letter case or spacing are one."""
    for name in factors:
        if all(isinstance(row.get(name), str) for row in rows):
            levels = first_spellings(row[name] for row in rows)
            rows = [row | {name: level} for row, level in zip(rows, levels, strict=True)]
    return list(rows)


def fault_of(rows: Sequence[Stimulus], factors: Sequence[str]) -> str | None:
    """Why ``factors`` do not make a crossed design of ``rows``, with the cure. None if they do."""
    for name in factors:
        if name not in rows[0]:
            return f"the manifest has no column {name!r}; use any of {', '.join(rows[0])}"
        if blank := [row["file"] for row in rows if row[name] in (None, "")]:
            return f"{blank[0]} has no {name}; fill it in, in the manifest"
        if not 2 <= (count := len(levels_of(rows, name))) <= MAX_LEVELS:
            return f"a factor has 2 to {MAX_LEVELS} levels, and {name} has {count}; leave it out or group it"
    if (count := math.prod(len(levels_of(rows, name)) for name in factors)) > MAX_CELLS:
        return f"the factors make {count} cells, and the limit is {MAX_CELLS}; leave one out"
    filled = {cell_of(row, factors) for row in rows}
    if empty := [cell for cell in cells_of(rows, factors) if cell not in filled]:
        return (
            f"no stimulus has {cell_name(factors, empty[0])}; add one, or use one column for all conditions"
        )
    return None


def usual_factors(rows: Sequence[Stimulus]) -> list[str]:
    """The crossed targets of a composed set, if they say all that ``condition`` does. Else that, or none."""
    targets = [name for name in rows[0] if name.startswith("target_") and name not in _NOT_FACTORS]
    targets = [name for name in targets if len({row[name] for row in rows}) > 1]
    conditions = len({row.get("condition") for row in rows})
    if targets and not fault_of(rows, targets) and len(cells_of(rows, targets)) >= conditions:
        return targets
    return [] if fault_of(rows, ["condition"]) else ["condition"]


def versions_by_melody(rows: Sequence[Stimulus], factors: Sequence[str]) -> list[Versions]:
    melodies: dict[str, Versions] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        melodies[melody_of(row)][cell_of(row, factors)].append(row)
    return [dict(sorted(versions.items())) for versions in melodies.values()]


def _kinds(melodies: Sequence[Versions], cards: Iterable[int]) -> list[list[int]]:
    """``cards``, grouped by the cells in which their melodies have a version."""
    kinds = defaultdict(list)
    for card in cards:
        kinds[tuple(melodies[card])].append(card)
    return list(kinds.values())


def _even_deck(kinds: list[list[int]], rng: np.random.Generator) -> list[int]:
    """A shuffled deck through which each kind is evenly spread, so that any hand has its share of each."""
    places = {
        int(card): (index + 0.5) / len(cards)
        for cards in kinds
        for index, card in enumerate(rng.permutation(cards))
    }
    return sorted(places, key=places.__getitem__)


def counterbalanced(melodies: Sequence[Versions], count: int, rank: int, seed: int) -> list[list[Stimulus]]:
    """The ``count`` melodies of the listener with place ``rank``. Each lists its versions, theirs first.

    As many listeners in a row as a melody has cells get the same melodies, and take the cells in turn: they
    are the rows of a Latin square. Where a cell has several stimuli, the next square takes the next.
    """
    square = rank // max(map(len, melodies))
    deck = partial(_even_deck, _kinds(melodies, range(len(melodies))))
    hand = deal(len(melodies), count, square, seed, deck)
    chosen: list[list[Stimulus]] = []
    for cards in _kinds(melodies, stream(seed, "square", square).permutation(hand).tolist()):
        for card in cards:
            cells, place = list(melodies[card].values()), len(chosen)
            turn = (place + rank) % len(cells)
            versions = []
            for rows in cells[turn:] + cells[:turn]:
                first = (place // len(cells) + square) % len(rows)
                versions += rows[first:] + rows[:first]
            chosen.append(versions)
    return chosen


def in_rounds(melodies: Sequence[Sequence[Stimulus]], rng: np.random.Generator) -> list[Stimulus]:
    """The melodies' first versions in a random order, then their second... None comes twice running."""
    order: list[Stimulus] = []
    for turn in range(max(map(len, melodies))):
        rows = [
            melodies[index][turn] for index in rng.permutation(len(melodies)) if turn < len(melodies[index])
        ]
        if order and melody_of(order[-1]) == melody_of(rows[0]):
            rows.reverse()
        order += rows
    return order
