"""Signals, full disks, damaged caches and odd paths, met by real processes."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from experiments.simulated_clips import write_clip

SYNTH = (sys.executable, "-m", "synth")
LONG_JOB = (*SYNTH, "generate", "--all", "--D", "long", "--search", "beam", "--jobs", "2")
SET = ("dichotic", "--count", "3", "--conditions", "short,control", "--jobs", "1")
TUNE = "60 62 64 65 67 65 64 62 60 64 67 72 67 64 60 62\n".replace(" ", "\n")

KERNELS = """
import logging
logging.basicConfig(level="INFO")
__name__ = "synth.jit"
from synth.jit import kernel

@kernel
def scaled(x):
    return x * 1234567

@kernel
def doubled(x):
    return 2 * scaled(x)

print(doubled(1), doubled(0.25))
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Start a process in a group of its own, as a shell does."""
    monkeypatch.chdir(tmp_path)
    started = []

    def process(*command, file_limit=None, stdout=subprocess.PIPE, **environment):
        def prepare():
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            if file_limit:
                resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit))

        started.append(
            psutil.Popen(
                command,
                stdout=stdout,
                stderr=subprocess.PIPE,
                env=os.environ | environment,
                start_new_session=True,
                preexec_fn=prepare,
                errors="replace",
            )
        )
        return started[-1]

    yield process
    for each in started:
        if each.poll() is None:
            os.killpg(each.pid, signal.SIGKILL)


def finish(process):
    """The exit code, the output and the error lines. Waits for every child that holds the pipes, too."""
    out, err = process.communicate(timeout=120)
    assert not any(word in err for word in ("Traceback", "Exception", "Warning")), err
    return process.returncode, out, [line for line in err.splitlines() if line.startswith("error: ")]


def until(process, condition):
    while not condition():
        assert process.poll() is None, process.communicate()
        time.sleep(0.005)


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file() and path.name != ".lock"
    }


def workers(process):
    return [child for child in process.children() if "LokyProcess" in " ".join(child.cmdline())]


def worker_seconds(process):
    return max((sum(worker.cpu_times()[:2]) for worker in workers(process)), default=0)


@pytest.mark.parametrize(
    ("number", "send", "seconds"),
    [
        (signal.SIGINT, os.killpg, 0.02),
        (signal.SIGINT, os.killpg, 0.6),
        (signal.SIGTERM, os.kill, 0.3),
    ],
)
def test_a_signal_ends_the_workers_too(start, number, send, seconds):
    run = start(*LONG_JOB)
    until(run, lambda: worker_seconds(run) > seconds)
    send(run.pid, number)
    assert finish(run) == (128 + number, "", ["error: interrupted"])


def test_workers_do_not_outlive_a_killed_run(start):
    run = start(*LONG_JOB)
    until(run, lambda: worker_seconds(run) > 0.4)
    run.kill()
    assert run.communicate(timeout=60)[0] == ""  # The pipes close when the last worker has gone.


def test_a_worker_that_is_killed_gets_one_line(start):
    run = start(*LONG_JOB)
    until(run, lambda: worker_seconds(run) > 0.4)
    workers(run)[0].kill()
    code, _, (error,) = finish(run)
    assert (code, "a worker process died" in error) == (1, True)


@pytest.mark.parametrize("library", ["orjson", "_multiarray_umath", "llvmlite"])
def test_ctrl_c_during_imports(start, library):
    run = start(*SYNTH, "generate")
    until(run, lambda: any(library in each.path for each in run.memory_maps()))
    os.killpg(run.pid, signal.SIGINT)
    assert finish(run) == (130, "", ["error: interrupted"])


def test_ctrl_c_during_compiling(start):
    run = start(*SYNTH, "surprisal", "chorales/7", SYNTH_CACHE="cache")
    assert "Compiling" in run.stderr.readline()
    time.sleep(0.3)
    os.killpg(run.pid, signal.SIGINT)
    assert finish(run) == (130, "", ["error: interrupted"])


@pytest.mark.parametrize(
    "deaf",
    [
        "ctypes.CFUNCTYPE(None)(ctrl_c)()",
        "with contextlib.suppress(BaseException): ctrl_c()\n        time.sleep(100)",
    ],
    ids=["callback from C", "caught"],
)
def test_ctrl_c_that_a_library_swallows_still_stops_the_run(start, deaf):
    script = f"""
import contextlib, ctypes, signal, time
from synth.cli import _signals
from synth.files import atomic
_signals._GRACE_S = 0.1
def ctrl_c(): signal.raise_signal(signal.SIGINT)
def program():
    with atomic("out/half.wav"):
        {deaf}
