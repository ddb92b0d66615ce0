"""The server, over HTTP on loopback."""

import json
import resource
import shutil
import signal
import sqlite3
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from copy import copy
from pathlib import Path

import httpx
import numpy as np
import pytest
import soundfile

from experiments.study_rig import SYNTH_HZ, Visitor, consent, edit, samples_of, serving, tone_set
from synth import new_study, study_status
from synth.intonation.stimuli import pair_list, speak
from synth.study.app import MAX_BODY_BYTES
from synth.study.tidy import read_tables

STILL = [0] * 91


def make(tmp_path, melodies=2, **settings):
    stimuli = tone_set(tmp_path / "set", melodies=melodies)
    folder = new_study("dichotic", tmp_path / "study", stimuli=stimuli, seed=1).folder
    edit(folder, code="DONE42", url="https://recruiter.example/?c={code}&s={survey_code}", **settings)
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return make(tmp_path_factory.mktemp("served"))


@pytest.fixture(scope="module")
def client(folder):
    with serving(folder) as server, httpx.Client(base_url=server.url, timeout=60) as client:
        assert server.url.startswith("http://127.0.0.1:")
        yield client


def latest(folder, name):
    tables = read_tables(folder)
    return getattr(tables, name).query(f"listener == {tables.participants['listener'].iloc[-1]!r}")


def test_nothing_received_reveals_condition_or_ear(client, folder):
    seen, conditions = [], set()
    for _ in range(2):
        visitor, replies, ears = Visitor(client).pass_checks(), [client.get("/api/study")], []
        for trial in range(1, 5):
            replies += [visitor.get(f"trials/{trial}/sounds/0"), visitor.put(f"trials/{trial}", values=STILL)]
            samples, rate = samples_of(replies[-2].content)
            peaks = np.abs(np.fft.rfft(samples, axis=0)).argmax(axis=0) * rate / len(samples)
            ears.append(["left", "right"][list(peaks).index(SYNTH_HZ)])
        assert latest(folder, "trials")["synth_ear"].tolist() == ears
        conditions |= set(latest(folder, "trials")["condition"])
        seen.append(
            [
                (
                    reply.url,
                    {**reply.headers, "date": ""},
                    reply.content[: 8 if b"fLaC" in reply.content else None],
                )
                for reply in replies
            ]
        )
    assert conditions == {"short", "control"}
    assert seen[0] == seen[1]
    assert not any(word in str(seen) for word in ("condition", "tune", "violin", "onset", "seed"))


def test_trials_are_stored_once_in_order_and_the_code_comes_last(client, folder):
    visitor = Visitor(client, survey_code="7 &8")
    assert visitor.put("trials/1", values=STILL).status_code == 409
    visitor.pass_checks()
    assert visitor.put("trials/4", values=STILL).status_code == 409
    for trial in range(1, 5):
        assert "DONE42" not in visitor.get("next").text + client.get("/api/study").text
        assert visitor.put(f"trials/{trial}", values=[1] * 91).is_success
        assert visitor.put(f"trials/{trial}", values=[-1] * 91).is_success
    assert visitor.step["url"] == "https://recruiter.example/?c=DONE42&s=7%20%268"
    assert latest(folder, "samples")["value"].tolist() == [1] * 4 * 91


def test_consent_sent_twice_makes_one_record(client, folder):
    before = study_status(folder).participants
    body = {"consent": True, "terms": client.get("/api/study").json()["terms"], "request": "ab" * 16}
    assert client.post("/api/participants", json=body | {"consent": False}).status_code == 422
    assert len({client.post("/api/participants", json=body).text for _ in range(2)}) == 1
    assert study_status(folder).participants == before + 1


def test_an_id_opens_no_record_that_has_heard_a_trial(client, folder):
    first, before = Visitor(client, PROLIFIC_PID="ann").pass_checks(), study_status(folder).participants
    first.put("trials/1/start")
    for trial in range(1, 5):
        assert consent(client, PROLIFIC_PID="ANN").json() == {"next": {"step": "started_elsewhere"}}
        first.put(f"trials/{trial}", values=STILL).raise_for_status()
    assert consent(client, PROLIFIC_PID="ann").json() == {"next": {"step": "complete_elsewhere"}}
    assert study_status(folder).participants == before
    assert not latest(folder, "participants")["repeat"].item()
    for headers in ({}, {"Authorization": "Bearer 1"}, {"Authorization": "Bearer ann"}):
        assert client.put("/api/trials/2", json={"values": STILL}, headers=headers).status_code == 401
        assert client.get("/api/trials/1/sounds/0", headers=headers).status_code == 401


