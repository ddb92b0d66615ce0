"""The pages around the trials in Chromium: languages, leaving, recruiters' sites, taps and the keyboard."""

import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import asdict
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from playwright.sync_api import TimeoutError as NotInTime
from playwright.sync_api import expect

from experiments.study_rig import append, edit, serving, tone_set
from synth import new_study, study_status
from synth.study.tasks import TASKS, task_named
from synth.study.tidy import read_tables
from tests.study.test_browser import browser, click, consent, go_past, page, set_volume, shows  # noqa: F401
from tests.study.test_rights import QUESTIONS

# ruff: noqa: F811

SHORT_VOLUME = (
    "import synth.study.checks as checks; notes = checks._notes; "
    "checks._notes = lambda pitches, level: notes(pitches[:1], level)"
)

# Notes every text that is ever in the page, shown or spoken.
READER = """
window.seen = new Set();
new MutationObserver(() => {
  const walker = document.createTreeWalker(document, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) seen.add(walker.currentNode.data);
  for (const name of ["aria-label", "aria-valuetext", "aria-description", "title", "alt", "placeholder"])
    for (const node of document.querySelectorAll(`[${name}]`)) seen.add(node.getAttribute(name));
}).observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
"""
# The defaults of the plugin's texts that neither a word nor an option replaces.
UNREPLACED = """async () => {
  const { study } = await import("./page/words.js");
  const { parameters } = (await import("./page/timeline.js")).default.type.info;
  const left = Object.keys(parameters).filter((name) => !(name in study.words || name in study.options));
  const texts = left.filter((name) => parameters[name].type === jsPsychModule.ParameterType.STRING);
  return texts.map((name) => parameters[name].default);
}"""
ENGLISH = {"the", "and", "you", "your", "of", "is", "to", "please", "not", "this", "how"}


def words_in(text):
    return set(re.findall(r"[^\W\d_]{2,}", re.sub(r"\{\w+\}", "", text).lower()))


def values_in(tree):
    if isinstance(tree, dict | list):
        return " ".join(map(values_in, tree.values() if isinstance(tree, dict) else tree))
    return tree if isinstance(tree, str) else ""


def do_something(page):
    """Answer whatever is asked, in any language, and press the last of the page's main buttons."""
    page.evaluate("""() => {
        for (const group of document.querySelectorAll("main .synth-question"))
            if (!group.querySelector(":checked")) group.querySelector("[type=radio]:enabled")?.click();
        document.querySelector("main [type=checkbox]:enabled:not(:checked)")?.click();
        for (const slider of document.querySelectorAll("main [type=range]:enabled"))
            slider.dispatchEvent(new Event("input", { bubbles: true }));
    }""")
    with suppress(NotInTime):
        page.locator("main button:enabled:not(.lesser), .synth-field.open").last.click(timeout=1000)


@pytest.mark.parametrize("name", TASKS)
def test_a_german_study_shows_no_english(page, tmp_path, name):
    task = task_named(name)
    stimuli = tone_set(tmp_path / "set", melodies=4) if "stimuli" in task.takes else None
    folder = new_study(name, tmp_path / "study", stimuli=stimuli, language="de").folder
    edit(folder, headphones=False, contact="Kontakt", debrief="Danke")
    if "repetitions" in task.section.model_fields:
        edit(folder, repetitions=1, countdown_s=0)
    page.context.add_init_script(READER)

    with serving(folder, prelude=SHORT_VOLUME) as server:
        page.goto(server.url)
        assert page.get_attribute("html", "lang") == "de"
        for _ in range(100):
            if study_status(folder).trials:
                break
            do_something(page)
        assert study_status(folder).trials
        defaults = page.evaluate(UNREPLACED)
        second = page.context.new_page()
        second.goto(server.url)
        shows(page, "anderen Tab")
        click(page, "Informationen oder Abbruch")
        for _ in range(2):
            click(page, "Widerrufen und Antworten löschen")
        click(page, "Weiter")
        shows(page, "gelöscht")
        seen = " ".join(page.evaluate("[...seen]") + second.evaluate("[...seen]"))

    german = words_in(values_in(asdict(task.wording("de"))))
    assert len(words_in(seen)) > 100 and not german & ENGLISH
    assert words_in(f"{seen} {values_in(defaults)}") - german == {"danke"}


