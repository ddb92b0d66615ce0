"""Processes that speak an intonation study's contours. Praat holds the interpreter's lock, so in the server's
own process it would hold up every save."""

import os
import signal
from concurrent.futures import Executor

from synth.audio.sound import sound_bytes
from synth.parallel import end_with, worker_count
from synth.study.plans import Trial
from synth.study.responses import Refused
from synth.study.sounds import Sounds, padded

#: Contours take 18,000 to 19,000 bytes. At their own sizes, identical pairs could be told unheard.
_BYTES = 20_000


def _speak(contour: str) -> bytes:
    from synth.intonation.stimuli import Cubic, speak

    return padded(sound_bytes(speak(Cubic.parse(contour)), ".flac"), _BYTES)


def _follow() -> None:
    """Leave Ctrl-C to the server, and end this process when the server has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with(os.getppid())


def _pool() -> Executor:
    from joblib.externals.loky import get_reusable_executor

    executor: Executor = get_reusable_executor(worker_count(None), timeout=None, initializer=_follow)
    return executor


class Voices(Sounds):
    """A trial's two contours, spoken as they are asked for."""

    def close(self) -> None:
        _pool().shutdown()

    def _level(self) -> float:
        from synth.intonation.voice import LEVEL

        return LEVEL

    def of_trial(self, trial: Trial, part: int) -> bytes:
        if part not in (0, 1):
            raise Refused("there is no such sound")
        return _pool().submit(_speak, trial["ab"[part]]).result()
