"""The table of a study's stimuli, and what a stimulus must be like."""

import math
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from synth.audio.sound import read_frames, sound_info
from synth.errors import SynthError
from synth.tables import Table, first_spellings, read_table, write_csv
from synth.tables.names import column_key

if TYPE_CHECKING:
    from synth.study.task import Task

MANIFEST = "manifest.csv"
MAX_STIMULI = 10_000

#: The columns that synth's own commands write, which are read the same way whatever the task.
_NAMES = {"file", "melody", "condition", "synth_ear", "synth_instrument", "speaker", "source"}
_PATHS = {"file", "source"}
_KNOWN = {*_NAMES, "onset_s", "duration_s", "gain_bits", "mean_leap_original", "mean_leap_synth"}

#: A row of the manifest.
Stimulus = dict[str, Any]


def melody_of(row: Stimulus) -> str:
    """A stimulus without a melody is the only version of itself."""
    return str(row.get("melody") or row["file"])


def _column(table: Table, name: str, *, required: bool) -> list[Any]:
    """A column as numbers, with None for a missing one, or as text if it holds names or words."""
    texts = table.text(name, required=required)
    if name in _NAMES:
        return texts
    if all(text.isdecimal() for text in texts):
        return [int(text) for text in texts]
    with suppress(*([] if name in _KNOWN else [SynthError])):
        numbers = table.numbers(name, required=required).tolist()
        return [None if math.isnan(number) else number for number in numbers]
    return texts


def with_first_spellings(rows: list[Stimulus]) -> list[Stimulus]:
    """``rows`` with each name, such as a condition's, spelt as it first was."""
    for column in (_NAMES - _PATHS).intersection(*rows[:1]):
        names = first_spellings(row[column] for row in rows)
        rows = [row | {column: name} for row, name in zip(rows, names, strict=True)]
    return rows


def read_manifest(path: Path, task: "Task") -> list[Stimulus]:
    """The checked rows of a manifest. Names that differ only in letter case or spacing are one."""
    return with_first_spellings(read_as_spelt(path, task))


def read_as_spelt(path: Path, task: "Task") -> list[Stimulus]:
    """The checked rows, with names as they are. Sound files are opened only where a duration is missing."""
    table = read_table(path, columns=task.manifest_columns)
    if (count := len(table.text("file"))) > MAX_STIMULI:
        raise SynthError(f"{path}: has {count:,} stimuli, and the limit is {MAX_STIMULI:,}; split the study")
    names = [column_key(name) if column_key(name) in _KNOWN else name for name in table.header if name]
    columns = [_column(table, name, required=name in task.manifest_columns) for name in names]
    rows: dict[str, Stimulus] = {}
    for (line, _), *cells in zip(table.rows(), *columns, strict=True):
        row = checked_row(dict(zip(names, cells, strict=True)), path.parent, task, f"{path}, line {line}")
        if rows.setdefault(row["file"], row) is not row:
            raise table.error_at(line, f"{row['file']} is listed twice; delete one row")
    return list(rows.values())


def checked_row(row: Stimulus, folder: Path, task: "Task", where: str) -> Stimulus:
    """``row`` with its duration, if it describes a usable stimulus in ``folder``. Errors name ``where``."""
    file = PurePosixPath(row["file"].replace("\\", "/"))
    if file.is_absolute() or ".." in file.parts or ":/" in str(file):
        raise SynthError(f"{where}: {file} is outside {folder}; move it there and give its path from there")
    duration = row.get("duration_s") or sound_info(folder / file).duration
    row = row | {"file": str(file), "duration_s": duration}
    if duration > task.max_seconds:
        raise SynthError(
            f"{where}: lasts {duration:.1f} s, and the limit is {task.max_seconds} s; shorten it"
        )
    return task.checked_stimulus(row, where)


def check_audio(path: Path, row: Stimulus, task: "Task") -> float:
    """The duration of a sound file, unless it is not what its manifest row and the task need."""
    sound = read_frames(path, duration_s=task.max_seconds + 1)
    if not sound.samples.any():
        raise SynthError(f"{path}: is silent; replace it")
    if abs(sound.duration - row["duration_s"]) > 0.02:
        raise SynthError(
            f"{path}: lasts {sound.duration:.3f} s, but its duration_s is {row['duration_s']:.3f}; "
            f"restore the file, or correct {MANIFEST}"
        )
    if sound.channels > 2 or not 8000 <= sound.rate <= 96000:
        raise SynthError(f"{path}: is not mono or stereo at 8 to 96 kHz, as browsers need; convert it")
    task.check_sound(sound, path)
    return sound.duration


def write_manifest(path: Path, rows: list[Stimulus]) -> None:
    """Write or replace a manifest, with every column that any row has."""
    header = list(dict.fromkeys(name for row in rows for name in row))
    write_csv(path, header, [[row.get(name) for name in header] for row in rows], force=True)
