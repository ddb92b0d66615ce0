"""The plugins in the manual's own page, under a finger in Chromium. experiments/browsers has others."""

import shutil
from base64 import b64encode

import pytest
from playwright.sync_api import expect, sync_playwright

from experiments.study_rig import clip_set, hosting, own_timeline

UPRIGHT, ON_ITS_SIDE = {"width": 375, "height": 600}, {"width": 667, "height": 300}
FOR_EVER = "new Promise(() => {})"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = clip_set(tmp_path_factory.mktemp("own") / "page", ["pair"])
    page = own_timeline(folder).read_text(encoding="utf-8")
    plugins = "".join(f'<script src="plugins/{name}.js"></script>' for name in ("illusion", "intonation"))
    (folder / "empty.html").write_text(page.split("<body>")[0] + plugins + "<body>", encoding="utf-8")
    clip_set(folder / "long", ["pair"], seconds=60)
    return folder


@pytest.fixture(scope="module")
def url(folder):
    with hosting(folder) as url:
        yield url


@pytest.fixture
def page(browser):
    with browser.new_context(has_touch=True, is_mobile=True, viewport=UPRIGHT) as context:
        expect.set_options(timeout=20_000)
        yield context.new_page()


@pytest.fixture
def run(page, url):
    def run(*trials, before=""):
        page.goto(url + "empty.html")
        page.evaluate(f"""() => {{
            {before};
            window.study = initJsPsych();
            window.audio = synthCore.audioContext(study);
            study.run([{",".join(trials)}]);
        }}""")

    return run


@pytest.fixture
def fingers(page):
    """Send a touch event, with each finger's place."""
    session = page.context.new_cdp_session(page)

    def send(kind, *places):
        points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(places)]
        session.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})

    return send


def illusion(more=""):
    return f"{{ type: jsPsychSynthIllusion, stimulus: 'pair.wav', repetitions: 1, countdown_s: 0, {more} }}"


def dichotic(stimulus="long/pair.wav", more=""):
    return f"{{ type: jsPsychSynthDichotic, stimulus: '{stimulus}', {more} }}"


INTONATION = "{ type: jsPsychSynthIntonation, stimulus: ['pair.wav', 'pair.wav'], delay_s: 0, gap_s: 0 }"


def place(page, selector, across=0.5, down=0.5):
    box = page.locator(selector).bounding_box()
    return box["x"] + across * box["width"], box["y"] + down * box["height"]


def tap(page, name):
    page.get_by_role("button", name=name).tap()


def first_row(page):
    return page.wait_for_function("study.data.get().values()[0]").json_value()


def test_the_next_trial_cannot_be_started_by_a_double_tap_or_a_held_key(page, run):
    # Measured in the page, since a busy machine cannot be relied on to tap twice quickly.
    watch = """addEventListener("pointerup", (event) => (window.pressed = event.timeStamp));
        addEventListener("focusin", () => (window.offeredAfter = performance.now() - window.pressed))"""
    run(illusion(), illusion("on_play: () => (window.started = true)"), illusion(), before=watch)
    tap(page, "Start")
    tap(page, "Submit")
    expect(page.get_by_role("button", name="Start")).to_be_focused()
    assert page.evaluate("offeredAfter") > 450 and not page.evaluate("window.started")
    tap(page, "Start")
    page.get_by_role("button", name="Submit", disabled=False).focus()
    page.keyboard.down("Enter")
    expect(page.get_by_role("button", name="Start")).to_be_focused()
    page.keyboard.down("Enter")
    page.wait_for_timeout(100)
    assert page.get_by_role("button", name="Start").is_enabled()


def test_the_field_fits_a_phone_on_its_side_and_a_swipe_is_no_answer(page, run, fingers):
    page.set_viewport_size(ON_ITS_SIDE)
    run(INTONATION)
    page.wait_for_selector(".open, button:enabled")
    if page.get_by_role("button").count():
        tap(page, "Start")
    page.wait_for_selector(".open")
    assert page.locator(".synth-task").bounding_box()["height"] <= ON_ITS_SIDE["height"] - 80
    fingers("Start", place(page, ".open", down=0.9))
    fingers("Move", place(page, ".open", down=0.6))
    fingers("End")
    page.wait_for_timeout(300)
    page.touchscreen.tap(*place(page, ".open", down=0.25))
    row = first_row(page)
    assert (row["rating"], row["input"]) == (pytest.approx(0.75, abs=0.01), "touch")


