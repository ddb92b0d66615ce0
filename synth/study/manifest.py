"""The table of a study's stimuli, and what a stimulus must be like."""

import math
from collections import defaultdict
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from synth.audio.sound import read_frames, sound_info
from synth.errors import SynthError
from synth.tables import Table, first_spellings, name_key, read_table, write_csv
from synth.tables.names import column_key

MANIFEST = "manifest.csv"
MAX_STIMULI = 10_000
MAX_SECONDS = {"dichotic": 120, "illusion": 30}
EARS = ("left", "right")

#: The dichotic analysis windows, in seconds from the onset (Kothinti et al. 2020, section 4).
PRE_S, POST_S = (-2.0, 0.0), (0.5, 2.5)

#: The columns that a manifest needs. ``duration_s`` is measured where it is absent.
REQUIRED = {
    "dichotic": ["file", "melody", "condition", "synth_ear", "synth_instrument", "onset_s"],
    "illusion": ["file"],
}

_NAMES = {"file", "melody", "condition", "synth_ear", "synth_instrument", "speaker", "source"}
_PATHS = {"file", "source"}
_KNOWN = {*_NAMES, "onset_s", "duration_s", "gain_bits", "mean_leap_original", "mean_leap_synth"}

Row = dict[str, Any]


def _column(table: Table, name: str, *, required: bool) -> list[Any]:
    """A column as numbers, with None for a missing one, or as text if it holds names or words."""
    texts = table.text(name, required=required)
    if name in _NAMES:
        return texts if name in _PATHS else first_spellings(texts)
    if all(text.isdecimal() for text in texts):
        return [int(text) for text in texts]
    with suppress(*([] if name in _KNOWN else [SynthError])):
        numbers = table.numbers(name, required=required).tolist()
        return [None if math.isnan(number) else number for number in numbers]
    return texts


def read_manifest(path: Path, task: str) -> list[Row]:
    """The checked rows of a manifest. Sound files are opened only where a duration is missing."""
    table = read_table(path, columns=REQUIRED[task])
    if (count := len(table.text("file"))) > MAX_STIMULI:
        raise SynthError(f"{path}: has {count:,} stimuli, and the limit is {MAX_STIMULI:,}; split the study")
    names = [column_key(name) if column_key(name) in _KNOWN else name for name in table.header if name]
    columns = [_column(table, name, required=name in REQUIRED[task]) for name in names]
    rows: dict[str, Row] = {}
    for (line, _), *cells in zip(table.rows(), *columns, strict=True):
        row = checked_row(dict(zip(names, cells, strict=True)), path.parent, task, f"{path}, line {line}")
        if rows.setdefault(row["file"], row) is not row:
            raise table.error_at(line, f"{row['file']} is listed twice; delete one row")
    return list(rows.values())


def checked_row(row: Row, folder: Path, task: str, where: str) -> Row:
    """``row`` with its duration, if it describes a usable stimulus in ``folder``. Errors name ``where``."""
    file = PurePosixPath(row["file"].replace("\\", "/"))
    if file.is_absolute() or ".." in file.parts or ":/" in str(file):
        raise SynthError(f"{where}: {file} is outside {folder}; move it there and give its path from there")
    duration = row.get("duration_s") or sound_info(folder / file).duration
    row = row | {"file": str(file), "duration_s": duration}
    if duration > MAX_SECONDS[task]:
        raise SynthError(
            f"{where}: lasts {duration:.1f} s, and the limit is {MAX_SECONDS[task]} s; shorten it"
        )
    if task == "dichotic":
        row["synth_ear"] = name_key(row["synth_ear"])
        if row["synth_ear"] not in EARS:
            raise SynthError(f"{where}: synth_ear cannot be {row['synth_ear']!r}; write left or right")
        check_windows(row, f"{where}: {file}")
    return row


def check_windows(row: Row, what: str) -> None:
    """Refuse a dichotic stimulus that does not fill both analysis windows. The error calls it ``what``."""
    before, after = row["onset_s"], row["duration_s"] - row["onset_s"]
    if round(before, 6) < -PRE_S[0] or round(after, 6) < POST_S[1]:
        raise SynthError(
            f"{what} is too short for the analysis, with {before:.2f} s before its onset and {after:.2f} s "
            f"after, where {-PRE_S[0]:g} s and {POST_S[1]:g} s are needed; use longer or slower melodies"
        )


def check_pairs(rows: list[Row], path: Path) -> None:
    """Refuse a dichotic set in which some melody lacks one of the two assignments of instruments."""
    instruments = defaultdict(set)
    for row in rows:
        instruments[row["melody"], row["condition"]].add(row["synth_instrument"])
    for (melody, condition), found in instruments.items():
        if len(found) != 2:
            raise SynthError(
                f"{path}: {melody} in {condition} has synth_instrument {', '.join(sorted(found))}; give each "
                "melody both of two instruments in each condition"
            )


def check_audio(path: Path, row: Row, task: str) -> float:
    """The duration of a sound file, unless it is not what its manifest row and the task need."""
    sound = read_frames(path, duration_s=MAX_SECONDS[task] + 1)
    if not sound.samples.any():
        raise SynthError(f"{path}: is silent; replace it")
    if abs(sound.duration - row["duration_s"]) > 0.02:
        raise SynthError(
            f"{path}: lasts {sound.duration:.3f} s, but its duration_s is {row['duration_s']:.3f}; "
            f"restore the file, or correct {MANIFEST}"
        )
    if sound.channels > 2 or not 8000 <= sound.rate <= 96000:
        raise SynthError(f"{path}: is not mono or stereo at 8 to 96 kHz, as browsers need; convert it")
    if task == "dichotic" and np.array_equal(sound.samples[:, 0], sound.samples[:, -1]):
        raise SynthError(f"{path}: is the same in both ears; use a stereo file with one melody in each")
    return sound.duration


def write_manifest(path: Path, rows: list[Row]) -> None:
    """Write or replace a manifest, with every column that any row has."""
    header = list(dict.fromkeys(name for row in rows for name in row))
    write_csv(path, header, [[row.get(name) for name in header] for row in rows], force=True)
