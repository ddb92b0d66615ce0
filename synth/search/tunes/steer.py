"""Filling an order: turning it into running targets, and correcting those until the tune is on the mark."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from synth.arrays import Floats, Ints
from synth.errors import SynthError
from synth.expectation.listener import Listener
from synth.melody import Melody
from synth.melody.key import Key
from synth.melody.metre import Tempo
from synth.search.tunes.beam import Aim, Steering, draw_line
from synth.search.tunes.form import Unit
from synth.search.tunes.order import TOLERANCES, Heard, Order, bars_of, branches_for
from synth.search.tunes.probe import PROBE_TOLERANCE, REACH, Probe
from synth.search.tunes.rhythm import Rhythm
from synth.search.tunes.style import Style

#: The beam's width at each attempt, and how firmly it holds to a likeness, which gives way to the targets.
_ATTEMPTS = ((24, 1.0), (32, 1.0), (48, 1.0), (64, 0.7), (96, 0.5), (96, 0.3), (128, 0.15), (128, 0.0))
#: After so many attempts, an order that is still so many tolerances away is given up.
_PATIENCE, _HOPELESS = 4, 10.0
#: The mean surprisal and entropy, in bits, near which tunes come unsteered.
_UNSTEERED = 2.0
#: The mean surprisal at which a line neither seeks nor shuns the moves that it has made.
_NEUTRAL = 2.5
_TOO_FEW = "too few pitches suit the `probe`: give fewer levels, a wider `range` or `probe_key='any'`"


@dataclass(frozen=True, eq=False)
class Frame:
    """All of a tune but the pitches after its ``opening``.

    ``tempo`` is in quarter notes a minute. The tune should cover ``range`` semitones of ``span``.
    """

    rhythm: Rhythm
    form: Sequence[Unit]
    key: Key
    tempo: float
    span: tuple[int, int]
    range: int
    opening: Ints = field(default_factory=lambda: np.empty(0, int))
    modulates: bool = False
    #: How much more than the listener the tune favours small leaps, if nothing is ordered.
    smoothness: float = 0.0
    #: Its preference for repeating a note.
    insistence: float = 0.0

    @cached_property
    def style(self) -> Style:
        return Style(self.rhythm, self.form, self.key, self.span, self.opening, modulates=self.modulates)

    def melody(self, pitches: Ints) -> Melody:
        """These pitches in the frame."""
        onsets, durations = (
            quarters * 60 / self.tempo for quarters in (self.rhythm.onsets, self.rhythm.lengths)
        )
        tempo = Tempo((0.0,), (self.tempo,))
        return Melody(
            onsets, durations, pitches.astype(float), key=self.key, metre=self.rhythm.metre, tempo=tempo
        )


def outline_of(pitches: Floats) -> dict[str, float]:
    """What the cells of a design are matched on, in semitones."""
    return {
        "mean_pitch": float(pitches.mean()),
        "range": float(np.ptp(pitches)),
        "mean_leap": float(abs(np.diff(pitches)).mean()),
    }


@dataclass(frozen=True, eq=False)
class Found:
    """A tune, or its version at each level of a probe. ``misses`` are those of the first, in bits."""

    versions: Sequence[Heard]
    misses: dict[str, float]
    probe_miss: float = 0.0
    rhythm: Rhythm | None = None

    @property
    def distance(self) -> float:
        """The worst miss, in tolerances. Up to 1, the order is filled."""
        in_tolerances = [abs(miss) / TOLERANCES[name] for name, miss in self.misses.items()]
        return max([*in_tolerances, self.probe_miss / PROBE_TOLERANCE])


def _aim(goals: Floats, *, per_note: float, widest: float, end: float, tilt: float = 0.0) -> Aim:
    """An aim whose spread is what the notes to come could make good, and ``end`` for the mean at the last."""
    to_come = np.arange(len(goals))[::-1]
    spread = np.hypot(np.minimum(per_note * np.sqrt(to_come), widest), end * len(goals))
    return Aim(np.cumsum(goals), spread, tilt)


def _shared_out(mean: float, shape: Floats, skipped: int = 1) -> Floats:
    """A goal for each note that follows ``shape``, and has this mean after the ``skipped`` notes."""
    goals = shape + mean - shape[skipped:].mean()
    goals[:skipped] = 0
    return goals


def _steering(
    frame: Frame, order: Order, tilts: dict[str, float], likeness: dict[str, float] | None, firmness: float
) -> Steering:
    notes, aims = np.arange(len(frame.rhythm)), {}
    level = order.surprisal if order.surprisal is not None else np.mean(order.curve or _UNSTEERED)
    # Repetition makes a listener sure, and right.
    echo = float(np.clip(1 + _UNSTEERED - (level if order.entropy is None else order.entropy + 0.3), 0, 1.3))
    # A listener knows least at the start, and most where an idea returns and at the close.
    shape = np.exp(-notes / 6) - 0.7 * echo * (frame.style.sources >= 0) - (notes == notes[-1])
    tilt = tilts["surprisal"] + 0.4 * (level - _UNSTEERED)
    if order.curve:
        goals = np.append(0, order.curve_over(frame.rhythm)[bars_of(frame.rhythm)])
        aim = _aim(goals, per_note=0.9, widest=2.0, end=0.015, tilt=tilt)
        ends_bar = np.append(False, np.diff(bars_of(frame.rhythm), append=-1) != 0)
        aims["surprisal"] = replace(aim, spread=np.where(ends_bar, np.minimum(aim.spread, 0.7), aim.spread))
        echo /= 2
    elif order.surprisal is not None:
        goals = _shared_out(order.surprisal, shape)
        aims["surprisal"] = _aim(goals, per_note=0.9, widest=2.5, end=0.015, tilt=tilt)
    if order.entropy is not None:
        goals = _shared_out(order.entropy, shape * 0.9)
        aims["entropy"] = _aim(goals, per_note=0.35, widest=1.2, end=0.015, tilt=tilts["entropy"])
    if order.rhythm_surprisal is not None:
        goals = _shared_out(order.rhythm_surprisal, np.zeros(len(notes)), skipped=2)
        aims["timing"] = _aim(goals, per_note=2.0, widest=np.inf, end=0.04, tilt=tilts["rhythm_surprisal"])
    # Surprise from new moves, and calm from steps and known moves, are so to any listener, not only to this.
    boldness = float(level - _NEUTRAL) if "surprisal" in aims and order.entropy is None else 0.0
    smoothing = float(np.clip(0.3 * tilt, 0, 0.7)) + 0.8 * max(-boldness, 0)
    steering = Steering(
        aims,
        range=(frame.range, 1.5 if aims else 0.6),
        probe=order.probe,
        echo=echo,
        insistence=frame.insistence,
        smoothing=smoothing if aims else frame.smoothness,
        novelty=float(np.clip(2 * boldness, -2.5, 2.5)),
    )
    if not (likeness and firmness):
        return steering
    pitches, leaps = np.full(len(notes), likeness["mean_pitch"]), np.where(notes, likeness["mean_leap"], 0.0)
    aims["pitch"] = _aim(pitches, per_note=4 / firmness, widest=np.inf, end=0.15 / firmness)
    aims["leap"] = _aim(leaps, per_note=1 / firmness, widest=3 / firmness, end=0.02 / firmness)
    return replace(steering, range=(likeness["range"], 0.45 / firmness))


def fill(
    frame: Frame,
    order: Order,
    listener: Listener,
    rng: np.random.Generator,
    *,
    likeness: dict[str, float] | None = None,
    attempts: int = len(_ATTEMPTS),
) -> Found:
    """The first tune that fills the order, or else the nearest. ``likeness`` is an outline to keep near."""
    style, probe = frame.style, order.probe
    heard = style.pitches
    if probe and probe.key != "in":
        heard = np.union1d(heard, np.arange(frame.span[0], frame.span[1] + 1))
    branches = branches_for(listener, frame.melody(np.resize(style.pitches, len(frame.rhythm))), heard)
    tilts, aimed, tries = dict.fromkeys(TOLERANCES, 0.0), order, []
    for width, firmness in _ATTEMPTS[:attempts]:
        steering = _steering(frame, aimed, tilts, likeness, firmness)
        line = draw_line(branches, style, steering, key=frame.key, heard=heard, width=width, rng=rng)
        found = _judged(frame, order, listener, line.pitches, line.probes)
        tries.append(found)
        nearest = min(tries, key=lambda each: each.distance)
        if nearest.distance <= 1 or (len(tries) >= _PATIENCE and nearest.distance > _HOPELESS):
            break
        for name, target in order.means.items():
            tilts[name] -= float(np.clip(2 * found.misses[name], -0.4, 0.4))
            if name in line.sums:
                # PPM's alphabet is that of the finished tune, so its numbers differ a little from the beam's.
                bias = found.versions[0].mean(name) - line.sums[name] / (len(line.pitches) - 1)
                aimed = replace(aimed, **{name: target - bias})  # type: ignore[arg-type]
    return nearest


def _judged(frame: Frame, order: Order, listener: Listener, pitches: Ints, probes: Ints) -> Found:
    if not order.probe:
        tune = Heard(listener, frame.melody(pitches))
        return Found([tune], order.misses(tune, frame.rhythm), rhythm=frame.rhythm)
    note, levels = order.probe.note - 1, order.probe.levels
    if len(probes) < len(levels):
        raise SynthError(_TOO_FEW)
    is_probe = np.arange(len(pitches)) == note
    versions = [Heard(listener, frame.melody(np.where(is_probe, pitch, pitches))) for pitch in probes]
    worst = max(abs(version.surprisal[note] - level) for version, level in zip(versions, levels, strict=True))
    return Found(versions, order.misses(versions[0], frame.rhythm), float(worst), frame.rhythm)


def probe_within(melody: Melody, probe: Probe, key: Key, listener: Listener, span: tuple[int, int]) -> Found:
    """The versions of a finished melody that come nearest to the probe's levels."""
    note = probe.note - 1
    before = melody.pitches[note - 1 : note]
    pitches = melody.pitches[note] + np.arange(-127, 128)  # In the tuning of the note that they replace.
    pitches = pitches[(abs(pitches - before) < REACH + 0.5) & (span[0] <= pitches) & (pitches <= span[1])]
    is_probe = np.arange(len(melody)) == note
    versions = [
        Heard(listener, replace(melody, pitches=np.where(is_probe, each, melody.pitches))) for each in pitches
    ]
    if len(versions) >= len(probe.levels):
        surprisal = np.array([version.surprisal[note] for version in versions])
        (chosen,), (squares,) = probe.choose(surprisal[None], pitches, before, key)
        if np.isfinite(squares):
            return Found(
                [versions[index] for index in chosen], {}, abs(surprisal[chosen] - probe.levels).max()
            )
    raise SynthError(_TOO_FEW)
