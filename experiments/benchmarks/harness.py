"""What a benchmark case is, and how one is measured."""

import pickle
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cloudpickle
import psutil

#: A command line or a function. Text that a function returns is added to its row.
Job = list[str] | Callable[[], object]


@dataclass(frozen=True)
class Case:
    """One job to time. It is run several times, so it must be able to replace its own outputs.

    ``peer`` does the same work another way. ``min_speedup`` is the target for the peer's time over ours, and
    may be below 1. ``count`` items of ``unit`` give a rate.
    """

    name: str
    job: Job
    peer: Job | None = None
    peer_name: str = ""
    min_speedup: float | None = None
    max_seconds: float | None = None
    max_megabytes: float | None = None
    count: int | None = None
    unit: str = ""
    min_rate: float | None = None
    repeats: int = 3
    slow: bool = False


class Measurement(NamedTuple):
    """The shortest time, and the peak resident memory of all the job's processes together."""

    seconds: float
    megabytes: float
    remarks: list[str]


def command(*arguments: object) -> list[str]:
    """The command line ``synth ARGUMENTS``."""
    return [sys.executable, "-m", "synth", *map(str, arguments)]


def _resident(process: psutil.Process) -> int:
    try:
        return sum(member.memory_info().rss for member in [process, *process.children(recursive=True)])
    except psutil.Error:
        return 0


def _run(arguments: list[str]) -> Measurement:
    """Run a program. The memory of its processes is sampled 20 times a second."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=errors)
        process, waiter, peak = psutil.Process(child.pid), threading.Thread(target=child.wait), 0
        waiter.start()
        while waiter.is_alive():
            peak = max(peak, _resident(process))
            waiter.join(0.05)
        seconds = time.perf_counter() - start
        if child.returncode:
            errors.seek(0)
            raise RuntimeError(f"{shlex.join(arguments[:8])} failed:\n{errors.read().decode()}")
    return Measurement(seconds, peak / 1e6, [])


def measure(job: Job, repeats: int) -> Measurement:
    """Run a command ``repeats`` times, or call a function that often in one new process."""
    if not callable(job):
        runs = [_run(job) for _ in range(repeats)]
        return Measurement(min(run.seconds for run in runs), max(run.megabytes for run in runs), [])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job")
        path.write_bytes(cloudpickle.dumps((job, repeats)))
        whole = _run([sys.executable, "-m", f"{__package__}._call", str(path)])
        seconds, remarks = pickle.loads(path.read_bytes())
    return Measurement(seconds, whole.megabytes, remarks)
