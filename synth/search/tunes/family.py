"""One melody of a design: a key, a form and a rhythm, and in those a matched tune for every cell."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np

from synth.arrays import Ints
from synth.errors import SynthError
from synth.expectation.listener import Listener
from synth.melody.key import Key
from synth.melody.metre import Metre
from synth.search.tunes.form import draw_form
from synth.search.tunes.order import TOLERANCES, Heard, Order
from synth.search.tunes.rhythm import Rhythm, beats, draw_rhythm, even_rhythm, usual_pickups
from synth.search.tunes.steer import Found, Frame, fill, outline_of

#: From middle C to the top of the treble staff.
USUAL_RANGE = (60, 79)

_METRES = {Metre(4, 4): 0.45, Metre(3, 4): 0.25, Metre(6, 8): 0.2, Metre(2, 4): 0.1}
#: How many of a hundred European folk songs and chorales cover each range, in semitones.
_RANGES = {7: 3, 8: 2, 9: 7, 10: 10, 12: 26, 13: 6, 14: 22, 15: 6, 16: 4, 17: 8, 19: 2}
_SHARE_OF_MINOR, _SHARE_MODULATING, _MOST_SIGNS = 0.2, 0.35, 3
#: The least, the likeliest and the most.
_SMOOTHNESS, _INSISTENCE = (-0.15, 0.0, 0.6), (-1.3, -0.2, 0.5)
#: Quarter notes a minute: the usual tempo, and that where the beat is a half note or more.
_TEMPO, _BRISK_TEMPO = 100.0, 160.0
#: A melody whose cells are missed by less than so many tolerances is begun again, up to so many times.
_NEARLY, _FRAMES = 6.0, 3
_RHYTHMS_DRAWN = 200
_ODDNESSES = np.geomspace(0.15, 12, 48)


@dataclass(frozen=True, eq=False)
class Plan:
    """What all melodies of a design share. Whatever is None is drawn for each.

    ``rhythm`` is that of the whole tune. ``opening`` has the first pitches, in ``opening_rhythm`` if any.
    """

    orders: Sequence[Order]
    bars: int
    key: Key | None = None
    metre: Metre | None = None
    pickup: float | None = None
    tempo: float | None = None
    span: tuple[int, int] = USUAL_RANGE
    rhythm: Rhythm | None = None
    even: bool = False
    opening: Ints = field(default_factory=lambda: np.empty(0, int))
    opening_rhythm: Rhythm | None = None
    match: bool = True

    @property
    def fewest_notes(self) -> int:
        """Enough for a cadence after the opening, and for the close to come after the probe."""
        probe = self.orders[0].probe
        return max(len(self.opening) + 2, probe.note + 1 if probe else 0, 3)


def _metres(plan: Plan) -> dict[Metre, float]:
    if plan.metre or plan.even:
        return {plan.metre or Metre(4, 4): 1}
    return {metre: share for metre, share in _METRES.items() if (plan.pickup or 0) < metre.bar}


def _draw_frame(plan: Plan, rng: np.random.Generator) -> Frame:
    key = plan.key or _draw_key(plan.span, rng)
    form, metres = draw_form(plan.bars, rng), _metres(plan)
    shares, most = np.array(list(metres.values())), 0
    for _ in range(_RHYTHMS_DRAWN):
        metre = list(metres)[rng.choice(len(metres), p=shares / shares.sum())]
        usual_pickup = 0 if plan.even else rng.choice(usual_pickups(metre))
        metre = replace(metre, pickup=float(usual_pickup if plan.pickup is None else plan.pickup))
        if plan.rhythm or plan.even:
            rhythm = plan.rhythm or even_rhythm(plan.bars, metre)
        else:
            rhythm = draw_rhythm(form, metre, rng, opening=plan.opening_rhythm)
        if len(rhythm) >= plan.fewest_notes:
            is_slow = rhythm.metre.bar / len(beats(rhythm.metre)) >= 2
            tempo = plan.tempo or (_BRISK_TEMPO if is_slow else _TEMPO)
            frame = Frame(rhythm, form, key, tempo, plan.span, _draw_range(plan.span, rng), plan.opening)
            return _with_character(frame, plan, rng)
        most = max(most, len(rhythm))
    cause = "`melody`" if plan.fewest_notes == len(plan.opening) + 2 else "`probe`"
    cure = "a longer `rhythm`" if plan.rhythm else "more `bars`"
    raise SynthError(
        f"{cause} needs a tune of {plan.fewest_notes} notes, and these have up to {most}: give {cure}"
    )


def _with_character(frame: Frame, plan: Plan, rng: np.random.Generator) -> Frame:
    """A tune may step, leap or repeat more than most. It may modulate if no key or target is named."""
    is_unsteered = list(plan.orders) == [Order()]
    modulates = is_unsteered and plan.key is None and not frame.key.minor and rng.random() < _SHARE_MODULATING
    frame = replace(frame, modulates=modulates, smoothness=rng.triangular(*_SMOOTHNESS))
    return replace(frame, insistence=rng.triangular(*_INSISTENCE)) if is_unsteered else frame


def _draw_range(span: tuple[int, int], rng: np.random.Generator) -> int:
    shares = np.array(list(_RANGES.values()))
    return min(int(rng.choice(list(_RANGES), p=shares / shares.sum())), span[1] - span[0])


def _draw_key(span: tuple[int, int], rng: np.random.Generator) -> Key:
    """A key of few signs, with a fifth of room above its tonic if any has that."""
    mode = "minor" if rng.random() < _SHARE_OF_MINOR else "major"
    keys = [Key(sharps, mode) for sharps in range(-_MOST_SIGNS, _MOST_SIGNS + 1)]
    room = np.array([min(span[1] - span[0] - (key.tonic - span[0]) % 12, 7) for key in keys])
    return keys[rng.choice(np.flatnonzero(room == room.max()))]


def _with_rhythm_of(
    bits: float, frame: Frame, plan: Plan, listener: Listener, rng: np.random.Generator
) -> Frame:
    """The frame with a rhythm of about that surprisal, and about as many notes as its own."""
    pitches = fill(frame, Order(), listener, rng, attempts=1).versions[0].melody.pitches

    def cost(candidate: Frame) -> float:
        sketch = candidate.melody(np.resize(pitches, len(candidate.rhythm)))
        miss = abs(Heard(listener, sketch).mean("rhythm_surprisal") - bits) / TOLERANCES["rhythm_surprisal"]
        return miss + 5 * abs(np.log(len(candidate.rhythm) / len(frame.rhythm)))

    def drawn(oddness: float) -> Frame:
        # No rhythm stays surprising if it comes again, and none is plain without that.
        if oddness > 1:
            form = [
                replace(unit, idea=n) if rng.random() > 1 / oddness else unit
                for n, unit in enumerate(frame.form, 100)
            ]
            form = [frame.form[0], *form[1:]]
        else:
            form = [replace(unit, idea=0) if rng.random() > oddness else unit for unit in frame.form]
        rhythm = draw_rhythm(form, frame.rhythm.metre, rng, oddness=oddness, opening=plan.opening_rhythm)
        return replace(frame, rhythm=rhythm)

    # The first round spans all oddnesses, and the second draws again at the most promising.
    costs, oddnesses = {(frame, 1.0): cost(frame)}, _ODDNESSES
    for _ in range(2):
        candidates = [(drawn(oddness), oddness) for oddness in oddnesses]
        costs |= {each: cost(each[0]) for each in candidates if len(each[0].rhythm) >= plan.fewest_notes}
        oddnesses = np.repeat([oddness for _, oddness in sorted(costs, key=costs.__getitem__)[:4]], 12)
    return min(costs, key=costs.__getitem__)[0]


def _cells(plan: Plan, listener: Listener, rng: np.random.Generator) -> list[Found]:
    frame = _draw_frame(plan, rng)
    levels = dict.fromkeys(order.rhythm_surprisal for order in plan.orders)
    frames = {
        bits: frame if bits is None else _with_rhythm_of(bits, frame, plan, listener, rng) for bits in levels
    }
    cells = [(frames[order.rhythm_surprisal], order) for order in plan.orders]
    likeness = None
    if plan.match and len(cells) > 1:
        sketches = [fill(*cell, listener, rng, attempts=1).versions[0].melody.pitches for cell in cells]
        outlines = list(map(outline_of, sketches))
        likeness = {name: fmean(outline[name] for outline in outlines) for name in outlines[0]}
        likeness["range"] = round(likeness["range"])
    return [fill(*cell, listener, rng, likeness=likeness) for cell in cells]


def compose_family(plan: Plan, listener: Listener, rng: np.random.Generator) -> list[Found]:
    """A tune for each of the plan's orders."""

    def distance(cells: list[Found]) -> float:
        return max(cell.distance for cell in cells)

    best = _cells(plan, listener, rng)
    for _ in range(_FRAMES - 1):
        if 1 < distance(best) < _NEARLY:
            best = min(best, _cells(plan, listener, rng), key=distance)
    return best
