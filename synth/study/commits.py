"""Group commit: answers that arrive while the disk is busy share its next flush."""

import asyncio
from collections.abc import Callable
from typing import Any

from anyio import to_thread

from synth.study.responses import Refused
from synth.study.store import Store

Job = Callable[[], Any]


class Commits:
    """Runs jobs on ``store`` in batches, one transaction each. No job's result is given before its commit."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[tuple[Job, asyncio.Future]] = []
        self._task: asyncio.Task | None = None

    async def run(self, job: Job) -> Any:
        """The result of ``job``, once whatever it wrote is on the disk."""
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((job, future))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        outcome = await asyncio.shield(future)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting, []
            outcomes = await to_thread.run_sync(self._commit, [job for job, _ in batch])
            for (_, future), outcome in zip(batch, outcomes, strict=True):
                future.set_result(outcome)

    def _commit(self, jobs: list[Job]) -> list[Any]:
        """Each job's result or error. A refusal has written nothing; other errors undo the whole batch."""
        outcomes = []
        try:
            with self._store.transaction():
                for job in jobs:
                    try:
                        outcomes.append(job())
                    except Refused as refusal:
                        outcomes.append(refusal)
        except Exception as error:
            return [error] * len(jobs)
        return outcomes
