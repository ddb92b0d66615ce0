"""Melodies as a kind of input. The readers take as long to import as a clip takes to score, so they wait."""

import os
import re
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Annotated, Any

from synth.errors import SynthError
from synth.files import TEXT_SUFFIXES
from synth.inputs import Kind
from synth.melody.melody import Melody
from synth.options import Option
from synth.parallel import attempt
from synth.pitches import NOTE_NAME

ABC_SUFFIX = ".abc"
MIDI_SUFFIXES = frozenset({".mid", ".midi", ".rmi", ".kar"})
#: The module of ``synth.melody`` that reads each kind of score.
READERS = {
    **dict.fromkeys(MIDI_SUFFIXES, "midi"),
    **dict.fromkeys([".krn", ".kern"], "kern"),
    **dict.fromkeys([".xml", ".musicxml", ".mxl"], "musicxml"),
}
SUFFIXES = TEXT_SUFFIXES | {ABC_SUFFIX, *READERS}

#: A path, a corpus id, a ``Melody``, a list or array of MIDI numbers or note names, a ``PrettyMIDI`` or a
#: music21 stream. The last two are not imported here, so a type checker cannot be told of them.
MelodyLike = Any

OneMelody = Annotated[
    MelodyLike, Option("A melody: a file, a corpus id, its notes or a score object.", "MELODY")
]

#: After a file's name, in this order: a tune of an ABC file, a part, and an excerpt.
ADDRESS = re.compile(
    r"(?P<file>.*?)(#tune=(?P<tune>[0-9]{1,9}))?(#part=(?P<part>.+?))?(#(?P<excerpt>[0-9]{1,9}))?", re.DOTALL
)


def library_of(thing: Any) -> set[str]:
    """The packages that the classes of ``thing`` come from, found without importing any."""
    return {ancestor.__module__.partition(".")[0] for ancestor in type(thing).__mro__}


def is_pitch_list(thing: Any) -> bool:
    """Whether ``thing`` is a flat list or array of numbers and note names, or such names in one text."""
    if isinstance(thing, str):
        words = thing.replace(",", " ").split()
        return len(words) > 1 and all(map(NOTE_NAME.fullmatch, words))
    is_flat = isinstance(thing, list | tuple | range) or getattr(thing, "ndim", None) == 1
    return is_flat and len(thing) > 0 and _is_pitch(next(iter(thing)))


def _is_pitch(note: Any) -> bool:
    return isinstance(note, Real) or (isinstance(note, str) and bool(NOTE_NAME.fullmatch(note.strip())))


def _claims(thing: Any) -> bool:
    if isinstance(thing, str):
        address = ADDRESS.fullmatch(thing)
        return is_pitch_list(thing) or (address is not None and _is_address(address["file"]))
    is_record = isinstance(thing, Mapping) and "pitches" in thing
    is_foreign = bool(library_of(thing) & {"pretty_midi", "music21"})
    return isinstance(thing, Melody) or is_record or is_foreign or is_pitch_list(thing)


def _is_address(file: str) -> bool:
    """Whether a name that is not a file's may be a corpus id, or a place in a score."""
    return Path(file).suffix.lower() in {"", ABC_SUFFIX, *READERS} or os.path.isfile(file)  # noqa: PTH113


def _members(name: str) -> Sequence[tuple[str, Any]] | None:
    """The melodies of a named corpus, or the tunes of an ABC file that has several."""
    if Path(name).suffix.lower() == ABC_SUFFIX:
        from synth.melody.abc import split_tunes

        tunes = attempt(split_tunes, name)
        if isinstance(tunes, list) and len(tunes) > 1:
            return [(f"{name}#tune={tune.number}", tune) for tune in tunes]
    elif name.isidentifier():
        from synth.melody.named import definitions, named_melodies

        if name in definitions():
            return [(melody.source, melody) for melody in named_melodies(name)]
    return None


def _recognises(path: str) -> bool:
    from synth.melody.text import read_text_melody

    return not isinstance(attempt(read_text_melody, path), SynthError)


MELODIES = Kind("melody", SUFFIXES, _claims, _members, _recognises)
