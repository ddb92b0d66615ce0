"""What each listener hears, in order. A plan depends only on the study and on the listener's place."""

from collections.abc import Callable
from typing import Any

import numpy as np

from synth.seeds import stream
from synth.study.definition import Study

#: One planned trial: ``practice``, and the columns that describe its stimulus.
Trial = dict[str, Any]


def plan(study: Study, number: int, condition: str = "", rank: int | None = None) -> list[Trial]:
    """The trials of listener ``number`` (from 1), who has place ``rank`` (from 0) in ``condition``."""
    return study.task.plan(study, number, condition, number - 1 if rank is None else rank)


def deal(
    count: int,
    hand: int,
    rank: int,
    seed: int,
    shuffled: Callable[[np.random.Generator], list[int]] | None = None,
) -> list[int]:
    """The ``rank``-th hand from an endless run of shuffled decks, so that every item is heard equally often.

    A hand that spans two decks takes the second deck's first cards that it does not hold already.
    ``shuffled`` makes a deck, where not every order will do.
    """
    rng = stream(seed, "deal")
    deck: list[int] = []
    for _ in range(rank + 1):
        cards, deck = deck[:hand], deck[hand:]
        if len(cards) < hand:
            fresh, held = shuffled(rng) if shuffled else rng.permutation(count).tolist(), set(cards)
            drawn = [card for card in fresh if card not in held][: hand - len(cards)]
            cards, held = cards + drawn, set(drawn)
            deck = [card for card in fresh if card not in held]
    return cards
