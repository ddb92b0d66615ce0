"""The options of a continuation, as a user gives them, and what they mean for one melody."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields
from statistics import fmean
from typing import Annotated, Any

from synth.errors import SynthError
from synth.expectation.listener import (
    DEFAULT_MODEL,
    Listener,
    ModelLike,
    Span,
    as_text,
    listener_for,
    span_of,
)
from synth.melody import Melody
from synth.melody.key import Key
from synth.options import Option, check_options
from synth.pitches import parse_pitch
from synth.search.codebook import OCTAVE, Codebooks
from synth.search.constraints import Constraints, key_of
from synth.search.searches import SEARCHES

BEAM_WIDTH = 16
MAX_NOTES = 2000

# Codebooks thin out as fragments grow. From this length on, the fragment nearest to a simplex's optimum gains
# little more than the random control does, or less.
_TOO_LONG_FOR_A_SIMPLEX = 7

Sizes = Annotated[
    Span | None, Option("The fragments' lengths. Default: the range of `D`.", "short|long|N|A-B")
]
SearchName = Annotated[
    str | None,
    Option(
        "nelder-mead (the paper's), exhaustive, beam or random. "
        "Default: nelder-mead; for long, or a model of whole semitones, exhaustive; to steer the gain, beam.",
        "NAME",
        choices=SEARCHES,
    ),
]
BeamWidth = Annotated[int | None, Option("Paths that the beam keeps. Default: 16.", "N", 1, 1000)]
Target = Annotated[float | None, Option("Steer gain_bits to this value.", "BITS", -100, 100)]
Minimise = Annotated[bool, Option("Make the dullest continuation.")]
PitchRange = Annotated[
    str | Sequence[float | str], Option("The range of the new notes.", "corpus|original|LO-HI")
]
MaxLeap = Annotated[float | None, Option("The largest leap to a new note, in semitones.", "N", 0, 127)]
FreeLeaps = Annotated[
    bool, Option("With `range='original'`, let the tonal model or PPM leap more than the control does.")
]
InKey = Annotated[bool, Option("Keep to the scale of the original's key.")]
KeyName = Annotated[str | None, Option("Keep to the scale of this key, such as 'G minor'.", "NAME")]
NoReuse = Annotated[bool, Option("Use no fragment twice in a melody.")]
Onset = Annotated[int | None, Option("Notes of the original to keep. Default: half.", "N", 2, MAX_NOTES)]
Length = Annotated[int | None, Option("New notes. Default: as many as they replace.", "N", 1, MAX_NOTES)]
MinMusicality = Annotated[
    float | None, Option("Find the most surprising melody with at least this musicality.", "X", 0, 1)
]
Transpose = Annotated[
    bool | None,
    Option("Move the fragments by octaves to the register of a melody from outside the corpus. Default: do."),
]
NaturalMinor = Annotated[bool, Option("In a minor key, forbid the leading note.")]
EstimateKey = Annotated[
    bool, Option("With `in_key`, find the key from the notes even if the source states one.")
]


def pitch_range(text: str, others: str = "corpus, original, or ") -> tuple[float, float]:
    """The lowest and highest pitch that ``text`` names. ``others`` says what else the option takes."""
    try:
        low, high = map(parse_pitch, re.split(r"(?<=\d)\s*[-–]\s*", text.strip()))
        if low <= high:
            return low, high
    except (ValueError, SynthError):
        pass
    raise SynthError(f"`range` cannot be {text!r}: use {others}LO-HI such as 60-84 or C4-C6")


@dataclass(frozen=True)
class Recipe:
    """How to continue a melody. Each field but the first is the option of ``generate`` with the same name.

    ``search`` defaults to the paper's Nelder-Mead, except that ``target``, ``minimise`` and ``beam_width``
    take the beam, since rounding a simplex to the nearest fragment cannot aim that finely, and that long
    fragments and listeners of whole semitones take the exhaustive search.
    """

    listener: Listener
    K: Sizes = None
    search: SearchName = None
    beam_width: BeamWidth = None
    target: Target = None
    minimise: Minimise = False
    range: PitchRange = "corpus"
    max_leap: MaxLeap = None
    in_key: InKey = False
    key: KeyName = None
    no_reuse: NoReuse = False
    onset: Onset = None
    length: Length = None
    min_musicality: MinMusicality = None
    avoid: Sequence[Sequence[float]] = ()
    transpose: Transpose = True
    natural_minor: NaturalMinor = False
    estimate_key: EstimateKey = False
    free_leaps: FreeLeaps = False

    def __post_init__(self) -> None:
        check_options(self)
        for name in ("K", "range"):
            object.__setattr__(self, name, as_text(getattr(self, name)))
        steered, usual = self.target is not None or self.minimise, self._usual_search()
        if self.search is None:
            object.__setattr__(self, "search", "beam" if steered or self.beam_width else usual)
        if self.search == "beam" and self.beam_width is None:
            object.__setattr__(self, "beam_width", BEAM_WIDTH)
        if self.range not in ("corpus", "original"):
            pitch_range(str(self.range))
        if self.key is not None:
            Key.parse(self.key)
        if self.target is not None and self.minimise:
            raise SynthError("`target` and `minimise` ask for different things: give one of them")
        if (steered or self.min_musicality is not None) and self.search == "random":
            raise SynthError(
                "`search='random'` has no objective: use another search to steer gain or musicality"
            )
        if self.beam_width and self.search != "beam":
            raise SynthError(f"`beam_width` does not apply to `search={self.search!r}`: use `search='beam'`")
        if self.search == "nelder-mead" and not self.listener.continuous:
            raise SynthError(
                f"a simplex needs pitches between {self.listener.name}'s semitones: use another `search`"
            )

    def _usual_search(self) -> str:
        long = min(fmean(self.listener.span), fmean(self.sizes)) >= _TOO_LONG_FOR_A_SIMPLEX
        return "nelder-mead" if self.listener.continuous and not long else "exhaustive"

    @property
    def sizes(self) -> tuple[int, int]:
        """The lowest and highest K."""
        return self.listener.span if self.K is None else span_of("K", self.K)

    @property
    def has_leap_budget(self) -> bool:
        """Whether it is to be surprising without leaping more than the control.

        D-REX is surprised by nothing but distance, so only listeners that know notes are held to that.
        """
        maximises = self.target is None and not self.minimise and self.search != "random"
        return maximises and self.range == "original" and not (self.listener.continuous or self.free_leaps)

    def settings(self) -> dict[str, Any]:
        """The arguments with which ``generate`` follows this recipe."""
        # The names of files are made from the settings, and those of version 1 have no `free_leaps`.
        named = [name for name in RECIPE_OPTIONS if name != "free_leaps" or self.free_leaps]
        return self.listener.settings() | {name: getattr(self, name) for name in named}

    def divide(self, notes: int) -> tuple[int, int]:
        """The onset and the number of new notes for an original of that many notes."""
        onset = notes // 2 if self.onset is None else self.onset
        if notes > MAX_NOTES:
            raise SynthError(f"has {notes:,} notes, over the limit of {MAX_NOTES:,}; use an excerpt")
        self.listener.check_opening(onset)
        if onset >= notes:
            raise SynthError(
                f"has {notes} notes, so `onset={onset}` leaves none to compare; use at most {notes - 1}"
            )
        return onset, self.length or notes - onset

    def constraints(self, original: Melody) -> Constraints:
        """The constraints, with the range and the key of the whole original where those are asked for."""
        pitches, key = original.pitches, Key.parse(self.key) if self.key else None
        if self.in_key and not key:
            key = Key.of(pitches) if self.estimate_key else key_of(original)
        named = {"corpus": None, "original": (float(pitches.min()), float(pitches.max()))}
        span = named[text] if (text := str(self.range)) in named else pitch_range(text)
        return Constraints(span, self.max_leap, key, self.no_reuse, self.avoid, self.natural_minor)

    def transposition(self, original: Melody, codebooks: Codebooks) -> int:
        """The semitones by which the fragments move to the register of a melody from outside the corpus.

        They are whole octaves, so every fragment keeps its key.
        """
        if not self.transpose or codebooks.holds(original.pitches):
            return 0
        centre = float(original.pitches.mean())
        if span := self.constraints(original).span:
            # Fragments that were centred on the range's edge, or beyond it, would mostly not fit.
            low, high = span
            margin = min(OCTAVE, high - low) / 2
            centre = min(max(centre, low + margin), high - margin)
        return OCTAVE * codebooks.octaves_to(centre)


RECIPE_OPTIONS = tuple(field.name for field in fields(Recipe)[1:])


def recipe_for(model: ModelLike = DEFAULT_MODEL, **options: Any) -> Recipe:
    """The recipe with these options, where None is the default. Those that it lacks are the listener's."""
    given = {name: value for name, value in options.items() if value is not None}
    own = {name: given.pop(name) for name in RECIPE_OPTIONS if name in given}
    return Recipe(listener_for(model, **given), **own)
