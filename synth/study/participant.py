"""One listener's record, and what it is called."""

import json
import sqlite3
from dataclasses import dataclass
from typing import Self


def listener_name(number: int, *, simulated: bool = False, pilot: bool = False) -> str:
    """Our id for a listener, as in p0001."""
    return f"{'sim' if simulated else 'pilot' if pilot else 'p'}{number:04}"


@dataclass(frozen=True)
class Participant:
    """A listener's record. ``status`` is started, complete, screened_out, stopped or withdrawn.

    ``tab`` is the one page that may go on. ``begun`` says that it has started the next step's sound, and
    ``abandoned`` that an earlier page had started the next trial's.
    """

    number: int
    token: str
    condition: str
    ids: dict[str, str]
    has_languages: bool
    status: str
    passed_checks: bool | None
    trials_planned: int
    trials_done: int
    tab: str
    begun: bool
    abandoned: bool

    @property
    def trials_left(self) -> bool:
        return self.trials_done < self.trials_planned

    @property
    def on_trials(self) -> bool:
        """Whether the next step is a trial."""
        return self.status == "started" and self.passed_checks is not None and self.trials_left

    @property
    def heard_trials(self) -> bool:
        """Whether any trial has been started, answered or not."""
        return self.trials_done > 0 or self.abandoned or (self.on_trials and self.begun)

    @classmethod
    def from_row(cls, row: sqlite3.Row) -> Self:
        return cls(
            number=row["number"],
            token=row["token"],
            condition=row["condition"],
            ids=json.loads(row["ids"]),
            has_languages=row["languages"] is not None,
            status=row["status"],
            passed_checks=None if row["passed_checks"] is None else bool(row["passed_checks"]),
            trials_planned=row["trials_planned"],
            trials_done=row["trials_done"],
            tab=row["tab"],
            begun=bool(row["begun"]),
            abandoned=bool(row["abandoned"]),
        )
