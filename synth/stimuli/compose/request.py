"""The options of ``compose`` as a user gives them, and the plan that they come to."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Annotated, Any

import numpy as np

from synth.arrays import Floats
from synth.errors import SynthError, check_range
from synth.melody import Melody
from synth.melody.inputs import MelodyLike
from synth.melody.key import Key
from synth.melody.metre import Metre
from synth.options import Option
from synth.search.constraints import key_of
from synth.search.recipe import MAX_NOTES, pitch_range
from synth.search.tunes.family import USUAL_RANGE, Plan
from synth.search.tunes.order import Order
from synth.search.tunes.probe import Probe
from synth.search.tunes.rhythm import Rhythm, parse_metre
from synth.search.tunes.style import scale_within

log = logging.getLogger(__name__)

USUAL_BARS, MAX_BARS, MAX_TUNES, MAX_LEVELS, MAX_BITS = 8, 64, 10_000, 12, 20
#: The piano's keys.
COMPASS = (21, 108)
#: In bits about the mean, which is ``_CURVE_MEAN`` unless it is ordered.
CURVES = {"rise": (-0.8, 0.8), "fall": (0.8, -0.8), "arch": (-0.6, 0.9, -0.9), "valley": (0.8, -0.8, 0.8)}
_CURVE_MEAN = 2.6
_NARROWEST_RANGE = 7
#: Written times are whole numbers of these parts of a quarter note.
_TICKS = 48

Bits = str | float | Sequence[float] | None
_LIST = "BITS[,BITS...]"

KeyName = Annotated[str | None, Option("Such as 'G minor' or 'D dorian'. Default: drawn for each.", "NAME")]
MetreName = Annotated[str | None, Option("Such as 3/4 or 6/8. Default: drawn for each melody.", "N/N")]
Pickup = Annotated[
    float | None, Option("Quarter notes before the first bar line. Default: drawn.", "QUARTERS", 0, 12)
]
Bars = Annotated[int | None, Option("The length, without the pickup. Default: 8.", "N", 2, MAX_BARS)]
Pace = Annotated[float | None, Option("Quarter notes a minute. Default: 100.", "N", 30, 600)]
Compass = Annotated[
    str | Sequence[float | str] | None, Option("The lowest and highest pitch. Default: C4-G5.", "LO-HI")
]
RhythmChoice = Annotated[MelodyLike, Option("Take this melody's rhythm, or an even one.", "even|MELODY")]
Opening = Annotated[
    MelodyLike,
    Option(
        "An opening to go on from, or several. With a `probe` inside it and no `bars`, it is kept whole.",
        "MELODY",
    ),
]
Surprisal = Annotated[Bits, Option("The mean surprisal of pitch. Lists are crossed into a design.", _LIST)]
Entropy = Annotated[Bits, Option("The mean entropy of pitch: the listener's uncertainty.", _LIST)]
RhythmSurprisal = Annotated[Bits, Option("The mean surprisal of the times between onsets.", _LIST)]
Curve = Annotated[
    str | Sequence[float] | None,
    Option("Surprisal over the bars: rise, fall, arch, valley, or values spread over them.", "NAME|BITS,..."),
]
ProbeChoice = Annotated[
    str | Sequence[Any] | None,
    Option("Versions that differ in this one note, at these surprisals.", f"NOTE:{_LIST}"),
]
ProbeKey = Annotated[
    str,
    Option(
        "Probes are in the key; out of it, but for the least surprising; or any.",
        "in|out|any",
        choices=("in", "out", "any"),
    ),
]
MatchLeap = Annotated[bool, Option("Give the leaps to a probe's versions one size, within a semitone.")]
Match = Annotated[bool, Option("Match a design's cells on mean pitch, range and mean leap.")]


def _numbers(name: str, given: Any, most: int) -> tuple[float, ...]:
    try:
        words = re.split(r"\s*[,;]\s*|\s+", given.strip()) if isinstance(given, str) else np.atleast_1d(given)
        values = tuple(map(float, words))
    except (TypeError, ValueError):
        raise SynthError(f"`{name}` cannot be {given!r:.60}: give bits, such as 2 or 1.5,2.8") from None
    if not 1 <= len(values) <= most:
        raise SynthError(f"`{name}` has {len(values)} values: give 1 to {most}")
    for value in values:
        check_range(f"`{name}`", value, 0, MAX_BITS)
    return values


def _levels(name: str, given: Any) -> tuple[float, ...]:
    levels = _numbers(name, given, MAX_LEVELS)
    if len({f"{level:g}" for level in levels}) < len(levels):
        raise SynthError(f"`{name}` names a level twice: name each once, and use `count` for more tunes")
    return levels


def _gaps_and_lengths(melody: Melody) -> tuple[Floats, Floats]:
    """In quarter notes: as written if they are, and otherwise rounded to note values."""
    if melody.tempo:
        ticks = melody.tempo.quarters([melody.onsets, melody.offsets]) * _TICKS
        onsets, ends = np.rint(ticks)
        if abs(ticks[0] - onsets).max() < 0.05:
            return np.diff(onsets) / _TICKS, (ends - onsets) / _TICKS
    from synth.ppm.quantise import QUARTER, quantise
    from synth.ppm.viewpoints import BIOI, DUR

    notes = quantise(melody) / QUARTER
    return notes[1:, BIOI], notes[:, DUR]


def written_rhythm(melody: Melody, metre: Metre | None, pickup: float | None) -> Rhythm:
    """The melody's rhythm, in its own metre and with its own pickup unless others are given."""
    melody = melody.from_zero()
    gaps, lengths = _gaps_and_lengths(melody)
    # A note that is released a little early is written at its full length.
    lengths[:-1] = np.where(lengths[:-1] > 0.76 * gaps, gaps, lengths[:-1])
    bars = metre or melody.metre or Metre(4, 4)
    if pickup is None:
        is_its_own = melody.metre and melody.metre.bar == bars.bar
        pickup = round(melody.metre.pickup * _TICKS) / _TICKS if is_its_own and melody.metre else 0.0
    return Rhythm(
        np.append(0, np.cumsum(gaps)), lengths.clip(1 / _TICKS), replace(bars, pickup=pickup % bars.bar)
    )


