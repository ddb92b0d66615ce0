"""How far a study has come."""

import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from synth.options import public
from synth.parallel import attempt
from synth.results import Result
from synth.study.database import database_path, has_data, snapshot, stored_design, unrecorded
from synth.study.definition import SETTINGS_FILE, Pilot, StudyFolder, load_study
from synth.study.enrolment import IDLE_S
from synth.study.settings import StudySettings, read_settings
from synth.study.tasks import task_named

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COUNTS = """
SELECT condition, count(*), sum(status = 'complete'), sum(status = 'started' AND last_seen > :since),
    sum(status = 'started' AND last_seen <= :since), sum(passed_checks IS 0), sum(trials_done),
    sum(status = 'stopped'), sum(status = 'withdrawn')
FROM participants GROUP BY condition
"""


@dataclass(frozen=True)
class Counts:
    """The listeners of one condition. The ``idle`` are unfinished, and silent for half an hour.

    The ``usable`` have done every trial, and pass the default exclusions of an analysis.
    """

    condition: str
    participants: int = 0
    complete: int = 0
    active: int = 0
    idle: int = 0
    failed_checks: int = 0
    trials: int = 0
    stopped: int = 0
    withdrawn: int = 0
    usable: int = 0


@dataclass(frozen=True, repr=False)
class Status(Result):
    """Totals, and each condition's counts. ``needed`` is how far ``usable`` is from ``target``."""

    task: str
    participants: int
    complete: int
    trials: int
    conditions: list[Counts]
    usable: int
    stopped: int
    withdrawn: int
    declined: int
    erased: int
    target: int | None
    needed: int | None
    pilot: bool

    def summary(self) -> str:
        name = f"PILOT of {self.task}" if self.pilot else self.task
        return f"{name}: {self.complete} of {self.participants} participants have finished"

    def rows(self) -> list[dict[str, Any]]:
        return [vars(counts) for counts in self.conditions]

    def plot(self) -> "Figure":
        """Each condition's listeners, by how far they are."""
        from synth.plots.figure import PALETTE, literal, new_figure, tidy

        counts = self.table().set_index("condition").rename(lambda name: literal(name or "all"))
        figure = new_figure(6, 1.4 + 0.4 * len(counts))
        axes, left = figure.subplots(), 0
        for state, colour in zip(
            ("complete", "active", "idle", "stopped", "withdrawn"), PALETTE, strict=False
        ):
            axes.barh(counts.index, counts[state], left=left, color=colour, label=state)
            left += counts[state]
        axes.set(xlabel="Listeners", xlim=(0, None))
        axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
        tidy(axes)
        return figure


def _usable(folder: Path, pilot: bool) -> dict[str, int]:
    """The number in each condition. This reads every answer, so its libraries load only when needed."""
    from synth.study.analysis.exclusions import usable_listeners
    from synth.study.tidy import read_tables

    tables = read_tables(folder, pilot=pilot)
    conditions = tables.participants["condition"][usable_listeners(folder, tables)]
    return {str(name): int(count) for name, count in conditions.value_counts().items()}


def _target(folder: Path) -> int | None:
    """The counts do not depend on a study.toml that is being edited."""
    settings = attempt(read_settings, folder / SETTINGS_FILE)
    return (settings.recruitment.target or None) if isinstance(settings, StudySettings) else None


@public
def study_status(folder: StudyFolder, *, pilot: Pilot = False) -> Status:
    """Count each condition's listeners, who are never simulated ones. Safe while the study runs.

    >>> study_status(new_study("intonation", "pairs").folder).complete
    0
    """
    folder, found, others, any_done = Path(folder), {}, {"declined": 0, "erased": 0}, False
    if has_data(path := database_path(folder, pilot=pilot)):
        with snapshot(path, brief=True) as db:
            design, others = stored_design(db), unrecorded(db)
            found = {row[0]: Counts(*row) for row in db.execute(_COUNTS, {"since": time.time() - IDLE_S})}
            any_done = db.execute("SELECT 1 FROM participants WHERE trials_done = trials_planned").fetchone()
    if found:
        task, kind = design["task"], task_named(design["task"])
        names = kind.conditions(kind.section.model_validate(design["trials"]), design["manifest"].values())
    else:
        study = load_study(folder)
        task, names = study.settings.task, study.conditions
    usable = _usable(folder, pilot) if any_done else {}
    groups = [replace(found.get(name, Counts(name)), usable=usable.get(name, 0)) for name in names]
    totals = {
        name: sum(getattr(group, name) for group in groups)
        for name in ("participants", "complete", "trials", "usable", "stopped", "withdrawn")
    }
    target = None if pilot else _target(folder)
    needed = target and max(target - totals["usable"], 0)
    return Status(task, conditions=groups, target=target, needed=needed, pilot=pilot, **totals, **others)
