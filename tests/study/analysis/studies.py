"""Small studies whose answers the tests write themselves."""

import html
import json
import re

import numpy as np

from synth.audio.inputs import write_sound
from synth.audio.sound import Sound
from synth.study.checks import right_answers
from synth.study.definition import load_study
from synth.study.responses import Response, sample_count
from synth.study.store import Store
from synth.tables import write_csv

HOSTILE = "=<b>$x^$"


def make_study(folder, task, settings, rows=()):
    """A study folder. Only illusion clips are ever listened to, so only they are sound."""
    (folder / "stimuli").mkdir(parents=True)
    head = f'format = 1\ntask = "{task}"\ntitle = "<i>T</i>"\nseed = 1\nconsent = "c"\ninstructions = "i"\n'
    (folder / "study.toml").write_text(f"{head}[trials]\n{settings}\n")
    if rows:
        write_csv(folder / "stimuli" / "manifest.csv", list(rows[0]), [row.values() for row in rows])
    for number, row in enumerate(rows):
        time = np.arange(4000) / 16000
        steps = np.random.default_rng(number).integers(0, 9, 4)
        notes = [np.sin(2 * np.pi * 150 * 2 ** (step / 12) * time) * np.hanning(4000) / 2 for step in steps]
        write_sound(folder / "stimuli" / row["file"], Sound(np.concatenate(notes), 16000))
    return folder


def dichotic_study(folder, conditions=("short", "control"), melodies=4, checks="", gains=None):
    """``gains`` gives, for some conditions, each melody's gain_bits."""
    rows = [
        {
            "file": f"{group}-{melody}-{instrument}.wav",
            "melody": f"m{melody}",
            "condition": condition,
            "synth_ear": "left",
            "synth_instrument": instrument,
            "onset_s": 2.12 + melody / 10,
            "duration_s": 6,
            "gain_bits": gains[condition][melody] if condition in (gains or {}) else melody / 2,
            "mean_leap_original": 2,
            "mean_leap_synth": 3 + group + melody % 3,
        }
        for group, condition in enumerate(conditions)
        for melody in range(melodies)
        for instrument in ("violin", "clarinet")
    ]
    settings = f"conditions = {json.dumps(conditions)}\nmelodies = {melodies}\n{checks}"
    return make_study(folder, "dichotic", settings, rows)


def take_part(folder, answer, *, person="", fail=None, stop=None, interrupted=(), replayed=()):
    """``answer(trial, samples)`` gives the fields of each response."""
    study = load_study(folder)
    with Store(study) as store:
        number = store.enrol({"PROLIFIC_PID": person}).number
        while attempt := store.next_check(number):
            key = right_answers(study.settings.seed, number, attempt)
            store.save_check(number, attempt, [0] * len(key) if attempt.name == fail else key)
        for index, trial in enumerate(store.trials(number)[:stop], 1):
            fields = answer(trial, sample_count(study.settings, trial))
            faults = {"interrupted": index in interrupted, "replayed": index in replayed}
            store.save_trial(number, index, Response(**fields, **faults))


def follower(trial, samples):
    """On the right ear until the onset, and on the synthesised ear from 1 s after it."""
    since = np.arange(samples) * 0.05 - trial["onset_s"]
    side = 1 if trial["synth_ear"] == "right" else -1
    return {"values": np.select([since < 0, since < 1], [1, 0], side).tolist()}


def text_of(analysis):
    return html.unescape(re.sub(r'src(set)?="[^"]*"', "", analysis.report.read_text(encoding="utf-8")))
