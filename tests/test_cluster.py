"""A Dask cluster of two worker processes on loopback gives what one process gives."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from dask import config
from distributed import LocalCluster

import synth
from experiments.simulated_clips import write_study
from synth.errors import SynthError
from synth.parallel import cluster, map_jobs


def local_cluster(workers, **options):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        silence_logs=100,
        scheduler_kwargs={"allowed_failures": 1, "dashboard": False, "dashboard_address": "127.0.0.1:0"},
        **options,
    )


@pytest.fixture(scope="module")
def dask():
    with local_cluster(2) as running:
        yield running


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips à moi")
    write_study(folder, 16, noise=0.02)
    return folder


def written():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "score clips chorales/7 --out out/scores.csv",
        "find clips --top 3 --out out",
        "transcribe clips/clip1.wav clips/clip2.wav --out out",
        "surprisal chorales/1 chorales/2 --out out/notes.csv",
        "surprisal chorales chorales chorales --model tonal --out out/notes.csv",
        "surprisal chorales/1 chorales/2 --model ppm --out out/notes.csv",
        "compose --count 2 --surprisal 2,3 --bars 4 --seed 1 --no-plot --out out",
        "autotune clips/clip1.wav clips/clip2.wav --monotone --out out",
        "generate --count 3 --seed 1 --no-plot --out out",
        "dichotic --count 2 --conditions short,control --seed 1 --out out",
        "train illusion clips clips/ratings.csv --seed 1 --no-compare --classifier logistic --out out/m.json",
    ],
    ids=lambda command: command.split()[0],
)
def test_results_and_files_are_those_of_one_process(cli, dask, clips, command):
    Path("clips").symlink_to(clips)  # A relative path, in a folder that the workers did not start in.
    alone, files = cli(*command.split(), "--json", "--jobs", 1), written()
    shutil.rmtree("out")
    before = dask.scheduler.n_tasks
    shared = cli(*command.split(), "--json", "--scheduler", dask.scheduler_address)
    assert (alone.code, shared.code) == (0, 0), shared.err
    assert shared.json == alone.json
    assert files
    assert written() == files
    assert dask.scheduler.n_tasks - before >= 2


@pytest.mark.parametrize("options", [{"jobs": 1}, {"threads": True}])
def test_even_one_small_item_goes_to_the_cluster(dask, options):
    with cluster(dask.scheduler_address):
        (process,) = map_jobs(lambda _: os.getpid(), [0], **options)
    assert process != os.getpid()
    assert list(map_jobs(lambda _: os.getpid(), [0], **options)) == [os.getpid()]


def test_a_worker_with_another_version_is_refused(dask, monkeypatch):
    monkeypatch.setattr(synth, "__version__", "0.0.1")
    with pytest.raises(SynthError, match=r"not 0\.0\.1"), cluster(dask.scheduler_address):
        list(map_jobs(abs, [1, 2]))


def test_a_worker_without_synth_gets_one_line_and_lives(dask):
    with dask.get_client() as client:
        client.run(lambda: sys.modules.update({"synth.dask_backend": None}))
        try:
            with pytest.raises(SynthError, match="install synth"), cluster(dask.scheduler_address):
                list(map_jobs(abs, [1]))
        finally:
            client.run(lambda: sys.modules.pop("synth.dask_backend"))


def test_a_worker_dying_changes_nothing(dask, tmp_path):
    def compose(seed):
        if seed == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return synth.generate("chorales/7", seed=seed)[0].pitches

    with cluster(dask.scheduler_address):
        melodies = list(map_jobs(compose, range(8)))
    assert (tmp_path / "died").exists()
    assert melodies == [compose(seed) for seed in range(8)]


def test_work_that_kills_every_worker_gets_one_line(dask):
    with pytest.raises(SynthError, match="killed several workers"), cluster(dask.scheduler_address):
        list(map_jobs(os._exit, [1]))


def test_losing_the_scheduler_gets_one_line(monkeypatch):
    monkeypatch.setattr("synth.dask_backend._TIMEOUT_S", 2)
    impatient = config.set({"distributed.comm.timeouts.connect": "1s"})
    with impatient, local_cluster(1, processes=False, protocol="tcp") as doomed:
        with pytest.raises(SynthError, match="was lost"), cluster(doomed.scheduler_address):
            for done, _ in enumerate(map_jobs(abs, range(5000))):
                if done == 2:
                    doomed.sync(doomed.scheduler.close)
        assert done < 4999


def test_an_address_that_is_none_gets_one_line(cli):
    assert "no Dask scheduler" in cli("generate", "--scheduler", "nonsense://127.0.0.1").error
