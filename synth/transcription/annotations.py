"""The notes that a user heard in each recording, from TextGrid, CSV or MIDI files."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from synth import tables
from synth.errors import SynthError
from synth.files import TEXT_SUFFIXES, files_in
from synth.melody import Melody
from synth.melody.corpus import load_melody
from synth.melody.inputs import MIDI_SUFFIXES
from synth.melody.text import pitches_in
from synth.transcription.textgrid import read_textgrid

SUFFIXES = MIDI_SUFFIXES | TEXT_SUFFIXES | {".textgrid"}

_COLUMNS = ("source", "onset", "duration", "pitch")


def read_annotations(path: Path, sources: Sequence[str]) -> list[Melody]:
    """One melody for each recording, from a folder of files named after them, or from one file."""
    if path.is_dir():
        return [
            _read(Path(name)) for name in _matches(sources, list(map(str, files_in(path, SUFFIXES))), path)
        ]
    if path.suffix.lower() in TEXT_SUFFIXES:
        table = tables.read_table(path, columns=_COLUMNS if len(sources) > 1 else ())
        if "source" in table and (len(sources) > 1 or len(set(table.text("source"))) > 1):
            notes = _notes_by_source(table)
            return [_melody(notes[name], f"{path} ({name})") for name in _matches(sources, notes, path)]
    if len(sources) > 1:
        raise SynthError(
            f"{path}: annotates one recording, not {len(sources)}; give a folder with a file for each, "
            "or a CSV file with a source column"
        )
    return [_read(path)]


def _read(path: Path) -> Melody:
    if path.suffix.lower() not in SUFFIXES:
        raise SynthError(f"{path}: is not a folder, or a TextGrid, CSV or MIDI file; give one of those")
    return read_textgrid(path) if path.suffix.lower() == ".textgrid" else load_melody(path)


def _notes_by_source(table: tables.Table) -> dict[str, list[tuple[float, float, float]]]:
    names, pitches = table.text("source", required=True), pitches_in(table)
    onsets, durations = (table.numbers(column, required=True) for column in ("onset", "duration"))
    notes: dict[str, list[tuple[float, float, float]]] = {}
    for row in np.flatnonzero(~np.isnan(pitches)):
        notes.setdefault(names[row], []).append((onsets[row], durations[row], pitches[row]))
    return notes


def _melody(notes: list[tuple[float, float, float]], source: str) -> Melody:
    onsets, durations, pitches = np.transpose(sorted(notes))
    return Melody(onsets, durations, pitches, source)


def _matches(sources: Sequence[str], names: Collection[str], where: Path) -> list[str]:
    """For each recording the name with its stem; among several, the one in the most similar folders."""
    endings = {name: _ending(name) for name in names}
    taken: dict[str, str] = {}
    for source in sources:
        ending = _ending(source)
        scores = {
            name: [*(a == b for a, b in zip(ending, other, strict=False)), False].index(False)
            for name, other in endings.items()
        }
        top = max(scores.values(), default=0)
        if not top:
            raise SynthError(f"{where}: has no annotation for {source}; add one, or leave the recording out")
        name, *rivals = (name for name, score in scores.items() if score == top)
        if rivals:
            raise SynthError(
                f"{source}: is annotated by both {name} and {rivals[0]}; keep only the right one"
            )
        if taken.setdefault(name, source) != source:
            raise SynthError(f"{name}: could annotate {taken[name]} or {source}; give them different names")
    return list(taken)


def _ending(name: str) -> list[str]:
    """A file's stem, and then its folders from the innermost."""
    path = Path(tables.name_key(name).replace("\\", "/"))
    return [path.stem, *reversed(path.parent.parts)]
