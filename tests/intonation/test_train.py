import json

import numpy as np
import pytest

import synth
from synth.errors import SynthError
from synth.intonation import cross_validation
from synth.intonation.analysis import held_out_accuracy, judgements
from synth.intonation.measures import MEASURES
from synth.intonation.model import FEATURES, fit_alignment
from synth.intonation.ratings import read_ratings
from synth.intonation.stimuli import curves, pair_list
from synth.intonation.train import train_similarity
from synth.learn import regressors
from synth.tables import write_csv

HEADER = ["listener", "trial", "a", "b", "rating", "subset", "pair", "simulated"]


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    monkeypatch.setattr(regressors, "EPOCHS", 25)


def simulated_rows(listeners):
    """Listeners who follow the RMS difference, each on a scale of their own; <z> guesses."""
    rng = np.random.default_rng(0)
    for scale, name in enumerate(listeners, 1):
        for trial, pair in enumerate(pair_list(0, name)):
            a, b = curves([str(pair.a), str(pair.b)])
            rating = np.exp(-np.sqrt(np.mean((a - b) ** 2)) / 4) * (name != "<z>") + rng.normal(0, 0.08)
            yield [name, trial, str(pair.a), str(pair.b), scale * rating, pair.subset, pair.pair, True]


def test_a_studys_export_trains_a_model_that_the_command_uses(cli, tmp_path):
    write_csv(tmp_path / "r.csv", HEADER, simulated_rows(["p", "q", "<z>"]))
    result = cli(
        "train", "similarity", "r.csv", "--method", "interactions", "--seed", 1, "--jobs", 1, "--json"
    ).json
    assert (result["answers"], result["pairs"], result["folds"]) == (600, 440, 10)
    assert result["dropped"] == {"<z>": "inconsistent"}
    assert result["register"] is result["simulated"] is True
    assert result["performance"]["interactions"]["r"] > 0.85
    assert result["performance"]["alignment"]["r"] > 0.85
    accuracy = result["accuracy"]
    assert accuracy["interval"][0] < accuracy["r"] == result["performance"]["interactions"]["r"]
    assert accuracy["r"] < accuracy["interval"][1]
    assert result["r_with_identical"]["alignment"] > 0.9
    assert result["performance"]["network + previous answer"]["r"] > 0.7
    assert result["humans"]["post_hoc"].keys() >= {"human vs network", "human vs interactions"}
    model = json.loads((tmp_path / "similarity-model.json").read_text())
    assert (model["simulated"], len(model["features"])) == (True, 20)
    page = (tmp_path / "similarity-model.html").read_text()
    assert "simulated listeners" in page
    assert "&lt;z&gt;" in page
    assert "<z>" not in page
    run = cli(
        "similarity",
        "cubic(0 2 0 0)",
        "cubic(0 2 0 0)",
        "cubic(0 -2 0 0)",
        "--model",
        "similarity-model.json",
        "--json",
    )
    assert run.json[0]["similarity"] == 1 > run.json[1]["similarity"]
    assert "simulated" in run.json[0]["model"]
    assert "--force" in cli("train", "similarity", "r.csv").error

    def transposed(**options):
        return synth.similarity("cubic(0 2 0 0)", "cubic(5 2 0 0)", **options).similarity

    trained = {"model": "similarity-model.json"}
    assert transposed(**trained) == transposed(**trained, register=True) < 0.9
    assert transposed(**trained, register=False) == transposed() == pytest.approx(1, abs=1e-3)
    assert "different names" in cli("train", "similarity", "r.csv", "--report", "r.csv", "--force").error


def test_files_are_found_in_the_audio_folder_and_noise_is_not_learned(tmp_path):
    rng = np.random.default_rng(2)
    (tmp_path / "tunes").mkdir()
    for number in range(20):
        (tmp_path / f"tunes/{number}.txt").write_text(" ".join(map(str, rng.integers(55, 70, 6))))
    pairs = [(f"{a}.txt", f"{b}.txt", rng.uniform()) for a in range(20) for b in range(a)]
    rows = [("p", a, b, rating) for a, b, rating in pairs] + [("q", b, a, rating) for a, b, rating in pairs]
    write_csv(tmp_path / "r.csv", ["listener", "a", "b", "rating"], [*rows, ("once", "1.txt", "2.txt", 1)])
    result = train_similarity(
        tmp_path / "r.csv", audio=tmp_path / "tunes", out=tmp_path / "m.json", seed=0, jobs=1
    )
    assert (result.pairs, result.register, list(result.dropped)) == (190, False, ["once"])
    assert list(result.performance) == list(cross_validation.METHODS)
    # Had a pair's mirror image been in the training folds, the interactions would have learned it by heart.
    assert all(each.r < 0.25 for each in result.performance.values())


