"""What the studies' tests and benchmark share: tone stimuli, a server on loopback, a scripted visitor."""

import io
import json
import re
import secrets
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from pathlib import Path
from subprocess import PIPE
from threading import Thread
from typing import Any

import httpx
import numpy as np
import soundfile

import synth
from synth.tables import write_csv

SYNTH_HZ, ORIGINAL_HZ = 880, 440


def tone_set(
    folder: Path,
    *,
    melodies: int = 2,
    conditions: Sequence[str] = ("short", "control"),
    seconds: float = 4.5,
    rate: int = 8000,
    suffix: str = ".flac",
) -> Path:
    """A dichotic set in which the synthesised ear has the higher tone. Names and tags give it away."""
    folder.mkdir(parents=True, exist_ok=True)
    time, rows = np.arange(round(seconds * rate)) / rate, []
    tones = 0.1 * np.sin(2 * np.pi * np.outer(time, [SYNTH_HZ, ORIGINAL_HZ]))
    for melody, condition, instrument in product(range(melodies), conditions, ["violin", "clarinet"]):
        ear = "left" if instrument == "violin" else "right"
        file = f"tune{melody}-{condition}-{instrument}-{ear}{suffix}"
        with soundfile.SoundFile(folder / file, "w", rate, 2) as sound:
            sound.comment = f"{condition}, synthesised on the {ear}"
            sound.write(tones if ear == "left" else tones[:, ::-1])
        rows.append([file, f"tune{melody}", condition, ear, instrument, 2.0, melody - 0.5])
    header = ["file", "melody", "condition", "synth_ear", "synth_instrument", "onset_s", "gain_bits"]
    write_csv(folder / "manifest.csv", header, rows)
    return folder


def crossed_set(
    folder: Path, melodies: int, seconds: float = 0.3, rate: int = 8000, **factors: Sequence[object]
) -> Path:
    """A set with a tone for each melody in each cell of ``factors``. No two have the same pitch."""
    folder.mkdir(parents=True, exist_ok=True)
    time, rows = np.arange(round(seconds * rate)) / rate, []
    for number, (melody, *cell) in enumerate(product(range(melodies), *factors.values())):
        soundfile.write(folder / f"{number}.wav", 0.1 * np.sin(2 * np.pi * (200 + number) * time), rate)
        rows.append([f"{number}.wav", f"tune{melody}", *cell])
    write_csv(folder / "manifest.csv", ["file", "melody", *factors], rows)
    return folder


def clip_set(folder: Path, names: Sequence[str], seconds: float = 0.1) -> Path:
    """A folder of tones."""
    folder.mkdir()
    for name in names:
        soundfile.write(folder / f"{name}.wav", 0.1 * np.sin(np.arange(round(8000 * seconds)) / 3), 8000)
    return folder


def own_timeline(folder: Path) -> Path:
    """The page of docs/plugins.md, in a folder that is laid out as it says. It has no sound yet."""
    study = Path(synth.__file__).with_name("study")
    shutil.copytree(study / "web/plugins", folder / "plugins")
    for task in study.glob("tasks/*/timeline.js"):
        shutil.copy(task.with_name(f"{task.parent.name}.js"), folder / "plugins")
    shutil.copy(study / "web/vendor/jspsych/index.browser.min.js", folder / "jspsych.js")
    manual = (Path(__file__).parents[1] / "docs/plugins.md").read_text(encoding="utf-8")
    (folder / "index.html").write_text(manual.split("```html\n")[1].split("```")[0], encoding="utf-8")
    return folder / "index.html"


