"""What each listener hears, in order. A plan depends only on the study and on the listener's place."""

from collections import defaultdict
from typing import Any

import numpy as np

from synth.seeds import stream
from synth.study.definition import Study
from synth.study.manifest import EARS
from synth.study.settings import DichoticTrials, IllusionTrials, IntonationTrials

#: One planned trial: ``practice``, and the columns that describe its stimulus.
Trial = dict[str, Any]


def plan(study: Study, number: int, condition: str = "", rank: int | None = None) -> list[Trial]:
    """The trials of listener ``number`` (from 1), who has place ``rank`` (from 0) in ``condition``."""
    options = study.settings.trials
    rank = number - 1 if rank is None else rank
    if isinstance(options, DichoticTrials):
        return _dichotic(study, options, number, condition, rank)
    if isinstance(options, IllusionTrials):
        return _illusion(study, options, number, rank)
    return _intonation(study, options, number)


def _deal(count: int, hand: int, rank: int, seed: int) -> list[int]:
    """The ``rank``-th hand from an endless run of shuffled decks, so that every item is heard equally often.

    A hand that spans two decks takes the second deck's first cards that it does not hold already.
    """
    rng = stream(seed, "deal")
    deck: list[int] = []
    for _ in range(rank + 1):
        cards, deck = deck[:hand], deck[hand:]
        if len(cards) < hand:
            fresh, held = rng.permutation(count).tolist(), set(cards)
            drawn = [card for card in fresh if card not in held][: hand - len(cards)]
            cards, held = cards + drawn, set(drawn)
            deck = [card for card in fresh if card not in held]
    return cards


def _apart(names: list[str], rng: np.random.Generator) -> list[int]:
    """A random order in which no name comes twice in a row. Names come in twos, so a third of orders do."""
    labels = np.array(names)
    while True:
        order = rng.permutation(len(labels))
        if (labels[order][1:] != labels[order][:-1]).all():
            return list(order)


def _dichotic(study: Study, options: DichoticTrials, number: int, condition: str, rank: int) -> list[Trial]:
    rng = stream(study.settings.seed, "plan", number)
    versions: dict[str, dict[str, list[Trial]]] = defaultdict(lambda: defaultdict(list))
    for row in study.stimuli:
        if row["condition"] == condition:
            versions[row["melody"]][row["synth_instrument"]].append(row)
    melodies = sorted(versions)
    trials = []
    for place, card in enumerate(
        rng.permutation(_deal(len(melodies), options.melodies, rank, study.settings.seed))
    ):
        # A melody's two trials take opposite ears, so ear is balanced within each melody and each instrument.
        for turn, (_, rows) in enumerate(sorted(versions[melodies[card]].items())):
            row = rows[rng.integers(len(rows))]
            ear = EARS[(place + turn + rank) % 2] if options.randomise_ears else row["synth_ear"]
            trials.append(
                {**row, "practice": False, "synth_ear": ear, "channels_swapped": ear != row["synth_ear"]}
            )
    return [trials[index] for index in _apart([trial["melody"] for trial in trials], rng)]


def _illusion(study: Study, options: IllusionTrials, number: int, rank: int) -> list[Trial]:
    demo = [{**row, "practice": True} for row in study.stimuli if row["file"] == options.demo]
    clips = [{**row, "practice": False} for row in study.stimuli if row["file"] != options.demo]
    hand = _deal(len(clips), options.clips, rank, study.settings.seed)
    return demo + [clips[card] for card in stream(study.settings.seed, "plan", number).permutation(hand)]


def _intonation(study: Study, options: IntonationTrials, number: int) -> list[Trial]:
    from synth.intonation.stimuli import pair_list

    trials = [
        {
            "practice": pair.subset == "practice",
            "a": str(pair.a),
            "b": str(pair.b),
            "subset": pair.subset,
            "pair": pair.pair,
        }
        for pair in pair_list(study.settings.seed, number)
    ]
    practice = [trial for trial in trials if trial["practice"]]
    return (
        practice[: options.practice] + [trial for trial in trials if not trial["practice"]][: options.pairs]
    )
