"""How ``stored/`` and ``outputs.json`` were made. They stand for version 0.1.0, so never make them again.

With a checkout of commit 9ccb3f6 in OLD: ``PYTHONPATH=OLD python tests/release/freeze.py``.
"""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx
import numpy as np
from material import COMMANDS, SMALL_SET, write_inputs

from experiments.study_rig import Visitor, edit, samples_of, serving, tone_set

HERE = Path(__file__).absolute().parent
STORED = HERE / "stored"
random = np.random.default_rng(0)


def run(command):
    arguments = [sys.executable, "-m", "synth", *shlex.split(command), "--json"]
    printed = subprocess.run(arguments, check=True, stdout=subprocess.PIPE).stdout
    return json.loads(printed, parse_float=lambda text: float(f"{float(text):.7g}"))


def answer(task, seconds):
    rating = round(random.random(), 2)
    if task == "dichotic":
        return {"values": np.repeat(random.integers(-1, 2, 99), 10)[: int(seconds / 0.05) + 1].tolist()}
    if task == "illusion":
        return {"values": [rating] * (int((2 * seconds + 1) / 0.1) + 1), "rating": rating}
    return {"rating": rating}


def take_part(task):
    """Six simulated listeners finish, one stops after a trial, and one fails the checks if there are any."""
    with serving(Path("studies", task)) as server, httpx.Client(base_url=server.url, timeout=60) as client:
        for number in range(7):
            visitor = Visitor(client, participant=f"simulated-{number}").pass_checks()
            while visitor.step["step"] == "trial":
                path = f"trials/{visitor.step['trial']}"
                samples, rate = samples_of(visitor.get(f"{path}/sounds/0").content)
                visitor.put(path, **answer(task, len(samples) / rate)).raise_for_status()
                if number == 6:
                    break
        visitor = Visitor(client, participant="simulated-7")
        while visitor.step["step"] == "check":
            visitor.take_check(wrong=True)
        server.process.send_signal(signal.SIGINT)
        server.process.wait()


def make_studies():
    tone_set(Path("tones"))
    Path("few").mkdir()
    for clip in (0, 11, 23):
        shutil.copy(f"clips/{clip}.wav", "few")
    run("study new dichotic studies/dichotic --stimuli tones --seed 1")
    run("study new illusion studies/illusion --stimuli few --seed 1")
    run("study new intonation studies/intonation --seed 1")
    edit(Path("studies/illusion"), repetitions=2)
    edit(Path("studies/intonation"), pairs=20, practice=2)
    for task in ("dichotic", "illusion", "intonation"):
        take_part(task)
    shutil.copytree("studies", STORED / "studies", ignore=shutil.ignore_patterns("*.lock"))


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    write_inputs(Path())
    make_studies()
    outputs = {name: run(command) for name, command in COMMANDS.items()}
    lines = (f"{json.dumps(name)}: {json.dumps(output)}" for name, output in outputs.items())
    (HERE / "outputs.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    for name in ("short", "long", "to", "minor", "low"):
        shutil.copy(next(Path(name).glob("*.json")), STORED / f"generation-{name}.json")
    for name in ("parameters", "illusion", "musicality", "similarity"):
        shutil.copy(f"{name}.json", STORED)
    for task in ("dichotic", "illusion", "intonation"):
        shutil.copytree(f"studies/{task}/export", STORED / "exports" / task)
    run(f"dichotic --conditions long {SMALL_SET} --notes-per-second 10 --out set")
    shutil.copytree("set", STORED / "set", ignore=shutil.ignore_patterns("*.lock"))
    used = {
        "score": run("score clips/0.wav clips/23.wav --model illusion.json --model musicality.json"),
        "similarity": run("similarity clips/0.wav clips/23.wav --model similarity.json"),
        "transcribe": run("transcribe clips/0.wav --parameters parameters.json"),
    }
    (STORED / "used.json").write_text(json.dumps(used) + "\n")
