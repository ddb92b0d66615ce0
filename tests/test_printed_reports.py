"""Every report, as Chromium prints it to A4 and shows it on a laptop and on a phone."""

import re
import shutil
from collections import Counter
from contextlib import chdir
from pathlib import Path

import pypdfium2
import pytest
from playwright.sync_api import sync_playwright

import synth
from experiments.study_rig import crossed_set
from synth.learn import regressors
from tests.release.material import write_inputs
from tests.study.analysis.studies import dichotic_study

STORED = Path(__file__).parent / "release" / "stored"
LONG_NAME = "a_condition_with_a_very_long_name_that_has_no_space_in_it"

#: Each report's file, and words that must stand above its first sentence or in it.
REPORTS = {
    "wide/simulated/simulated_report.html": ["dichotic task", "“wide”", "<i>T</i>", "80% power"],
    "studies/dichotic/analysis/report.html": ["dichotic task", "attention"],
    "studies/illusion/analysis/report.html": ["illusion task", "mean rating"],
    "studies/intonation/analysis/report.html": ["intonation task", "contours"],
    "rated/simulated/simulated_report.html": ["rating task", "80% power"],
    "illusion.html": ["illusion", "balanced accuracy"],
    "similarity.html": ["similarity", "pairs.csv", "to publish", "95% CI"],
    "set/report.html": ["dichotic task", "bits in short"],
}


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def folder(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    write_inputs(folder)
    shutil.copytree(STORED / "studies", folder / "studies")
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setattr(regressors, "EPOCHS", 5)
        wide = dichotic_study(folder / "wide", conditions=(LONG_NAME, "control"), melodies=5)
        synth.simulate_study(wide, listeners=12, effect=0.4, runs=2, seed=1, jobs=1)
        tunes = crossed_set(folder / "tunes", 9, target_surprisal=[1.5, 2.5, 3.5], target_entropy=[2, 3])
        rated = synth.new_study("rating", "rated", stimuli=tunes, seed=1).folder
        synth.simulate_study(rated, listeners=12, effect=0.3, runs=2, seed=1, jobs=1)
        for task in ("dichotic", "illusion", "intonation"):
            synth.analyse_study(f"studies/{task}", min_done=0, jobs=1, force=True)
        synth.train_illusion(
            "clips", "ratings.csv", out="illusion.json", max_features=1, compare=False, seed=1, jobs=1
        )
        synth.train_similarity("pairs.csv", out="similarity.json", seed=1, jobs=1)
        synth.dichotic(conditions="short,control", count=2, sample_rate=8000, out="set", seed=1, jobs=1)
    return folder


def squeezed(text):
    return re.sub(r"[\s\-\x02\ufffe]", "", text)  # A reader marks a hyphen that ends a line.


def printed_text(page):
    """What lies inside the margins of the sheets."""
    text = ""
    for sheet in pypdfium2.PdfDocument(page.pdf(format="A4")):
        width, height = sheet.get_size()
        text += sheet.get_textpage().get_text_bounded(30, 30, width - 30, height - 30)
    return squeezed(text)


HIDDEN = """selector => [...document.querySelectorAll(selector)]
    .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.textContent.slice(0, 80))"""


@pytest.mark.parametrize("name", REPORTS)
def test_a_report_on_paper_a_laptop_and_a_phone(browser, folder, name):
    page = browser.new_page(viewport={"width": 1024, "height": 700})
    page.goto((folder / name).as_uri())
    top = " ".join(page.locator(".kind, h1, .opening > p").all_inner_texts())
    assert [words for words in REPORTS[name] if words not in top] == []
    assert 2 <= page.locator(".opening tr").count() <= 11 and page.locator(".opening th").count() <= 5

    # Folded tables count too, and a row is only found with all of its columns.
    rows, printed = Counter(map(squeezed, page.locator("tr").all_text_contents())), printed_text(page)
    assert [row for row, count in rows.items() if printed.count(row) < count] == []

    page.evaluate("for (const folded of document.querySelectorAll('details')) folded.open = true")
    assert page.evaluate(HIDDEN, "html, table") == []
    # Chromium would shrink a whole sheet to fit one table, so measure at the width of A4 as well.
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 703, "height": 1000})
    assert page.evaluate(HIDDEN, "html") == []
    page.close()

    phone = browser.new_page(viewport={"width": 375, "height": 700})
    phone.goto((folder / name).as_uri())
    assert phone.evaluate(HIDDEN, "html") == []
    for picture in phone.locator("picture img").all():
        drawn = picture.evaluate("""async image => {
            const whole = new Image();
            whole.src = image.currentSrc;
            await whole.decode();
            return whole.width;
        }""")
        label_pixels = 10 / 72 * 130 * picture.bounding_box()["width"] / drawn  # 10 points, at 130 dpi.
        assert label_pixels >= 10
    phone.close()
