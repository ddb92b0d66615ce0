"""Whatever can be compared, read as contours: each source once, and a bad one without harm to the rest."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from synth.audio.inputs import RECORDINGS, recording_of
from synth.errors import SynthError
from synth.files import TEXT_SUFFIXES, PathLike
from synth.inputs import Entry, Input, Kind, map_inputs, one_input
from synth.intonation.contour import Contour
from synth.intonation.f0 import PRAAT_SUFFIXES, Points, recording_points, text_points
from synth.intonation.stimuli import Cubic, is_cubic_text
from synth.melody.corpus import read_melodies
from synth.melody.inputs import MELODIES
from synth.melody.named import definitions
from synth.parallel import attempt, release_workers


def _claims(thing: Any) -> bool:
    return isinstance(thing, Contour | Cubic) or (isinstance(thing, str) and is_cubic_text(thing))


def _recognises(path: str) -> bool:
    return isinstance(attempt(text_points, path), Points)


#: Pitch tracks and stimuli. A text file may turn out to hold a melody.
CONTOURS = Kind("contour", TEXT_SUFFIXES | PRAAT_SUFFIXES, _claims, recognises=_recognises)

KINDS = (RECORDINGS, CONTOURS, MELODIES)


def located(name: str, folder: PathLike) -> str:
    """A table's cell as a source: a file relative to ``folder``, unless it is a stimulus or a corpus id."""
    if is_cubic_text(name):
        return str(Cubic.parse(name))
    path = Path(folder, name)
    in_corpus = name.partition("/")[0] in definitions() and not path.suffix
    return name if in_corpus else os.path.normpath(path)


def contour_entry(thing: Any, place: int | None = None) -> Entry:
    """One thing to compare, as an input."""
    given = str(thing) if isinstance(thing, Cubic) else thing
    return attempt(lambda each: one_input(each, *KINDS, place=place), given)


def _read_text(entry: Entry) -> Entry:
    """A stimulus or a text file, as its contour or points, or handed on as a melody."""
    if not (isinstance(entry, Input) and entry.kind == CONTOURS) or isinstance(entry.source, Contour):
        return entry
    if isinstance(entry.source, Cubic) or is_cubic_text(entry.source):
        cubic = entry.source if isinstance(entry.source, Cubic) else Cubic.parse(entry.source)
        return replace(entry, source=Contour.from_cubic(cubic))
    points = text_points(entry.source)
    return replace(entry, kind=MELODIES) if points is None else replace(entry, source=points)


def _contour(given: Input, fix_octaves: bool) -> Contour:
    if given.kind == MELODIES:
        return Contour.from_melody(given.source)
    if isinstance(given.source, Contour):
        return given.source
    points, limits = recording_points(recording_of(given)) if given.kind == RECORDINGS else (given.source, ())
    return replace(Contour.from_f0(*points, source=given.name, fix_octaves=fix_octaves), limits=limits)


def _identity(entry: Entry) -> object:
    """Equal for one file, however its path was spelt."""
    source = entry.source if isinstance(entry, Input) else entry
    return os.path.abspath(source) if isinstance(source, str) else id(source)  # noqa: PTH100


def read_contours(
    entries: Sequence[Entry],
    *,
    part: int | str | None = None,
    fix_octaves: bool = True,
    jobs: int | None = None,
) -> tuple[dict[int, Contour], list[SynthError]]:
    """The contours of ``entries`` by their positions, and an error for each source that has none."""
    identities, distinct = list(map(_identity, entries)), dict[object, Entry]()
    for identity, entry in zip(identities, entries, strict=True):
        distinct.setdefault(identity, entry)
    read = read_melodies([attempt(_read_text, entry) for entry in distinct.values()], part=part, jobs=jobs)
    outcomes = map_inputs(partial(_contour, fix_octaves=fix_octaves), read, jobs=jobs, label="Tracking pitch")
    release_workers()
    for outcome in outcomes:
        if isinstance(outcome, Contour) and outcome.limits:
            from synth.transcription.limits import report  # Melodies and tables need no Praat.

            report(outcome.source, outcome.limits)
    found = dict(zip(distinct, outcomes, strict=True))
    contours = {
        i: each for i, identity in enumerate(identities) if isinstance(each := found[identity], Contour)
    }
    return contours, [outcome for outcome in outcomes if isinstance(outcome, SynthError)]