@pytest.fixture
def folder(tmp_path):
    folder = new_study("intonation", tmp_path / "study").folder
    edit(folder, pairs=2, practice=0, block=1, delay_s=0, gap_s=0, code="DONE42")
    return folder


def test_declining_questionnaires_rereading_stopping_and_withdrawing(page, folder):
    edit(
        folder,
        consent="Read [the sheet](https://lab.example/sheet).",
        contact="Dr Who",
        debrief="Why we *asked*",
    )
    append(folder, QUESTIONS)
    page.add_init_script("delete AbortSignal.timeout")
    page.context.route("https://lab.example/*", lambda route: route.fulfill(body="sheet"))
    with serving(folder, prelude=SHORT_VOLUME) as server:
        page.goto(server.url + "?id=ann")
        with page.context.expect_page() as opened:
            page.get_by_role("link", name="the sheet").click()
        expect(opened.value).to_have_url("https://lab.example/sheet")
        opened.value.close()
        click(page, "I do not want to take part")
        shows(page, "You are not taking part")
        assert study_status(folder).declined == 1
        click(page, "Back")
        consent(page)
        go_past(page, "Before you begin")
        expect(page.get_by_text("Please answer this question")).to_be_visible()
        page.get_by_role("radio").nth(2).check()
        page.get_by_role("textbox").fill("<b>Zoë</b>")
        held = []
        page.route("**/questionnaires/*", lambda route: held.append(route), times=1)
        click(page, "Continue")
        expect(page.get_by_text("Saving…")).to_have_css("opacity", "1")
        held[0].continue_()
        set_volume(page)
        go_past(page, "Instructions")

        page.locator(".synth-field.open").wait_for()
        click(page, "Information or stop")
        expect(page.get_by_role("dialog")).to_contain_text(re.compile("the sheet.*Dr Who.*p0001", re.S))
        click(page, "Back")
        # An answer that is on its way when the participant stops is kept.
        page.route("**/api/trials/1", lambda route: held.append(route), times=1)
        page.locator(".synth-field.open").click()
        click(page, "Information or stop")
        for _ in range(2):
            click(page, "Stop and keep my answers")
        go_past(page, "About this study")
        shows(page, "You have stopped")
        assert "DONE42" not in page.content()
        tables = read_tables(folder)
        assert tables.trials["interrupted"].tolist() == [True] and tables.unrecorded["declined"] == 0
        assert tables.questionnaires[["before_mood", "before_secret"]].values.tolist() == [[3, "<b>Zoë</b>"]]

        click(page, "Information or stop")
        for _ in range(2):
            click(page, "Withdraw and delete my answers")
        shows(page, "Your answers are deleted")
        assert "Zo" not in page.evaluate("JSON.stringify(localStorage)")
    assert read_tables(folder).trials.empty and study_status(folder).withdrawn == 1


def test_a_double_tap_acts_once_and_checks_keep_the_focus(page, tmp_path):
    folder = new_study("dichotic", tmp_path / "study", stimuli=tone_set(tmp_path / "set")).folder
    with serving(folder, prelude=SHORT_VOLUME) as server:
        consent(page, server.url)
        click(page, "Information or stop")
        # The clock stands still, so the second tap is in time however busy the machine is.
        page.get_by_role("button", name="Withdraw").click(trial=True)
        page.clock.install()
        page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 5)
        page.get_by_role("button", name="Withdraw").tap()
        shows(page, "Are you sure?")
        box = page.get_by_role("button", name="Withdraw").bounding_box()
        page.touchscreen.tap(box["x"] + 10, box["y"] + 10)
        page.clock.resume()
        for _ in range(2):
            click(page, "Back")
        assert study_status(folder).withdrawn == 0

        set_volume(page)
        go_past(page, "Left or right?")
        for item in range(1, 7):
            page.get_by_text(f"({item} of 6)").wait_for()
            expect(page.locator("main button:focus")).to_be_enabled()
            wanted = ["Left", "Right"][page.evaluate("louder()")]
            if page.inner_text(":focus") != wanted:
                page.keyboard.press("Tab" if wanted == "Right" else "Shift+Tab")
            page.keyboard.press("Enter")
        shows(page, "Headphone test")


