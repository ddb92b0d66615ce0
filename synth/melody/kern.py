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
from synth.melody.key import MODE_ABBREVIATIONS, Key
from synth.melody.metre import Metre
from synth.melody.notation import Staff, Written, numbered_lines, signature, sounding, time_signature
from synth.melody.parts import Part
from synth.pitches import natural_pitch

_LENGTH = re.compile(r"([0-9]{1,6})(?:%([0-9]{1,6}))?")
_PITCH = re.compile(r"([a-gA-G])\1*")
_TEMPO = re.compile(r"\*MM([0-9]+\.?[0-9]*)")
_INSTRUMENT = re.compile(r'\*I(?:"(?P<name>.+)|(?P<code>[a-z]\w*))')
_METRE = re.compile(r"\*M(?!M)([^/]*)/?(.*)")
_SIGNATURE = re.compile(r"\*k\[(.*)\]")
_KEY = re.compile(r"\*([a-gA-G])([#-]?):([a-z]*)")
#: Humdrum's codes for instruments without pitch. Timpani, bells and mallet instruments have one.
_DRUMS = re.compile(
    r"[bst]drum|drum[A-Z]?|anvil|bongo|brush|casts|conga|crshc|fingc|gong|marac|piatt|ridec|spshc|tabla|tambn"
    r"|tom|trngl"
)
#: After one of these, ``R`` says that the ornament ends with a turn. Otherwise it marks a note as unpitched.
_ORNAMENT = re.compile(r"[TtMmWwS$O]")


@dataclass
class _Spine:
    """A column of the file. ``staff`` is None for lyrics, dynamics and the like, and for ``**recip``."""

    staff: Staff | None = None
    recip: bool = False
    busy_until: Fraction = Fraction(0)
    #: The notes without a duration of their own, which last until the spine's next token.
    held: tuple[Written, ...] = ()
    signature: Key | None = None
    key: Key | None = None
    metre: Metre | None = None
    #: Which of the clef, the instrument, the note heads and an ossia keep the notes from sounding a pitch.
    silenced_by: frozenset[str] = frozenset()
    cue_sized: bool = False
    resting: bool = False

    def interpret(self, token: str) -> None:
        """Take in an interpretation that bears on this spine alone."""
        if self.staff and (instrument := _INSTRUMENT.fullmatch(token)):
            self.staff.name = instrument["name"] or self.staff.name or instrument["code"]
            if instrument["code"]:
                self._silence("instrument", bool(_DRUMS.fullmatch(instrument["code"])))
        elif token.startswith("*clef"):
            self._silence("clef", token.startswith("*clefX"))
        elif token.startswith(("*head:", "*Xhead")):
            self._silence("heads", token == "*head:slash")
        elif token.startswith(("*S/", "*S-", "*Xstrophe", "*ossia", "*Xossia")):
            self._silence("ossia", token in ("*S/ossia", "*ossia"))
        elif token in ("*cue", "*Xcue"):
            self.cue_sized = token == "*cue"
        elif metre := _METRE.fullmatch(token):
            self.metre = time_signature(metre[1], metre[2])
        elif signs := _SIGNATURE.fullmatch(token):
            self.signature = _signature(signs[1])
        elif key := _KEY.fullmatch(token):
            letter, sign, mode = key.groups()
            mode = MODE_ABBREVIATIONS.get(mode, "minor" if letter.islower() else "major")
            self.key = Key.parse(f"{letter}{sign.replace('-', 'b')} {mode}")

    def _silence(self, cause: str, silent: bool) -> None:
        self.silenced_by = self.silenced_by | {cause} if silent else self.silenced_by - {cause}


def _signature(signs: str) -> Key | None:
    """The signature such as ``f#c#``, or None if it is not one of the usual ones."""
    written = {
        letter.upper(): marks.count("#") - marks.count("-")
        for letter, marks in re.findall(r"([a-g])([#-]*)", signs)
    }
    sharps = sum(written.values())
    return Key.from_signature(sharps) if signature(sharps) == signature(0) | written else None