def test_only_the_latest_finger_in_an_area_counts(page, run, fingers):
    run(dichotic())
    tap(page, "Start")
    page.wait_for_selector(".chosen")
    left, right = (place(page, ".synth-ears", across) for across in (0.1, 0.9))
    fingers("Start", left)
    fingers("Start", left, right)
    fingers("Move", (left[0], left[1] + 40), right)
    fingers("End")
    page.touchscreen.tap(*place(page, ".synth-ears", 0.1, 1.05))
    page.touchscreen.tap(*place(page, ".synth-ears", 0.5, -0.05))
    assert page.inner_text(".chosen") == "Right"


def test_a_slider_held_before_the_sound_starts_at_zero_and_then_follows(page, run, fingers):
    run(illusion("repetitions: 2, pause_s: 0.3, on_play: () => new Promise((go) => (window.go = go))"))
    tap(page, "Start")
    page.wait_for_function("'go' in window")
    fingers("Start", place(page, "input", 0.02))
    for across in (0.2, 0.5):
        fingers("Move", place(page, "input", across))
    page.wait_for_timeout(100)
    assert page.input_value("input") == "0"
    page.evaluate("go()")
    page.get_by_text("Set your final rating").wait_for()
    fingers("Move", place(page, "input", 0.8))
    fingers("End")
    tap(page, "Submit")
    row = first_row(page)
    assert row["values"][0] == 0
    assert (row["values"][-1], row["rating"]) == pytest.approx((0.5, 0.8), abs=0.03)


def test_every_wait_shows_its_own_word(page, run):
    run(dichotic(more=f"loading_label: 'Lädt', load: () => {FOR_EVER}"))
    expect(page.get_by_role("status")).to_have_text("Lädt")
    run(dichotic(more="suspended_label: 'Pause', on_play: () => new Promise((go) => (window.go = go))"))
    tap(page, "Start")
    page.wait_for_function("'go' in window")
    expect(page.get_by_role("status")).to_have_text("Loading…")
    page.evaluate("go(), audio.suspend()")
    tap(page, "Pause")
    expect(page.locator(".synth-notice")).to_have_count(0)
    assert page.evaluate("audio.state") == "running"


@pytest.mark.parametrize(("told", "stored"), [("undefined", None), ("0", None), ("0.03", 0.04)])
def test_an_iphone_plays_when_silenced_and_an_unknown_latency_is_missing(page, run, told, stored):
    phone = f"""navigator.audioSession = {{ type: "auto" }};
        Object.defineProperty(AudioContext.prototype, "outputLatency", {{ value: {told} }});
        Object.defineProperty(AudioContext.prototype, "baseLatency", {{ value: 0.01 }})"""
    run(dichotic("pair.wav"), before=phone)
    tap(page, "Start")
    assert first_row(page)["latency_s"] == pytest.approx(stored)
    assert page.evaluate("navigator.audioSession.type") == "playback"


def test_the_manuals_page_runs_or_says_why_not(page, run, folder, url):
    page.goto(url)
    tap(page, "Start")
    expect(page.get_by_text('"trial_type": "synth-dichotic"')).to_be_visible()
    assert page.evaluate("document.characterSet") == "UTF-8"
    for stimulus, cause in [("gone.wav", "the server answered 404"), ("index.html", "it is not a sound")]:
        run(dichotic(stimulus))
        expect(page.get_by_role("alert")).to_contain_text(f"{stimulus}: {cause}")
    page.goto((folder / "index.html").as_uri())
    expect(page.get_by_role("alert")).to_contain_text("python -m http.server")

    sound = "data:audio/wav;base64," + b64encode((folder / "pair.wav").read_bytes()).decode()
    (folder / "whole.html").write_bytes(
        (folder / "index.html").read_bytes().replace(b"pair.wav", sound.encode())
    )
    page.goto((folder / "whole.html").as_uri())
    tap(page, "Start")
    expect(page.get_by_text('"trial_type": "synth-dichotic"')).to_be_visible()