def test_the_tap_that_ends_a_block_does_not_skip_the_break(page, folder):
    page.set_viewport_size({"width": 390, "height": 700})
    with serving(folder, prelude=SHORT_VOLUME) as server:
        consent(page, server.url)
        set_volume(page)
        go_past(page, "Instructions")
        # Wherever the finger lands, the break's button is under it.
        page.add_style_tag(content=".card button { position: fixed; inset: 0; width: 100vw }")
        page.locator(".synth-field.open").tap()
        shows(page, "Take a break")
        expect(page.get_by_role("button", name="Continue")).to_be_enabled()
        assert page.inner_text("#progress") == ""


@contextmanager
def recruiter():
    """A mock site on loopback. /frame?LINK shows LINK in an iframe, and other requests are noted."""
    received = []

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            _, _, path, query, _ = urlsplit(self.path)
            fields = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode() or query
            if path not in ("/frame", "/favicon.ico"):
                received.append((self.command, path, dict(parse_qsl(fields))))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            frame = f'<iframe width=900 height=650 src="{escape(query)}"></iframe>'
            self.wfile.write((frame if path == "/frame" else "Received").encode())

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        try:
            yield f"http://localhost:{site.server_port}", received
        finally:
            site.shutdown()


def finish(view):
    view.get_by_role("checkbox").check()
    click(view, "Continue")
    set_volume(view)
    go_past(view, "Instructions")
    view.locator(".synth-field.open").click()
    view.get_by_text("Finish").click()
    view.get_by_text("Received").wait_for()


def test_an_external_hit_previews_and_submits_in_its_frame(browser, folder):
    with recruiter() as (site, received), browser.new_context() as context:
        edit(folder, pairs=1, mturk_sites=[site])
        edit(folder, "declined", code="NO1")
        with serving(folder, prelude=SHORT_VOLUME) as server:
            tab = context.new_page()
            frame = tab.frame_locator("iframe")
            tab.goto(f"{site}/frame?{server.url}?assignmentId=ASSIGNMENT_ID_NOT_AVAILABLE&hitId=H")
            expect(frame.get_by_text("Accept the HIT")).to_be_visible()
            expect(frame.get_by_role("button")).to_have_count(0)
            assert study_status(folder).participants == 0

            ids = {"assignmentId": "A1", "hitId": "H", "workerId": "W1", "turkSubmitTo": site + "/"}
            tab.goto(f"{site}/frame?{server.url}?{urlencode(ids)}")
            finish(frame)
            fields = {"assignmentId": "A1", "outcome": "complete", "code": "DONE42"}
            assert received == [("POST", "/mturk/externalSubmit", fields)]

            for submit_to, forms in ((site, 1), (site + "/unlisted", 0)):
                query = urlencode(ids | {"workerId": "W2", "turkSubmitTo": submit_to})
                tab.goto(f"{site}/frame?{server.url}?{query}")
                click(frame, "I do not want")
                expect(frame.get_by_text("NO1")).to_be_visible()
                expect(frame.locator("form")).to_have_count(forms)


def test_prolific_and_sona_get_their_ids_back(browser, folder):
    with recruiter() as (site, received), browser.new_context() as context:
        edit(folder, pairs=1, url=site + "/back?cc={code}&who={PROLIFIC_PID}&survey_code={survey_code}")
        with serving(folder, prelude=SHORT_VOLUME) as server:
            tab = context.new_page()
            for query in ("PROLIFIC_PID=5f0a&STUDY_ID=s&SESSION_ID=x", "survey_code=4711"):
                tab.goto(f"{server.url}?{query}")
                finish(tab)
    returned = [{"cc": "DONE42", "who": "5f0a"}, {"cc": "DONE42", "survey_code": "4711"}]
    assert received == [("GET", "/back", fields) for fields in returned]
    assert read_tables(folder).participants["person"].tolist() == ["5f0a", "4711"]