_signals.stoppable(program)
"""
    assert finish(start(sys.executable, "-c", script)) == (130, "", ["error: interrupted"])
    assert not contents("out")


def test_a_set_survives_a_full_disk_a_rival_and_a_kill(start, cli):
    assert cli(*SET, "--out", "whole", "--seed", 5).code == 0
    code, _, (error,) = finish(start(*SYNTH, *SET, "--out", "set", "--seed", "5", file_limit=100_000))
    assert (code, "cannot be written" in error) == (1, True)
    assert contents("set").items() < contents("whole").items()

    run = start(*SYNTH, *SET, "--out", "set")
    until(run, lambda: any(Path("set/audio").glob("*.wav")))
    run.suspend()
    assert "another run is writing there" in cli(*SET, "--out", "set").error
    run.kill()
    run.communicate()
    assert not Path("set/manifest.csv").exists()

    assert cli(*SET, "--out", "set").code == 0
    assert contents("set") == contents("whole")


def test_replacing_a_set_spares_a_melody_that_is_read_from_it(cli):
    cli("dichotic", "--melody", "chorales/7", "--out", "set")
    before, melody = contents("set"), next(Path("set/midi").iterdir())
    assert "one of the inputs" in cli("dichotic", "--melody", melody, "--out", "set", "--force").error
    assert contents("set") == before


def test_a_full_disk_keeps_the_file_that_was_to_be_replaced(start):
    Path("a.flac").write_bytes(b"earlier")
    run = start(*SYNTH, "render", "chorales/7", "--out", "a.flac", "--force", file_limit=20_000)
    code, _, (error,) = finish(run)
    assert (code, "a.flac: cannot be written" in error) == (1, True)
    assert contents(".") == {Path("a.flac"): b"earlier"}


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_output_that_is_full_or_closed_early(start, monkeypatch, unbuffered):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    with Path("out.json").open("w") as file:
        code, _, (error,) = finish(start(*SYNTH, "corpus", "list", "--json", stdout=file, file_limit=10))
    assert (code, "too large" in error) == (1, True)
    run = start(*SYNTH, "corpus", "show", "--json")
    run.stdout.close()
    assert (run.stderr.read(), run.wait()) == ("", 1)


def test_the_cache_shared_damaged_and_unusable(start):
    Path("tiny.py").write_text(KERNELS)

    def notices(count=1, cache="cache é", **limit):
        runs = [start(sys.executable, "tiny.py", SYNTH_CACHE=cache, **limit) for _ in range(count)]
        outs, errs = zip(*(run.communicate(timeout=120) for run in runs), strict=True)
        assert set(outs) == {"2469134 617283.5\n"}, errs
        return "".join(errs)

    assert "Compiling" in notices(count=2)
    assert notices() == ""
    for path in Path("cache é").rglob("*.nbc"):
        path.write_bytes(path.read_bytes()[:100])
    assert "Compiling" in notices()
    assert not any(Path("cache é").rglob("*.nbc"))
    assert notices(cache="tiny.py").count("full or read-only") == 1
    assert notices(cache="full", file_limit=200).count("full or read-only") == 1


@pytest.mark.parametrize(
    "locale",
    [{"LC_ALL": "C.UTF-8"}, {"LC_ALL": "C", "PYTHONIOENCODING": "latin-1"}],
    ids=["UTF-8", "Latin-1"],
)
def test_spaces_and_accents_in_any_locale_with_only_json_printed(start, locale):
    Path("mes données").mkdir()
    Path("mes données/été 音.txt").write_text(TUNE)
    write_clip(Path("mes données/voix à.wav"), 1, np.random.default_rng(0))
    commands = [
        ["generate", "--melody", "mes données/été 音.txt", "--no-plot", "--out", "là bas"],
        ["transcribe", "mes données/voix à.wav", "--out", "là bas"],
    ]
    for command, source in zip(commands, ["été 音.txt", "voix à.wav"], strict=True):
        code, out, errors = finish(start(*SYNTH, *command, "--json", CI="true", **locale))
        assert (code, errors) == (0, [])
        assert json.loads(out)[0]["source"] == f"mes données/{source}"
    assert Path("là bas/voix à.csv").exists()
    code, out, _ = finish(start(*SYNTH, "corpus", "show", "mes données/été 音.txt", **locale))
    assert (code, "C4 D4 E4" in out) == (0, True)


def test_a_name_that_is_not_utf8_can_be_drawn_but_not_put_in_json(cli):
    name = os.fsdecode(b"caf\xe9.txt")
    Path(name).write_text("pitch,onset\n" + "".join(f"{60 + i % 5},{i}\n" for i in range(16)))
    assert "names" in cli("surprisal", name, "--plot", "a.png", "--json").error
    assert Path("a.png").exists()


@pytest.fixture
def inputs(cli):
    Path("in").mkdir()
    Path("in/tune.csv").write_text(TUNE)
    shutil.copy("in/tune.csv", "in/other.csv")
    Path("pairs.csv").write_text("a,b\nin/tune.csv,in/other.csv\n")
    write_clip(Path("voice.wav"), 1, np.random.default_rng(0))
    Path("phrases").mkdir()
    shutil.copy("voice.wav", "phrases/phrase-001.wav")
    Path("folder.csv").mkdir()
    Path("folder.wav").mkdir()
    return contents(".")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("surprisal in/tune.csv --out in/../in/tune.csv", "one of the inputs"),
        ("surprisal in --out in/tune.csv", "one of the inputs"),
        ("surprisal chorales/7 --prior in/tune.csv --out in/tune.csv", "one of the inputs"),
        ("autotune voice.wav --out voice.wav", "one of the inputs"),
        ("transcribe voice.wav --out voice.wav", "one of the inputs"),
        ("score in/tune.csv --out in/tune.csv", "one of the inputs"),
        ("score in --phrases in/tune.csv", "one of the inputs"),
        ("find phrases --out .", "one of the inputs"),
        ("similarity in/tune.csv in/other.csv --out in/tune.csv", "one of the inputs"),
        ("similarity --pairs pairs.csv --out pairs.csv", "one of the inputs"),
        ("surprisal chorales/7 --out folder.csv", "is a folder"),
        ("score chorales/7 --out folder.csv", "is a folder"),
        ("render chorales/7 --out folder.wav", "is a folder"),
        ("autotune voice.wav --out folder.wav", "is a folder"),
        ("generate --out voice.wav", "is a file"),
        ("dichotic --count 1 --out voice.wav", "is a file"),
        ("find voice.wav --out voice.wav", "is a file"),
        ("transcribe voice.wav --out voice.wav/notes", "is a file"),
    ],
)
def test_an_output_that_cannot_be_meant_is_refused_even_with_force(cli, inputs, command, cause):
    assert cause in cli(*command.split(), "--force").error
    assert contents(".") == inputs
