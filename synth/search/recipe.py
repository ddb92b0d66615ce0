"""The options of a continuation, as a user gives them, and what they mean for one melody."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from synth.arrays import Floats
from synth.drex.model import MAX_ORDER
from synth.errors import SynthError, check_choice, check_range
from synth.melody.key import Key
from synth.pitches import parse_pitch
from synth.search import exhaustive, nelder_mead, random_choice
from synth.search.codebook import OCTAVE, Codebooks
from synth.search.constraints import Constraints
from synth.search.loop import Search

NAMED_RANGES = {"short": (1, 3), "long": (8, 10)}
SEARCHES: dict[str, Search] = {
    "nelder-mead": nelder_mead.search,
    "exhaustive": exhaustive.search,
    "beam": exhaustive.search,
    "random": random_choice.search,
}
BEAM_WIDTH = 16
MAX_NOTES = 2000

# Codebooks thin out as fragments grow. From this length on, the fragment nearest to a simplex's optimum gains
# little more than the random control does, or less.
_TOO_LONG_FOR_A_SIMPLEX = 7


def _whole_range(name: str, value: str | int) -> tuple[int, int]:
    text = str(value).strip().lower()
    if text in NAMED_RANGES:
        return NAMED_RANGES[text]
    if match := re.fullmatch(r"(\d{1,9})(?:\s*[-–]\s*(\d{1,9}))?", text):
        low, high = int(match[1]), int(match[2] or match[1])
        if 1 <= low <= high <= MAX_ORDER:
            return low, high
    raise SynthError(f"{name} cannot be {value!r}: use short, long, N or A-B, rising from 1 to {MAX_ORDER}")


def _pitch_range(text: str) -> tuple[float, float]:
    try:
        low, high = map(parse_pitch, re.split(r"(?<=\d)\s*[-–]\s*", text.strip()))
        if low <= high:
            return low, high
    except (ValueError, SynthError):
        pass
    raise SynthError(f"range cannot be {text!r}: use corpus, original, or LO-HI such as 60-84 or C4-C6")


@dataclass(frozen=True)
class Recipe:
    """How to continue a melody. Each field is the option of ``synth generate`` with the same name.

    ``search`` defaults to the paper's Nelder-Mead, except that ``target``, ``minimise`` and ``beam_width``
    take the beam, since rounding a simplex to the nearest fragment cannot aim that finely, and that long
    fragments at a high D take the exhaustive search. ``avoid`` lists the first new notes of earlier melodies,
    from which this one parts as soon as it can.
    """

    D: str | int = "short"
    K: str | int | None = None
    search: str | None = None
    beam_width: int | None = None
    target: float | None = None
    minimise: bool = False
    range: str = "corpus"
    max_leap: float | None = None
    in_key: bool = False
    key: str | None = None
    no_reuse: bool = False
    onset: int | None = None
    length: int | None = None
    min_musicality: float | None = None
    avoid: Sequence[Sequence[float]] = ()
    transpose: bool = True
    natural_minor: bool = False

    def __post_init__(self) -> None:
        steered = self.target is not None or self.minimise
        if self.search is None:
            object.__setattr__(self, "search", "beam" if steered or self.beam_width else self._usual_search())
        if self.search == "beam" and self.beam_width is None:
            object.__setattr__(self, "beam_width", BEAM_WIDTH)
        check_choice("search", self.search, SEARCHES)
        _whole_range("D", self.D)
        _whole_range("K", self.D if self.K is None else self.K)
        if self.range not in ("corpus", "original"):
            _pitch_range(self.range)
        if self.key is not None:
            Key.parse(self.key)
        for name, low, high in (
            ("beam_width", 1, 1000),
            ("target", -100, 100),
            ("max_leap", 0, 127),
            ("min_musicality", 0, 1),
            ("onset", 2, MAX_NOTES),
            ("length", 1, MAX_NOTES),
        ):
            if getattr(self, name) is not None:
                check_range(name.replace("_", "-"), getattr(self, name), low, high)
        if self.target is not None and self.minimise:
            raise SynthError("--target and --minimise ask for different things: give one of them")
        if (steered or self.min_musicality is not None) and self.search == "random":
            raise SynthError(
                "--search random has no objective: use another search to steer gain or musicality"
            )
        if self.beam_width and self.search != "beam":
            raise SynthError(f"--beam-width does not apply to --search {self.search}: use --search beam")

    def _usual_search(self) -> str:
        long = min(fmean(self.orders), fmean(self.sizes)) >= _TOO_LONG_FOR_A_SIMPLEX
        return "exhaustive" if long else "nelder-mead"

    @property
    def orders(self) -> tuple[int, int]:
        """The lowest and highest D."""
        return _whole_range("D", self.D)

    @property
    def sizes(self) -> tuple[int, int]:
        """The lowest and highest K."""
        return self.orders if self.K is None else _whole_range("K", self.K)

    @property
    def gain_D(self) -> int:
        """The D at which the gain is measured: that of the paper's Figure 4, or the middle of the range."""
        return 8 if str(self.D).strip().lower() == "long" else sum(self.orders) // 2

    def divide(self, notes: int) -> tuple[int, int]:
        """The onset and the number of new notes for an original of that many notes."""
        onset, D = notes // 2 if self.onset is None else self.onset, self.orders[1]
        if notes > MAX_NOTES:
            raise SynthError(f"has {notes:,} notes, over the limit of {MAX_NOTES:,}; use an excerpt")
        if onset < max(D, 2):
            raise SynthError(
                f"too short for D = {D}: the opening needs {max(D, 2)} notes and has {onset}; "
                "use a longer melody, a later --onset or a smaller --D"
            )
        if onset >= notes:
            raise SynthError(
                f"has {notes} notes, so --onset {onset} leaves none to compare; use at most {notes - 1}"
            )
        return onset, self.length or notes - onset

    def constraints(self, original: Floats) -> Constraints:
        """The constraints, with the range and the key of the whole original where those are asked for."""
        named = {"corpus": None, "original": (float(original.min()), float(original.max()))}
        key = Key.parse(self.key) if self.key else Key.of(original) if self.in_key else None
        span = named[self.range] if self.range in named else _pitch_range(self.range)
        return Constraints(span, self.max_leap, key, self.no_reuse, self.avoid, self.natural_minor)

    def transposition(self, original: Floats, codebooks: Codebooks) -> int:
        """The semitones by which the fragments move to the register of a melody from outside the corpus.

        They are whole octaves, so every fragment keeps its key.
        """
        if not self.transpose or codebooks.holds(original):
            return 0
        centre = float(original.mean())
        if span := self.constraints(original).span:
            # Fragments that were centred on the range's edge, or beyond it, would mostly not fit.
            low, high = span
            margin = min(OCTAVE, high - low) / 2
            centre = min(max(centre, low + margin), high - margin)
        return OCTAVE * codebooks.octaves_to(centre)