def test_before_the_trials_a_record_follows_its_person_with_their_failures(client, folder):
    phone, before = Visitor(client, id="bob", SESSION_ID="1"), study_status(folder).participants
    phone.take_check()
    phone.take_check()
    phone.take_check(wrong=True)
    laptop = Visitor(client, id="Bob", SESSION_ID="2")
    assert phone.get("next").status_code == phone.put("tab", tab="a" * 32).status_code == 410
    laptop.pass_checks()
    assert study_status(folder).participants == before
    assert latest(folder, "participants")["url_SESSION_ID"].item() == "2"
    assert latest(folder, "checks")[["name", "attempt", "passed"]].values.tolist() == [
        ["huggins", 1, False],
        ["volume", 1, True],
        ["sides", 1, True],
        ["huggins", 2, True],
    ]


def test_one_id_that_consents_in_many_browsers_at_once_has_one_record(client, folder):
    before = study_status(folder).participants
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: consent(client, id="cy").raise_for_status(), range(6)))
    assert study_status(folder).participants == before + 1


def test_only_the_last_tab_goes_on_and_a_trial_begun_before_is_replayed(client, folder):
    live = Visitor(client).pass_checks()
    for _ in range(2):  # As when a reply is lost.
        live.put("trials/1/start").raise_for_status()
        live.put("tab", tab=live.headers["X-Tab"]).raise_for_status()
    live.put("trials/1", values=STILL)
    live.put("trials/2/start")
    behind = copy(live)
    live.reload()
    live.reload()
    replies = [behind.put("trials/2", values=[1] * 91), behind.put("trials/2/start"), behind.get("next")]
    assert {reply.status_code for reply in replies} == {423}
    assert live.put("trials/1/start").status_code == 409
    for trial in (2, 3):
        live.put(f"trials/{trial}/start")
        live.put(f"trials/{trial}", values=STILL)
        live.reload()
    assert latest(folder, "trials")["replayed"].tolist() == [False, True, False]
    assert not latest(folder, "samples")["value"].any()


def test_an_attempt_that_is_left_has_failed_and_no_browser_gets_another(client, folder):
    visitor, complete = Visitor(client, id="dee"), study_status(folder).complete
    visitor.take_check()
    visitor.reload()
    assert visitor.step["attempt"] == 1
    visitor.put("checks/sides/1/start")
    visitor.reload()
    assert (visitor.step["attempt"], visitor.step["again"]) == (2, "abandoned")
    visitor.put("checks/sides/2/start")
    assert Visitor(client, id="dee").step["step"] == "screened_out"
    again = consent(client, id="DEE")
    assert list(again.json()) == ["next"] and again.json()["next"]["step"] == "screened_out"
    assert "DONE42" not in again.text and study_status(folder).complete == complete
    assert latest(folder, "checks")["answers"].tolist() == ["[]"] * 3


def test_swapped_headphones_get_one_retry(client, folder):
    visitor = Visitor(client)
    visitor.take_check()
    visitor.take_check(wrong=True)
    assert visitor.step == {"step": "check", "name": "sides", "attempt": 2, "items": 6, "again": "reversed"}
    visitor.take_check(wrong=True)
    assert visitor.step["step"] == "screened_out" and "DONE42" not in str(visitor.step)
    assert visitor.put("checks/sides/3", answers=[0] * 6).status_code == 409
    assert visitor.put("trials/1", values=STILL).status_code == 409
    assert latest(folder, "checks")[["name", "correct", "passed"]].values.tolist() == [
        ["volume", 0, True],
        ["sides", 0, False],
        ["sides", 0, False],
    ]


