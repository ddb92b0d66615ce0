"""``synth study``: make a listening study, serve it, watch it, and export its data."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from synth.errors import BatchError, SynthError, check_choice, check_range
from synth.files import PathLike
from synth.seeds import choose_seed
from synth.study import create, gathering
from synth.study.definition import SETTINGS_FILE, load_study
from synth.study.settings import TASKS
from synth.study.status import Status, read_status

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class NewStudy:
    """What :func:`new_study` made. ``trials`` is for one listener, practice included."""

    task: str
    folder: Path
    settings: Path
    seed: int
    stimuli: int
    conditions: list[str]
    trials: int


def _refuse_unused(task: str, copying: bool, given: dict[str, object]) -> None:
    building = {"corpus", "conditions", "count", "jobs"}
    usable = {
        "dichotic": {"stimuli", "conditions"} if copying else building,
        "illusion": {"stimuli", "demo"},
        "intonation": set(),
    }[task]
    for name, value in given.items():
        if value is not None and name not in usable:
            what = (
                "a set copied with --stimuli"
                if task == "dichotic" and name in building
                else f"the {task} task"
            )
            raise SynthError(f"--{name} does not apply to {what}; leave it out")
    if task == "illusion" and not copying:
        raise SynthError("the illusion task needs clips; add --stimuli FOLDER, such as one from synth find")


def _listing(task: str, stimuli: Path) -> Path:
    """A folder from ``synth find`` also holds each phrase as a loop, and its table lists the phrases."""
    if task != "illusion":
        return stimuli
    from synth.scoring.find import TABLE

    return stimuli / TABLE if (stimuli / TABLE).is_file() else stimuli


def _build(scratch: Path, seed: int, options: dict[str, Any]) -> gathering.Gathered:
    from synth.stimuli.dichotic.build import dichotic

    given = {name: value for name, value in options.items() if value is not None}
    try:
        rows, failures = dichotic(scratch, seed=seed, **given), []
    except BatchError as error:
        rows, failures = error.results, error.failures
    return gathering.keep_analysable(rows, failures, scratch)


def new_study(
    task: str,
    folder: PathLike,
    *,
    stimuli: PathLike | None = None,
    demo: PathLike | None = None,
    corpus: PathLike | None = None,
    conditions: str | Sequence[str] | None = None,
    count: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    force: bool = False,
) -> NewStudy:
    """Make a study of ``task`` (dichotic, illusion or intonation): its stimuli, and a commented study.toml.

    A dichotic study copies the set ``stimuli``, or builds one from ``count`` melodies of ``corpus`` as
    :func:`synth.dichotic` does. An illusion study copies the clips in ``stimuli``, and the clip ``demo``. An
    intonation study synthesises its pairs as it runs. ``force`` never replaces a study that has data.
    Melodies or clips that cannot be used are left out: the study is made, and a ``BatchError`` names them.

    >>> new_study("dichotic", "attention", conditions="short,control", seed=1).conditions
    ['short', 'control']
    """
    from synth.study.plans import plan

    check_choice("the task", task, TASKS)
    building = {"corpus": corpus, "conditions": conditions, "count": count, "jobs": jobs}
    _refuse_unused(task, stimuli is not None, building | {"stimuli": stimuli, "demo": demo})
    if count is not None:
        check_range("count", count, 2)
    folder, seed = Path(folder), choose_seed(seed)
    names = conditions.split(",") if isinstance(conditions, str) else conditions
    with create.staging(folder, force=force) as scratch:
        if stimuli is not None:
            rows, failures = gathering.copy_stimuli(task, _listing(task, Path(stimuli)), scratch, demo)
        elif task == "dichotic":
            (rows, failures), names = _build(scratch, seed, building), None
        else:
            rows, failures = [], []
        study = create.publish(
            task, folder, scratch, rows, conditions=names, demo=demo is not None, seed=seed, force=force
        )
    if task == "illusion" and demo is None:
        logger.info(
            f"There is no demonstration clip; to have one, name a clip as trials.demo in {SETTINGS_FILE}."
        )
    groups, trials = study.conditions, len(plan(study, 1, study.conditions[0]))
    made = NewStudy(
        task, folder, folder / SETTINGS_FILE, seed, len(study.stimuli), [*filter(None, groups)], trials
    )
    if failures:
        raise BatchError(failures, made)
    return made


def serve_study(
    folder: PathLike, *, host: str = "127.0.0.1", port: int = 8000, ready: Callable[[str], None] | None = None
) -> None:
    """Run the study in ``folder`` until interrupted. ``ready`` is given the link; port 0 takes any free port.

    >>> serve_study("attention", port=8080, ready=print)
    http://127.0.0.1:8080/
    """
    from synth.study.server import run

    study = load_study(folder)
    if create.PLACEHOLDER in study.settings.consent:
        logger.warning(f"{study.folder / SETTINGS_FILE}: put in your own consent text before you recruit.")
    run(study, host, port, ready or (lambda link: logger.info(f"Serving at {link}")))


def study_status(folder: PathLike) -> Status:
    """How many listeners each condition has, and how far they have come. Safe while the study runs.

    >>> study_status("attention").complete
    12
    """
    return read_status(Path(folder))


def export_study(folder: PathLike, *, out: PathLike | None = None, force: bool = False) -> dict[str, Path]:
    """Write the study's data as tidy CSV files to ``out`` (``folder``/export). Safe while the study runs.

    Returns each table's path. ``ratings``, of an illusion or intonation study, is what ``synth train`` reads.

    >>> export_study("song")["ratings"]
    PosixPath('song/export/ratings.csv')
    """
    from synth.study.export import export

    return export(Path(folder), Path(folder) / "export" if out is None else Path(out), force=force)
