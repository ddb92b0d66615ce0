"""Making, serving and exporting studies. The load cases put a crowd on one server, on loopback."""

import http.client
import json
import random
import secrets
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from threading import Barrier
from typing import Any

import numpy as np
import psutil

from experiments.benchmarks.harness import Case, command
from experiments.study_rig import crossed_set, edit, serving, tone_set
from synth import export_study, new_study, study_status
from synth.study.checks import Attempt, right_answers
from synth.study.database import database_path, snapshot
from synth.study.definition import load_study
from synth.study.responses import Response
from synth.study.store import Store

SEED = 1
SAVE_TARGET_S = 0.1
TRIALS = 4

#: An 8 s dichotic trial, and the answer to it.
DICHOTIC = {"values": [0] * 80 + [1] * 81}
#: An 8 s rating trial with a slider that is moved while listening, and the answers to it.
RATING = {"values": [0.5] * 40 + [0.75] * 41, "answers": {"liking": 5, "expectedness": 2}}
SLIDER = '[trials.while_listening]\nname = "tension"\ntext = "Tension?"\nlabels = ["None", "Much"]\n'


@dataclass
class Crowd:
    """``size`` participants who consent at one moment, and then all do a trial every ``pace_s``.

    Each has a thread and a connection, and downloads every sound. A refusal ends the benchmark.
    """

    folder: Path
    size: int
    pace_s: float
    answer: dict[str, Any]
    sounds: int
    saves: list[float] = field(default_factory=list)
    loads: list[float] = field(default_factory=list)
    numbers: dict[str, int] = field(default_factory=dict)

    def take_part(self, port: int, together: Barrier) -> None:
        headers = {"Content-Type": "application/json"}

        def call(method: str, path: str, body: object = None, times: list[float] | None = None) -> bytes:
            start = time.perf_counter()
            connection.request(method, f"/api/{path}", body and json.dumps(body).encode(), headers)
            reply = connection.getresponse()
            content = reply.read()
            if reply.status != 200:
                together.abort()
                raise RuntimeError(f"{path} was refused with {reply.status}")
            if times is not None:
                times.append(time.perf_counter() - start)
            return content

        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
            together.wait()
            terms, tab = json.loads(call("GET", "study"))["terms"], secrets.token_hex(16)
            consent = {"consent": True, "terms": terms, "request": secrets.token_hex(16)}
            token = json.loads(call("POST", "participants", consent))["token"]
            headers |= {"Authorization": f"Bearer {token}", "X-Tab": tab}
            # One thread reads for all. A reader that waits its turn among 300 threads would hold up commits.
            if together.wait(600) == 0:
                with snapshot(database_path(self.folder)) as db:
                    self.numbers = dict(db.execute("SELECT token, number FROM participants"))
            together.wait(600)
            listener = self.numbers[token]
            step = json.loads(call("PUT", "tab", {"tab": tab}))
            while step["step"] == "check":
                path = f"checks/{step['name']}/1"
                for item in range(max(step["items"], 1)):
                    call("GET", f"{path}/sounds/{item}")
                if step["items"]:
                    call("PUT", f"{path}/start")
                answers = right_answers(SEED, listener, Attempt(step["name"], 1))
                step = json.loads(call("PUT", path, {"answers": answers}))
            together.wait(600)
            time.sleep(random.Random(listener).uniform(0, self.pace_s))
            for trial in range(1, TRIALS + 1):
                ends = time.perf_counter() + self.pace_s
                call("PUT", f"trials/{trial}/start")
                for part in range(self.sounds):
                    call("GET", f"trials/{trial}/sounds/{part}", times=self.loads)
                time.sleep(max(ends - time.perf_counter(), 0))
                answer = {"counted": 3} if step.get("told", {}).get("catch_trial") else self.answer
                step = json.loads(call("PUT", f"trials/{trial}", answer, self.saves))

    def __call__(self) -> str:
        for path in self.folder.glob("data.sqlite*"):
            path.unlink()
        with serving(self.folder) as server, ThreadPoolExecutor(self.size) as pool:
            together = Barrier(self.size)
            list(pool.map(lambda _: self.take_part(server.port, together), range(self.size)))
            server_cpu_s = sum(psutil.Process(server.process.pid).cpu_times()[:2])
        # The server was killed, not stopped.
        assert study_status(self.folder).trials == len(self.saves) == self.size * TRIALS
        median, p95 = np.percentile(self.saves, [50, 95])
        return (
            f"none refused or lost; saves {1000 * median:.1f} ms median, {1000 * p95:.1f} ms at the 95th "
            f"percentile ({1000 * SAVE_TARGET_S:g} ms {'met' if p95 < SAVE_TARGET_S else 'MISSED'}); sounds "
            f"{1000 * np.percentile(self.loads, 95):.0f} ms at the 95th; server CPU {server_cpu_s:.0f} s"
        )


