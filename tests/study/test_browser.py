"""Each task from consent to completion in headless Chromium, through the real server."""

import shutil
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

from experiments.study_rig import edit, serving, tone_set
from synth import export_study, new_study, study_status
from synth.study.app import PAGES

SHORT_NOISES = "import synth.study.checks as checks; checks.NOISE_S, checks.GAP_S = 0.15, 0.02"

# Notes what reaches the sound card and when, and where the audio clock stood at each input.
SPY = """
window.played = []; window.inputs = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when) {
  played.push({ when, buffer: this.buffer, state: (window.audio = this.context).state });
  start.call(this, when);
};
window.clock = () => audio.currentTime - played.at(-1).when;
for (const type of ["pointermove", "keydown", "touchstart"])
  addEventListener(type, (event) => {
    if (window.audio) inputs.push(clock() - (performance.now() - event.timeStamp) / 1000);
  });
window.ears = () => [0, 1].map((ear) => played.at(-1).buffer.getChannelData(ear));
window.louder = () => ears().findIndex((x) => x.some((v) => Math.abs(v) > 0.01));
window.higher = () => {
  const [l, r] = ears().map((x) => x.filter((v, i) => v > 0 && x[i - 1] <= 0).length);
  return l > r ? "left" : "right";
};
window.unlike = () => {
  const [l, r] = ears();
  return Math.floor(3 * l.findIndex((v, i) => Math.abs(v - r[i]) > 0.001) / l.length);
};
"""


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        arguments = ["--autoplay-policy=document-user-activation-required"]
        yield playwright.chromium.launch(executable_path=chromium, args=arguments)


@pytest.fixture
def page(browser):
    """A page that must raise no script error, and must call one host only."""
    context = browser.new_context(has_touch=True)
    context.add_init_script(SPY)
    page, errors, hosts = context.new_page(), [], set()
    expect.set_options(timeout=20_000)
    context.on("weberror", lambda event: errors.append(event.error))
    page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
    yield page
    context.close()
    assert not errors
    assert len(hosts - {""}) <= 1


def click(page, name):
    page.get_by_role("button", name=name).click()


def go_past(page, heading):
    expect(page.get_by_role("heading", name=heading)).to_be_visible()
    click(page, "Continue")


def until(page, condition):
    while not page.evaluate(condition):
        page.wait_for_timeout(20)


def consent(page, url=None):
    if url:
        page.goto(url)
    expect(page.get_by_role("button", name="Continue")).to_be_disabled()
    assert "Loading" not in page.inner_text("main")
    page.get_by_role("checkbox").check()
    click(page, "Continue")


def set_volume(page):
    click(page, "Play")
    assert page.get_by_role("button", name="Continue").is_disabled()
    click(page, "Continue")


def answer_check(page, heading, judge):
    go_past(page, heading)
    for item in range(1, 7):
        page.get_by_text(f"({item} of 6)").wait_for()
        page.locator("main button:enabled").first.wait_for()
        page.locator("main button").nth(page.evaluate(judge)).click()


def lose_replies(page):
    """Let saves reach the server, and drop the connection before its reply."""
    page.route("**/api/trials/*", lambda route: (route.fetch(), route.abort()))


def read(folder, name):
    return pd.read_csv(export_study(folder, force=True)[name])


