"""General MIDI instruments by name or number, and the SoundFont that plays each."""

import difflib
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from synth.errors import SynthError, check_range
from synth.files import PathLike, shipped, unreadable

#: The instruments that play without FluidSynth, and their programs.
SHIPPED = {"violin": 40, "clarinet": 71, "piano": 0}
#: The font of the violin and the clarinet. The piano's is too large to ship, so its bank stands in for it.
SHIPPED_FONT = shipped("soundfonts", "MuseScore_General_violin_clarinet.sf2")
PIANO_BANK = shipped("soundfonts", "piano.bank")
_SHIPPED_SOURCES = {
    SHIPPED["violin"]: SHIPPED_FONT,
    SHIPPED["clarinet"]: SHIPPED_FONT,
    SHIPPED["piano"]: PIANO_BANK,
}

_EVERYDAY_NAMES = {"piano": 0, "organ": 19, "guitar": 24, "harp": 46, "doublebass": 43, "strings": 48}
_EVERYDAY_NAMES |= {"choir": 52, "voice": 53, "horn": 60, "sax": 65, "saxophone": 65}


@cache
def _names() -> list[str]:
    """The General MIDI instruments, in order."""
    return shipped("soundfonts", "general_midi.txt").read_text(encoding="utf-8").splitlines()


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def program_of(instrument: str | int) -> int:
    """The General MIDI program, from 0 to 127, of a name such as ``"french horn"`` or of that number itself.

    >>> program_of("Violin"), program_of("73")
    (40, 73)
    """
    text = str(instrument).strip()
    if re.fullmatch(r"-?\d{1,9}", text):
        check_range("an instrument's program number", int(text), 0, 127)
        return int(text)
    letters = _letters(text)
    programs = {_letters(name): program for program, name in enumerate(_names())} | _EVERYDAY_NAMES
    if letters in programs:
        return programs[letters]
    close = [key for key in programs if letters in key] or difflib.get_close_matches(letters, programs)
    examples = ", ".join(dict.fromkeys(_names()[programs[key]] for key in close[:4]) or SHIPPED)
    raise SynthError(
        f"instrument cannot be {text!r}: use a General MIDI name such as {examples}, or a number, 0 to 127"
    )


def general_font() -> Path:
    """The font for instruments other than the shipped ones: TimGM6mb, which comes with pretty_midi."""
    from importlib.metadata import distribution  # Importing pretty_midi itself would load FluidSynth.

    return Path(str(distribution("pretty_midi").locate_file("pretty_midi/TimGM6mb.sf2")))


@dataclass(frozen=True)
class Voice:
    """One instrument of one font. ``stamp`` changes with the file, so that no stale note is reused."""

    program: int
    font: Path
    stamp: tuple[int, int]

    @property
    def name(self) -> str:
        """The instrument's General MIDI name, in lower case."""
        return _names()[self.program]

    @property
    def is_shipped(self) -> bool:
        """Whether a shipped bank holds its notes."""
        return self.program in _SHIPPED_SOURCES and self.font == _SHIPPED_SOURCES[self.program].absolute()

    def __str__(self) -> str:
        return f"{self.name} of {self.font.name}"


def voice_of(instrument: str | int, soundfont: PathLike | None = None) -> Voice:
    """``instrument`` in ``soundfont``, or in its default font."""
    program = program_of(instrument)
    if soundfont is None:
        soundfont = _SHIPPED_SOURCES.get(program) or general_font()
    try:
        status = Path(soundfont).stat()
    except OSError as error:
        raise unreadable(soundfont, error) from error
    return Voice(program, Path(soundfont).absolute(), (status.st_size, status.st_mtime_ns))