def fill(folder: Path, listeners: int) -> None:
    """Bring a dichotic study up to this many finished listeners."""
    with Store(load_study(folder)) as store:
        for _ in range(listeners - study_status(folder).participants):
            person = store.enrol()
            while attempt := store.next_check(person.number):
                store.save_check(person.number, attempt, right_answers(SEED, person.number, attempt))
            for trial in range(1, person.trials_planned + 1):
                store.save_trial(person.number, trial, Response(**DICHOTIC))


def rating_study(work: Path) -> Path:
    """26 melodies in four versions, with the usual questions and a slider."""
    stimuli = crossed_set(work / "tunes", 26, 8, 44100, target_surprisal=[2, 2.8], target_entropy=[1.7, 2.4])
    made = new_study("rating", work / "rating", stimuli=stimuli, seed=SEED)
    edit(made.folder, practice=0)
    with made.settings.open("a", encoding="utf-8") as settings:
        settings.write(SLIDER)
    return made.folder


def cases(work: Path, data: Path | None) -> Iterator[Case]:
    stimuli = tone_set(work / "set", melodies=39, seconds=8, rate=44100, suffix=".wav")
    copy = partial(new_study, "dichotic", stimuli=stimuli, seed=SEED, force=True)
    yield Case("synth study new intonation", command("study", "new", "intonation", work / "a", "--force"))
    yield Case(
        "synth study new, copying 156 stimuli",
        command("study", "new", "dichotic", work / "b", "--stimuli", stimuli, "--force"),
    )
    yield Case("new_study(), copying 156 stimuli", partial(copy, work / "b"))
    build = command("study", "new", "dichotic", work / "c", "--seed", SEED, "--force")
    yield Case("synth study new dichotic, building the default set", build, repeats=1, slow=True)

    copy(work / "dichotic")
    new_study("intonation", work / "intonation", seed=SEED)
    for task, crowd in {
        "dichotic": Crowd(work / "dichotic", 300, 8.5, DICHOTIC, 1),
        "intonation": Crowd(work / "intonation", 300, 8.0, {"rating": 0.5}, 2),
        "rating": Crowd(rating_study(work), 300, 8.5, RATING, 1),
    }.items():
        yield Case(f"synth study serve, 300 {task} participants at once", crowd, repeats=1, slow=True)

    folder = copy(work / "filled").folder
    for listeners in (15, 150, 1500):
        size, slow = f"{listeners:,} listeners of 78 trials", listeners > 150
        options = {"repeats": 1 if slow else 3, "slow": slow}
        # Filling takes a while, so it is a case too, and is passed over along with the others of its size.
        yield Case(f"study store, filling to {size}", partial(fill, folder, listeners), repeats=1, slow=slow)
        yield Case(f"synth study status, {size}", command("study", "status", folder), **options)
        yield Case(f"study_status(), {size}", partial(study_status, folder), **options)
        yield Case(f"synth study export, {size}", command("study", "export", folder, "--force"), **options)
        yield Case(f"export_study(), {size}", partial(export_study, folder, force=True), **options)
