"""Running a study's application under uvicorn."""

import logging
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Annotated

import uvicorn

from synth.errors import SynthError
from synth.files import check_free
from synth.options import Option, public
from synth.study.app import create_app
from synth.study.backup import backup_path
from synth.study.database import database_path, has_participants, snapshot, stored_design
from synth.study.definition import Pilot, Study, StudyFolder, design, first_difference, load_study
from synth.study.manifest import check_audio
from synth.study.settings import PLACEHOLDER
from synth.study.store import Store

logger = logging.getLogger(__name__)

#: A closed terminal, Ctrl-\ and Windows' Ctrl-Break. uvicorn itself sees to Ctrl-C and SIGTERM.
_OTHER_STOPS = [getattr(signal, name) for name in ("SIGHUP", "SIGQUIT", "SIGBREAK") if hasattr(signal, name)]


def listen(host: str, port: int) -> socket.socket:
    """A socket that listens on ``host``. Port 0 takes any free port."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        if not host:
            raise OSError("the host is empty")
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        raise SynthError(
            f"{host}:{port}: cannot listen there ({error}); choose another `host` or `port`"
        ) from error
    # Connections inherit this. Without it, a reply's body waits some 40 ms for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Server(uvicorn.Server):
    """Calls ``ready`` only once uvicorn handles the signals, so that any stop from then on is orderly."""

    def __init__(self, config: uvicorn.Config, ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._ready = ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._ready()


@contextmanager
def _stopping(server: uvicorn.Server) -> Iterator[None]:
    """Let the other signals stop ``server`` in order too. One that is ignored, as under nohup, stays so."""

    def stop(*_: object) -> None:
        server.should_exit = True

    on_main = threading.current_thread() is threading.main_thread()
    numbers = [number for number in _OTHER_STOPS if on_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _announce(link: str) -> None:
    logger.info(f"Serving at {link}")


def _set_outdated_pilot_aside(study: Study) -> None:
    """A pilot is there to change the study, so a change begins a new one."""
    if not has_participants(path := database_path(study.folder, pilot=True)):
        return
    with snapshot(path, brief=True) as db:
        piloted = stored_design(db)
    if change := first_difference(piloted, design(study)):
        check_free(aside := backup_path(path), force=False)
        aside.parent.mkdir(exist_ok=True)
        path.rename(aside)
        logger.info(f"Since the last pilot, {change}. Its data is in {aside}, and a new pilot begins.")


@public
def serve_study(
    folder: StudyFolder,
    *,
    host: Annotated[str, Option("The address to listen on.", "ADDRESS")] = "127.0.0.1",
    port: Annotated[int, Option("The port; 0 takes any free one.", "N", 0, 65535)] = 8000,
    pilot: Pilot = False,
    ready: Annotated[Callable[[str], None] | None, Option("Is given the link once it works.")] = None,
) -> None:
    """Serve a study to participants until interrupted.

    A pilot's data is marked, has a file of its own, and does not fix the design.

    >>> import contextlib, signal
    >>> def show_and_stop(link):
    ...     print(link)
    ...     signal.raise_signal(signal.SIGINT)  # As Ctrl-C does.
    >>> with contextlib.suppress(KeyboardInterrupt):
    ...     serve_study("studies/illusion", port=0, ready=show_and_stop)
    http://127.0.0.1:.../
    """
    study = load_study(folder)
    if PLACEHOLDER in study.settings.consent + study.settings.contact:
        logger.warning(f"{study.settings_path}: put in your own consent text and contact before you recruit.")
    if pilot:
        _set_outdated_pilot_aside(study)
    with (
        listen(host, port) as listener,
        Store(study, pilot=pilot) as store,
        closing(study.task.sounds(study, store.design["audio"])) as sounds,
    ):
        for row in study.stimuli:
            check_audio(study.path_of(row["file"]), row, study.task)
        # The access log would hold IP addresses and recruiters' ids.
        config = uvicorn.Config(
            create_app(store, sounds),
            access_log=False,
            proxy_headers=False,
            server_header=False,
            log_level="error",
            lifespan="off",
            ws="none",
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
        )
        link = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        server = _Server(config, lambda: (ready or _announce)(link))
        with _stopping(server):
            server.run([listener])
