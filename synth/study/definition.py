"""A study folder: ``study.toml``, and ``stimuli/`` with its ``manifest.csv``."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from synth.errors import SynthError
from synth.files import PathLike, read_bytes
from synth.study.manifest import MANIFEST, Row, check_pairs, read_manifest
from synth.study.settings import DichoticTrials, IllusionTrials, Settings, read_settings
from synth.tables import name_key

SETTINGS_FILE = "study.toml"
STIMULI_FOLDER = "stimuli"
MAX_FILE_BYTES = 100_000_000


@dataclass(frozen=True)
class Study:
    """``stimuli`` holds the manifest's rows that are in use. An intonation study has none."""

    folder: Path
    settings: Settings
    stimuli: tuple[Row, ...]

    @property
    def conditions(self) -> list[str]:
        """The groups that listeners are assigned to. Outside the dichotic task there is one, named ""."""
        options = self.settings.trials
        return list(dict.fromkeys(options.conditions)) if isinstance(options, DichoticTrials) else [""]

    def path_of(self, file: str) -> Path:
        """Where the manifest's ``file`` is."""
        return self.folder / STIMULI_FOLDER / file


def load_study(folder: PathLike) -> Study:
    """The study in ``folder``, with its settings checked against its manifest."""
    folder = Path(folder)
    path = folder / SETTINGS_FILE
    if not path.is_file():
        raise SynthError(f"{folder}: holds no {SETTINGS_FILE}; name a folder that synth study new has made")
    settings = read_settings(path)
    manifest = folder / STIMULI_FOLDER / MANIFEST
    rows = [] if settings.task == "intonation" else read_manifest(manifest, settings.task)
    return assemble(folder, settings, rows)


def as_in_manifest(conditions: Iterable[str], rows: list[Row]) -> list[str]:
    """``conditions`` as the manifest's ``rows`` spell them. One that they lack stays as it is."""
    spellings = {name_key(row["condition"]): row["condition"] for row in rows}
    return [spellings.get(name_key(name), name) for name in conditions]


def assemble(folder: Path, settings: Settings, rows: list[Row]) -> Study:
    """The study that ``settings`` makes of a manifest's ``rows``, if they can fill its trials."""
    options, path = settings.trials, folder / SETTINGS_FILE
    if isinstance(options, DichoticTrials):
        options = options.model_copy(update={"conditions": as_in_manifest(options.conditions, rows)})
        settings = settings.model_copy(update={"trials": options})
        for condition in options.conditions:
            count = len({row["melody"] for row in rows if row["condition"] == condition})
            if not count:
                known = ", ".join(dict.fromkeys(row["condition"] for row in rows))
                raise SynthError(f"{path}: no stimulus has the condition {condition!r}; use any of {known}")
            if count < options.melodies:
                raise SynthError(f"{path}: {condition} has only {count} melodies; lower trials.melodies")
        rows = [row for row in rows if row["condition"] in options.conditions]
        check_pairs(rows, folder / STIMULI_FOLDER / MANIFEST)
    elif isinstance(options, IllusionTrials):
        files = {row["file"] for row in rows}
        if options.demo and options.demo not in files:
            raise SynthError(f"{path}: trials.demo {options.demo!r} is not in {MANIFEST}; name a file there")
        if (count := len(files - {options.demo})) < options.clips:
            raise SynthError(f"{path}: there are only {count} clips to rate; lower trials.clips")
    return Study(folder, settings, tuple(rows))


def fingerprint(path: Path) -> str:
    """The SHA-256 of a stimulus file."""
    return hashlib.sha256(read_bytes(path, limit=MAX_FILE_BYTES)).hexdigest()


def design(study: Study, *, with_audio: bool = True) -> dict[str, Any]:
    """Everything that gives the data its meaning, and so must not change once there is data.

    The title, the links and the consent text may change. Each record keeps the text that was agreed to.
    """
    fixed = study.settings.model_dump(
        mode="json", include={"task", "seed", "instructions", "trials", "checks"}
    )
    files = [row["file"] for row in study.stimuli]
    return fixed | {
        "order": files,
        "manifest": dict(zip(files, study.stimuli, strict=True)),
        "audio": {file: fingerprint(study.path_of(file)) for file in files if with_audio},
    }


def first_difference(old: dict[str, Any], new: dict[str, Any], within: str = "") -> str | None:
    """The first change between two designs in words, or None if they are the same."""
    for key in sorted({**old, **new}, key=lambda key: key == "order"):
        before, after, name = old.get(key), new.get(key), within + key
        if isinstance(before, dict) and isinstance(after, dict):
            if change := first_difference(before, after, f"{name}: " if key != "trials" else "trials."):
                return change
        elif key not in old or key not in new:
            return f"{name} has been {'added' if key in new else 'removed'}"
        elif before != after:
            what = "the order of the manifest" if name == "order" else name
            return f"{what} has changed" + (f" from {before!r}" if len(repr(before)) < 60 else "")
    return None
