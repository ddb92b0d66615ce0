"""Every numeric option of every command, at its limits: a result or one line, and never an exception."""

import re
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from typer.main import get_command

from experiments.simulated_clips import write_study
from synth.cli import main
from synth.cli._app import build_app

GENERATE = "--melody chorales/7 --seed 1 --jobs 1 --out out --force"
TRAIN = "--seed 1 --jobs 1 --no-compare --classifier logistic --features stability --force"

#: The smallest job of each command. The option under test comes after these, and so wins.
JOBS = {
    "autotune": "{data}/clips/clip0.wav --out a.wav --force",
    "compose": "--bars 2 --seed 1 --jobs 1 --no-plot --no-audio --out out --force",
    "corpus show": "chorales/7",
    "dichotic": GENERATE,
    "find": "{data}/clips/clip0.wav --out out --force",
    "generate": f"{GENERATE} --no-plot",
    "render": "chorales/7 --out a.wav --force",
    "score": "chorales/7",
    "similarity": "chorales/7 {data}/clips/clip0.wav",
    "study analyse": "{data}/study",
    "study new": "dichotic study --count 1 --conditions control --jobs 1 --force",
    "study serve": "{data}/study",
    "study simulate": "{data}/study --runs 0 --listeners 6 --jobs 1 --out out --force",
    "surprisal": "chorales/7",
    "train illusion": f"{{data}}/clips {{data}}/clips/ratings.csv {TRAIN}",
    "train musicality": f"{{data}}/clips --labels {{data}}/labels.csv {TRAIN}",
    "train similarity": "{data}/pairs.csv --jobs 1",
    "transcribe": "{data}/clips/clip0.wav",
}
NEVER = ["nan", "inf", "-inf", "1e999"]
HUGE = ["1e300", "-1e300", str(10**30), "9" * 5000]
EDGES = ["0", "-1", "1e-320", str(2**31)]

#: Jobs that take a second when they are accepted, or serve until stopped, meet their edges all at once.
SLOW = {
    "study serve": "--port -1",
    "study simulate": "--effect 0 --listener-sd 0 --melody-sd 1e-320 --leap-effect 0 --seed 0",
    "train illusion": "--ambiguous 0 --min-ratings 1 --max-features 1 --breadth 1 --seed 0",
    "train musicality": "--breadth 0",
}


def numeric_options(*words):
    command = get_command(build_app(words))
    for word in words:
        command = command.commands[word]
    for word in getattr(command, "commands", {}):
        yield from numeric_options(*words, word)
    for option in command.params:
        hints = set(re.findall(r"\w+", f"{option.type_descriptor.annotation} {option.metavar}"))
        if hints & {"int", "float", "N", "X", "P", "SD", "SIZE", "HI"}:
            yield " ".join(words), option.opts[0], option.nargs


OPTIONS = list(numeric_options())


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    (folder / "clips").mkdir()
    write_study(folder / "clips", 16, noise=0.02)
    labels = [f"clip{i}.wav,{'song' if i > 7 else 'speech'}\n" for i in range(16)]
    (folder / "labels.csv").write_text("file,label\n" + "".join(labels))
    (folder / "pairs.csv").write_text("listener,a,b,rating\nme,chorales/1,chorales/2,1\n")
    study = [
        "study",
        "new",
        "dichotic",
        str(folder / "study"),
        "--count",
        "2",
        "--conditions",
        "short,control",
    ]
    assert main([*study, "--seed", "1"]) == 0
    return folder


def attempt(cli, data, command, *options):
    job = [word.format(data=data) for word in JOBS[command].split()]
    run = cli(*command.split(), *job, *options, "--json")
    if run.code:
        assert run.error
        assert run.out in ("", "[]\n")
    else:
        assert run.json
    assert not list(Path().rglob("*.part"))
    return run


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("command", "option", "count"), OPTIONS)
def test_one_option_at_its_limits(cli, data, command, option, count):
    for value in NEVER + HUGE + ([] if command in SLOW else EDGES):
        run = attempt(cli, data, command, option, *["0"] * (count - 1), value)
        assert run.code or value not in NEVER, f"{option} {value} was accepted"


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("command", SLOW)
def test_slow_jobs_at_their_edges(cli, data, command):
    attempt(cli, data, command, *SLOW[command].split())


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("command", ["generate", "surprisal", "render", "find"])
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(draws=st.data())
def test_small_values_together(cli, data, command, draws):
    names = [option for name, option, _ in OPTIONS if name == command and option != "--jobs"]
    values = st.sampled_from(["1", "2", "3", "0", "0.5", "1e-9", "64"])
    chosen = draws.draw(st.dictionaries(st.sampled_from(names), values, min_size=2, max_size=3))
    attempt(cli, data, command, *(word for pair in chosen.items() for word in pair))


@pytest.mark.parametrize(
    "command",
    [
        "render big.mid",
        "render big.xml",
        "render big.krn",
        "render big.abc",
        "surprisal big.csv",
        "generate --again big.json",
        "score chorales/7 --model big.json",
        "similarity big.PitchTier chorales/7",
        "render chorales/7 --notes-per-second 0.04 --sample-rate 192000",
        "generate --melody chorales/7 --count 10001",
    ],
)
def test_input_past_a_limit_is_refused_in_little_memory(cli, command):
    for name in re.findall(r"big\.\w+", command):
        with Path(name).open("wb") as file:
            file.truncate(2_000_000_000)
    cli(*command.split())  # Imports take memory too.
    tracemalloc.start()
    try:
        error = cli(*command.split()).error
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert re.search("limit|use a value", error)
    assert peak < 20_000_000
