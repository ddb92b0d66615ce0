"""The shipped NumPy model against the PyTorch one: ``pytest experiments/tonal``, with PyTorch installed."""

import numpy as np
import torch

from experiments.tonal.examples import as_written
from experiments.tonal.network import Network
from experiments.tonal.train import batch_of, parser
from synth import tonal
from synth.melody import Melody
from synth.tonal.network import shipped_weights
from tests.tonal.test_model import tune


def test_numpy_predicts_as_the_network_that_was_trained() -> None:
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
