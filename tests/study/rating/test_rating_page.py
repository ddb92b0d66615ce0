"""The rating task and every kind of question in headless Chromium, on a phone's screen."""

import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import synth
from experiments.study_rig import crossed_set, edit, serving

MORE = """
[[trials.questions]]
name = "beauty"
type = "slider"
text = "How **beautiful** <b>was</b> it?"
low = -5
high = 5
labels = ["Ugly", "Neither", "Beautiful"]
[[trials.questions]]
name = "known"
type = "choice"
text = "Did you know it?"
options = ["Yes", "<i>No</i>"]
required = false
[[trials.questions]]
name = "moods"
type = "multiple"
text = "Which moods?"
options = ["Calm", "Sad", "Tense"]
[[trials.questions]]
name = "guess"
type = "number"
text = "How long was it?"
low = 0
high = 5000
[[trials.questions]]
name = "remark"
type = "text"
text = "Anything else?"
required = false
[trials.while_listening]
name = "tension"
text = "Tension?"
labels = ["None", "Much"]
[checks]"""


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        browser, errors = playwright.chromium.launch(executable_path=chromium), []
        page = browser.new_page(has_touch=True, viewport={"width": 360, "height": 640})
        page.on("pageerror", lambda error: errors.append(error))
        expect.set_options(timeout=20_000)
        yield page
        assert not errors


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def question(page, name):
    return page.locator(f"fieldset[name={name}]")


def tap_slider(page, name, share):
    track = question(page, name).locator(".synth-track")
    track.tap(position={"x": 12 + share * (track.bounding_box()["width"] - 24), "y": 24})


def swipe_up(page, locator):
    locator.scroll_into_view_if_needed()
    box, device = locator.bounding_box(), page.context.new_cdp_session(page)
    for kind, rise in [("touchStart", 0), *(("touchMove", step) for step in (20, 50, 90))]:
        finger = {"x": box["x"] + 60, "y": box["y"] + 24 - rise}
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def answer_by_touch(page):
    """No widget starts with an answer, and scrolling over a slider gives it none."""
    swipe_up(page, question(page, "beauty").locator(".synth-track"))
    press(page, "Submit")
    expect(page.get_by_text("Please answer this question.")).to_have_count(5)
    assert (
        question(page, "beauty")
        .locator("legend")
        .inner_html()
        .endswith("</strong> &lt;b&gt;was&lt;/b&gt; it?")
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    question(page, "liking").get_by_role("radio", name="7 Very much").tap()
    question(page, "expectedness").get_by_text("2").tap()
    tap_slider(page, "beauty", 0.5)
    for label in ("Yes", "Yes", "Tense", "Calm"):
        page.get_by_text(label, exact=True).tap()
    question(page, "guess").get_by_role("textbox").fill("1,000")
    press(page, "Submit")
    expect(page.get_by_text("without thousands separators")).to_be_visible()
    question(page, "guess").get_by_role("textbox").fill("2,5")
    question(page, "remark").get_by_role("textbox").fill("=schön")
    press(page, "Submit")


def answer_by_keys(page):
    each = ["Space", "Space ArrowRight ArrowRight", "End", "ArrowDown", "Tab Space Tab", "7", "", "Enter"]
    for key in " ".join(f"Tab {keys}" for keys in each).split():
        page.keyboard.press(key)


def test_a_listener_answers_by_touch_and_by_keys(page, tmp_path):
    stimuli = crossed_set(tmp_path / "set", 2, seconds=1.5, condition=["a", "b"])
    folder = synth.new_study("rating", tmp_path / "s", stimuli=stimuli, seed=1).folder
    settings = folder / "study.toml"
    settings.write_text(settings.read_text("utf-8").replace("\n[checks]", MORE, 1), "utf-8")
    edit(folder, code="DONE42")
    with serving(folder) as server:
        page.goto(server.url)
        page.get_by_role("checkbox").check()
        for name in ("Continue", "Play", "Continue"):
            press(page, name)
        expect(page.get_by_role("heading", name="Instructions")).to_be_visible()
        press(page, "Continue")
        ways = [answer_by_touch, answer_by_keys]
        for number in (1, 2, 3):
            page.get_by_text(f"Trial {number} of 3").wait_for()
            tap_slider(page, "tension", 0.25)
            press(page, "Start")
            page.get_by_text("Move the slider as you listen.").wait_for()
            page.wait_for_timeout(300)
            page.keyboard.press("End")
            expect(page.get_by_role("button", name="Submit")).to_be_enabled()
            if question(page, "counted").count():
                page.get_by_label("4").check()
                press(page, "Submit")
            else:
                ways.pop(0)(page)
        page.get_by_text("DONE42").wait_for()

    export = synth.export_study(folder)
    trials, samples = pd.read_csv(export["trials"]), pd.read_csv(export["samples"])
    assert trials["counted"][trials["catch"]].tolist() == [4]
    sounds = trials[~trials["catch"]]
    columns = ["liking", "expectedness", "beauty", "known", "moods", "guess", "input"]
    assert sounds[columns].astype(object).fillna("").to_numpy().tolist() == [
        [7, 2, 0, "", "Calm; Tense", 2.5, "touch"],
        [1, 3, 5, "<i>No</i>", "Sad", 7, "keys"],
    ]
    assert sounds["remark"].iloc[0].endswith("=schön") and set(sounds["condition"]) == {"a", "b"}
    assert set(samples["trial"]) == set(sounds["trial"])
    for _, own in samples.groupby("trial")["value"]:
        assert own.iloc[0] == 0.25 and own.iloc[-1] == 1 and (np.diff(own) >= 0).all()
