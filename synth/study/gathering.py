"""Bringing a new study's stimuli into its staging folder. Both ways give the rows and the failures."""

import shutil
from functools import partial
from pathlib import Path

from synth.audio.decoder import SUFFIXES
from synth.errors import BatchError, SynthError
from synth.files import PathLike, atomic, files_in
from synth.parallel import run_batch
from synth.study.manifest import (
    MANIFEST,
    Row,
    check_audio,
    check_windows,
    checked_row,
    read_manifest,
    write_manifest,
)

Gathered = tuple[list[Row], list[SynthError]]


def _clip(folder: Path, path: Path) -> Row:
    file = path.relative_to(folder).as_posix()
    if file != file.strip():
        raise SynthError(f"{path}: starts with a space, which a table cannot keep; rename it")
    return _measured(checked_row({"file": file}, folder, "illusion", str(path)), path, "illusion")


def _measured(row: Row, path: Path, task: str) -> Row:
    """A rounded duration would add up over a clip's repetitions, until no answer had the expected length."""
    return row | {"duration_s": check_audio(path, row, task)}


def copy_stimuli(task: str, source: Path, scratch: Path, demo: PathLike | None = None) -> Gathered:
    """Check and copy the stimuli of ``source``, a folder or its manifest.

    A manifest is a design, so it is taken whole or refused. Of loose clips, the good ones are taken.
    """
    if not source.exists():
        raise SynthError(f"{source}: does not exist; check the path")
    manifest = source / MANIFEST if source.is_dir() else source
    failures: list[SynthError] = []
    if manifest.exists():
        rows = [_measured(row, manifest.parent / row["file"], task) for row in read_manifest(manifest, task)]
    elif task == "illusion":
        rows, failures = run_batch(partial(_clip, source), files_in(source, SUFFIXES), jobs=1)
        if not rows:
            raise BatchError(failures, [])
    else:
        raise SynthError(f"{source}: holds no {MANIFEST}; name a folder that synth dichotic has made")
    origins = {row["file"]: manifest.parent / row["file"] for row in rows}
    if demo is not None:
        demo = Path(demo)
        rows = [row for row in rows if origins[row["file"]].resolve() != demo.resolve()]
        rows.insert(0, _clip(demo.parent, demo) | {"file": f"demonstration/{demo.name}"})
        origins[rows[0]["file"]] = demo
    for row in rows:
        with origins[row["file"]].open("rb") as origin, atomic(scratch / row["file"], force=True) as copy:
            shutil.copyfileobj(origin, copy)
    write_manifest(scratch / MANIFEST, rows)
    return read_manifest(scratch / MANIFEST, task), failures


def keep_analysable(built: list[Row], failures: list[SynthError], scratch: Path) -> Gathered:
    """The dichotic set ``built`` in ``scratch``, less the melodies that are too short for the analysis."""
    short: dict[str, SynthError] = {}
    for row in built:
        try:
            check_windows(row, f"{row['melody']}:")
        except SynthError as error:
            short[row["melody"]] = error
    failures, rows = [*failures, *short.values()], [row for row in built if row["melody"] not in short]
    if len({row["melody"] for row in rows}) < 2:
        raise BatchError([*failures, SynthError("a study needs two usable melodies or more; add some")], [])
    for row in built:
        if row["melody"] in short:
            (scratch / row["file"]).unlink()
    write_manifest(scratch / MANIFEST, rows)
    return read_manifest(scratch / MANIFEST, "dichotic"), failures
