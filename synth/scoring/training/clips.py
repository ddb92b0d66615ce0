"""Finding the recordings that a user's tables name, and measuring them as ``synth score`` does."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from synth.arrays import Floats
from synth.audio.decoder import SUFFIXES
from synth.audio.inputs import SoundLike, as_recording
from synth.errors import SynthError, check_choice
from synth.features.table import NAMES
from synth.files import PathLike
from synth.learn.ratings import refuse_totals
from synth.parallel import release_workers, run_batch
from synth.scoring.measure import recording_lines
from synth.tables import Table, name_key, read_table
from synth.tables.table import is_missing

MAX_CLIPS = 5000


def check_folder(folder: PathLike) -> Path:
    """``folder``, which must be one."""
    if not Path(folder).is_dir():
        raise SynthError(f"{folder}: is not a folder; give the folder that holds the recordings")
    return Path(folder)


def _respelt(place: str) -> str | None:
    """The one file that is ``place`` in another letter case or Unicode form."""
    wanted = {name_key(Path(place).name + ending) for ending in ("", *SUFFIXES)}
    with suppress(OSError, ValueError):
        found = [file for file in Path(place).parent.iterdir() if name_key(file.name) in wanted]
        return str(found[0]) if len(found) == 1 else None
    return None


def _identity(path: str) -> object:
    """What all names of a file share, also on a disk that ignores letter case."""
    inode = os.path.isfile(path) and Path(path).stat().st_ino  # noqa: PTH113
    return inode, name_key(os.path.realpath(path)) if inode else os.path.realpath(path)


def _locate(name: str, folders: Sequence[Path]) -> str:
    places = [str(folder / name.replace("\\", "/")) for folder in folders]
    for place in places:
        for endings in ([""], SUFFIXES):
            found = list(filter(os.path.isfile, (place + ending for ending in endings)))
            if len(found) == 1:
                return found[0]
    return next(filter(None, map(_respelt, places)), places[0])


def paths_in(table: Table, column: str, folder: Path) -> list[str]:
    """The files that a column names, in ``folder`` or else beside the table. Extensions are optional."""
    names = table.text(column, required=True)
    if len(distinct := dict.fromkeys(names)) > MAX_CLIPS:
        raise SynthError(
            f"{table.path}: names more than the limit of {MAX_CLIPS:,} clips; use a sample of them"
        )
    found = {name: _locate(name, [folder, Path(table.path).parent]) for name in distinct}
    there = set(filter(os.path.isfile, found.values()))
    if not there:
        raise SynthError(
            f"{table.path}: none of its files, such as {names[0][:80]!r}, is in {folder} or beside "
            "the table; give the folder that holds them"
        )
    refuse_totals(table, ["" if found[name] in there else name for name in names])
    # However a file is spelt, it is one clip.
    first: dict[object, str] = {}
    found = {name: first.setdefault(_identity(path), path) for name, path in found.items()}
    return [found[name] for name in names]


def one_each(table: Table, paths: Sequence[str], cells: Sequence[str], what: str) -> dict[str, str]:
    """The one value that ``cells`` give each file. Empty cells say nothing."""
    values: dict[str, str] = {}
    for row, (path, cell) in enumerate(zip(paths, cells, strict=True)):
        if not is_missing(cell) and values.setdefault(path, cell) != cell:
            raise table.error(
                row, f"{path} has the {what} {values[path]!r} above and {cell!r} here; keep one"
            )
    return values


def speakers_of(
    clips: Sequence[str], table: Table | None, speakers: PathLike | None, folder: Path
) -> list[str] | None:
    """Each clip's speaker, from the file ``speakers`` or else from ``table``. None if neither names any."""
    if speakers is not None:
        table = read_table(speakers, columns=["file", "speaker"])
    if table is None or "speaker" not in table:
        return None
    named = one_each(table, paths_in(table, "file", folder), table.names("speaker"), "speaker")
    known = {_identity(path): speaker for path, speaker in named.items()}
    if not known and speakers is None:
        return None
    for clip in clips:
        if _identity(clip) not in known:
            raise SynthError(f"{table.path}: gives no speaker for {clip}; name every clip's speaker")
    return [known[_identity(clip)] for clip in clips]


def check_features(features: Sequence[str]) -> tuple[str, ...]:
    """The named features, once each and in the order of the feature table."""
    for name in features or [""]:
        check_choice("a feature", name, NAMES)
    return tuple(name for name in NAMES if name in features)


def phrase_table(sound: SoundLike) -> Floats:
    """Phrases x ``NAMES``, for those phrases of a recording that can be scored."""
    path = as_recording(sound)
    if isinstance(path, str) and not os.path.isfile(path):  # noqa: PTH113
        raise SynthError(f"{path}: is not there; check its name and extension")
    line, *others = recording_lines(path)
    if others:
        raise SynthError(
            f"{path}: has a different sound in each channel; save the one you mean as a mono file"
        )
    return line.values[line.scorable]


def _named_table(path: str) -> tuple[str, Floats]:
    return path, phrase_table(path)


def phrase_tables(paths: Sequence[str], jobs: int | None) -> tuple[dict[str, Floats], list[SynthError]]:
    """The :func:`phrase_table` of each file that can be read, and the errors of the others."""
    tables, failures = run_batch(_named_table, paths, jobs=jobs, label="Measuring clips")
    release_workers()
    return dict(tables), failures
