"""Ctrl-C and SIGTERM stop the program at once, whatever library it is in."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

# How long the program gets to unwind. It may be waiting for threads, or a library may have caught the signal.
_GRACE_S = 3.0


class _Interrupt(KeyboardInterrupt):
    """Python ends by the signal, whatever our exit code, once a plain one has passed through ``exec``."""


def _leave(number: int) -> None:
    with suppress(KeyError, AttributeError):  # Until it has been imported, it has written nothing.
        sys.modules["synth.files"].discard_unfinished()
    with suppress(OSError):
        os.write(2, b"error: interrupted\n")
    os._exit(128 + number)


@contextmanager
def _handling(handler: Callable[[int, Any], None]) -> Iterator[None]:
    # A signal that our parent told us to ignore, as a shell does for a background job, stays ignored.
    numbers = [n for n in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(n) != signal.SIG_IGN]
    on_main = threading.current_thread() is threading.main_thread()
    earlier = {number: signal.signal(number, handler) for number in numbers if on_main}
    try:
        yield
    finally:
        for number, old in earlier.items():
            signal.signal(number, old)


def stoppable(program: Callable[[], int]) -> int:
    """The exit code of ``program``, which is 128 plus the signal's number if one stopped it."""
    received: list[int] = []
    watchdog = threading.Timer(_GRACE_S, lambda: _leave(received[0]))
    usual_hook = sys.unraisablehook

    def interrupt(number: int, frame: Any) -> None:
        if not received:  # A second Ctrl-C must not break into the tidying up.
            received.append(number)
            watchdog.start()
            raise _Interrupt

    def swallowed(unraisable: Any) -> None:
        # A callback from C (the compiler's, the sound encoder's) cannot raise: it would go on, half done.
        if received:
            _leave(received[0])
        usual_hook(unraisable)

    sys.unraisablehook = swallowed
    try:
        with _handling(interrupt):
            return program()
    except BaseException as error:  # An interrupted import of an extension raises ImportError, for one.
        if not received and not isinstance(error, KeyboardInterrupt):
            raise
        print("error: interrupted", file=sys.stderr)
        return 128 + (received[0] if received else signal.SIGINT)
    finally:
        watchdog.cancel()
        sys.unraisablehook = usual_hook
