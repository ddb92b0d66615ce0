"""The shipped words, their replacement from study.toml, and researchers' Markdown."""

import json
import re
import shutil
import tomllib
from pathlib import Path

import pytest

import synth
from experiments.study_rig import append, edit
from synth.study.app import PAGES
from synth.study.definition import load_study
from synth.study.markup import to_html
from synth.study.steps import public_study
from synth.study.store import Store
from synth.study.tasks import TASKS, task_named
from synth.study.wording import FIELD, LANGUAGES

FOLDERS = [PAGES.parent / "words", *(task_named(name).folder / "words" for name in TASKS)]


def texts(value, name=""):
    if isinstance(value, dict):
        return {key: text for part in value for key, text in texts(value[part], f"{name}.{part}").items()}
    return {name: value}


def shown(folder):
    with Store(load_study(folder)) as store:
        return public_study(store)


@pytest.mark.parametrize("language", sorted({*LANGUAGES} - {"en"}))
@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.parent.name)
def test_a_translation_has_every_word_and_says_who_made_it(folder, language):
    source = (folder / f"{language}.toml").read_text(encoding="utf-8")
    english, other = (
        texts(tomllib.loads((folder / "en.toml").read_text("utf-8"))),
        texts(tomllib.loads(source)),
    )
    assert source.startswith("# Model-translated") and english.keys() == other.keys()
    for name, word in english.items():
        assert sorted(FIELD.findall(str(word))) == sorted(FIELD.findall(str(other[name]))), name
        assert type(word) is type(other[name])
        assert (
            not isinstance(word, list)
            or name.startswith((".trials", ".new"))
            or len(word) == len(other[name])
        )
        assert word != other[name] or (language, word) == ("fr", "Contact"), name


def test_every_word_that_the_page_names_exists():
    scripts = "".join(path.read_text("utf-8") for path in (PAGES / "page").glob("*.js"))
    named = set(re.findall(r'"(\w+_(?:label|heading|text|progress))"', scripts))
    assert len(named) > 30 and named <= set(task_named("intonation").wording("en").words)


@pytest.mark.parametrize("language", [*LANGUAGES, "de-CH"])
def test_a_new_study_lists_every_word_ready_to_replace(cli, language):
    run = cli("study", "new", "intonation", "s", "--language", language)
    path = Path("s/study.toml")
    head, listed = path.read_text(encoding="utf-8").split("\n[words]\n")
    assert ("model-translated" in head) == ("model-translated" in run.err) == (language != "en")
    before = shown("s")
    path.write_text(f"{head}\n[words]\n{re.sub('(?m)^# ', '', listed)}", encoding="utf-8")
    assert load_study("s").settings.words.keys() == before["words"].keys() and shown("s") == before


def test_another_language_starts_from_english_words_to_translate(cli):
    assert "translate" in cli("study", "new", "intonation", "s", "--language", "nl").err
    edit(Path("s"), continue_label="Verder", break_text="Nog **{count}**")
    study = shown("s")
    assert (study["language"], study["words"]["continue_label"]) == ("nl", "Verder")
    assert study["words"]["break_text"] == "<p>Nog <strong>{count}</strong></p>\n"
    assert "such as en, de" in cli("study", "new", "intonation", "t", "--language", "German").error


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('continue_lable = "Go"', "did you mean continue_label"),
        ('labels = ["One"]', "list of 2"),
        ('prompt = ["One"]', "one text"),
        ('trial_progress = "{n}"', "use only number, count"),
        ('stay_text = "[Help](www.example.org)"', "start it with https://"),
    ],
)
def test_a_word_that_cannot_be_shown_gets_one_line(cli, line, message):
    append(synth.new_study("intonation", "s").folder, line)
    assert message in cli("study", "serve", "s").error


def test_data_fixes_the_language_and_the_tasks_words_but_not_the_buttons(tmp_path):
    folder = synth.new_study("intonation", tmp_path / "s").folder
    with Store(load_study(folder)) as store:
        store.enrol()
    append(folder, 'continue_label = "On"')
    assert shown(folder)["words"]["continue_label"] == "On"
    edit(folder, language="de")
    with pytest.raises(synth.SynthError, match="language has been added"):
        shown(folder)
    edit(folder, language="en")
    append(folder, 'prompt = "How different?"')
    with pytest.raises(synth.SynthError, match=r"words\.prompt has been added"):
        shown(folder)


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("<b>a</b> & **b**", "&lt;b&gt;a&lt;/b&gt; &amp; <strong>b</strong>"),
        ("[a](javascript:alert(1))", "[a](javascript:alert(1))"),
        ("    Fertig.Es\nfolgt", "Fertig.Es<br />\nfolgt"),
        ("[a](https://x.org)", '<a href="https://x.org" target="_blank" rel="noopener noreferrer">a</a>'),
        ("a@x.org", '<a href="mailto:a@x.org" target="_blank" rel="noopener noreferrer">a@x.org</a>'),
    ],
)
def test_markdown(text, html):
    assert to_html(text) == f"<p>{html}</p>\n"


def test_the_texts_of_version_1_stay_plain(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "release/stored/studies/illusion", tmp_path / "s")
    edit(folder, consent="# 1. *a* [b](c) <i>\n- d\n \n    e_f_")
    study = shown(folder)
    assert study["consent"] == "<p># 1. *a* [b](c) &lt;i&gt;<br>- d</p><p>    e_f_</p>"
    assert study["language"] == "en" and "<a " not in json.dumps(study)
