"""The one rule for starting workers."""

import os
import subprocess
import sys
import time

import psutil

from synth import parallel


def place_and_process(item):
    time.sleep(item[1])
    return item[0], os.getpid()


def test_quick_work_stays_here_and_slow_work_is_handed_over_in_order(monkeypatch):
    monkeypatch.setattr(parallel, "worker_count", lambda jobs: 2)
    monkeypatch.setattr(parallel, "_PATIENCE_S", 60)
    assert set(parallel.map_jobs(place_and_process, [(0, 0)] * 50)) == {(0, os.getpid())}

    monkeypatch.setattr(parallel, "_PATIENCE_S", 0.02)
    places, processes = zip(*parallel.map_jobs(place_and_process, [(0, 1), (1, 0), (2, 0)]), strict=True)
    assert places == (0, 1, 2) and processes[0] == os.getpid() not in processes[1:]


def test_a_worker_notices_a_dead_parent_that_the_system_still_names():
    """As on Windows, where the id of a process's parent never changes."""
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as parent:
        script = (
            f"import os, time; os.getppid = lambda: {parent.pid}; from synth.parallel import end_with; "
            "end_with(os.getppid()); print(flush=True); time.sleep(60)"
        )
        worker = psutil.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE)
        worker.stdout.readline()
        assert worker.poll() is None
        parent.kill()
    assert worker.wait(30) == 1


def test_one_thread_holds_a_library_that_loads_after_its_first_use():
    program = """
import numpy, threadpoolctl
from synth.parallel import one_thread
with one_thread():
    pass
import scipy.linalg, sklearn.svm
with threadpoolctl.threadpool_limits(2), one_thread():
    print(*(pool["num_threads"] for pool in threadpoolctl.threadpool_info()))
"""
    threads = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert len(threads) > 1 and set(threads) == {"1"}