def test_dichotic(page, tmp_path):
    folder = new_study("dichotic", tmp_path / "study", stimuli=tone_set(tmp_path / "set")).folder
    edit(folder, code="DONE42", url="https://recruiter.example/done?cc={code}&who={PROLIFIC_PID}")
    ears, moments = [], []

    def start_trial(number):
        page.get_by_text(f"Trial {number} of 4").wait_for()
        click(page, "Start")
        page.locator(".chosen").wait_for()
        until(page, "clock() > 0.3")
        assert page.evaluate("played.every((sound) => sound.state === 'running')")
        ears.append(page.evaluate("higher()"))

    def note_moment():
        until(page, "inputs.at(-1) > 0.2")
        moments.append(page.evaluate("inputs.at(-1)"))

    with serving(folder, prelude=SHORT_NOISES) as server:
        consent(page, server.url + "?PROLIFIC_PID=a%26b&STUDY_ID=s1&other=x")
        set_volume(page)
        answer_check(page, "Left or right?", "louder()")
        answer_check(page, "Headphone test", "unlike()")
        go_past(page, "Instructions")

        start_trial(1)
        page.evaluate("audio.suspend()")
        page.wait_for_timeout(800)
        page.evaluate("audio.resume()")
        until(page, "clock() > 0.6")
        page.mouse.move(5, 300)
        note_moment()

        start_trial(2)
        page.reload()
        assert ears.pop()
        go_past(page, "Welcome back")
        start_trial(2)
        page.keyboard.press("ArrowRight")
        note_moment()
        lose_replies(page)
        expect(page.get_by_role("alert")).to_be_visible()
        page.unroute_all(behavior="wait")

        start_trial(3)
        page.get_by_text("Left", exact=True).tap()
        note_moment()

        start_trial(4)
        page.context.set_offline(True)
        expect(page.get_by_role("alert")).to_be_visible()
        assert "DONE42" not in page.content()
        assert study_status(folder).trials == 3
        page.context.set_offline(False)
        expect(page.get_by_text("DONE42")).to_be_visible()
        link = page.get_by_role("link", name="Finish").get_attribute("href")
        assert link == "https://recruiter.example/done?cc=DONE42&who=a%26b"

    (person,) = read(folder, "participants").to_dict("records")
    assert (person["status"], person["person"], person["url_STUDY_ID"]) == ("complete", "a&b", "s1")
    assert person["sides_passed"] and person["huggins_passed"] and "url_other" not in person
    trials, samples = read(folder, "trials"), read(folder, "samples")
    assert trials["synth_ear"].tolist() == ears
    assert trials["input"].tolist() == ["mouse", "keys", "touch", "none"]
    assert trials["replayed"].tolist() == [False, True, False, False]
    assert trials["interrupted"][0]
    for trial, side, moment in zip([1, 2, 3], [-1, 1, -1], moments, strict=True):
        trace = samples[samples["trial"] == trial]
        moved = trace[trace["value"] != 0]
        assert set(moved["value"]) == {side} and moved["time_s"].max() == trace["time_s"].max() >= 4.45
        assert moved["time_s"].min() == pytest.approx(moment - trials["latency_s"][trial - 1], abs=0.1)


def test_illusion(page, tmp_path):
    (tmp_path / "clips").mkdir()
    for name in ("demo", "one", "two"):
        soundfile.write(tmp_path / f"clips/{name}.wav", 0.1 * np.sin(np.arange(800) / 3), 8000)
    folder = tmp_path / "study"
    new_study("illusion", folder, stimuli=tmp_path / "clips", demo=tmp_path / "clips/demo.wav")
    markup = "<img src=x onerror=alert(1)>"
    edit(folder, pause_s=0.1, countdown_s=0, consent=markup, code="DONE42")

    def rate(label, final):
        page.get_by_text(label).wait_for()
        click(page, "Start")
        page.get_by_role("slider").fill("0.5")
        page.get_by_text("Set your final rating").wait_for()
        assert np.diff(page.evaluate("played.slice(-8).map((s) => s.when)")) == pytest.approx(
            [0.2] * 7, abs=1e-3
        )
        page.get_by_role("slider").fill(final)
        click(page, "Submit rating")

    with serving(folder) as server:
        page.goto(server.url + "?assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE")
        expect(page.get_by_text(markup)).to_be_visible()
        expect(page.get_by_role("button")).to_have_count(0)
        consent(page, server.url + "?workerId=W1&assignmentId=A1")
        page.get_by_label("Other").fill("=1+1 日本語")
        click(page, "Continue")
        set_volume(page)
        go_past(page, "Instructions")
        go_past(page, "Demonstration")
        rate("Demonstration 1 of 1", "0.9")
        go_past(page, "Demonstration over")

        # An answer that never left the browser is sent after the reload, and is not asked for again.
        page.route("**/api/trials/*", lambda route: route.abort())
        rate("Trial 1 of 2", "0.25")
        expect(page.get_by_role("alert")).to_be_visible()
        page.goto("about:blank")
        page.unroute_all(behavior="wait")
        assert study_status(folder).trials == 1
        page.goto(server.url + "?workerId=W1&assignmentId=A1")
        go_past(page, "Welcome back")
        rate("Trial 2 of 2", "0.75")
        expect(page.get_by_text("DONE42")).to_be_visible()
        page.reload()
        expect(page.get_by_text("DONE42")).to_be_visible()

    assert read(folder, "participants")[["person", "languages"]].values.tolist() == [["W1", "'=1+1 日本語"]]
    assert read(folder, "trials")["rating"].tolist() == [0.9, 0.25, 0.75]
    assert sorted(read(folder, "ratings")["file"]) == ["../stimuli/one.wav", "../stimuli/two.wav"]
    trace = read(folder, "samples").query("trial == 3")
    assert np.diff(trace["time_s"]) == pytest.approx(0.1) and trace["time_s"].max() >= 1.4
    assert trace["value"].iloc[0] == 0 and set(trace["value"]) <= {0, 0.5}