def test_bad_bodies_are_refused(client, folder):
    visitor = Visitor(client).pass_checks()
    headers = visitor.headers | {"Content-Type": "application/json"}
    bodies = [{"values": [0] * 80}, {"values": [0.5] * 91}, {"values": [2] * 91}, {"values": [np.nan] * 91}]
    bodies += [{"values": STILL, "rating": 1}, {"values": STILL, "listener": 1}, {"input": "\ud800"}, []]
    for content in [*map(json.dumps, bodies), "{", "[" * 50_000, b"\xff"]:
        assert client.put("/api/trials/1", content=content, headers=headers).status_code in (400, 409, 422)
    large = b" " * (MAX_BODY_BYTES + 1)
    for content in (large, iter([large[:9], large[9:]])):
        assert client.put("/api/trials/1", content=content, headers=headers).status_code == 413
    assert visitor.put(f"trials/{10**30}", values=STILL).status_code == 422
    assert visitor.put("languages", languages=["x" * 201]).status_code == 422
    assert latest(folder, "trials").empty


def test_only_pages_and_stimuli_are_served(client):
    visitor = Visitor(client)
    assert "MIT License" in client.get("/vendor/jspsych/LICENSE.txt").text
    assert "default-src 'self'" in client.get("/").headers["content-security-policy"]
    paths = ["study.toml", "data.sqlite", "stimuli/manifest.csv", "%2e%2e/store.py", "docs", "openapi.json"]
    for path in [
        *paths,
        "api/participants",
        "api/trials/1",
        "api/trials/1/sounds/1",
        "api/trials/9/sounds/0",
    ]:
        assert client.get(f"/{path}", headers=visitor.headers).status_code in (404, 405, 409)


def test_a_stimulus_replaced_under_a_running_server_is_not_played(client, folder):
    visitor = Visitor(client).pass_checks()
    originals = {path: path.read_bytes() for path in folder.glob("stimuli/*.flac")}
    for path in originals:
        soundfile.write(path, np.full((36000, 2), 0.1), 8000)
    assert visitor.get("trials/1/sounds/0").status_code == 503
    for path, content in originals.items():
        path.write_bytes(content)
    assert visitor.get("trials/1/sounds/0").is_success


def test_a_port_in_use_is_one_line(client, folder, cli):
    assert "--port" in cli("study", "serve", folder, "--port", client.base_url.port).error


@pytest.mark.parametrize("stop", ["SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT"])
def test_a_stop_at_the_moment_the_link_appears_is_quiet(tmp_path, stop):
    folder = make(tmp_path, contact="Us", consent="Mine")
    prelude = (
        f"import os, signal, typer; signal.signal(signal.{stop}, signal.SIG_DFL); echo = typer.echo; "
        f"typer.echo = lambda *a, **k: (echo(*a, **k), os.kill(os.getpid(), signal.{stop}))"
    )
    with serving(folder, prelude=prelude) as server:
        assert (server.process.communicate(timeout=60)[1], server.process.returncode) == ("", 0)
    assert [path.name for path in folder.glob("data.*")] == ["data.sqlite"]


def test_a_killed_server_leaves_all_in_the_one_file_and_nohup_is_respected(tmp_path):
    folder = make(tmp_path, headphones=False)
    nohup = "import signal; signal.signal(signal.SIGHUP, signal.SIG_IGN)"
    with serving(folder, prelude=nohup) as server, httpx.Client(base_url=server.url, timeout=60) as client:
        server.process.send_signal(signal.SIGHUP)
        visitor = Visitor(client).pass_checks()
        visitor.put("trials/1", values=STILL).raise_for_status()
        assert "SIGHUP" in ignored_signals(server.process.pid)
    assert [path.name for path in folder.glob("data.*")] == ["data.sqlite"]
    assert len(read_tables((folder / "data.sqlite").rename(tmp_path / "moved.sqlite")).trials) == 1


def ignored_signals(pid):
    mask = int(Path(f"/proc/{pid}/status").read_text().split("SigIgn:")[1].split()[0], 16)
    return {number.name for number in signal.Signals if mask >> (number - 1) & 1}


