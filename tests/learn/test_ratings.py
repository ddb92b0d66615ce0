import numpy as np
import pytest

from synth.errors import SynthError
from synth.learn.ratings import aggregate, is_simulated, unambiguous, unit_ratings
from synth.tables import read_table


@pytest.fixture
def table(tmp_path):
    def read(text):
        (tmp_path / "r.csv").write_text(text)
        return read_table(tmp_path / "r.csv", columns=["file", "rating"])

    return read


@pytest.mark.parametrize(("aggregation", "expected"), [("mean", 0.36), ("median", 0.2), ("top-three", 0.6)])
def test_aggregation_by_hand(aggregation, expected):
    found = aggregate(["a"] * 5, list("pqrst"), [0, 1, 0, 0.2, 0.6], aggregation=aggregation)
    assert found.ratings.tolist() == [expected]


def test_a_listener_counts_once_and_an_empty_rating_not_at_all():
    found = aggregate(["c10", "c10", "c10", "c2", "c3"], list("ppqpp"), [1, 0.5, 0.25, 0.1, np.nan])
    assert (found.names, found.listeners.tolist(), found.ratings.tolist()) == (
        ["c2", "c10"],
        [1, 2],
        [0.1, 0.5],
    )


def test_the_ambiguous_share_is_the_nearest_to_the_threshold():
    ratings = np.arange(10) / 10
    assert ratings[~unambiguous(ratings, 0.36)].tolist() == [0.3, 0.4, 0.5]
    assert unambiguous(ratings, 0.36, 0).all()
    assert unambiguous(np.array([0.0, 0, 0, 1, 1]), 0.36).all()


def test_another_scale_must_be_named(table):
    likert = table("file,rating\na,1\nb,4\nc,7\n")
    assert unit_ratings(likert, (1, 7)).tolist() == [0, 0.5, 1]
    with pytest.raises(SynthError, match=r"line 3: the rating 4 .* `scale`"):
        unit_ratings(likert)
    with pytest.raises(SynthError, match="lowest value, then its highest"):
        unit_ratings(likert, (7, 1))


def test_practice_and_empty_rows_are_skipped(table, caplog):
    found = unit_ratings(table("file;rating;practice\na;0,5;FALSE\nb;1;TRUE\nc;;FALSE\n"))
    np.testing.assert_equal(found, [0.5, np.nan, np.nan])
    assert "skipped 1" in caplog.text


def test_simulated_ratings_are_recognised_and_never_mixed(table):
    assert is_simulated(table("file,rating,simulated\na,1,True\n"))
    assert not is_simulated(table("file,rating\na,1\n"))
    with pytest.raises(SynthError, match="line 3: mixes"):
        is_simulated(table("file,rating,simulated\na,1,True\nb,1,False\n"))
    with pytest.raises(SynthError, match="true or false"):
        is_simulated(table("file,rating,simulated\na,1,WAHR\n"))
