"""How tune-like the notes in and around a phrase are. Tempo, transposition and tuning make no difference."""

import numpy as np

from synth.arrays import Floats
from synth.features.phrases import Phrase
from synth.moments import mean, spread

#: A note counts as no more surprising than the first, and as obvious below the second, in bits.
MOST_BITS, OBVIOUS_BITS = 10.0, 0.5
#: Loops of up to this many notes are sought.
LONGEST_LOOP = 16

_MAJOR = np.isin(np.arange(12), [0, 2, 4, 5, 7, 9, 11])
_SCALES = np.array([np.roll(_MAJOR, tonic) for tonic in range(12)], dtype=float)


def tune_features(phrase: Phrase) -> dict[str, float]:
    """The features of the phrase's context. A single note has none."""
    context = phrase.passage.context(phrase.notes)
    pitches = phrase.passage.melody.pitches[context]
    if len(pitches) < 2:
        return {}
    expected = phrase.passage.expectations
    bits = np.minimum(expected.pitch_surprisal[context][1:], MOST_BITS)
    tuning = np.angle(np.exp(2j * np.pi * pitches).sum()) / (2 * np.pi)
    classes = np.bincount(np.rint(pitches - tuning).astype(int) % 12, minlength=12) / len(pitches)
    return {
        "context_notes": np.log2(len(pitches)),
        "tonal_surprisal": mean(bits),
        "surprisal_spread": spread(bits),
        "tonal_entropy": mean(expected.pitch_entropy[context][1:]),
        "obvious_notes": mean(bits < OBVIOUS_BITS),
        "diatonic_share": (_SCALES @ classes).max(),
        "pitch_variety": _entropy(classes),
        "looping": _looping(pitches),
    } | _interval_features(pitches[1:] - pitches[:-1])


def _entropy(shares: Floats) -> float:
    shares = shares[shares > 0]
    return float(shares @ np.log2(1 / shares))


def _interval_features(intervals: Floats) -> dict[str, float]:
    sizes = np.rint(np.abs(intervals)).astype(int)
    directions = np.sign(intervals[sizes > 0])
    # Both steps are one kind, as are both thirds, so that a scale has one kind of interval in any mode.
    kinds = (np.minimum(sizes, 9) + 1) // 2
    shares = np.bincount(kinds, minlength=2) / len(sizes)
    moves = (kinds * np.sign(intervals)).tolist()
    figures = list(zip(moves, moves[1:], moves[2:], strict=False))
    return {
        "repeated_notes": shares[0],
        "longest_repeat": np.log2(np.diff(np.flatnonzero(np.pad(sizes, 1, constant_values=1))).max()),
        "steps": shares[1],
        "interval_size": mean(np.log2(1 + np.abs(intervals))),
        "interval_variety": _entropy(shares),
        "figure_variety": len(set(figures)) / len(figures) if figures else np.nan,
        "turns": mean(directions[1:] != directions[:-1]),
        "mistuning": mean(np.abs(np.abs(intervals) - sizes)),
    }


def _looping(pitches: Floats) -> float:
    """The largest share of notes that have the pitch of the note some fixed number before."""
    count = len(pitches)
    lags = np.arange(1, min(LONGEST_LOOP, count // 2) + 1)
    earlier = np.arange(count) - lags[:, None]
    same = (np.abs(pitches - pitches[earlier]) < 0.5) & (earlier >= 0)
    return float((same.sum(axis=1) / (count - lags)).max())
