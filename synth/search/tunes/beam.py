"""Drawing a tune's pitches: a beam of weighted lines, held near running targets.

It is sequential Monte Carlo. A line's weight is the listener's probability of it, times the style's
preferences, times a bell around each target that narrows towards the end. Priority sampling (Duffield, Lund &
Thorup 2007) keeps the lines different from each other without favouring the likeliest, which are the dullest.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from synth.arrays import Floats, Ints
from synth.expectation.listener import Branches
from synth.melody.key import Key
from synth.search.tunes.probe import Probe
from synth.search.tunes.style import FORBIDDEN, Style

# Further from a target than so many standard deviations, its pull grows no stronger.
_FULL_PULL = 4.0
_PROBE_SPREAD = 0.12


@dataclass(frozen=True, eq=False)
class Aim:
    """After each note, a measure's sum should be ``totals``, give or take ``spread``.

    ``tilt`` is a standing reward for each unit of the measure.
    """

    totals: Floats
    spread: Floats
    tilt: float = 0.0

    def standing(self, sums: Floats, note: int) -> Floats:
        return self.tilt * sums - _pull((sums - self.totals[note]) / self.spread[note])


def _pull(deviations: Floats) -> Floats:
    """Huber's loss."""
    near = np.minimum(abs(deviations), _FULL_PULL)
    return near * (abs(deviations) - near / 2)


@dataclass(frozen=True, eq=False)
class Steering:
    """``aims`` are for surprisal, entropy, timing, pitch or leap. ``range`` is a goal and its spread."""

    aims: Mapping[str, Aim] = field(default_factory=dict)
    range: tuple[float, float] | None = None
    probe: Probe | None = None
    echo: float = 1.0
    smoothing: float = 0.0
    novelty: float = 0.0
    insistence: float = 0.0


@dataclass(frozen=True, eq=False)
class Line:
    """The pitches that were drawn, the sum of each measure that had an aim, and the pitches of the probe.

    All are empty if too few pitches suit the probe.
    """

    pitches: Ints
    sums: dict[str, float]
    probes: Ints


def draw_line(
    listener: Branches,
    style: Style,
    steering: Steering,
    *,
    key: Key,
    heard: Ints,
    width: int,
    rng: np.random.Generator,
) -> Line:
    """One line. ``listener`` gives the surprisal of the pitches ``heard``, which include the style's."""
    notes, pitches, probe = len(style.prospects), style.pitches, steering.probe
    columns = np.searchsorted(heard, pitches)
    paths, probes = np.empty((1, 0), int), np.empty((1, 0), int)
    sums = {name: np.zeros(1) for name in steering.aims}
    # The log weight of each line, without its standing, which is judged afresh at every note.
    merits = np.zeros(1)
    for note in range(notes):
        expected, last = listener.expect(), pitches[paths[:, -1]] if note else np.zeros(1)
        surprisal = expected.surprisal[:, columns]
        merit = merits[:, None] - np.log(2) * surprisal * (note > 0)
        merit += style.preferences(
            paths, echo=steering.echo, smoothing=steering.smoothing, novelty=steering.novelty
        )
        merit += steering.insistence * (pitches == last[:, None])
        if probe and note == probe.note - 1:
            chosen, misses = probe.choose(expected.surprisal, heard, last, key)
            if np.isinf(misses).all():
                return Line(np.empty(0, int), {}, np.empty(0, int))
            probes = heard[chosen]
            is_standard = (pitches == probes[:, :1]) & np.isfinite(misses)[:, None]
            merit -= _pull(np.sqrt(np.minimum(misses, 1e4)) / _PROBE_SPREAD)[:, None]
            merit += np.where(is_standard, np.log(2) * surprisal, 4 * FORBIDDEN)

        measures = {
            "surprisal": surprisal * (note > 0),
            "entropy": expected.entropy[:, None] * (note > 0),
            "timing": expected.timing[:, None] * (note > 1),
            "pitch": pitches,
            "leap": abs(pitches - last[:, None]) * (note > 0),
        }
        ahead = {name: np.broadcast_to(sums[name][:, None] + measures[name], merit.shape) for name in sums}
        standing = style.standing(paths) + style.prospects[note]
        for name, aim in steering.aims.items():
            standing += np.nan_to_num(aim.standing(ahead[name], note))  # A listener may have no timing.
        if steering.range:
            goal, spread = steering.range
            excess = (style.ranges(paths) - goal) / spread
            standing -= _pull(excess) * np.where(excess > 0, 1, (note / (notes - 1)) ** 2)

        kept, weights = _survivors((merit + standing).ravel(), width if note < notes - 1 else 1, rng)
        parents, choices = np.divmod(kept, len(pitches))
        merits = weights - standing[parents, choices]
        paths, probes = np.column_stack([paths[parents], choices]), probes[parents]
        sums = {name: values[parents, choices] for name, values in ahead.items()}
        if note < notes - 1:
            listener = listener.hear(parents, pitches[choices])
    return Line(pitches[paths[0]], {name: float(values[0]) for name, values in sums.items()}, probes[0])


def _survivors(weights: Floats, width: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Up to ``width`` of the candidates, and the log weights with which they stand for all."""
    weights = weights - weights.max()
    # Gumbel noise draws a single survivor with exactly its probability.
    priorities = weights + (
        rng.exponential(size=len(weights)) if width > 1 else rng.gumbel(size=len(weights))
    )
    order = np.argsort(-priorities)
    order = order[weights[order] > FORBIDDEN / 2]
    threshold = priorities[order[width]] if len(order) > width else -np.inf
    return order[:width], np.maximum(weights[order[:width]], threshold)
