"""Every task from consent to its code, in each browser, by mouse and by touch."""

import subprocess

import numpy as np
import pytest
from selenium.webdriver import WebKitGTK

from experiments.browsers.conftest import program
from experiments.browsers.person import DOWN, UP, rest, to
from experiments.study_rig import (
    ORIGINAL_HZ,
    SYNTH_HZ,
    clip_set,
    crossed_set,
    edit,
    hosting,
    own_timeline,
    serving,
    tone_set,
)
from synth import new_study
from synth.study.checks import Attempt, right_answers
from synth.study.tidy import read_tables

SEED = 1
RATE = 44100
SHORT_NOISES = "import synth.study.checks as checks; checks.NOISE_S, checks.GAP_S = 0.15, 0.02"
SLIDERS = """
[[trials.questions]]
name = "beauty"
type = "slider"
text = "How beautiful?"
labels = ["Not at all", "Very"]
[trials.while_listening]
name = "tension"
text = "Tension?"
labels = ["None", "Much"]
"""


@pytest.fixture(params=["mouse", "touch"])
def hand(request, person):
    """A person who uses one kind of pointer."""
    if request.param == "touch" and isinstance(person.driver, WebKitGTK):
        pytest.skip("WebKitGTK's driver makes no touches")
    person.pointer = request.param
    return person


def higher_ear():
    """The ear in which the sound card is playing the higher of the two tones."""
    command = [program("parec"), "--device=@DEFAULT_MONITOR@", f"--rate={RATE}", "--latency-msec=50"]
    with subprocess.Popen([*command, "--format=s16le", "--channels=2"], stdout=subprocess.PIPE) as recorder:
        samples = np.frombuffer(recorder.stdout.read(4 * RATE), np.int16).reshape(-1, 2)
        recorder.terminate()
    peaks = np.abs(np.fft.rfft(samples, axis=0)).argmax(axis=0)
    assert sorted(peaks) == pytest.approx([ORIGINAL_HZ, SYNTH_HZ], abs=10)
    return ["left", "right"][peaks.argmax()]


def test_dichotic(hand, tmp_path):
    folder = new_study("dichotic", tmp_path / "study", stimuli=tone_set(tmp_path / "set"), seed=SEED).folder
    edit(folder, code="DONE42")
    ears, areas = [], ["Left", "Right", "Right", "Left"]
    with serving(folder, prelude=SHORT_NOISES) as server:
        hand.consent(server.url)
        hand.set_volume()
        for name, heading, choices in [
            ("sides", "Left or right?", ["Left", "Right"]),
            ("huggins", "Headphone test", ["First", "Second", "Third"]),
        ]:
            hand.go_past(heading)
            for item, answer in enumerate(right_answers(SEED, 1, Attempt(name, 1)), 1):
                hand.sees(f"({item} of 6)")
                hand.click(choices[answer])
        hand.go_past("Instructions")
        for number, area in enumerate(areas, 1):
            hand.sees(f"Trial {number} of 4")
            hand.click("Start")
            hand.place(".chosen")
            hand.press(".synth-ears > div", area)
            if hand.pointer == "touch":
                x, y = hand.place(".synth-ears", across=0.5, down=0.99)
                hand.act(to(x, y + 25), DOWN, UP)
            ears.append(higher_ear())
        hand.sees("DONE42")
    tables = read_tables(folder)
    assert tables.trials["synth_ear"].tolist() == ears
    assert set(tables.trials["input"]) == {hand.pointer}
    assert tables.samples.groupby("trial")["value"].last().tolist() == [-1, 1, 1, -1]
    assert not (tables.trials["latency_s"] == 0).any()
    print(tables.trials[["latency_s", "interrupted"]].to_dict("list"))


def illusion_study(tmp_path, **settings):
    clips = clip_set(tmp_path / "clips", ["one", "two"], seconds=1)
    folder = new_study("illusion", tmp_path / "study", stimuli=clips).folder
    edit(folder, code="DONE42", repetitions=2, pause_s=0.2, **settings)
    return folder


def begin_illusion(person, url):
    person.consent(url)
    person.go_past("Your languages")
    person.set_volume()
    person.go_past("Instructions")


def test_illusion(hand, tmp_path):
    folder = illusion_study(tmp_path, countdown_s=2)
    with serving(folder) as server:
        begin_illusion(hand, server.url)
        for number in (1, 2):
            hand.sees(f"Trial {number} of 2")
            hand.click("Start")
            thumb, early, late = (hand.place("input", across=across) for across in (0.012, 0.3, 0.8))
            hand.act(to(*thumb), DOWN, to(*early, 0.3), rest(2.8), to(*late, 0.3), UP)
            hand.click("Submit", twice=True)
            if number == 1:
                hand.place("button", "Start")
        hand.sees("DONE42")
    tables = read_tables(folder)
    assert tables.trials["rating"].tolist() == pytest.approx([0.8, 0.8], abs=0.03)
    assert set(tables.trials["input"]) == {hand.pointer}
    for _, trace in tables.samples.groupby("trial")["value"]:
        assert trace.iloc[0] == 0 and trace.iloc[5] == pytest.approx(0.3, abs=0.03)


