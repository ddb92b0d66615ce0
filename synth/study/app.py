"""The web application. It has no route that reads answers back, and no route that takes a file's name."""

import logging
import sqlite3
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import jinja2
from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, HTTPException, Request
from fastapi import Path as InPath
from fastapi import Response as Reply
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from synth.errors import SynthError
from synth.parallel import worker_count
from synth.study.checks import Attempt
from synth.study.commits import Commits
from synth.study.responses import (
    CheckAnswers,
    Claim,
    Decline,
    Enrolment,
    Languages,
    Outdated,
    Part,
    Questionnaire,
    Refused,
)
from synth.study.sounds import Sounds, media_type
from synth.study.steps import last_page, next_step, own_record, public_study, turned_away
from synth.study.store import Store
from synth.study.tasks import TASKS, task_named

logger = logging.getLogger(__name__)

Number = Annotated[int, InPath(ge=0, le=1_000_000)]

MAX_BODY_BYTES = 128_000
PAGES = Path(__file__).with_name("web")

_MEDIA = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".txt": "text/plain"}
_HEADERS = [
    (b"content-security-policy", b"default-src 'self'; img-src data:; style-src 'self' 'unsafe-inline'"),
    (b"cache-control", b"no-store"),
    (b"referrer-policy", b"no-referrer"),
    (b"x-content-type-options", b"nosniff"),
]


class _Guard:
    """Stops reading a body at the limit, and gives every reply the same protective headers."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def limited() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            if size > MAX_BODY_BYTES:
                raise HTTPException(413, f"a body may have {MAX_BODY_BYTES} bytes at most")
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        await self.app(scope, limited, with_headers)


async def _on_error(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        return JSONResponse({"detail": "the request is not valid"}, 422)
    if isinstance(error, Refused):
        return JSONResponse({"detail": str(error)}, error.status)
    if isinstance(error, sqlite3.Error):
        logger.error(
            "An answer was not stored (%s); check free space and data.sqlite. Browsers keep trying.", error
        )
    else:
        logger.error("%s", error)
    return JSONResponse({"detail": "the server cannot do that now; try again"}, 503)


def _token(request: Request) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ")


def _page(file: str, content: bytes) -> Callable[[], Awaitable[Reply]]:
    async def page() -> Reply:
        return Reply(content, media_type=_MEDIA[Path(file).suffix])

    return page


def _files(study: dict[str, Any]) -> dict[str, bytes]:
    """What is served, by its path: the pages, every task's plugin, and the two scripts that run the task."""
    task = study["task"]
    paths = [path for path in sorted(PAGES.rglob("*")) if path.suffix in _MEDIA]
    files = {path.relative_to(PAGES).as_posix(): path.read_bytes() for path in paths}
    files["index.html"] = (
        jinja2.Template(files["index.html"].decode(), autoescape=True).render(study).encode()
    )
    files |= {f"plugins/{name}.js": task_named(name).script(f"{name}.js") for name in TASKS}
    timeline = task_named(task).script("timeline.js")
    return files | {"page/plugin.js": files[f"plugins/{task}.js"], "page/timeline.js": timeline}


