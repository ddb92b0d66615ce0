"""The one path that batches take: in this process, on its cores, or on a Dask cluster."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from synth.errors import BatchError, SynthError, check_range

Item = TypeVar("Item")
Result = TypeVar("Result")

#: Told (label, done, total) as a batch goes on. The command line draws its progress bars from this.
progress_listener: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("progress", default=None)

# A worker process takes about half a second and 150 MB to start.
_SECONDS_A_WORKER = 1.5

_on_cluster: ContextVar[bool] = ContextVar("on_cluster", default=False)


def report_progress(label: str | None, done: int, total: int) -> None:
    """Tell the listener, if there is one, how far the work named ``label`` has come."""
    listener = progress_listener.get()
    if listener and label:
        listener(label, done, total)


def worker_count(jobs: int | None) -> int:
    """How many workers ``jobs`` asks for: every core that this process may use, if it is None."""
    if jobs is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    check_range("jobs", jobs, 1, 1024)
    return jobs


def workers_worth(seconds: float, jobs: int | None) -> int:
    """``jobs``, or where that is left open, as many processes as this many seconds of work repay starting."""
    workers = worker_count(jobs)
    return min(workers, max(int(seconds / _SECONDS_A_WORKER), 1)) if jobs is None else workers


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_thread() -> AbstractContextManager[Any]:
    """Keep NumPy's matrix products in this block on one thread.

    On small matrices more threads are slower, and go on spinning in the way of whatever comes next. They also
    round differently, which would make the last digits depend on ``jobs``.
    """
    return _thread_pools().limit(limits=1)


def _call_in(folder: Path, function: Callable[[Item], Result], item: Item) -> Result:
    # A worker may have started elsewhere, or before the caller changed folder, and paths may be relative.
    with suppress(OSError):
        os.chdir(folder)
    return function(item)


def end_with(parent: int) -> None:
    """Make a worker process end when its parent does, even if that is killed outright."""
    import psutil  # On Windows, os.getppid goes on naming a parent that has died.

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _shielding_children() -> Iterator[None]:
    """Processes started in this block never hear Ctrl-C. Their parent does, and ends them."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    from multiprocessing import resource_tracker

    from joblib.externals.loky.backend import resource_tracker as loky_tracker

    resource_tracker.ensure_running()  # Starting either of these would lift the mask.
    loky_tracker.ensure_running()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _spread(
    function: Callable[[Item], Result], items: Sequence[Item], workers: int, threads: bool
) -> Iterator[Result]:
    from concurrent.futures import BrokenExecutor

    import joblib

    parallel = joblib.Parallel(
        workers,
        prefer="threads" if threads else "processes",
        return_as="generator",
        initializer=end_with,
        initargs=(os.getpid(),),
    )
    results = None
    try:
        with nullcontext() if threads or _on_cluster.get() else _shielding_children():
            results = parallel(joblib.delayed(_call_in)(Path.cwd(), function, item) for item in items)
        for result in results:  # noqa: UP028 (yield from would close it before the warning is silenced)
            yield result
    except BrokenExecutor as error:
        raise SynthError(
            "a worker process died, perhaps for lack of memory; try again with --jobs 1"
        ) from error
    finally:
        with warnings.catch_warnings(action="ignore"):  # joblib remarks on any work that was left undone.
            if results is not None:
                results.close()


def map_jobs(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    jobs: int | None = None,
    threads: bool = False,
    label: str | None = None,
) -> Iterator[Result]:
    """Yield ``function(item)`` for each item, in order.

    ``function`` may run on another machine: it must be picklable, and should return its results and leave
    writing them to the caller. ``threads`` suits work that releases the interpreter's lock, and saves
    starting processes. ``label`` names the work in progress reports.
    """
    workers = min(worker_count(jobs), len(items))
    results: Iterator[Result]
    if workers > 1 or (_on_cluster.get() and items):
        results = _spread(function, items, -1 if _on_cluster.get() else workers, threads)
    else:
        results = map(function, items)
    report_progress(label, 0, len(items))
    for done, result in enumerate(results, 1):
        report_progress(label, done, len(items))
        yield result


def attempt(function: Callable[[Item], Result], item: Item) -> Result | SynthError:
    """``function(item)``, or the error that it raised about its input."""
    try:
        return function(item)
    except SynthError as error:
        return error


def run_batch(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    jobs: int | None = None,
    threads: bool = False,
    label: str | None = None,
) -> tuple[list[Result], list[SynthError]]:
    """As :func:`map_jobs`, but a bad item does not stop the rest. Returns the results and the failures."""
    return divide(map_jobs(partial(attempt, function), items, jobs=jobs, threads=threads, label=label))


def divide(outcomes: Iterable[Result | SynthError]) -> tuple[list[Result], list[SynthError]]:
    """The results and the failures among ``outcomes``."""
    outcomes = list(outcomes)
    return (
        [outcome for outcome in outcomes if not isinstance(outcome, SynthError)],
        [outcome for outcome in outcomes if isinstance(outcome, SynthError)],
    )


def conclude(results: list[Result], failures: Sequence[SynthError]) -> list[Result]:
    """End a batch whose outputs are written: return its results, or raise them with its failures."""
    if failures:
        raise BatchError(failures, results)
    return results


@contextmanager
def cluster(scheduler: str | None) -> Iterator[None]:
    """Run the batches inside this block on the Dask cluster at ``scheduler``; None keeps them here."""
    if scheduler is None:
        yield
        return
    try:
        from synth.remote import connected
    except ImportError as error:
        raise SynthError(
            '--scheduler needs Dask: in the source folder, run pip install ".[cluster]"'
        ) from error
    token = _on_cluster.set(True)
    try:
        with connected(scheduler):
            yield
    finally:
        _on_cluster.reset(token)


def release_workers() -> None:
    """End the idle worker processes, whose memory is wanted for other work. A later batch starts new ones."""
    from joblib.externals.loky import get_reusable_executor

    get_reusable_executor(reuse=True).shutdown(wait=True)
