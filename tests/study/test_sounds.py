"""What a browser gets is the stimulus, sample for sample, and its size tells nothing."""

from contextlib import closing

import numpy as np
import pytest
import soundfile

from experiments.study_rig import samples_of, tone_set
from synth import new_study
from synth.audio.sound import Sound, sound_bytes
from synth.study.checks import Attempt
from synth.study.definition import design, load_study
from synth.study.sounds import media_type, padded


def sounds_of(folder):
    study = load_study(folder)
    return study.task.sounds(study, design(study)["audio"])


@pytest.mark.parametrize("subtype", ["PCM_16", "FLOAT"])
def test_every_version_of_a_melody_has_one_size_and_its_own_samples(tmp_path, subtype):
    stimuli, rng, written = tone_set(tmp_path / "set", suffix=".wav"), np.random.default_rng(1), {}
    for path in sorted(stimuli.glob("*.wav")):
        # One condition and one ear are much harder to compress.
        written[path.name] = rng.integers(0, [900 if "short" in path.name else 9, 3], (36000, 2)) / 2**15
        with soundfile.SoundFile(path, "w", 8000, 2, subtype) as file:
            file.comment = "secret"
            file.write(written[path.name])
    sounds = sounds_of(new_study("dichotic", tmp_path / "study", stimuli=stimuli).folder)
    sizes = {"tune0": set(), "tune1": set()}
    for name, samples in written.items():
        for swapped in (False, True):
            sent = sounds.of_trial({"file": name, "channels_swapped": swapped}, 0)
            assert np.array_equal(samples_of(sent)[0], samples[:, ::-1] if swapped else samples)
            assert media_type(sent) == "audio/flac" and len(sent) < samples.size and b"secret" not in sent
            sizes[name[:5]].add(len(sent))
    assert [len(found) for found in sizes.values()] == [1, 1]
    sides = {sounds.of_check(1, Attempt("sides", 1), item) for item in range(6)}
    assert len(sides) == 2 and len(set(map(len, sides))) == 1


@pytest.mark.parametrize("size", [5000, 2**24 - 1, 2**24 + 5000])
def test_padding_gives_one_length_and_keeps_the_sound(size):
    signals = [np.zeros(1000), np.random.default_rng(1).integers(-999, 999, 1000) / 2**15]
    files = [padded(sound_bytes(Sound(signal, 8000), ".flac"), size) for signal in signals]
    assert size <= len(files[0]) == len(files[1]) <= size + 8
    for file, signal in zip(files, signals, strict=True):
        assert np.array_equal(samples_of(file)[0][:, 0], signal)


@pytest.mark.parametrize(("rate", "kind"), [(65535, "flac"), (88200, "flac"), (70001, "wav")])
def test_a_rate_that_flac_cannot_hold_is_still_played(tmp_path, rate, kind):
    samples = np.random.default_rng(1).integers(-999, 999, (rate // 2, 1)) / 2**15
    (tmp_path / "clips").mkdir()
    soundfile.write(tmp_path / "clips/a.wav", samples, rate)
    folder = new_study("illusion", tmp_path / "study", stimuli=tmp_path / "clips").folder
    sent = sounds_of(folder).of_trial({"file": "a.wav"}, 0)
    assert media_type(sent) == f"audio/{kind}"
    assert samples_of(sent)[1] == rate and np.array_equal(samples_of(sent)[0], samples)


def test_an_intonation_pair_has_one_size_whether_or_not_it_is_identical(tmp_path):
    with closing(sounds_of(new_study("intonation", tmp_path / "study").folder)) as sounds:
        pair = {"a": "cubic(0 0 0 0)", "b": "cubic(7 3 -3 2)"}
        first, second = (sounds.of_trial(pair, part) for part in (0, 1))
    assert first != second and len(first) == len(second) < len(samples_of(first)[0]) / 2