def test_intonation(page, tmp_path):
    folder = new_study("intonation", tmp_path / "study").folder
    edit(folder, pairs=2, practice=1, block=1, delay_s=0, code="DONE42")

    def judge(label, height):
        page.get_by_text(label).wait_for()
        field = page.locator(".synth-field")
        box = field.bounding_box()
        field.evaluate(
            "(field) => field.matches('.open') || field.dispatchEvent(new PointerEvent('pointerdown'))"
        )
        page.locator(".synth-field.open").wait_for()
        first, second = page.evaluate("played.slice(-2).map((s) => [s.when, s.buffer.duration])")
        assert second[0] - sum(first) == pytest.approx(0.5)
        field.click(position={"x": 20, "y": box["height"] * (1 - height)})

    with serving(folder) as server:
        consent(page, server.url + "?id=4711")
        set_volume(page)
        go_past(page, "Instructions")
        go_past(page, "Practice")
        judge("Practice 1 of 1", 0.9)
        page.get_by_text("Practice over").wait_for()
        page.reload()
        go_past(page, "Welcome back")
        lose_replies(page)
        judge("Trial 1 of 2", 0.2)
        expect(page.get_by_role("alert")).to_be_visible()
        page.unroute_all(behavior="wait")
        go_past(page, "Take a break")
        judge("Trial 2 of 2", 0.6)
        expect(page.get_by_text("DONE42")).to_be_visible()

    ratings = read(folder, "ratings")
    assert list(ratings) == ["listener", "trial", "a", "b", "rating", "subset", "pair"]
    assert ratings["rating"].tolist() == pytest.approx([0.2, 0.6], abs=0.01)


def shows(page, heading):
    expect(page.get_by_role("heading", name=heading)).to_be_visible()


def test_one_person_has_one_record_and_one_live_tab(page, browser, tmp_path):
    (tmp_path / "clips").mkdir()
    for name in ("one", "two", "three"):
        soundfile.write(tmp_path / f"clips/{name}.wav", 0.1 * np.sin(np.arange(800) / 3), 8000)
    folder = new_study("illusion", tmp_path / "study", stimuli=tmp_path / "clips").folder
    edit(folder, repetitions=1, countdown_s=0, code="DONE42")
    data, away = folder / "data.sqlite", tmp_path / "away.sqlite"

    def hear(tab, number):
        tab.get_by_text(f"Trial {number} of 3").wait_for()
        click(tab, "Start")
        tab.get_by_text("Set your final rating").wait_for()

    def rate(tab, rating):
        tab.get_by_role("slider").fill(rating)
        click(tab, "Submit rating")

    with serving(folder) as server, browser.new_context() as other_browser:
        link, second, phone = server.url + "?id=ann", page.context.new_page(), other_browser.new_page()
        consent(phone, link)
        shows(phone, "Your languages")
        second.goto(link)
        shows(second, "Listening study")
        consent(page, link)
        shows(second, "open in another tab")
        click(phone, "Continue")
        shows(phone, "open in another browser")
        go_past(page, "Your languages")
        set_volume(page)
        go_past(page, "Instructions")
        hear(page, 1)

        click(second, "Use this tab instead")
        shows(page, "open in another tab")
        assert page.evaluate("audio.state") == "closed" and not page.get_by_role("slider").count()
        go_past(second, "Instructions")
        hear(second, 1)
        rate(second, "0.1")
        click(phone, "Use this browser instead")
        consent(phone)
        shows(phone, "You have begun in another browser")

        # An answer that one tab could not send is sent by the next, and is not asked for again.
        hear(second, 2)
        second.route("**/api/trials/*", lambda route: route.abort())
        rate(second, "0.2")
        expect(second.get_by_role("alert")).to_be_visible()
        page.reload()
        go_past(page, "Welcome back")
        shows(second, "open in another tab")

        hear(page, 3)
        data.rename(away)
        rate(page, "0.3")
        expect(page.get_by_role("alert")).to_contain_text("may not be saved")
        assert "DONE42" not in page.content() and not data.exists()
        away.rename(data)
        expect(page.get_by_text("DONE42")).to_be_visible()

    assert read(folder, "participants")[["status", "repeat"]].values.tolist() == [["complete", False]]
    trials = read(folder, "trials")
    assert trials["rating"].tolist() == [0.1, 0.2, 0.3]
    assert trials["replayed"].tolist() == [True, False, False]