def test_identical_pairs_and_copies_earn_a_model_nothing(tmp_path):
    rng = np.random.default_rng(5)
    for number in range(20):
        pitches = rng.integers(55, 70, 6)
        for name, notes in ((number, pitches), (f"copy{number}", pitches), (f"up{number}", pitches + 2)):
            (tmp_path / f"{name}.txt").write_text(" ".join(map(str, notes)))
    pairs = [(a, b, rng.uniform(0, 0.5)) for a in range(20) for b in range(a)] + [(0, "up0", 0.25)]
    pairs += [(a, b, 1) for a in range(20) for b in (a, f"copy{a}")]
    rows = [(listener, f"{a}.txt", f"{b}.txt", rating) for listener in "pqrst" for a, b, rating in pairs]
    write_csv(tmp_path / "r.csv", ["listener", "a", "b", "rating"], rows)
    result = train_similarity(tmp_path / "r.csv", out=tmp_path / "m.json", seed=0, jobs=1)
    assert (result.pairs, result.differing_pairs, result.differing_answers) == (231, 191, 955)
    assert result.identical.counts == (200, 955)
    assert result.r_with_identical["alignment"] > 0.7
    for name, each in result.performance.items():
        assert max(each.r, each.pair_r) < 0.2 and each.well_rated_pairs == 191
        assert each.mae == result.humans.mean_error[name]
    assert max(map(abs, result.distances.r.values())) < 0.2
    assert result.distances.r_with_identical["contour_euclidean"] > 0.5


def test_written_melodies_are_grouped_by_the_targets_intervals(tmp_path):
    header = [
        "listener",
        "target_pitches",
        "target_durations",
        "query_pitches",
        "query_durations",
        "similarity_rating",
    ]
    rows = [[1, target, "0.5,1", "60,61", "1,1", 3] for target in ("60,62", "65,67", "60,63")]
    table = read_ratings(write_csv(tmp_path / "r.csv", header, rows))
    assert table.sources[table.a[0]].offsets.tolist() == [0.5, 1.5]
    first, second, third = table.groups(np.arange(3))
    assert first == second != third
    rows[1][2] = "0.5"
    with pytest.raises(SynthError, match="line 3: the target is not a melody"):
        read_ratings(write_csv(tmp_path / "bad.csv", header, rows))


def test_two_spellings_of_a_stimulus_are_one_contour(tmp_path):
    rows = [["p", "cubic(1.50 0 0 0)", "Cubic( +1.5  0 0 -0 )", 1]]
    table = read_ratings(write_csv(tmp_path / "r.csv", ["listener", "a", "b", "rating"], rows))
    assert list(table.sources) == ["cubic(1.5 0 0 0)"]


def test_no_distance_can_make_a_pair_more_alike():
    x = np.random.default_rng(3).uniform(size=(5000, len(FEATURES)))
    x[:, 2] = 0
    fitted = fit_alignment(x, 1 / (1 + np.exp(3 * x[:, 0] - x[:, 1] - 1)))
    weights = fitted.estimator.weights / fitted.scaler.scale
    assert weights[0] == pytest.approx(-3, abs=0.5)
    assert weights.max() == weights[2] == 0


def test_a_fold_is_predicted_without_its_own_answers():
    rng = np.random.default_rng(4)
    measures, ratings, folds = rng.uniform(size=(60, len(MEASURES))), rng.uniform(size=60), np.arange(60) % 3
    runs = [
        cross_validation.cross_validate(
            cross_validation.METHODS,
            measures,
            judgements(["p"] * 60, range(60), range(60), y, scale=False),
            folds,
            seed=0,
        )
        for y in (ratings, np.where(folds == 0, 1, ratings))
    ]
    for method in cross_validation.METHODS:
        before, after = (run[method].rating for run in runs)
        assert (before == after)[folds == 0].all()
        assert (before != after).any()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("p,cubic(0 0 0 0),cubic(0 1 0 0),1\np,cubic(0 0 0 0),cubic(0 2 0 0),0\n", "needs 30 or more"),
        ("p,a.wav,b.wav,1\np,a.wav,c.wav,1\n", "do not vary"),
        ("p,a.wav,b.wav,\n", "line 2: rating has no value"),
    ],
)
def test_too_little_is_refused(tmp_path, rows, cause):
    (tmp_path / "r.csv").write_text("listener,a,b,rating\n" + rows)
    with pytest.raises(SynthError, match=cause):
        train_similarity(tmp_path / "r.csv", out=tmp_path / "m.json")
    assert [path.name for path in tmp_path.iterdir()] == ["r.csv"]


@pytest.mark.parametrize(("listeners", "shared"), [(1, True), (12, True), (12, False)])
def test_the_interval_of_the_accuracy_holds_the_true_correlation(listeners, shared):
    """Pairs have quirks that the model misses, and listeners follow it more or less closely."""
    rng, held, spread = np.random.default_rng(0), [], 0.4 * (listeners > 1)
    listener = np.arange(listeners).repeat(60)
    pair = np.tile(np.arange(60), listeners) if shared else np.arange(60 * listeners)
    true = 1 / np.sqrt(1 + spread**2 + 0.5**2 + 0.7**2)
    for _ in range(200):
        predicted, quirk = rng.normal(size=(2, pair.max() + 1))[:, pair]
        answered = predicted * rng.normal(1, spread, listeners)[listener] + 0.5 * quirk
        answered += rng.normal(0, 0.7, len(pair))
        low, high = held_out_accuracy(predicted, answered, listener=listener, group=pair).interval
        held.append(low < true < high)
    assert 0.9 <= np.mean(held) <= 0.99
