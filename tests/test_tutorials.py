"""The commands of the manual's tutorials, in order, with scripted visitors in place of listeners."""

import re
import shlex
from contextlib import closing
from functools import cache
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy.io import loadmat

import synth
from experiments.simulated_clips import RATE, write_clip
from experiments.study_rig import Visitor, samples_of, serving
from synth.melody.midi import midi_bytes

PAGES = {
    page.stem: page.read_text(encoding="utf-8")
    for page in Path(__file__).parents[1].glob("docs/tutorials/*.md")
}
DICHOTIC, ILLUSION = PAGES["dichotic-study"], PAGES["illusion-model"]


def take_part(folder, answer, listeners):
    with serving(folder) as server, closing(httpx.Client(base_url=server.url, timeout=60)) as client:
        for number in range(listeners):
            visitor = Visitor(client, participant=str(number)).pass_checks()
            while visitor.step["step"] == "trial":
                path = f"trials/{visitor.step['trial']}"
                samples, rate = samples_of(visitor.get(f"{path}/sounds/0").content)
                visitor.put(path, **answer(samples, len(samples) / rate)).raise_for_status()


def follow(cli, page, answer=None, listeners=0, names=None):
    """Run the page's commands and its Python, in ``names``. Returns what each command printed."""
    printed = []
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(code, names)
            continue
        for line in code.splitlines():
            arguments = shlex.split(line)[1:]
            if arguments[:2] == ["study", "serve"]:
                take_part(Path(arguments[2]).absolute(), answer, listeners)
            else:
                run = cli(*arguments)
                assert run.code == 0, f"{line}\n{run.err}"
                printed.append(run.out)
    return printed


@cache
def sounds_in(table):
    """The rows of a table of sound files, by the samples of each."""
    rows = pd.read_csv(table).itertuples()
    return {hash(soundfile.read(table.parent / row.file)[0].tobytes()): row for row in rows}


def recognise(samples, table):
    return sounds_in(Path(table).absolute()).get(hash(samples.tobytes()))


@pytest.fixture
def tunes(tmp_path):
    (tmp_path / "tunes").mkdir()
    for i, melody in enumerate(synth.load_corpus("chorales").melodies[:4]):
        (tmp_path / "tunes" / f"chorale-{i}.mid").write_bytes(midi_bytes(melody))


def test_a_dichotic_study(cli, tunes):
    """Listeners turn to the synthesised ear at the top level, away from it at the lowest, and else wander."""
    random, manifest = np.random.default_rng(0), "attention/stimuli/manifest.csv"

    def answer(samples, seconds):
        as_filed = recognise(samples, manifest)
        row = as_filed or recognise(samples[:, ::-1], manifest)
        side = 1 if (row.synth_ear == "right") == bool(as_filed) else -1
        values = random.integers(-1, 2, int(seconds / 0.05) + 1)
        if pull := round(row.target_bits / 0.75) - 1:
            values[int(row.onset_s / 0.05) :] = pull * side
        return {"values": values.tolist()}

    shown, _, simulated, status, _, _ = follow(cli, DICHOTIC, answer, listeners=9)
    assert "chorale-3.mid" in shown and "Power in 50" in simulated and "9 of 9" in status
    trials = pd.read_csv("attention/export/trials.csv")
    levels = trials.groupby("condition")["gain_bits"].mean()
    assert len(trials) == 9 * 8 and levels.tolist() == pytest.approx([0, 0.75, 1.5], abs=0.05)
    effects = pd.read_csv("attention/analysis/effects.csv").query("effect == 'total'").set_index("term")
    assert effects.loc[levels.index, "estimate"].tolist() == pytest.approx([-0.5, 0, 0.5], abs=0.05)
    assert effects.loc[levels.index, "p"].notna().all()
    for report in re.findall(r"`(attention/\S+\.html)`", DICHOTIC):
        assert "target:1.5" in Path(report).read_text(encoding="utf-8")


def test_a_model_from_a_long_recording(cli):
    """Listeners prefer the less steady phrases, unlike the shipped model, and the new model learns that."""
    random, phrases = np.random.default_rng(0), []
    steadiness = random.permutation(np.linspace(0, 1, 34))
    for value in steadiness:
        write_clip(Path("clip.wav"), value, random)
        phrases.append(np.append(soundfile.read("clip.wav")[0], np.zeros(RATE // 2)))
    soundfile.write("lecture.wav", np.concatenate(phrases), RATE)
    ends = np.cumsum([len(phrase) / RATE for phrase in phrases])

    def steadiness_of(start_s, end_s):
        return steadiness[np.searchsorted(ends, (float(start_s) + float(end_s)) / 2)]

    def answer(samples, seconds):
        row = recognise(samples, "phrases/found.csv")
        rating = 0.8 * (1 - steadiness_of(row.start_s, row.end_s))
        return {"values": [rating] * (int((8 * seconds + 7) / 0.1) + 1), "rating": rating}

    before, *_, after = follow(cli, ILLUSION, answer, listeners=6)
    assert pd.read_csv("ratings/export/ratings.csv")["file"].value_counts().tolist() == [3] * 30
    assert len(list(Path("phrases/loops").iterdir())) == 30 and Path("model.html").exists()
    shipped, trained = (
        np.mean([steadiness_of(*line.split()[2:4]) for line in table.splitlines()[1:6]])
        for table in (before, after)
    )
    assert trained < 0.35 < shipped


def test_a_surprising_melody(cli):
    follow(cli, PAGES["first-stimulus"], names=(names := {}))
    assert names["new"].gain_bits == pytest.approx(1, abs=0.05) and Path("one-bit.wav").exists()


def test_eeg_regressors(cli, tunes):
    follow(cli, PAGES["eeg"], names=(names := {}))
    stim = loadmat("dataStim.mat", simplify_cells=True)["stim"]
    assert list(stim["names"]) == [*names["first"].signals] and stim["names"][-1] == "envelope"
    notes = [len(melody) for melody in synth.load_corpus("chorales").melodies[:4]]
    assert [onsets.sum() for onsets in stim["data"][0]] == notes and len(names["table"]) == sum(notes)


def test_a_study_of_liking(cli):
    """Listeners like the more surprising tunes by two points, whatever their uncertainty."""
    random = np.random.default_rng(0)

    def answer(samples, seconds):
        row = recognise(samples, "liking/stimuli/manifest.csv")
        if row is None:
            loud = np.convolve(abs(samples[:, 0]), np.ones(400), "same") > 40 * abs(samples).max()
            return {"counted": int((np.diff(loud, prepend=False) & loud).sum())}
        liking = 3 + 2 * (row.target_surprisal > 2) + random.integers(-1, 2)
        return {"answers": {"liking": int(liking), "expectedness": int(random.integers(1, 8))}}

    *_, status, _ = follow(cli, PAGES["liking-study"], answer, listeners=12)
    assert "12 of 12" in status
    surprisal, *others = pd.read_csv("liking/analysis/effects.csv").query("question == 'liking'").itertuples()
    assert surprisal.low < 2 < surprisal.high and surprisal.p < 0.01
    assert len(others) == 2 and all(effect.low < 0 < effect.high for effect in others)
