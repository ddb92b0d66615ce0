"""The models that come with synth."""

import pytest

from synth.learn.models import SHIPPED, load_model


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.json")), ids=lambda path: path.stem)
def test_a_shipped_model_does_not_ask_to_be_trained_again(path, caplog):
    load_model(path)
    assert caplog.messages == []
