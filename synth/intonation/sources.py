"""Whatever can be compared, read as contours: each source once, and a bad one without harm to the rest."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from synth import tables
from synth.audio import sound
from synth.audio.workers import analyse_each
from synth.errors import SynthError
from synth.files import PathLike, files_in
from synth.intonation.contour import Contour
from synth.intonation.f0 import PRAAT_SUFFIXES, Points, recording_points, text_points
from synth.intonation.stimuli import Cubic, is_cubic_text
from synth.melody import read
from synth.melody.corpus import load_melodies, load_melody, melody_files
from synth.melody.melody import Melody
from synth.melody.named import definitions
from synth.parallel import attempt

SUFFIXES = sound.SUFFIXES | read.SUFFIXES | PRAAT_SUFFIXES

Source = PathLike | Melody | Contour | Cubic


def located(name: str, folder: PathLike) -> str:
    """A table's cell as a source: a file relative to ``folder``, unless it is a stimulus or a corpus id."""
    if is_cubic_text(name):
        return str(Cubic.parse(name))
    path = Path(folder, name)
    in_corpus = name.partition("/")[0] in definitions() and not path.suffix
    return name if in_corpus else os.path.normpath(path)


def name_of(source: Source) -> str:
    """What results call ``source``."""
    return source.source if isinstance(source, Melody | Contour) else str(source)


def sources_in(inputs: Sequence[Source], *, but: PathLike | None = None) -> list[Source]:
    """``inputs``, with each folder replaced by its files, less ``but``, a README and the like."""
    sources: list[Source] = []
    for source in inputs:
        if isinstance(source, str | os.PathLike) and os.path.isdir(source):  # noqa: PTH112
            melodies = attempt(melody_files, source)
            texts = set() if isinstance(melodies, SynthError) else set(melodies)
            files = [
                p for p in files_in(source, SUFFIXES) if p.suffix.lower() not in tables.SUFFIXES or p in texts
            ]
            sources += [path for path in files if but is None or path.resolve() != Path(but).resolve()]
        else:
            sources.append(source)
    return sources


def _without_tracking(source: Source) -> Contour | Melody | Points | None:
    """What ``source`` holds, or None if it is for the melody reader."""
    if isinstance(source, Contour | Melody):
        return source
    if isinstance(source, Cubic):
        return Contour.from_cubic(source)
    path = os.fspath(source)
    if is_cubic_text(path):
        return Contour.from_cubic(Cubic.parse(path))
    suffix = Path(path).suffix.lower()
    if os.path.isfile(path) and suffix not in SUFFIXES:  # noqa: PTH113 (Path.is_file raises on long names)
        raise SynthError(f"{path}: has an unknown extension; give a recording, melody, PitchTier or CSV file")
    return text_points(path) if suffix in tables.SUFFIXES | PRAAT_SUFFIXES else None


def _is_recording(source: Source) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in sound.SUFFIXES


def _melodies(names: Sequence[str], part: int | str | None, jobs: int | None) -> list[Melody | SynthError]:
    good = {melody.source: melody for melody in load_melodies(names, part=part, jobs=jobs)[0]}
    return [good[name] if name in good else attempt(partial(load_melody, part=part), name) for name in names]


def read_contours(
    sources: Sequence[Source],
    *,
    part: int | str | None = None,
    fix_octaves: bool = True,
    jobs: int | None = None,
) -> tuple[dict[int, Contour], list[SynthError]]:
    """The contours of ``sources`` by their positions, and an error for each source that has none."""
    keys = [os.path.abspath(each) if isinstance(each, str | os.PathLike) else each for each in sources]  # noqa: PTH100
    first = {key: index for index, key in reversed(list(enumerate(keys)))}
    names = {index: name_of(sources[index]) for index in sorted(first.values())}
    recordings = {index: name for index, name in names.items() if _is_recording(sources[index])}
    found: dict[int, Contour | Points | Melody | SynthError | None] = {
        index: attempt(_without_tracking, sources[index]) for index in names if index not in recordings
    }
    scores = [index for index, outcome in found.items() if outcome is None]
    if part is not None and not scores:
        raise SynthError("--part chooses a line of a score, and no input is one; leave it out")
    found.update(zip(scores, _melodies([names[index] for index in scores], part, jobs), strict=True))
    tracks = analyse_each(recording_points, list(recordings.values()), jobs=jobs, label="Tracking pitch")
    found.update(zip(recordings, tracks, strict=True))

    contours, failures = {}, []
    for index, outcome in sorted(found.items()):
        try:
            if isinstance(outcome, Points):
                contours[index] = Contour.from_f0(*outcome, source=names[index], fix_octaves=fix_octaves)
            elif isinstance(outcome, SynthError):
                failures.append(outcome)
            elif outcome is not None:
                contours[index] = Contour.from_melody(outcome) if isinstance(outcome, Melody) else outcome
        except SynthError as error:
            failures.append(error)
    return {index: contours[first[key]] for index, key in enumerate(keys) if first[key] in contours}, failures
