import json

import numpy as np
import pytest

from synth.errors import SynthError
from synth.learn.models import TrainedModel, load_model, reference_quantiles, save_model
from synth.learn.predictors import Linear, Predictor, Scaler

LINE = Predictor(
    features=["a", "b"],
    scaler=Scaler(mean=[1, 10], scale=[2, 5]),
    estimator=Linear(weights=[3, -1], intercept=0.5),
)


def model(**changes):
    return TrainedModel(**{"task": "illusion", "fitted_on": "two numbers", "predictors": [LINE]} | changes)


def test_a_linear_model_by_hand():
    rows = [{"b": 20, "a": 5}, {"a": 3, "b": float("nan")}, {"a": None}]
    assert model().predict(rows).tolist() == [4.5, 3.5, 0.5]
    assert {name: share.tolist() for name, share in model().contributions(rows).items()} == {
        "a": [6, 3, 0],
        "b": [-2, 0, 0],
    }
    assert model().predict([]).shape == model().contributions([])["a"].shape == (0,)


def test_an_ensemble_averages_members_with_their_own_features():
    other = Predictor(features=["c"], scaler=Scaler(mean=[0], scale=[1]), estimator=Linear(weights=[1]))
    both = model(predictors=[LINE, other])
    assert both.features == ("a", "b", "c")
    assert both.predict([{"a": 5, "b": 20, "c": 1.5}]).tolist() == [3]


def test_percentiles():
    ranked = model(reference=reference_quantiles(np.array([0.5, 3.5, 3.5, 3.5, 6.5]), 5))
    rows = [{"a": value} for value in (-9, 2, 3, 99)]
    assert ranked.predict(rows) == pytest.approx([0, 0.125, 0.5, 1])


def test_the_scaler_skips_undefined_values_and_survives_constants():
    x = np.array([[1, 0.1, np.nan], [3, 0.1, np.nan], [np.nan, 0.1, np.nan]])
    assert Scaler.fit(x)(x) == pytest.approx(np.array([[-1, 0, 0], [1, 0, 0], [0, 0, 0]]))
    assert Scaler.fit(x, limit=3)(np.array([[99.0, 0.1, 0]]))[0, 0] == 3


def test_a_file_keeps_everything(tmp_path):
    before = model(simulated=True, details={"auc": np.float64(0.7), "r": float("nan")}, reference=[0, 9])
    after = load_model(save_model(tmp_path / "m.json", before), tasks=["illusion"], features=["a", "b"])
    assert after.to_dict() == before.to_dict()
    assert after.details == {"auc": 0.7, "r": None}
    assert after.predict([{"a": 5, "b": 20}]).tolist() == [0.5]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data.update(version=3), "version 3"),
        (lambda data: data.pop("format"), "not a synth model"),
        (lambda data: data.update(task="similarity"), "a model of similarity"),
        (lambda data: data.pop("fitted_on"), "fitted_on"),
        (lambda data: data.update(reference=[2, 1]), "rising"),
        (lambda data: data["predictors"][0].update(features=["a", "z"]), "unknown feature 'z'"),
        (lambda data: data["predictors"][0]["estimator"].update(weights=[1]), "sizes"),
        (lambda data: data["predictors"][0]["estimator"].update(weights=[1, None]), "numbers"),
        (lambda data: data["predictors"][0]["estimator"].update(weights=[1, [2]]), "damaged"),
        (lambda data: data["predictors"][0]["scaler"].update(scale=[1, 0]), "positive"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, damage, message):
    data = model().to_dict()
    damage(data)
    (tmp_path / "m.json").write_text(json.dumps(data))
    with pytest.raises(SynthError, match=message):
        load_model(tmp_path / "m.json", tasks=["illusion"], features=["a", "b"])