@dataclass(frozen=True)
class Request:
    """Each field is the option of ``compose`` with the same name."""

    key: str | None
    metre: str | None
    pickup: float | None
    bars: int | None
    tempo: float | None
    range: Any
    surprisal: Any
    entropy: Any
    rhythm_surprisal: Any
    curve: Any
    probe: Any
    probe_key: str
    match_leap: bool
    match: bool

    def span(self, usual: tuple[int, int]) -> tuple[int, int]:
        """The lowest and highest pitch."""
        if self.range is None:
            return usual
        text = self.range if isinstance(self.range, str) else "-".join(map(str, np.atleast_1d(self.range)))
        low, high = pitch_range(text, "")
        span = math.ceil(low), math.floor(high)
        if span[0] < COMPASS[0] or span[1] > COMPASS[1] or span[1] - span[0] < _NARROWEST_RANGE:
            raise SynthError(f"`range` cannot be {text!r}: give a fifth or more, within A0-C8 (21-108)")
        return span

    def _probe(self) -> Probe | None:
        if self.probe is None:
            if self.match_leap or self.probe_key != "in":
                raise SynthError("`probe_key` and `match_leap` shape a probe: add `probe`, or leave them out")
            return None
        parts = self.probe.split(":") if isinstance(self.probe, str) else self.probe
        if not (
            isinstance(parts, Sequence)
            and len(parts) == 2
            and re.fullmatch(r"\s*[0-9]{1,9}\s*", str(parts[0]))
        ):
            raise SynthError(
                f"`probe` cannot be {self.probe!r:.60}: give a note and its bits, such as 17:1,8"
            )
        if not 2 <= int(parts[0]) <= MAX_NOTES:
            raise SynthError(f"`probe` cannot be on note {parts[0]}: use one from 2 to {MAX_NOTES:,}")
        return Probe(
            int(parts[0]), tuple(sorted(_levels("probe", parts[1]))), self.probe_key, self.match_leap
        )

    def _curve(self) -> tuple[float, ...] | None:
        if isinstance(self.curve, str) and self.curve.strip().isalpha():
            if (shape := CURVES.get(self.curve.strip().lower())) is None:
                raise SynthError(
                    f"`curve` cannot be {self.curve!r}: use {', '.join(CURVES)}, or bits such as 2,3,2"
                )
            return tuple(_CURVE_MEAN + bits for bits in shape)
        return None if self.curve is None else _numbers("curve", self.curve, MAX_BARS)

    def orders(self) -> list[Order]:
        """The cells of the design."""
        factors = {name: getattr(self, name) for name in ("surprisal", "entropy", "rhythm_surprisal")}
        levels: list[Any] = [
            [None] if given is None else _levels(name, given) for name, given in factors.items()
        ]
        curve, probe = self._curve(), self._probe()
        return [Order(*cell, curve=curve, probe=probe) for cell in product(*levels)]  # type: ignore[misc]

    def keeps_whole(self, melody: Melody | None) -> bool:
        """Whether ``melody`` is only to be probed."""
        probe = self._probe()
        return bool(melody and probe and self.bars is None and probe.note <= len(melody))

    def check_for_whole(self, rhythm: Melody | str | None) -> None:
        """Refuse what cannot be done to a melody that is kept whole."""
        composing = ["metre", "pickup", "tempo", "surprisal", "entropy", "rhythm_surprisal", "curve"]
        given = [name for name in composing if getattr(self, name) is not None] + ["rhythm"] * (
            rhythm is not None
        )
        if given:
            raise SynthError(
                f"is kept whole, as the `probe` is inside it, so `{given[0]}` cannot apply; leave it out"
            )

    def key_for(self, melody: Melody) -> Key:
        """The key that was named, or else the melody's."""
        return key_of(melody) if self.key is None else Key.parse(self.key)

    def plan(self, opening: Melody | None, rhythm: Melody | str | None) -> Plan:
        """The plan for tunes that go on from ``opening``. ``rhythm`` is a melody, ``"even"`` or None."""
        metre = None if self.metre is None else parse_metre(self.metre)
        if self.pickup and (self.pickup % 0.25 or self.pickup >= (metre or Metre(4, 4)).bar):
            raise SynthError(f"`pickup` cannot be {self.pickup:g}: use less than a bar, in steps of 0.25")
        if rhythm is not None and self.rhythm_surprisal is not None:
            raise SynthError("`rhythm` and `rhythm_surprisal` both set the rhythm: give one of them")
        plan = Plan(
            self.orders(),
            self.bars or USUAL_BARS,
            key=None if self.key is None else Key.parse(self.key),
            metre=metre,
            pickup=self.pickup,
            tempo=self.tempo,
            span=self.span(USUAL_RANGE),
            even=isinstance(rhythm, str),
            match=self.match,
        )
        if isinstance(rhythm, Melody):
            plan = self._in_rhythm_of(rhythm, plan)
        if opening is not None:
            plan = self._going_on_from(opening, plan)
        if plan.key:
            scale_within(plan.key, plan.span)
        return plan

    def _in_rhythm_of(self, melody: Melody, plan: Plan) -> Plan:
        if not melody.timed or len(melody) < 4:
            raise SynthError(
                f"{melody.source}: holds no rhythm of 4 notes or more; give a score, or `rhythm='even'`"
            )
        rhythm = written_rhythm(melody, plan.metre, plan.pickup)
        notes = int((rhythm.places < (self.bars or np.inf)).sum())
        if self.bars and self.bars > rhythm.bars:
            raise SynthError(f"{melody.source}: has {rhythm.bars} bars, fewer than `bars`; leave that out")
        rhythm = replace(rhythm, onsets=rhythm.onsets[:notes], lengths=rhythm.lengths[:notes])
        if rhythm.bars > MAX_BARS or not 4 <= notes <= MAX_NOTES:
            raise SynthError(
                f"{melody.source}: has {notes:,} notes in {rhythm.bars:,} bars, and a rhythm takes 4 to "
                f"{MAX_NOTES:,} in up to {MAX_BARS}; choose its first bars with `bars`"
            )
        return replace(plan, rhythm=rhythm, bars=rhythm.bars, tempo=plan.tempo or _tempo_of(melody, rhythm))

    def _going_on_from(self, melody: Melody, plan: Plan) -> Plan:
        pitches, probe = np.rint(melody.pitches).astype(int), plan.orders[0].probe
        if probe and probe.note <= len(melody):
            raise SynthError(
                "holds the `probe`: leave out `bars` to probe it as it is, or probe a later note"
            )
        if not len(melody) or pitches.min() < COMPASS[0] or pitches.max() > COMPASS[1]:
            raise SynthError("needs notes, all within A0-C8 (21-108); choose another opening")
        if not np.allclose(pitches, melody.pitches):
            log.info(f"{melody.source}: its pitches are rounded to semitones")
        centre = round(float(pitches.mean()))
        around = (
            max(min(centre - 9, pitches.min()), COMPASS[0]),
            min(max(centre + 10, pitches.max()), COMPASS[1]),
        )
        plan = replace(plan, key=self.key_for(melody), span=self.span(around), opening=pitches)
        if plan.rhythm:
            return plan
        bars_taken = len(melody) // 3
        if melody.timed and not plan.even:
            rhythm = written_rhythm(melody, plan.metre, plan.pickup)
            metre, tempo = rhythm.metre, plan.tempo or _tempo_of(melody, rhythm)
            parse_metre(str(metre))
            bars_taken = math.ceil((rhythm.onsets[-1] + rhythm.lengths[-1]) / metre.bar - 1e-6)
            plan = replace(plan, opening_rhythm=rhythm, metre=metre, pickup=metre.pickup, tempo=tempo)
        # By default it goes on to the end of a phrase of four bars, after at least two of its own.
        bars = self.bars or max(USUAL_BARS, 4 * math.ceil((bars_taken + 2) / 4))
        if bars > MAX_BARS:
            raise SynthError(f"is too long to go on from within {MAX_BARS} bars; use an excerpt")
        return replace(plan, bars=bars)


def _tempo_of(melody: Melody, rhythm: Rhythm) -> float:
    """The steady tempo at which ``rhythm``, which is the melody's or its start, lasts as long as it did."""
    if len(rhythm) < 2:
        return round(60 * rhythm.lengths[0] / melody.durations[0], 2)
    return round(float(60 * rhythm.onsets[-1] / (melody.onsets[len(rhythm) - 1] - melody.onsets[0])), 2)
