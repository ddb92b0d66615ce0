"""The one reader of melody files."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from synth.errors import SynthError, likewise
from synth.files import TEXT_SUFFIXES, PathLike
from synth.melody import abc
from synth.melody.inputs import ABC_SUFFIX, READERS, SUFFIXES
from synth.melody.melody import Melody
from synth.melody.parts import Part, choose_part, list_parts, top_line
from synth.melody.text import read_text_melody

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reading:
    """A melody, and a notice if notes were left out to make it one line."""

    melody: Melody
    notice: str = ""


def check_single_line(source: PathLike, part: int | str | None) -> None:
    """Refuse ``part`` for a source that has only one."""
    if part not in (None, 1, "1"):
        raise SynthError(f"{source}: has one line of notes, and no part {part!r}; leave out `part`")


def _reduce(parts: list[Part], part: int | str | None, source: str) -> Reading:
    if parts and part is not None:
        parts = [choose_part(parts, part, source)]
    notes = [note for staff in parts for note in staff.notes]
    if not notes:
        raise SynthError(f"{source}: holds no pitched notes; check that it is the right file and part")
    if not all(-1 < note.pitch < 128 for note in notes):
        raise SynthError(f"{source}: has a note outside MIDI's range of 0 to 127; correct its octave")
    melody = top_line(parts, source)
    if len(parts) > 1:
        return Reading(
            melody, f"has several parts, so the top line is used; `part` takes {list_parts(parts)}"
        )
    return Reading(melody, "has chords, so the top line is used" if len(melody) < len(notes) else "")


def read_tune(tune: abc.Tune, part: int | str | None) -> Reading:
    """One of the tunes of an ABC file, under the name that reads it again."""
    return _reduce(abc.read_parts(tune), part, f"{tune.path}#tune={tune.number}")


def _read_abc(path: PathLike, part: int | str | None, number: int | None) -> Reading:
    tunes = abc.split_tunes(path)
    if number is not None and not 1 <= number <= len(tunes):
        raise SynthError(f"{path}: has no tune {number}; use a number from 1 to {len(tunes)}")
    reading = _reduce(abc.read_parts(tunes[(number or 1) - 1]), part, str(path))
    if number is None and len(tunes) > 1:
        notice = f"has {len(tunes)} tunes, so the first is used; add #tune=N to its name for another"
        return replace(reading, notice="; it ".join(filter(None, [notice, reading.notice])))
    return reading


def read_line(path: PathLike, part: int | str | None = None, tune: int | None = None) -> Reading:
    """As :func:`read_melody`, but leaves the notice to the caller. ``tune`` picks one from an ABC file."""
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise SynthError(f"{path}: is not a melody file; use one of {', '.join(sorted(SUFFIXES))}")
    if suffix == ABC_SUFFIX:
        return _read_abc(path, part, tune)
    if tune is not None:
        raise SynthError(f"{path}: only an ABC file has tunes to choose from; leave out #tune")
    if suffix in TEXT_SUFFIXES:
        check_single_line(path, part)
        return Reading(read_text_melody(path))
    return _reduce(import_module(f"synth.melody.{READERS[suffix]}").read_parts(path), part, str(path))


def announce(readings: Sequence[Reading]) -> None:
    """Say once which of ``readings`` were reduced to their top line."""
    if reduced := [reading for reading in readings if reading.notice]:
        log.info(f"{reduced[0].melody.source}: {reduced[0].notice}{likewise(len(reduced))}")
