"""The network: from the cues at each note to the probabilities of the next leap and the next ratio of times.

Gated recurrent layers sum up the melody so far. Four heads then attend to earlier notes, and vote for hearing
their pitch (two heads), their leap or their timing again. The votes and the summary give the prediction.
The recurrence is linear in its memory, so a block of notes takes a few large array operations.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from synth.arrays import Ints
from synth.tonal.cues import HELD, LIKENESS_SCALE, OCTAVES, SYMBOLS, WINDOW, Cues, tally
from synth.tonal.scales import LEAPS, RATIOS, Singles

Weights = Mapping[str, Singles]

WEIGHTS_FILE = Path(__file__).with_name("weights.npz")

#: The heads of attention, the size of a note's key, and the kinds of vote that are added to a leap's logit.
HEADS, KEY, TERMS = 4, 16, 5
#: A vote counts by its logarithm above this share, and in proportion below it.
FLOOR = 0.01

_SYMBOL_STARTS, _HELD_STARTS = np.cumsum([0, *SYMBOLS[:-1]]), np.cumsum([0, *HELD[:-1]])
_UP_TO_AN_OCTAVE = LEAPS.clip(-12, 12)
_SAME_CLASS = OCTAVES @ OCTAVES.T
_WITHIN_SEMITONE = (np.abs(LEAPS[:, None] - LEAPS) <= 1).astype(np.float32)


class Memory(NamedTuple):
    """What is carried between notes: melody × layer × unit, and melody × key × latest notes."""

    units: Singles
    keys: Singles


def read_weights(path: Path) -> Weights:
    """The arrays of a weights file. Each matrix is input × output."""
    with np.load(path) as stored:
        return {name: stored[name].astype(np.float32) for name in stored}


@cache
def shipped_weights() -> Weights:
    return read_weights(WEIGHTS_FILE)


def empty_memory(weights: Weights) -> Memory:
    """The memory of one melody before its first note."""
    layers = sum(name.startswith("mix.") and name.endswith(".bias") for name in weights)
    units = len(weights["profile.bias"])
    return Memory(np.zeros((1, layers, units), np.float32), np.zeros((1, KEY, WINDOW - 1), np.float32))


def _linear(weights: Weights, name: str, values: Singles) -> Singles:
    product = values.reshape(-1, values.shape[-1]) @ weights[f"{name}.weight"]
    product += weights[f"{name}.bias"]
    return product.reshape(*values.shape[:-1], -1)


def _embedded(weights: Weights, name: str, rows: Ints) -> Singles:
    return weights[f"{name}.weight"].take(rows.transpose(2, 0, 1), axis=0).sum(axis=0)


def _normalised(values: Singles) -> Singles:
    centred = values - values.sum(axis=-1, keepdims=True) / values.shape[-1]
    variance = np.vecdot(centred, centred) / values.shape[-1]
    return centred / np.sqrt(variance + 1e-5)[..., None]


def _log_softmax(logits: Singles) -> Singles:
    logits = logits - logits.max(axis=-1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(axis=-1, keepdims=True))


def _recur(keep: Singles, new: Singles) -> Singles:
    """memory[t] = keep[t] * memory[t - 1] + new[t], written over ``new``.

    Each pair of notes is one step of a recurrence half as long, which gives every second memory.
    """
    if new.shape[1] > 1:
        new[:, 1::2] += keep[:, 1::2] * new[:, :-1:2]
        # The floor keeps products from becoming subnormal numbers, which are slow.
        _recur(np.maximum(keep[:, 1::2] * keep[:, :-1:2], 1e-15), new[:, 1::2])
        new[:, 2::2] += keep[:, 2::2] * new[:, 1:-1:2]
    return new


def _summarise(weights: Weights, cues: Cues, units: Singles) -> tuple[Singles, Singles]:
    """The summary of the melody up to each note, and the units of each layer after the last."""
    stream = _embedded(weights, "symbols", cues.symbols + _SYMBOL_STARTS)
    stream += _linear(weights, "profile", cues.profile)
    size = stream.shape[-1]
    after = np.empty_like(units)
    for layer in range(units.shape[1]):
        gates = _linear(weights, f"gates.{layer}", _normalised(stream))
        keep = (1 + np.tanh(gates[..., :size])) * np.float32(0.5)
        new, show = gates[..., size : 2 * size], np.maximum(gates[..., 2 * size :], 0)
        added = (1 - keep) * new
        added[:, 0] += keep[:, 0] * units[:, layer]
        memory = _recur(keep, added)
        after[:, layer] = memory[:, -1]
        stream += _linear(weights, f"mix.{layer}", (memory + new) * show)
    return _normalised(stream), after


def _add_likeness(scores: Singles, trust: Singles, likeness: NDArray[np.int8]) -> None:
    """Add each head's weighted sum of the cues, for few enough notes at a time to stay in the cache."""
    scores, trust = (values.reshape(-1, *values.shape[2:]) for values in (scores, trust))
    likeness = likeness.reshape(-1, *likeness.shape[2:])
    for first in range(0, len(scores), 32):
        some = slice(first, first + 32)
        scores[some] += trust[some] @ likeness[some].astype(np.float32)


