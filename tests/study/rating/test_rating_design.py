from collections import Counter

import httpx
import numpy as np
import pandas as pd
import pytest

import synth
from experiments.study_rig import Visitor, crossed_set, edit, samples_of, serving, tone_set
from synth.study.definition import load_study
from synth.study.plans import plan

CELLS = {"target_surprisal": [2, 2.8], "target_entropy": [1.7, 2.4]}


def made(tmp_path, stimuli, **settings):
    folder = synth.new_study("rating", tmp_path / "study", stimuli=stimuli, seed=1).folder
    edit(folder, **settings)
    return folder


def planned(folder, listeners):
    study = load_study(folder)
    groups = study.conditions
    trials = pd.DataFrame(
        trial | {"listener": number}
        for number in range(listeners)
        for trial in plan(study, number + 1, groups[number % len(groups)], number // len(groups))
    )
    return trials, trials[~trials["practice"] & ~trials["catch"]]


def change_manifest(folder, change):
    change(pd.read_csv(folder / "manifest.csv")).to_csv(folder / "manifest.csv", index=False)
    return folder


def test_the_default_is_a_latin_square_with_practice_and_catch_trials(tmp_path):
    trials, rated = planned(made(tmp_path, crossed_set(tmp_path / "set", 14, **CELLS)), 28)
    assert not trials.dropna(subset="melody").duplicated(["listener", "melody"]).any()
    assert set(rated.groupby(["listener", *CELLS]).size()) == {3}
    assert rated["file"].nunique() == 56 and set(rated["file"].value_counts()) == {6}
    for _, own in trials.groupby("listener"):
        assert own["practice"].tolist() == [True] * 2 + [False] * 15
        assert own["catch"].sum() == 3 and not (own["catch"] & own["catch"].shift(fill_value=False)).any()


def test_a_small_set_keeps_its_trials_and_evens_out_over_listeners(tmp_path):
    rated = planned(made(tmp_path, crossed_set(tmp_path / "set", 8, **CELLS)), 4)[1]
    assert set(rated.groupby("listener").size()) == set(rated.groupby([*CELLS]).size()) == {7}
    assert set(rated.groupby(["listener", *CELLS]).size()) == {1, 2}


def test_a_factor_between_listeners(tmp_path):
    stimuli = crossed_set(tmp_path / "set", 9, **CELLS)
    folder = made(tmp_path, stimuli, within=["target_surprisal"], between=["target_entropy"])
    assert load_study(folder).conditions == ["target_entropy=1.7", "target_entropy=2.4"]
    trials, rated = planned(folder, 36)
    assert set(trials.groupby("listener")["target_entropy"].nunique()) == {1}
    assert set(rated.groupby(["listener", "target_surprisal"]).size()) == {4}
    assert set(rated["file"].value_counts()) == {8}


def test_all_versions_are_kept_apart(tmp_path):
    folder = made(tmp_path, crossed_set(tmp_path / "set", 3, **CELLS), all_versions=True)
    for _, own in planned(folder, 20)[1].groupby("listener"):
        assert own["file"].nunique() == len(own) == 12 and (own["melody"] != own["melody"].shift()).all()


def test_sounds_with_one_version_are_dealt_evenly_from_each_condition(tmp_path):
    stimuli = crossed_set(tmp_path / "set", 6, condition=["sad", "Happy", "calm"])
    change_manifest(stimuli, lambda rows: rows.drop(columns="melody"))
    rated = planned(made(tmp_path, stimuli, melodies=6), 9)[1]
    assert set(rated.groupby(["listener", "condition"]).size()) == {2}
    assert set(rated["file"].value_counts()) == {3}


def test_a_dichotic_set_is_rated_by_condition_with_its_instruments_balanced(tmp_path):
    stimuli = tone_set(tmp_path / "set", melodies=9, seconds=0.2)
    change_manifest(stimuli, lambda rows: rows.assign(target_bits=rows.index // 2 % 2))
    folder = made(tmp_path, stimuli)
    assert load_study(folder).options.within == ["condition"]
    assert set(planned(folder, 8)[1].groupby(["listener", "condition", "synth_instrument"]).size()) == {2}


def test_loose_sounds_and_a_sound_for_practice(tmp_path):
    stimuli = crossed_set(tmp_path / "set", 6)
    (stimuli / "manifest.csv").unlink()
    folder = synth.new_study("rating", tmp_path / "s", stimuli=stimuli, demo=stimuli / "0.wav").folder
    trials, rated = planned(folder, 2)
    assert set(trials["file"][trials["practice"]]) == {"demonstration/0.wav"}
    assert Counter(rated["file"]) == {f"{number}.wav": 2 for number in range(1, 6)}


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"within": ["tempo"]}, "no column 'tempo'"),
        ({"between": ["target_entropy"]}, "comes twice"),
        ({"within": ["duration_s"]}, "duration_s has 1"),
        ({"melodies": 5}, "needs 6 melodies, and the manifest has 5"),
        ({"practice": ["x.wav"]}, "not in manifest.csv"),
        ({"name": "Trial"}, "another name"),
        ({"labels": ["one"]}, "a label for each end"),
    ],
)
def test_a_faulty_design_is_refused_in_one_line(tmp_path, settings, complaint):
    folder = made(tmp_path, crossed_set(tmp_path / "set", 5, **CELLS), **settings)
    with pytest.raises(synth.SynthError, match=f"study.toml: .*{complaint}"):
        load_study(folder)


def test_the_server_takes_only_answers_and_a_listener_who_cannot_count_is_left_out(tmp_path):
    folder = made(tmp_path, crossed_set(tmp_path / "set", 5, **CELLS))
    with serving(folder) as server, httpx.Client(base_url=server.url) as client:
        for error in (0, 1):
            visitor = Visitor(client).pass_checks()
            while visitor.step["step"] == "trial":
                path = f"trials/{(number := visitor.step['trial'])}"
                answer = {"answers": {"liking": number, "expectedness": 7}}
                wrong = [{"counted": 2}, {"answers": {"liking": 1}}, answer | {"values": [0.5] * 4}]
                if visitor.step["told"]["catch_trial"]:
                    samples, rate = samples_of(visitor.get(f"{path}/sounds/0").content)
                    loud = np.abs(samples).reshape(-1, rate // 10).mean(axis=1) > 1e-3
                    answer, wrong = {"counted": int(loud.sum()) // 3 + error}, [answer, {}]
                assert [visitor.put(path, **each).status_code for each in wrong] == [409] * len(wrong)
                visitor.put(path, **answer).raise_for_status()
    trials = pd.read_csv(synth.export_study(folder)["trials"])
    sounds = trials[~trials["catch"]]
    assert (sounds["liking"] == sounds["trial"]).all() and set(sounds["expectedness"]) == {7}
    analysis = synth.analyse_study(folder)
    assert analysis.tables["listeners"]["reason"].tolist() == ["", "missed too many catch trials"]
    assert any("with 4 trials" in finding for finding in analysis.findings)
    assert any("liking has no model" in finding for finding in analysis.findings)
    assert synth.analyse_study(folder, keep="p0002", force=True).tables["listeners"]["included"].all()