def create_app(store: Store, sounds: Sounds) -> FastAPI:
    """The application that runs the study of ``store``."""
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.add_middleware(_Guard)
    for kind in (RequestValidationError, SynthError, sqlite3.Error):
        app.add_exception_handler(kind, _on_error)
    study, response = public_study(store), store.study.task.response
    # Each kind of work has its own queue, so a save never waits behind a crowd that is joining or loading.
    commits, leaving = Commits(store), CapacityLimiter(1)
    joining, testing, loading = CapacityLimiter(1), CapacityLimiter(1), CapacityLimiter(worker_count(None))

    def owner(request: Request) -> int:
        return store.owner(_token(request), request.headers.get("x-tab", ""))

    async def advance(request: Request, save: Callable[[int], None]) -> Reply:
        def job() -> dict[str, Any]:
            listener = owner(request)
            save(listener)
            return next_step(store, listener)

        return JSONResponse(await commits.run(job))

    async def sound(request: Request, queue: CapacityLimiter, make: Callable[[int], bytes]) -> Reply:
        content = await to_thread.run_sync(lambda: make(owner(request)), limiter=queue)
        return Reply(content, media_type=media_type(content))

    @app.put("/api/trials/{number}")
    async def save_trial(request: Request, number: Number, body: response) -> Reply:  # type: ignore[valid-type]
        return await advance(request, lambda listener: store.save_trial(listener, number, body))

    @app.put("/api/trials/{number}/start")
    async def begin_trial(request: Request, number: Number) -> Reply:
        return await advance(request, lambda listener: store.begin(listener, number))

    @app.get("/api/trials/{number}/sounds/{part}")
    async def trial_sound(request: Request, number: Number, part: Number) -> Reply:
        return await sound(
            request, loading, lambda listener: sounds.of_trial(store.trial(listener, number), part)
        )

    @app.get("/api/study")
    async def describe() -> Reply:
        return JSONResponse(study)

    @app.post("/api/participants")
    async def enrol(body: Enrolment) -> Reply:
        if body.terms != study["terms"]:
            raise Outdated("the study has changed since this page was loaded")
        participant, admitted = await to_thread.run_sync(store.admit, body.ids, body.request, limiter=joining)
        if not admitted:
            return JSONResponse({"next": turned_away(store, participant, body.ids)})
        return JSONResponse({"token": participant.token})

    @app.post("/api/declines")
    async def decline(body: Decline) -> Reply:
        await commits.run(lambda: store.decline(body.request))
        return JSONResponse(last_page(store.study.settings, "declined", body.ids))

    @app.get("/api/record")
    async def record(request: Request) -> Reply:
        return JSONResponse(await commits.run(lambda: own_record(store, store.owner(_token(request)))))

    # Any tab of the record's browser may stop or withdraw, and not only the live one.
    @app.put("/api/leave/{how}")
    async def leave(request: Request, how: Literal["stop", "withdraw"]) -> Reply:
        def job() -> dict[str, Any]:
            listener = store.owner(_token(request))
            (store.stop if how == "stop" else store.withdraw)(listener)
            return next_step(store, listener)

        return JSONResponse(await to_thread.run_sync(job, limiter=leaving))

    @app.put("/api/questionnaires/{part}")
    async def save_questionnaire(request: Request, part: Part, body: Questionnaire) -> Reply:
        return await advance(request, lambda listener: store.save_questionnaire(listener, part, body.answers))

    @app.put("/api/tab")
    async def claim(request: Request, body: Claim) -> Reply:
        def job() -> dict[str, Any]:
            listener = store.owner(_token(request))
            store.claim(listener, body.tab)
            return next_step(store, listener)

        return JSONResponse(await commits.run(job))

    @app.get("/api/next")
    async def resume(request: Request) -> Reply:
        return await advance(request, lambda _: None)

    @app.put("/api/languages")
    async def save_languages(request: Request, body: Languages) -> Reply:
        return await advance(request, lambda listener: store.save_languages(listener, body.languages))

    @app.put("/api/checks/{name}/{number}")
    async def save_check(request: Request, name: str, number: Number, body: CheckAnswers) -> Reply:
        attempt = Attempt(name, number)
        return await advance(request, lambda listener: store.save_check(listener, attempt, body.answers))

    @app.put("/api/checks/{name}/{number}/start")
    async def begin_check(request: Request, name: str, number: Number) -> Reply:
        return await advance(request, lambda listener: store.begin(listener, Attempt(name, number)))

    @app.get("/api/checks/{name}/{number}/sounds/{item}")
    async def check_sound(request: Request, name: str, number: Number, item: Number) -> Reply:
        def make(listener: int) -> bytes:
            if store.next_check(listener) != Attempt(name, number):
                raise Refused("that check is not the next one")
            return sounds.of_check(listener, Attempt(name, number), item)

        return await sound(request, testing, make)

    for file, content in _files(study).items():
        app.add_api_route(
            "/" + file.removesuffix("index.html"), _page(file, content), methods=["GET", "HEAD"]
        )
    return app
