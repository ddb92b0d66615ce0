"""Humdrum's ``**kern``.

music21 is not used here: it loses the notes of nested spine splits, misplaces those after a second split
in a bar, and skips a token that it cannot parse, all without an error.
"""

import re
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from itertools import groupby

from synth.errors import SynthError
from synth.files import PathLike
from synth.melody.names import natural_pitch
from synth.melody.notation import Written, numbered_lines, sounding
from synth.melody.parts import Part

_LENGTH = re.compile(r"([0-9]{1,6})(?:%([0-9]{1,6}))?")
_PITCH = re.compile(r"([a-gA-G])\1*")
_TEMPO = re.compile(r"\*MM([0-9]+\.?[0-9]*)")
_INSTRUMENT = re.compile(r'\*I(?:"(?P<name>.+)|(?P<code>[a-z]\w*))')


@dataclass
class _Staff:
    name: str = ""
    notes: list[Written] = field(default_factory=list)


@dataclass
class _Spine:
    """A column of the file. ``staff`` is None for lyrics, dynamics and the like."""

    staff: _Staff | None
    busy_until: Fraction = Fraction(0)


@lru_cache(maxsize=1024)
def _length(token: str) -> Fraction | None:
    """In quarter notes: ``4`` is a quarter, ``0`` a breve, ``3%2`` two thirds of a whole note."""
    found = _LENGTH.search(token)
    if not found:
        return None
    digits, wholes = found.groups()
    plain = Fraction(4 * int(wholes or 1), int(digits)) if int(digits) else Fraction(4 * 2 ** len(digits))
    return plain * (2 - Fraction(1, 2 ** token.count(".")))


def _pitch(token: str) -> float | None:
    if "r" in token:
        return None
    found = _PITCH.search(token)
    if not found:
        raise ValueError(f"{token[:40]!r} is not a note or a rest")
    letters = found.group()
    octave = 3 + len(letters) if letters.islower() else 4 - len(letters)
    return natural_pitch(letters[0], octave) + token.count("#") - token.count("-")


@dataclass
class _Score:
    staves: list[_Staff] = field(default_factory=list)
    spines: list[_Spine] = field(default_factory=list)
    tempi: dict[Fraction, float] = field(default_factory=dict)
    now: Fraction = Fraction(0)

    def read(self, tokens: list[str]) -> None:
        if not self.spines:
            self._open_section(tokens)
        elif len(tokens) != len(self.spines):
            raise ValueError(f"has {len(tokens)} columns where {len(self.spines)} spines are open")
        elif tokens[0].startswith("*"):
            self._interpret(tokens)
        elif not tokens[0].startswith("="):
            self._play(tokens)

    def _open_section(self, tokens: list[str]) -> None:
        if not all(token.startswith("**") for token in tokens):
            raise ValueError("a section must start with **kern")
        self.staves += [_Staff() for _ in range(tokens.count("**kern") - len(self.staves))]
        staves = iter(self.staves)
        # The top staff is the last column.
        self.spines = [_Spine(next(staves) if token == "**kern" else None) for token in tokens[::-1]][::-1]

    def _interpret(self, tokens: list[str]) -> None:
        for token, spine in zip(tokens, self.spines, strict=True):
            if tempo := _TEMPO.match(token):
                self.tempi[self.now] = float(tempo[1])
            elif spine.staff and (instrument := _INSTRUMENT.fullmatch(token)):
                spine.staff.name = instrument["name"] or spine.staff.name or instrument["code"]
            elif token == "**kern":
                spine.staff = _Staff()
                self.staves.append(spine.staff)
        swapped = [n for n, token in enumerate(tokens) if token == "*x"]
        for n, spine in zip(swapped, [self.spines[n] for n in reversed(swapped)], strict=True):
            self.spines[n] = spine
        spines = []
        for token, run in groupby(zip(tokens, self.spines, strict=True), key=lambda pair: pair[0]):
            group = [spine for _, spine in run]
            if token == "*v":
                spines.append(replace(group[0], busy_until=max(spine.busy_until for spine in group)))
            elif token in ("*^", "*+"):
                for spine in group:
                    spines += [spine, replace(spine) if token == "*^" else _Spine(None)]
            elif token != "*-":
                spines += group
        self.spines = spines

    def _play(self, tokens: list[str]) -> None:
        started = False
        for token, spine in zip(tokens, self.spines, strict=True):
            if spine.staff is None or token == "." or "q" in token.lower():
                continue
            ends = []
            for head in token.split():
                pitch, length = _pitch(head), _length(head) or _length(token)
                if not length:
                    raise ValueError(f"{head[:40]!r} has no duration")
                ends.append(self.now + length)
                if pitch is not None:
                    spine.staff.notes.append(Written(self.now, ends[-1], pitch, "[" in head or "_" in head))
            spine.busy_until, started = ends[0], True
        if started:
            self.now = min(spine.busy_until for spine in self.spines if spine.busy_until > self.now)


def read_parts(path: PathLike) -> list[Part]:
    """The staves of a kern file, from the top. Its sections follow each other as they are written."""
    score = _Score()
    for number, line in numbered_lines(path):
        if line.strip() and not line.startswith("!"):
            try:
                score.read(re.split(r" *\t\s*", line.strip()))
            except ValueError as error:
                raise SynthError(f"{path}, line {number}: is not valid kern ({error}); correct it") from error
    if score.spines:
        raise SynthError(
            f"{path}: ends before its closing *-, so it may be cut short; copy it again, or add *-"
        )
    return [sounding(staff.name, staff.notes, score.tempi) for staff in score.staves]
