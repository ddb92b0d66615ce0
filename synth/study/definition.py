"""A study folder: ``study.toml``, and ``stimuli/`` with its ``manifest.csv``."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from synth.errors import SynthError
from synth.files import PathLike, read_bytes
from synth.options import Option
from synth.parallel import attempt
from synth.study.database import database_path, has_participants, snapshot, stored_design
from synth.study.manifest import MANIFEST, Stimulus, read_as_spelt, with_first_spellings
from synth.study.settings import StudySettings, read_settings
from synth.study.tasks import task_named

if TYPE_CHECKING:
    from synth.study.task import Task

SETTINGS_FILE = "study.toml"
STIMULI_FOLDER = "stimuli"
MAX_FILE_BYTES = 100_000_000

StudyFolder = Annotated[PathLike, Option("The study's folder.", "DIR")]
Pilot = Annotated[bool, Option("Use the pilot's data, which is kept apart from the study's.")]


@dataclass(frozen=True)
class Study:
    """``stimuli`` holds the manifest's rows that are in use. Some tasks have none."""

    folder: Path
    settings: StudySettings
    stimuli: tuple[Stimulus, ...]

    @property
    def task(self) -> "Task":
        return task_named(self.settings.task)

    @property
    def options(self) -> Any:
        """The ``[trials]`` section, as the task defines it."""
        return self.settings.trials

    @property
    def conditions(self) -> list[str]:
        """The groups that listeners are assigned to. A single one may have no name."""
        return self.task.conditions(self.options, self.stimuli)

    @property
    def settings_path(self) -> Path:
        return self.folder / SETTINGS_FILE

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
    task = task_named(settings.task)
    spelt = read_as_spelt(folder / STIMULI_FOLDER / MANIFEST, task) if task.manifest_columns else []
    folded = with_first_spellings(spelt)
    if folded != spelt:
        # Data that was collected with "Short" and "short" as two names keeps them apart.
        exact = attempt(task.checked_study, Study(folder, settings, tuple(spelt)))
        if isinstance(exact, Study) and _was_collected_with(exact):
            return exact
    return task.checked_study(Study(folder, settings, tuple(folded)))


def _was_collected_with(study: Study) -> bool:
    if not has_participants(path := database_path(study.folder)):
        return False
    with snapshot(path, brief=True) as db:
        return bool(stored_design(db)["manifest"] == design(study, with_audio=False)["manifest"])


def fingerprint(path: Path) -> str:
    """The SHA-256 of a stimulus file."""
    return hashlib.sha256(read_bytes(path, limit=MAX_FILE_BYTES)).hexdigest()


def design(study: Study, *, with_audio: bool = True) -> dict[str, Any]:
    """Everything that gives the data its meaning, and so must not change once there is data.

    The title, the links, the shared words and the consent text may change.
    Each record keeps the text that was agreed to.
    """
    fixed = study.settings.model_dump(
        mode="json", include={"task", "seed", "instructions", "trials", "checks"}
    )
    # These count only where they are set, since a design from version 1 has none of them.
    fixed |= study.settings.model_dump(mode="json", include={"language"}, exclude_defaults=True)
    fixed |= {
        part: asked for part, asked in study.settings.model_dump(include={"before", "after"}).items() if asked
    }
    own = study.task.wording(study.settings.language).own
    fixed |= {f"words.{name}": word for name, word in study.settings.words.items() if name in own}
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
