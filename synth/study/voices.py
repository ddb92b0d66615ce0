"""Processes that speak an intonation study's contours. Praat holds the interpreter's lock, so in the server's
own process it would hold up every save."""

import os
import signal
from concurrent.futures import Executor

from synth.audio.sound import sound_bytes
from synth.parallel import end_with, worker_count


def _speak(contour: str) -> bytes:
    from synth.intonation.stimuli import Cubic, speak

    return sound_bytes(speak(Cubic.parse(contour)))


def _follow() -> None:
    """Leave Ctrl-C to the server, and end this process when the server has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with(os.getppid())


def _pool() -> Executor:
    from joblib.externals.loky import get_reusable_executor

    executor: Executor = get_reusable_executor(worker_count(None), timeout=None, initializer=_follow)
    return executor


def spoken(contour: str) -> bytes:
    """The WAV file of a contour, given as text."""
    return _pool().submit(_speak, contour).result()


def stop() -> None:
    """End the processes."""
    _pool().shutdown()
