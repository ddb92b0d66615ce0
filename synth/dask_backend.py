"""A Dask cluster as a joblib backend.

joblib's own Dask backend waits for ever once the scheduler has gone or has given up on a task, sends large
arguments to single workers, with whom they die, and keeps the work at home if the cluster has one thread.
"""

import logging
import pickle
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

import cloudpickle
import joblib
from distributed import Client, Future, KilledWorker

import synth
from synth.errors import SynthError

log = logging.getLogger(__name__)

_TIMEOUT_S = 10

# The threads of a worker share a working folder, and Praat and Matplotlib, so they take turns.
_turn = threading.Lock()


def _work(version: str, batch: Callable[[], Any]) -> Any:
    if version != synth.__version__:
        raise SynthError(f"a worker has synth {synth.__version__}, not {version}; install the same on all")
    with _turn:
        return batch()


def _sealed(batch: Callable[[], Any]) -> Callable[[], Any]:
    """``batch`` as a task that needs synth only once it runs. A worker dies of a task that it cannot load."""
    payload = cloudpickle.dumps(partial(_work, synth.__version__, batch))

    def synth_task() -> Any:
        return pickle.loads(payload)()

    return synth_task


class _Backend(joblib.ParallelBackendBase):
    supports_retrieve_callback = True

    def __init__(self, client: Client, address: str, threads: int) -> None:
        super().__init__(nesting_level=0)
        self._client, self._address, self._threads = client, address, threads

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(self._threads, 2)  # Told of one, joblib would do the work itself.

    def submit(self, func: Callable[[], Any], callback: Callable[[Future | Exception], None]) -> Any:
        try:
            future = self._client.submit(_sealed(func), pure=False)
        except Exception as error:  # This may be a thread of the client's, where nobody would hear of it.
            threading.Thread(target=callback, args=[error]).start()
            return error
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, out: Future | Exception) -> Any:
        try:
            if isinstance(out, Exception):
                raise out
            return out.result()
        except KilledWorker as error:
            raise SynthError(
                f"{self._address}: one piece of work killed several workers in turn; give them more memory"
            ) from error
        except ImportError as error:
            raise SynthError(f"{self._address}: {error}; install synth on every worker") from error
        except Exception as error:
            if isinstance(error, CancelledError) or self._client.status != "running":
                raise SynthError(
                    f"{self._address}: the cluster was lost; start it again, and repeat the command"
                ) from error
            raise


@contextmanager
def _quiet(logger: logging.Logger) -> Iterator[None]:
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(level)


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Send joblib's work inside this block to the scheduler at ``address``."""
    with _quiet(logging.getLogger("distributed")):  # It logs a traceback for each fault that it also raises.
        try:
            client = Client(address, timeout=_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SynthError(
                f"{address}: no Dask scheduler answers there; give the address that `dask scheduler` printed"
            ) from error
        with client:
            threads = client.nthreads().values()
            if not threads:
                log.warning(f"{address}: has no worker yet; waiting for one (`dask worker {address}`)")
                client.wait_for_workers(1)
                threads = client.nthreads().values()
            if max(threads, default=1) > 1:
                log.warning(
                    "A worker does one task at a time: start with dask worker --nworkers N --nthreads 1."
                )
            with joblib.parallel_config(backend=_Backend(client, address, sum(threads))):
                yield
