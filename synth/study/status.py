"""How far a study has come."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from synth.options import public
from synth.results import Result
from synth.study.database import database_path, has_data, snapshot, stored_design
from synth.study.definition import StudyFolder, load_study
from synth.study.enrolment import IDLE_S
from synth.study.tasks import task_named

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COUNTS = """
SELECT condition, count(*), sum(status = 'complete'), sum(status = 'started' AND last_seen > :since),
    sum(status = 'started' AND last_seen <= :since), sum(passed_checks IS 0), sum(trials_done)
FROM participants GROUP BY condition
"""


@dataclass(frozen=True)
class Counts:
    """The listeners of one condition. The ``idle`` are unfinished, and silent for half an hour."""

    condition: str
    participants: int = 0
    complete: int = 0
    active: int = 0
    idle: int = 0
    failed_checks: int = 0
    trials: int = 0


@dataclass(frozen=True, repr=False)
class Status(Result):
    """Totals for the study, and each condition's counts."""

    task: str
    participants: int
    complete: int
    trials: int
    conditions: list[Counts]

    def summary(self) -> str:
        return f"{self.task}: {self.complete} of {self.participants} participants have finished"

    def rows(self) -> list[dict[str, Any]]:
        return [vars(counts) for counts in self.conditions]

    def plot(self) -> "Figure":
        """Each condition's listeners, by how far they are."""
        from synth.plots.figure import PALETTE, literal, new_figure, tidy

        counts = self.table().set_index("condition").rename(lambda name: literal(name or "all"))
        figure = new_figure(6, 1.4 + 0.4 * len(counts))
        axes, left = figure.subplots(), 0
        for state, colour in zip(("complete", "active", "idle"), PALETTE, strict=False):
            axes.barh(counts.index, counts[state], left=left, color=colour, label=state)
            left += counts[state]
        axes.set(xlabel="Listeners", xlim=(0, None))
        axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
        tidy(axes)
        return figure


@public
def study_status(folder: StudyFolder) -> Status:
    """Count each condition's listeners, who are never simulated ones. Safe while the study runs.

    >>> study_status(new_study("intonation", "pairs").folder).complete
    0
    """
    found: dict[str, Counts] = {}
    if has_data(path := database_path(folder)):
        with snapshot(path, brief=True) as db:
            design = stored_design(db)
            found = {row[0]: Counts(*row) for row in db.execute(_COUNTS, {"since": time.time() - IDLE_S})}
    if found:
        task, kind = design["task"], task_named(design["task"])
        names = kind.conditions(kind.section.model_validate(design["trials"]), design["manifest"].values())
    else:
        study = load_study(folder)
        task, names = study.settings.task, study.conditions
    groups = [found.get(name, Counts(name)) for name in names]
    participants, complete, trials = (
        sum(getattr(group, name) for group in groups) for name in ("participants", "complete", "trials")
    )
    return Status(task, participants, complete, trials, groups)