def test_no_acknowledged_trial_is_lost_to_a_kill(tmp_path):
    folder = make(tmp_path, melodies=15, headphones=False)
    acknowledged, enough = set(), threading.Event()

    def take_part(number):
        visitor = visitors[number]
        with suppress(httpx.TransportError):
            while visitor.step["step"] == "trial":
                trial = visitor.step["trial"]
                visitor.put(f"trials/{trial}", values=STILL).raise_for_status()
                acknowledged.add((f"p{number + 1:04}", trial))
                if len(acknowledged) >= 60:
                    enough.set()

    def stored():
        return Counter(read_tables(folder).trials[["listener", "trial"]].itertuples(index=False, name=None))

    with httpx.Client(timeout=60) as client, ThreadPoolExecutor(10) as pool:
        with serving(folder) as server:
            client.base_url = server.url
            visitors = [Visitor(client).pass_checks() for _ in range(10)]
            running = pool.map(take_part, range(10))
            assert enough.wait(60)
        list(running)
        assert not (folder / "data.sqlite-wal").exists()
        assert len(acknowledged) < 300 and acknowledged <= set(stored())
        with serving(folder, port=server.port):
            list(pool.map(take_part, range(10)))
    assert stored() == Counter(acknowledged) and len(acknowledged) == 300


def test_a_disk_that_takes_no_more_is_not_acknowledged(tmp_path):
    """The server may write nothing. Once they may, the same request succeeds. No address is kept."""
    folder = make(tmp_path, headphones=False)
    with serving(folder) as server, httpx.Client(base_url=server.url, timeout=60) as client:
        client.headers["X-Forwarded-For"] = "203.0.113.9"
        visitor = Visitor(client).pass_checks()
        for trial in (1, 2, 3):
            visitor.put(f"trials/{trial}", values=STILL)
        _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (100, most))
        assert visitor.put("trials/4", values=STILL).status_code == 503
        assert visitor.get("next").json()["trial"] == 4 and study_status(folder).trials == 3
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (most, most))
        assert visitor.put("trials/4", values=STILL).json()["code"] == "DONE42"
        server.process.terminate()
        output, log = server.process.communicate()
    assert server.process.returncode == 0 and "was not stored" in log and "Traceback" not in log
    assert [path.name for path in folder.glob("data.*")] == ["data.sqlite"]
    with closing(sqlite3.connect(folder / "data.sqlite")) as db:
        kept = "".join(db.iterdump()) + output + log
    assert "127.0.0.1" not in kept and "203.0.113.9" not in kept


def test_a_disk_that_is_really_full_loses_nothing(tmp_path):
    """The server has a private disk of 4 MB, which the test fills through /proc."""
    folder, disk = make(tmp_path, headphones=False), tmp_path / "disk"
    disk.mkdir()
    script = 'mount -t tmpfs -o size=4m tmpfs "$0" && cp -r "$0"/../study/. "$0" && exec "$@"'
    launcher = ["unshare", "-rm", "sh", "-c", script, str(disk)]
    if not shutil.which("unshare") or subprocess.run([*launcher, "true"], check=False).returncode:
        pytest.skip("needs unprivileged mount namespaces")
    with serving(disk, launcher=launcher) as server, httpx.Client(base_url=server.url, timeout=60) as client:
        visitor, inside = Visitor(client).pass_checks(), Path(f"/proc/{server.process.pid}/root{disk}")
        assert visitor.put("trials/1", values=STILL).is_success
        with pytest.raises(OSError, match="No space"):
            (inside / "ballast").write_bytes(bytes(5_000_000))
        assert visitor.put("trials/2", values=[1] * 91).status_code == 503
        assert consent(client).status_code == 503
        assert visitor.get("next").json()["trial"] == 2 and visitor.get("trials/2/sounds/0").is_success
        (inside / "ballast").unlink()
        assert visitor.put("trials/2", values=[1] * 91).is_success
        for path in inside.glob("data.sqlite*"):
            shutil.copy(path, folder)
    tables = read_tables(folder)
    assert len(tables.participants) == 1 and tables.samples["value"].tolist() == STILL + [1] * 91


def test_each_listener_hears_their_own_pairs_and_a_kill_leaves_no_process(tmp_path):
    folder = new_study("intonation", tmp_path / "study", seed=4).folder
    with serving(folder) as server, httpx.Client(base_url=server.url, timeout=60) as client:
        visitor, pair = Visitor(client), pair_list(4, 1)[11]
        for part, contour in enumerate([pair.a, pair.b]):
            samples, _ = samples_of(visitor.get(f"trials/12/sounds/{part}").content)
            assert np.abs(samples - speak(contour).samples).max() < 1e-4
        server.process.kill()
        # The pipes close only once the processes that synthesise have gone too.
        server.process.communicate(timeout=30)