@contextmanager
def hosting(folder: Path) -> Iterator[str]:
    """The URL of ``folder`` on a plain file server, as ``python -m http.server`` runs it."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def edit(folder: Path, section: str = "", /, **values: object) -> None:
    """Set the first line for each key in a study's settings, or in their ``section``."""
    path = folder / "study.toml"
    whole = path.read_text(encoding="utf-8")
    start = whole.index(f"\n[{section}]\n") if section else 0
    text = whole[start:]
    for key, value in values.items():
        line = f"{key} = {json.dumps(value)}".replace("\\", "\\\\")
        text, count = re.subn(rf'^{key} = (""".*?"""|[^\n]*)', line, text, count=1, flags=re.M | re.S)
        assert count, key
    path.write_text(whole[:start] + text, encoding="utf-8")


def append(folder: Path, text: str) -> None:
    """Add lines to the end of a study's settings, which in a new study is ``[words]``."""
    with (folder / "study.toml").open("a", encoding="utf-8") as file:
        print(text, file=file)


@dataclass
class Server:
    url: str
    process: subprocess.Popen

    @property
    def port(self) -> int:
        return int(httpx.URL(self.url).port or 0)


@contextmanager
def serving(
    folder: Path,
    *,
    port: int = 0,
    prelude: str = "pass",
    launcher: Sequence[str] = (),
    flags: Sequence[str] = (),
) -> Iterator[Server]:
    """``synth study serve`` in a process that ``launcher`` starts, and that first runs ``prelude``."""
    program = f"{prelude}; from synth.cli import main; raise SystemExit(main())"
    arguments = [sys.executable, "-c", program, "study", "serve", str(folder), "--port", str(port), "--json"]
    with subprocess.Popen([*launcher, *arguments, *flags], stdout=PIPE, stderr=PIPE, text=True) as process:
        try:
            line = process.stdout.readline()
            assert line, process.stderr.read()
            yield Server(json.loads(line)["url"], process)
        finally:
            process.kill()


def samples_of(wav: bytes) -> tuple[np.ndarray, int]:
    """The frames by channels of a served sound, and its rate."""
    return soundfile.read(io.BytesIO(wav), always_2d=True)


def heard(check: str, wav: bytes) -> int:
    """The answer that a listener on good headphones gives to an item of a check, from its sound alone."""
    left, right = samples_of(wav)[0].T
    if check == "sides":
        return int(right.std() > left.std())
    return int(np.argmax([third.std() for third in np.array_split(left - right, 3)]))


def consent(client: httpx.Client, **ids: str) -> httpx.Response:
    """Load the study in a new browser, and agree to it."""
    terms = client.get("/api/study").json()["terms"]
    body = {"consent": True, "terms": terms, "request": secrets.token_hex(16), "ids": ids}
    return client.post("/api/participants", json=body)


class Visitor:
    """A participant who talks to the server as the page does. ``step`` is what the server said comes next."""

    def __init__(self, client: httpx.Client, **ids: str) -> None:
        self.client = client
        token = consent(client, **ids).raise_for_status().json()["token"]
        self.headers = {"Authorization": f"Bearer {token}"}
        self.reload()

    def reload(self) -> None:
        """Go on in a new page."""
        tab = secrets.token_hex(16)
        self.headers = self.headers | {"X-Tab": tab}
        self.put("tab", tab=tab).raise_for_status()

    def get(self, path: str) -> httpx.Response:
        return self.client.get(f"/api/{path}", headers=self.headers)

    def put(self, path: str, **body: Any) -> httpx.Response:
        reply = self.client.put(f"/api/{path}", headers=self.headers, json=body)
        if reply.is_success:
            self.step = reply.json()
        return reply

    def take_check(self, *, wrong: bool = False) -> None:
        name, path = self.step["name"], f"checks/{self.step['name']}/{self.step['attempt']}"
        answers = [
            heard(name, self.get(f"{path}/sounds/{item}").content) for item in range(self.step["items"])
        ]
        self.put(path, answers=[int(not a) if wrong else a for a in answers]).raise_for_status()

    def pass_checks(self) -> "Visitor":
        if self.step["step"] == "languages":
            self.put("languages", languages=["English"])
        while self.step["step"] == "check":
            self.take_check()
        return self
