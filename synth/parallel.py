"""The one path that batches take: in this process, on its cores, or on a Dask cluster."""

import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

from synth.errors import SynthError
from synth.options import Option, public

Item = TypeVar("Item")
Result = TypeVar("Result")

#: Told (label, done, total) as a batch goes on. The command line draws its progress bars from this.
progress_listener: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("progress", default=None)

# Worker processes take about a second and 150 MB each to start, so less work than this does not repay them.
_PATIENCE_S = 1.5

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
    return jobs


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding the libraries takes milliseconds, so look again only if an import may have brought one."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_thread() -> AbstractContextManager[Any]:
    """Keep NumPy's and SciPy's matrix products in this block on one thread.

    On small matrices more threads are slower, and go on spinning in the way of whatever comes next. They also
    round differently, which would make the last digits depend on ``jobs``.
    """
    return _thread_pools(len(sys.modules)).limit(limits=1)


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

    resource_tracker.ensure_running()  # Starting it would lift the mask.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


@contextmanager
def _spread(
    function: Callable[[Item], Result], items: Sequence[Item], workers: int, threads: bool
) -> Iterator[Iterator[Result]]:
    """Set workers going on ``items``. Leaving the block abandons what they have not done."""
    import joblib

    kind = "threads" if threads else "processes"
    options = {"return_as": "generator", "initializer": end_with, "initargs": (os.getpid(),)}
    with joblib.Parallel(workers, prefer=kind, **options) as parallel:
        with nullcontext() if threads or _on_cluster.get() else _shielding_children():
            results = parallel(joblib.delayed(_call_in)(Path.cwd(), function, item) for item in items)
        try:
            yield results
        except BrokenExecutor as error:
            cure = "try again with `jobs=1`"
            raise SynthError(f"a worker process died, perhaps for lack of memory; {cure}") from error
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib remarks on any work that was left undone.
                results.close()


def _spread_if_slow(
    function: Callable[[Item], Result], items: Sequence[Item], workers: int
) -> Iterator[Result]:
    """Work through ``items`` here, until the pace so far shows that the rest repays starting processes."""
    waiting, started = deque(items), time.monotonic()
    turn, done_here = threading.Lock(), threading.Event()

    def take(count: int) -> list[Item]:
        with turn:
            return [waiting.popleft() for _ in range(min(count, len(waiting)))]

    def watch_the_pace() -> Iterator[Result]:
        while not done_here.wait(_PATIENCE_S):
            seconds_an_item = (time.monotonic() - started) / max(len(items) - len(waiting), 1)
            if len(waiting) * seconds_an_item > _PATIENCE_S:
                return pool.enter_context(_spread(function, take(len(items)), workers, threads=False))
        return iter(())

    with ExitStack() as pool:
        with ThreadPoolExecutor(1) as watcher:
            handed_over = watcher.submit(watch_the_pace)
            try:
                while taken := take(1):
                    yield function(*taken)
            finally:
                done_here.set()
        for result in handed_over.result():  # noqa: UP028 (yield from would close it, with a warning)
            yield result


def _results(
    function: Callable[[Item], Result], items: Sequence[Item], jobs: int | None, threads: bool
) -> Generator[Result, None, None]:
    workers = min(worker_count(jobs), len(items))
    on_cluster = _on_cluster.get() and len(items) > 0
    if workers <= 1 and not on_cluster:
        yield from map(function, items)
    elif jobs is None and not (threads or on_cluster):
        yield from _spread_if_slow(function, items, workers)
    else:
        with _spread(function, items, -1 if on_cluster else workers, threads) as results:
            for result in results:  # noqa: UP028
                yield result


def map_jobs(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    jobs: int | None = None,
    threads: bool = False,
    label: str | None = None,
) -> Iterator[Result]:
    """Yield ``function(item)`` for each item, in order. Without ``jobs``, quick work starts no process.

    ``function`` may run on another machine: it must be picklable, and should return its results and leave
    writing them to the caller. ``threads`` suits work that releases the interpreter's lock, and saves
    starting processes. ``label`` names the work in progress reports.
    """
    report_progress(label, 0, len(items))
    with closing(_results(function, items, jobs, threads)) as results:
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


@public
@contextmanager
def cluster(
    scheduler: Annotated[
        str | None, Option("A Dask scheduler's address, as tcp://HOST:8786. None works here.")
    ],
) -> Iterator[None]:
    """Run the batches inside this block on a Dask cluster.

    >>> with cluster(None):
    ...     len(score(["chorales/1", "chorales/2"]))
    2
    """
    if scheduler is None:
        yield
        return
    try:
        from synth.dask_backend import connected
    except ImportError as error:
        raise SynthError(
            'a cluster needs Dask: in the source folder, run pip install ".[cluster]"'
        ) from error
    token = _on_cluster.set(True)
    try:
        with connected(scheduler):
            yield
    finally:
        _on_cluster.reset(token)


def release_workers() -> None:
    """End the idle worker processes, whose memory is wanted for other work. A later batch starts new ones."""
    from multiprocessing import active_children

    if any(child.name.startswith("LokyProcess") for child in active_children()):
        from joblib.externals.loky import get_reusable_executor

        get_reusable_executor(reuse=True).shutdown(wait=True)
