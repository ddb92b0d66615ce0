"""Making a study folder. Stimuli are checked in a staging folder, so a refusal leaves nothing behind."""

import json
import logging
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import jinja2

from synth.errors import BatchError, SynthError
from synth.files import check_free, write_text
from synth.options import Force, Jobs, Option, Seed, public
from synth.results import Result
from synth.seeds import choose_seed
from synth.study.database import database_path, has_participants
from synth.study.definition import SETTINGS_FILE, STIMULI_FOLDER, Study, StudyFolder, load_study
from synth.study.manifest import MANIFEST, Stimulus
from synth.study.plans import plan
from synth.study.settings import PLACEHOLDER, parse_settings
from synth.study.task import Draft, refuse_unused
from synth.study.tasks import TASKS, task_named
from synth.study.wording import LANGUAGE_TAG, LANGUAGES, shipped_language

logger = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class NewStudy(Result):
    """What :func:`new_study` made. ``trials`` is for one listener, practice included."""

    task: str
    folder: Path
    settings: Path
    seed: int
    stimuli: int
    conditions: list[str]
    trials: int

    def summary(self) -> str:
        stimuli = f"{self.stimuli} stimuli" if self.stimuli else "fresh stimuli for each listener"
        return f"{self.task} study {self.folder} with {stimuli}, seed {self.seed}"

    def rows(self) -> list[Stimulus]:
        """The stimuli in use, as the manifest describes them."""
        return list(load_study(self.folder).stimuli)


@contextmanager
def _staging(folder: Path, *, force: bool) -> Iterator[Path]:
    """A scratch folder inside the new study's ``folder``, which must not hold anyone's data."""
    if has_participants(data := database_path(folder)):
        raise SynthError(
            f"{data}: holds participants' data, which `force=True` never replaces; choose another folder"
        )
    check_free(folder / SETTINGS_FILE, folder / STIMULI_FOLDER / MANIFEST, force=force)
    existed = folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".new-", dir=folder) as scratch:
            yield Path(scratch)
    finally:
        if not existed:
            with suppress(OSError):
                folder.rmdir()


def _toml(value: str | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False)


def _note_language(language: str, path: Path) -> None:
    if not (shipped := shipped_language(language)):
        logger.warning(f"{path}: no words are shipped for {language}; translate its texts and [words].")
    elif shipped != "en":
        logger.info(f"The {LANGUAGES[shipped]} texts are model-translated; have a native speaker check them.")


def _settings_text(name: str, draft: Draft, stimuli: list[Stimulus]) -> str:
    """The commented study.toml of a new study of the task ``name``."""
    task = task_named(name)
    template = Path(__file__).with_name("template.toml.jinja").read_text(encoding="utf-8")
    return jinja2.Template(template, keep_trailing_newline=True).render(
        name=name,
        task=task,
        language=draft.language,
        shipped=shipped_language(draft.language),
        wording=task.wording(draft.language),
        toml=_toml,
        seed=draft.seed,
        placeholder=PLACEHOLDER,
        trials=task.section_text(draft, stimuli),
        code=secrets.token_hex(4).upper(),
    )


def _move_stimuli(scratch: Path, study: Study, *, force: bool) -> None:
    files = [path for path in scratch.rglob("*") if path.is_file()]
    moves = {path: study.path_of(str(path.relative_to(scratch))) for path in files}
    check_free(*moves.values(), force=force)
    for path, target in moves.items():
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)


@public
def new_study(
    task: Annotated[str, Option("The listening task.", "TASK", choices=TASKS)],
    folder: StudyFolder,
    *,
    stimuli: Annotated[Any, Option("Copy these: a set with its manifest, or loose clips.", "FOLDER")] = None,
    demo: Annotated[Any, Option("A clip to demonstrate with, before the trials.", "AUDIO")] = None,
    corpus: Annotated[
        Any, Option("Build the stimuli from these melodies. Default: chorales.", "NAME|DIR")
    ] = None,
    conditions: Annotated[
        str | Sequence[str] | None,
        Option("The conditions to build, or to use of `stimuli`. Default: the usual ones, or all.", "LIST"),
    ] = None,
    count: Annotated[int | None, Option("Melodies to build from. Default: all.", "N", low=2)] = None,
    language: Annotated[
        str, Option(f"The participants' language: {', '.join(LANGUAGES)}, or another to translate.", "CODE")
    ] = "en",
    seed: Seed = None,
    jobs: Jobs = None,
    force: Force = False,
) -> NewStudy:
    """Make a study: copy or build its stimuli, and write a commented study.toml.

    An option that the task has no use for is refused. ``force`` never replaces a study that has data.
    Melodies or clips that cannot be used are left out: the study is made, and a ``BatchError`` names them.

    >>> new_study("illusion", "song", stimuli="clips", demo="phrase.wav", seed=1).trials
    16
    """
    folder, seed, kind = Path(folder), choose_seed(seed), task_named(task)
    options = {"corpus": corpus, "conditions": conditions, "count": count, "jobs": jobs}
    options |= {"stimuli": stimuli, "demo": demo}
    given = {name: value for name, value in options.items() if value is not None}
    refuse_unused(given, kind.takes, f"the {task} task")
    if not re.fullmatch(LANGUAGE_TAG, language):
        raise SynthError(
            f"`language` cannot be {language!r}: use a code such as {', '.join(LANGUAGES)} or pt-BR"
        )
    with _staging(folder, force=force) as scratch:
        draft = Draft(scratch, seed, given, language)
        rows, failures = kind.gather(draft)
        text = _settings_text(task, draft, rows)
        study = kind.checked_study(Study(folder, parse_settings(text, folder / SETTINGS_FILE), tuple(rows)))
        _move_stimuli(scratch, study, force=force)
        write_text(study.settings_path, text, force=force)
    _note_language(language, study.settings_path)
    named, trials = [*filter(None, study.conditions)], len(plan(study, 1, study.conditions[0]))
    made = NewStudy(task, folder, study.settings_path, seed, len(study.stimuli), named, trials)
    if failures:
        raise BatchError(failures, made)
    return made
