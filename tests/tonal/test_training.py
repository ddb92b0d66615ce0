import numpy as np
import pytest

from experiments.tonal.corpus import overlapping
from experiments.tonal.examples import as_written
from synth import tonal
from synth.melody import Melody
from synth.tonal.network import shipped_weights
from tests.tonal.test_model import tune


def test_overlap_is_found_in_any_key_and_inside_a_longer_tune():
    random = np.random.default_rng(0)
    test, other = random.integers(50, 80, 30), random.integers(50, 80, 400)
    tunes = [test + 5, np.concatenate([other, test - 2]), test[:15], other]
    found = overlapping([Melody.isochronous(pitches) for pitches in tunes], [Melody.isochronous(test)])
    assert found == [True, True, True, False]


def test_numpy_predicts_as_the_network_that_was_trained():
    torch = pytest.importorskip("torch")
    from experiments.tonal.network import Network
    from experiments.tonal.train import batch_of, parser

    settings = parser().parse_args(["corpus", "out"])
    network = Network(settings.units, settings.layers, settings.hidden, 0)
    weights = {**shipped_weights(), "rise": np.array([0, 1], np.float32)}
    network.load_state_dict({name: torch.from_numpy(weights[name].T) for name in network.state_dict()})
    pitches, onsets, durations = tune(257)
    cues, _, _ = batch_of([as_written(Melody(onsets, durations, pitches))])
    with torch.no_grad():
        leaps, ratios = (logits[0].log_softmax(-1).numpy() for logits in network(cues))
    ours = tonal.start(weights=weights).forecasts(pitches, onsets, durations)
    np.testing.assert_allclose(ours.leaps[0, 1:-1], leaps, atol=1e-3)
    np.testing.assert_allclose(ours.ratios[0, 2:-1], ratios[1:], atol=1e-3)
