"""Checking a new study's sounds, and copying them to its staging folder."""

import os
import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import TYPE_CHECKING, Any, NamedTuple

from synth.audio.inputs import RECORDINGS, recording_of
from synth.audio.sound import Sound
from synth.errors import BatchError, SynthError
from synth.files import atomic
from synth.inputs import Input, gather, map_inputs, one_input, without_repeats
from synth.study.manifest import MANIFEST, Stimulus, check_audio, checked_row, read_manifest, write_manifest

if TYPE_CHECKING:
    from synth.study.task import Task

#: The stimuli of a new study, and what could not be used.
Gathered = tuple[list[Stimulus], list[SynthError]]


class _Original(NamedTuple):
    path: Path
    stimulus: Stimulus


def _measured(task: "Task", path: Path, stimulus: Stimulus) -> _Original:
    """A rounded duration would add up over a clip's repetitions, until no answer had the expected length."""
    return _Original(path, stimulus | {"duration_s": check_audio(path, stimulus, task)})


def _clip(task: "Task", spare: Path, clip: Input) -> _Original:
    """A sound without a manifest. One that is in memory is first saved in ``spare``."""
    recording = recording_of(clip)
    if isinstance(recording, Sound):
        path = recording.save(Path(mkdtemp(dir=spare), f"{Path(clip.name).stem}.wav"))
    else:
        path = Path(recording)
    folder = Path(clip.collection or path.parent)
    file = path.relative_to(folder).as_posix()
    if file != file.strip():
        raise SynthError(f"{path}: starts with a space, which a table cannot keep; rename it")
    return _measured(task, path, checked_row({"file": file}, folder, task, clip.name))


def found_phrases(source: Any) -> Any:
    """The table of a folder from ``synth find``, which also holds each phrase as a loop. Else ``source``."""
    from synth.scoring.find import TABLE

    is_found = isinstance(source, str | os.PathLike) and Path(source, TABLE).is_file()
    return Path(source, TABLE) if is_found else source


def _manifest_of(source: Any) -> Path | None:
    if not isinstance(source, str | os.PathLike):
        return None
    path = Path(source)
    if not path.exists():
        raise SynthError(f"{path}: does not exist; check the path")
    manifest = path / MANIFEST if path.is_dir() else path
    return manifest if manifest.exists() and manifest.suffix.lower() not in RECORDINGS.suffixes else None


def _originals(task: "Task", source: Any, spare: Path) -> tuple[list[_Original], list[SynthError]]:
    """A manifest is a design, so it is taken whole or refused. Of loose clips, the good ones are taken."""
    if manifest := _manifest_of(source):
        rows = read_manifest(manifest, task)
        return [_measured(task, manifest.parent / row["file"], row) for row in rows], []
    if len(task.manifest_columns) > 1:
        raise SynthError(
            f"`stimuli` holds no {MANIFEST}; name a folder with one that has the columns "
            + ", ".join(task.manifest_columns)
        )
    outcomes = map_inputs(partial(_clip, task, spare), without_repeats(gather(source, RECORDINGS)), jobs=1)
    failures = [outcome for outcome in outcomes if isinstance(outcome, SynthError)]
    if len(failures) == len(outcomes):
        raise BatchError(failures, [])
    return [outcome for outcome in outcomes if isinstance(outcome, _Original)], failures


def copy_stimuli(task: "Task", source: Any, scratch: Path, demo: Any = None) -> Gathered:
    """Copy ``source``, which is a manifest, its folder, or any recordings. The sound ``demo`` goes first."""
    with TemporaryDirectory() as spare:
        originals, failures = _originals(task, source, Path(spare))
        if demo is not None:
            path, stimulus = _clip(task, Path(spare), one_input(demo, RECORDINGS))
            others = [other for other in originals if other.path.resolve() != path.resolve()]
            originals = [_Original(path, stimulus | {"file": f"demonstration/{path.name}"}), *others]
        for path, stimulus in originals:
            if (target := scratch / stimulus["file"]).exists():
                raise SynthError(f"{path}: has the same name as another of the sounds; rename one")
            with path.open("rb") as origin, atomic(target, force=True) as copy:
                shutil.copyfileobj(origin, copy)
    write_manifest(scratch / MANIFEST, [stimulus for _, stimulus in originals])
    return read_manifest(scratch / MANIFEST, task), failures