def test_consent_is_to_the_words_on_the_page_and_a_reload_costs_an_attempt(page, browser, tmp_path):
    folder = new_study("dichotic", tmp_path / "study", stimuli=tone_set(tmp_path / "set")).folder
    edit(folder, consent="Old words", code="DONE42")
    with serving(folder) as first:
        page.goto(first.url + "?id=ann")
        page.get_by_text("Old words").wait_for()
    edit(folder, consent="New words")
    with serving(folder, port=first.port) as server, browser.new_context() as other_browser:
        consent(page)
        expect(page.get_by_text("has changed since you opened it")).to_be_visible()
        expect(page.get_by_text("New words")).to_be_visible()
        assert study_status(folder).participants == 0
        consent(page)
        set_volume(page)
        for outcome in ("You have one more", "The study ends here"):
            go_past(page, "Left or right?")
            page.get_by_text("(1 of 6)").wait_for()
            page.reload()
            expect(page.get_by_text(outcome)).to_be_visible()
        other = other_browser.new_page()
        consent(other, server.url + "?id=Ann")
        shows(other, "The study ends here")
        assert "DONE42" not in other.content()

    assert read(folder, "consents")["text"].tolist() == ["New words"]
    people = read(folder, "participants")
    assert people[["status", "sides_attempts"]].values.tolist() == [["screened_out", 2]]


def test_plugins_in_another_timeline_wait_for_their_sound_and_a_click(page, tmp_path):
    soundfile.write(tmp_path / "a.wav", 0.1 * np.sin(np.arange(1600) / 3), 8000)
    held = []
    page.route("**/a.wav", lambda route: held.append(route))
    page.route("**/mine", lambda route: route.fulfill(body="<body>", content_type="text/html"))
    page.goto("http://localhost/mine")
    page.add_style_tag(path=PAGES / "plugins/plugins.css")
    page.add_script_tag(path=PAGES / "vendor/jspsych/index.browser.min.js")
    page.evaluate(
        "void (window.jsPsych = initJsPsych({ on_finish: (data) => (window.rows = data.values()) }))"
    )
    for name in ("core", "dichotic", "illusion", "intonation"):
        page.add_script_tag(
            path=PAGES / ("plugins/core.js" if name == "core" else f"../tasks/{name}/{name}.js")
        )
    page.evaluate("""void jsPsych.run([
        { type: jsPsychSynthDichotic, stimulus: "a.wav" },
        { type: jsPsychSynthIllusion, stimulus: "a.wav", repetitions: 1, countdown_s: 0 },
        { type: jsPsychSynthIntonation, stimulus: ["a.wav", "a.wav"], delay_s: 0, gap_s: 0 },
    ])""")
    while not held:
        page.wait_for_timeout(20)
    start = page.get_by_role("button", name="Start")
    expect(start).to_be_disabled()
    page.route("**/a.wav", lambda route: route.fulfill(path=tmp_path / "a.wav"))
    held[0].fulfill(path=tmp_path / "a.wav")
    expect(start).to_be_enabled()
    assert page.evaluate("played") == []
    start.click()
    page.get_by_role("slider").wait_for()
    click(page, "Start")
    click(page, "Submit rating")
    page.locator(".synth-field.open").wait_for()
    for key in ("PageUp", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    until(page, "'rows' in window")
    rows = page.evaluate("rows")
    assert [row["trial_type"] for row in rows] == ["synth-dichotic", "synth-illusion", "synth-intonation"]
    assert set(rows[0]["values"]) == {0} and [row["rating"] for row in rows[1:]] == [0, 0.68]