def _joined(spines: list[_Spine]) -> _Spine:
    """The one spine that several become. An ossia or a cue in only some of them ends here."""
    return replace(
        spines[0],
        busy_until=max(spine.busy_until for spine in spines),
        held=tuple(note for spine in spines for note in spine.held),
        silenced_by=frozenset.intersection(*(spine.silenced_by for spine in spines)),
        cue_sized=all(spine.cue_sized for spine in spines),
    )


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
    """None for a rest or an unpitched note."""
    if "r" in token or ("R" in token and not _ORNAMENT.search(token)):
        return None
    found = _PITCH.search(token)
    if not found:
        raise ValueError(f"{token[:40]!r} is not a note or a rest")
    letters = found.group()
    octave = 3 + len(letters) if letters.islower() else 4 - len(letters)
    return natural_pitch(letters[0], octave) + token.count("#") - token.count("-")


@dataclass
class _Score:
    staves: list[Staff] = field(default_factory=list)
    spines: list[_Spine] = field(default_factory=list)
    tempi: dict[Fraction, float] = field(default_factory=dict)
    bar_lines: list[Fraction] = field(default_factory=list)
    now: Fraction = Fraction(0)

    def read(self, tokens: list[str]) -> None:
        if not self.spines:
            self._open_section(tokens)
        elif len(tokens) != len(self.spines):
            raise ValueError(f"has {len(tokens)} columns where {len(self.spines)} spines are open")
        elif tokens[0].startswith("*"):
            self._interpret(tokens)
        elif tokens[0].startswith("="):
            self.bar_lines.append(self.now)
        else:
            self._play(tokens)

    def _open_section(self, tokens: list[str]) -> None:
        if not all(token.startswith("**") for token in tokens):
            raise ValueError("a section must start with **kern")
        self.staves += [
            Staff(bar_lines=self.bar_lines) for _ in range(tokens.count("**kern") - len(self.staves))
        ]
        staves = iter(self.staves)
        # The top staff is the last column.
        self.spines = [
            _Spine(next(staves) if token == "**kern" else None, token == "**recip") for token in tokens[::-1]
        ][::-1]

    def _interpret(self, tokens: list[str]) -> None:
        for token, spine in zip(tokens, self.spines, strict=True):
            if tempo := _TEMPO.match(token):
                self.tempi[self.now] = float(tempo[1])
            elif token == "**kern":
                spine.staff = Staff(bar_lines=self.bar_lines)
                self.staves.append(spine.staff)
            elif token == "**recip":
                spine.recip = True
            else:
                spine.interpret(token)
        swapped = [n for n, token in enumerate(tokens) if token == "*x"]
        for n, spine in zip(swapped, [self.spines[n] for n in reversed(swapped)], strict=True):
            self.spines[n] = spine
        spines = []
        for token, run in groupby(zip(tokens, self.spines, strict=True), key=lambda pair: pair[0]):
            group = [spine for _, spine in run]
            if token == "*v":
                spines.append(_joined(group))
            elif token in ("*^", "*+"):
                for spine in group:
                    spines += [spine, replace(spine) if token == "*^" else _Spine()]
            elif token != "*-":
                spines += group
        self.spines = spines

    def _play(self, tokens: list[str]) -> None:
        entries = [
            (token, spine)
            for token, spine in zip(tokens, self.spines, strict=True)
            if token != "." and "q" not in token.lower() and (spine.staff or (spine.recip and _length(token)))
        ]
        if not entries:
            return
        for token, spine in entries:
            spine.resting = "r" in token and "yy" not in token
            spine.busy_until = self.now + (_length(token.split()[0]) or _length(token) or 0)
        for token, spine in entries:
            if spine.staff:
                self._sound(token, spine, spine.staff)
        self.now = min(spine.busy_until for spine in self.spines if spine.busy_until > self.now)
        for spine in self.spines:
            for note in spine.held:
                note.end = self.now

    def _sound(self, token: str, spine: _Spine, staff: Staff) -> None:
        spine.held = ()
        silent = spine.silenced_by or self._is_cue(spine)
        for head in token.split():
            pitch, length = _pitch(head), _length(head) or _length(token)
            if not length and not any(other.recip and other.busy_until > self.now for other in self.spines):
                raise ValueError(f"{head[:40]!r} has no duration")
            if pitch is not None and not silent:
                note = Written(self.now, self.now + (length or 0), pitch, "[" in head or "_" in head)
                staff.add(note, spine.key or spine.signature, spine.metre)
                if not length:
                    spine.held += (note,)

    def _is_cue(self, spine: _Spine) -> bool:
        """Small notes are another player's where their staff shows a rest. A cadenza's are played."""
        return spine.cue_sized and any(
            other.staff is spine.staff and other.resting and not other.cue_sized for other in self.spines
        )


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
    return sounding(score.staves, score.tempi)
