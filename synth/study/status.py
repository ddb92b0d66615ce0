"""How far a study has come."""

import time
from dataclasses import dataclass
from pathlib import Path

from synth.study.allocation import IDLE_S
from synth.study.database import database_path, has_data, snapshot, stored_design
from synth.study.definition import load_study

_COUNTS = """
SELECT condition, count(*), sum(status = 'complete'), sum(status = 'started' AND last_seen > :since),
    sum(status = 'started' AND last_seen <= :since), sum(passed_checks IS 0), sum(trials_done)
FROM participants GROUP BY condition
"""


@dataclass(frozen=True)
class Group:
    """The listeners of one condition. The ``idle`` are unfinished, and silent for half an hour."""

    condition: str
    participants: int = 0
    complete: int = 0
    active: int = 0
    idle: int = 0
    failed_checks: int = 0
    trials: int = 0


@dataclass(frozen=True)
class Status:
    """Totals for the study, and each condition's counts."""

    task: str
    participants: int
    complete: int
    trials: int
    conditions: list[Group]


def read_status(folder: Path) -> Status:
    """The counts of the study in ``folder``. Simulated listeners are never among them."""
    found: dict[str, Group] = {}
    if has_data(path := database_path(folder)):
        with snapshot(path, brief=True) as db:
            design = stored_design(db)
            found = {row[0]: Group(*row) for row in db.execute(_COUNTS, {"since": time.time() - IDLE_S})}
    if found:
        task, names = design["task"], design["trials"].get("conditions", [""])
    else:
        study = load_study(folder)
        task, names = study.settings.task, study.conditions
    groups = [found.get(name, Group(name)) for name in dict.fromkeys(names)]
    participants, complete, trials = (
        sum(getattr(group, name) for group in groups) for name in ("participants", "complete", "trials")
    )
    return Status(task, participants, complete, trials, groups)
