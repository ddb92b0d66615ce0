import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from synth.intonation.ratings import read_ratings
from synth.learn.ratings import aggregate
from synth.scoring.training.clips import paths_in, speakers_of
from synth.study.analysis.groups import read_groups
from synth.study.manifest import read_manifest
from synth.study.tasks import task_named
from synth.tables import first_spellings, name_key, read_table

ZOE = ["Zoë", "ZOE\u0308", "ｚoë"]


def saved(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def test_case_form_and_spacing_do_not_count_but_accents_do():
    assert first_spellings([*ZOE, "Zoe", "a  b", "A\u00a0B"]) == ["Zoë"] * 3 + ["Zoe", "a  b", "a  b"]


@given(st.text(st.characters(max_codepoint=0x24F)))
def test_a_key_is_its_own_key(name):
    assert name_key(name_key(name)) == name_key(name)


def test_a_listener_counts_once():
    rated = aggregate(["a"] * 4, [*ZOE, "Bob"], np.array([0, 0, 0, 1.0]))
    assert (rated.listeners[0], rated.ratings[0]) == (2, 0.5)


def test_listeners_and_groups_of_similarity_ratings(tmp_path):
    rows = "".join(f"{name},a.wav,b.wav,1,{name}\n" for name in ZOE)
    ratings = read_ratings(saved(tmp_path / "r.csv", "listener,a,b,rating,group\n" + rows))
    assert set(ratings.listener) == set(ratings.group) == {"Zoë"}


def test_speakers_and_their_files(tmp_path):
    clips = [str(saved(tmp_path / name, name)) for name in ("Zoë.wav", "b.wav")]
    table = read_table(saved(tmp_path / "r.csv", f"file,speaker\nZoë.wav,Ann\n{ZOE[1]},ann\nb.wav,ANN\n"))
    assert paths_in(table, "file", tmp_path) == [clips[0], *clips]
    assert speakers_of(clips, table, None, tmp_path) == ["Ann", "Ann"]


def test_conditions_of_a_manifest(tmp_path):
    header = "file,melody,condition,synth_ear,synth_instrument,onset_s,duration_s\n"
    rows = "a.wav,Tune,Short,left,violin,3,8\nb.wav,tune,SHORT,Right,Violin,3,8\n"
    rows = read_manifest(saved(tmp_path / "manifest.csv", header + rows), task_named("dichotic"))
    assert {(r["melody"], r["condition"], r["synth_instrument"]) for r in rows} == {
        ("Tune", "Short", "violin")
    }


def test_groups_of_listeners(tmp_path):
    people = pd.DataFrame({"listener": ["p1", "p2", "p3"], "person": ["Zoë", "", ""]})
    path = saved(tmp_path / "g.csv", f"listener,tongue\n{ZOE[1]},German\nP2,GERMAN\np3,Thai\n")
    assert read_groups(path, people) == {"tongue": {"German": ["p1", "p2"], "Thai": ["p3"]}}