def test_intonation(hand, tmp_path):
    folder = new_study("intonation", tmp_path / "study").folder
    edit(folder, pairs=2, practice=0, block=1, delay_s=0, code="DONE42")
    with serving(folder) as server:
        hand.consent(server.url)
        hand.set_volume()
        hand.go_past("Instructions")
        if hand.pointer == "touch":
            low, high = (hand.place(".synth-field.open", down=down) for down in (0.9, 0.5))
            hand.act(to(*low), DOWN, to(*high, 0.3), UP, rest(0.5))
        hand.press(".synth-field.open", down=0.25, twice=True)
        hand.go_past("Take a break")
        hand.press(".synth-field.open", down=0.6)
        hand.sees("DONE42")
    trials = read_tables(folder).trials
    assert trials["rating"].tolist() == pytest.approx([0.75, 0.4], abs=0.01)
    assert set(trials["input"]) == {hand.pointer}


def test_rating(hand, tmp_path):
    stimuli = crossed_set(tmp_path / "set", 2, seconds=3, condition=["a", "b"])
    folder = new_study("rating", tmp_path / "study", stimuli=stimuli, seed=SEED).folder
    settings = folder / "study.toml"
    settings.write_text(settings.read_text("utf-8").replace("\n[checks]", SLIDERS + "[checks]", 1), "utf-8")
    edit(folder, code="DONE42")
    with serving(folder) as server:
        hand.consent(server.url)
        hand.set_volume()
        hand.go_past("Instructions")
        for number in (1, 2, 3):
            hand.sees(f"Trial {number} of 3")
            hand.click("Start")
            middle, late = (hand.place(".synth-track", across=across) for across in (0.5, 0.8))
            hand.act(to(*middle), DOWN, to(*late, 0.3), UP)
            hand.place("button", "Submit")
            if hand.ask("return document.querySelector('[name=counted]')"):
                hand.press("label", "4")
            else:
                hand.press("[name=liking] label", "7")
                hand.press("[name=expectedness] label", "2")
                hand.press("[name=beauty] .synth-track", across=0.25)
            hand.click("Submit", twice=True)
        hand.sees("DONE42")
    tables = read_tables(folder)
    sounds = tables.trials[~tables.trials["catch"]]
    assert tables.trials["counted"].dropna().tolist() == [4] and set(sounds["input"]) == {hand.pointer}
    assert sounds[["liking", "expectedness"]].to_numpy().tolist() == [[7, 2]] * 2
    assert sounds["beauty"].tolist() == pytest.approx([25, 25], abs=2)
    assert tables.samples.groupby("trial")["value"].last().tolist() == pytest.approx([0.8, 0.8], abs=0.03)


def test_two_tabs(person, tmp_path):
    folder, driver = illusion_study(tmp_path, countdown_s=0), person.driver

    def rate(number, rating):
        person.sees(f"Trial {number} of 2")
        person.click("Start")
        person.sees("Set your final rating")
        person.press("input", across=rating)
        person.click("Submit")

    with serving(folder) as server:
        first, link = driver.current_window_handle, server.url + "?id=ann"
        begin_illusion(person, link)
        person.click("Start")
        person.sees("Move the slider")
        # WebKitGTK's driver hangs in a second tab of one window.
        driver.switch_to.new_window("window" if isinstance(driver, WebKitGTK) else "tab")
        driver.get(link)
        person.go_past("Instructions")
        rate(1, 0.3)
        person.sees("Trial 2 of 2")
        second = driver.current_window_handle
        driver.switch_to.window(first)
        person.click("Use this tab instead")
        person.go_past("Welcome back")
        rate(2, 0.7)
        person.sees("DONE42")
        driver.switch_to.window(second)
        person.sees("open in another tab")
        driver.close()
        driver.switch_to.window(first)
    tables = read_tables(folder)
    assert len(tables.participants) == 1 and tables.trials["replayed"].tolist() == [True, False]
    assert tables.trials["rating"].tolist() == pytest.approx([0.3, 0.7], abs=0.03)


def test_the_manuals_page(person, tmp_path):
    page = own_timeline(tmp_path)
    with hosting(tmp_path) as url:
        person.driver.get(url)
        person.sees("pair.wav: the server answered 404")
        (clip_set(tmp_path / "clips", ["pair"], seconds=2) / "pair.wav").rename(tmp_path / "pair.wav")
        person.driver.refresh()
        person.click("Start")
        person.place(".chosen")
        person.ask("window.eval('jsPsych').pluginAPI.audioContext().suspend()")
        person.click("The sound is paused")
        person.sees('"interrupted": true')
    person.driver.get(page.as_uri())
    person.sees("opened as a file")
