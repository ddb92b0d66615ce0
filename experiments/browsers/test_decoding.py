"""Each browser decodes the FLAC that a study sends to the very samples that were written."""

from base64 import b64encode

import numpy as np
import pytest

from synth.audio.sound import Sound, sound_bytes
from synth.study.sounds import padded

DECODE = """
const [file, rate, done] = arguments;
const bytes = Uint8Array.from(atob(file), (letter) => letter.charCodeAt(0));
new OfflineAudioContext(1, 1, rate).decodeAudioData(bytes.buffer).then(
  (sound) => done(Array.from({ length: sound.numberOfChannels }, (_, n) => [...sound.getChannelData(n)])),
  (error) => done(`${error}`),
);
"""


@pytest.mark.parametrize(
    ("rate", "channels", "frames", "kind", "padding"),
    [
        (44100, 2, 44100, "noise", 0),
        (44100, 2, 20000, "noise", 2_000_000),
        (44100, 2, 8192, "noise", 100),
        (44100, 2, 8193, "noise", 100),
        (44100, 1, 43659, "noise", 1600),
        (44100, 2, 30000, "padded with silence", 100),
        (48000, 2, 30000, "silence", 100),
        (8000, 1, 800, "noise", 100),
        (11025, 1, 9000, "noise", 100),
        (24414, 2, 9000, "noise", 100),
        (88200, 2, 9000, "noise", 100),
        (96000, 2, 9000, "noise", 100),
    ],
)
def test_flac_is_sample_exact(driver, rate, channels, frames, kind, padding):
    steps = np.random.default_rng(1).integers(-(2**15), 2**15, (frames, channels)) * (kind != "silence")
    if kind == "padded with silence":
        steps[:9000] = steps[-9000:] = 0
    flac = sound_bytes(Sound(steps / 2**15, rate), ".flac")
    decoded = driver.execute_async_script(DECODE, b64encode(padded(flac, len(flac) + padding)).decode(), rate)
    assert not isinstance(decoded, str), decoded
    samples = np.transpose(decoded)
    assert samples.shape == steps.shape
    # A decoder may take full scale to be 32767 above zero.
    scales = [2**15, np.where(steps > 0, 2**15 - 1, 2**15)]
    assert min(np.abs(samples * scale - steps).max() for scale in scales) < 0.01