def _attend(queries: Singles, keys: Singles, cues: Cues) -> Singles:
    """Each head's share for each earlier note. What is left of 1 goes to none of them."""
    none, content, trust = queries[..., :1], queries[..., 1 : 1 + KEY], queries[..., 1 + KEY :]
    notes, width = cues.exists.shape
    earlier_keys = sliding_window_view(keys[..., -(notes + width - 1) :], width, axis=-1).swapaxes(1, 2)
    scores = np.ascontiguousarray(content @ earlier_keys)
    _add_likeness(scores, trust * LIKENESS_SCALE, cues.likeness)
    scores += np.where(cues.exists, np.float32(0), np.float32(-np.inf))[:, None]
    highest = np.maximum(scores.max(axis=-1, keepdims=True), none)
    scores -= highest
    shares = np.exp(scores, out=scores)
    shares /= shares.sum(axis=-1, keepdims=True) + np.exp(none - highest)
    return shares


def _rise(weights: Weights, position: Ints) -> Singles:
    """Early in a melody, listeners expect it to rise more than written music does. This is fitted to them."""
    slope, half_life = weights["rise"]
    slopes = slope * 0.5 ** np.minimum(position / half_life, 30)
    return (slopes[:, None] * _UP_TO_AN_OCTAVE).astype(np.float32)


def _leaps(weights: Weights, summary: Singles, attention: Singles, cues: Cues) -> Singles:
    repeated = tally(cues.same_pitch, attention[:, :, 0], len(LEAPS))
    salient = tally(cues.same_pitch, attention[:, :, 1], len(LEAPS))
    moved = tally(cues.same_leap, attention[:, :, 2], len(LEAPS))
    evidence = np.concatenate([summary, 4 * repeated, 4 * salient, 4 * moved], axis=-1)
    out = _linear(weights, "pitch_out", np.maximum(_linear(weights, "pitch_hidden", evidence), 0))
    terms = np.stack([repeated, salient, salient @ _SAME_CLASS, moved, moved @ _WITHIN_SEMITONE], axis=2)
    votes = out[..., None, len(LEAPS) :] @ np.log(1 + terms / FLOOR)
    return _log_softmax(out[..., : len(LEAPS)] + votes[:, :, 0] + _rise(weights, cues.position))


def _ratios(weights: Weights, summary: Singles, attention: Singles, cues: Cues) -> Singles:
    timed = tally(cues.same_gap, attention[:, :, 3], len(RATIOS))
    evidence = np.concatenate([summary, 4 * timed], axis=-1)
    out = _linear(weights, "time_out", np.maximum(_linear(weights, "time_hidden", evidence), 0))
    return _log_softmax(out[..., :-1] + out[..., -1:] * np.log(1 + timed / FLOOR))


def predict(weights: Weights, cues: Cues, memory: Memory) -> tuple[Singles, Singles, Memory]:
    """The log probabilities of ``LEAPS`` and ``RATIOS`` after each note, and the memory after the last."""
    summary, units = _summarise(weights, cues, memory.units)
    held = _embedded(weights, "held", cues.held + _HELD_STARTS)
    with_length = np.concatenate([summary, np.maximum(_linear(weights, "widen", summary) + held, 0)], axis=-1)

    # The head for timing gives no weight to the last cue, which would tell it the present note's length.
    blind = np.zeros((*summary.shape[:2], 1), np.float32)
    queries = [_linear(weights, "pitch_query", with_length), _linear(weights, "time_query", summary), blind]
    new_keys = _linear(weights, "key", summary) / KEY**0.5
    keys = np.concatenate([memory.keys, new_keys.swapaxes(1, 2)], axis=-1)
    attention = _attend(np.concatenate(queries, axis=-1).reshape(*summary.shape[:2], HEADS, -1), keys, cues)

    leaps = _leaps(weights, with_length, attention, cues)
    ratios = _ratios(weights, summary, attention, cues)
    return leaps, ratios, Memory(units, keys[..., -(WINDOW - 1) :])
