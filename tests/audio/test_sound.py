import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from synth.audio.inputs import read_sound, write_sound
from synth.audio.sound import Sound, read_blocks, sound_bytes, sound_info
from synth.errors import SynthError

RATE = 16000
TIME = np.arange(3 * RATE) / RATE
TONES = 0.4 * np.sin(2 * np.pi * TIME[:, None] * [440, 660])
NOISE = np.random.default_rng(0).normal(0, 0.1, (5 * RATE, 2))


def saved(folder, name, samples=TONES, rate=RATE, **options):
    soundfile.write(folder / name, samples, rate, **options)
    return folder / name


@pytest.mark.parametrize(
    ("suffix", "subtype", "error"),
    [
        *[("wav", subtype, 1e-4) for subtype in ("PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")],
        *[("wav", subtype, 0.01) for subtype in ("PCM_U8", "ULAW")],
        *[(suffix, None, 1e-4) for suffix in ("flac", "aiff", "w64", "rf64")],
        *[("ogg", "VORBIS", 0.02), ("ogg", "OPUS", 0.05), ("mp3", None, 0.02)],
    ],
)
def test_formats_keep_their_channels_whole_in_blocks_and_in_part(tmp_path, suffix, subtype, error):
    path = saved(tmp_path, f"é tone.{suffix}", subtype=subtype)
    sound = read_sound(path)
    assert (sound.rate, sound.channels, sound.duration, sound_info(path).duration) == (RATE, 2, 3, 3)
    assert (sound.samples - TONES).std() < error
    blocks = [block.samples for _, block in read_blocks(path, block_s=0.37)]
    np.testing.assert_allclose(np.concatenate(blocks), sound.samples, atol=1e-6)
    part = read_sound(path, start_s=1, duration_s=0.5).samples
    assert (part - TONES[RATE : RATE + RATE // 2]).std() < error


def test_blocks_end_with_the_file(tmp_path):
    path = saved(tmp_path, "a.wav", NOISE, subtype="DOUBLE")
    blocks = list(read_blocks(path, block_s=2))
    assert [(start, block.duration) for start, block in blocks] == [(0, 2), (2, 2), (4, 1)]
    np.testing.assert_array_equal(blocks[1][1].samples, NOISE[2 * RATE : 4 * RATE])
    assert read_sound(path, start_s=9).samples.shape == (0, 2)


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "mp3", "aiff", "w64", "rf64", "au", "caf"])
def test_a_truncated_file_is_refused(tmp_path, suffix, capfd):
    path = saved(tmp_path, f"a.{suffix}", NOISE)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    for read in (read_sound, lambda path: list(read_blocks(path, block_s=1))):
        with pytest.raises(SynthError, match=rf"a\.{suffix}: is cut short"):
            read(path)
    assert not capfd.readouterr().err


def test_an_mp3_with_a_hole_is_refused_even_without_a_length_tag(tmp_path, capfd):
    path = saved(tmp_path, "a.mp3", NOISE, 48000, bitrate_mode="CONSTANT", compression_level=0.5)
    data = path.read_bytes()
    data = data[data.index(b"\xff\xfb", 200) :]
    path.write_bytes(data)
    assert len(read_sound(path).samples) >= len(NOISE)
    path.write_bytes(data[:9000] + bytes(700) + data[9700:])
    with pytest.raises(SynthError, match="cut short or damaged"):
        read_sound(path)
    assert not capfd.readouterr().err


@pytest.mark.parametrize("suffix", ["ogg", "mp3"])
def test_two_files_joined_are_not_read_as_the_first_alone(tmp_path, suffix):
    path = saved(tmp_path, f"a.{suffix}", NOISE)
    path.write_bytes(path.read_bytes() + saved(tmp_path, f"b.{suffix}", np.tile(NOISE, (4, 1))).read_bytes())
    if suffix == "mp3":
        assert read_sound(path).duration == pytest.approx(25, abs=0.3)
    else:
        with pytest.raises(SynthError, match="ffmpeg -i"):
            read_sound(path)


def untagged_mp3(folder, samples):
    path = saved(folder, "a.mp3", samples, 44100)
    data = path.read_bytes()
    path.write_bytes(data[data.index(b"\xff\xfb", 200) :])
    return path


def test_an_mp3_without_a_length_tag_is_read_whole(tmp_path):
    silence = np.zeros((10 * 44100, 2))
    assert read_sound(untagged_mp3(tmp_path, np.vstack([silence, NOISE]))).duration > 11.8
    assert read_sound(untagged_mp3(tmp_path, np.vstack([NOISE, silence]))).duration > 11.8


def test_tags_around_an_mp3_change_nothing(tmp_path):
    path = saved(tmp_path, "a.mp3")
    plain, data = read_sound(path).samples, b"ID3\3\0\0\0\0\2\0" + bytes(256) + path.read_bytes()
    path.write_bytes(data + b"TAG" + bytes(125))
    np.testing.assert_array_equal(read_sound(path).samples, plain)
    path.write_bytes(data + b"APETAGEX" + bytes(500))
    np.testing.assert_array_equal(read_sound(path).samples[: len(plain)], plain)
    path.write_bytes(data[: len(data) // 2])
    with pytest.raises(SynthError, match="cut short"):
        read_sound(path)


def patched(path, changes):
    data = bytearray(path.read_bytes())
    for place, value in changes.items():
        data[place : place + len(value)] = value
    path.write_bytes(data)
    return path


def test_files_written_to_a_pipe_are_read_whole(tmp_path):
    wav = patched(saved(tmp_path, "a.wav"), {4: b"\xff" * 4, 40: b"\xff" * 4})
    flac = patched(saved(tmp_path, "a.flac"), {22: bytes(4)})
    assert read_sound(wav).duration == read_sound(flac).duration == sound_info(flac).duration == 3


def test_a_recording_that_was_never_closed_is_not_taken_for_silence(tmp_path):
    with pytest.raises(SynthError, match="states a wrong length"):
        read_sound(patched(saved(tmp_path, "a.wav"), {4: bytes(4), 40: bytes(4)}))


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_sample_that_is_no_number_is_located(tmp_path, value):
    samples = TONES.copy()
    samples[2 * RATE, 1] = value
    with pytest.raises(SynthError, match=r"NaN or infinite sample at 2\.000 s"):
        list(read_blocks(saved(tmp_path, "a.wav", samples, subtype="FLOAT"), block_s=0.7))


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("my talk.m4a", b"\0\0\0 ftypM4A " + bytes(99), r"is cut short.*ffmpeg -i '.*my talk\.m4a'"),
        ("a.wav", b"some text" * 9, "a format that cannot be read"),
        ("a.wav", b"", "is empty"),
        ("a.wav", None, "No such file"),
    ],
)
def test_unreadable_files_are_named_with_a_cure(tmp_path, name, data, message):
    if data is not None:
        (tmp_path / name).write_bytes(data)
    with pytest.raises(SynthError, match=message):
        read_sound(tmp_path / name)


def test_a_file_past_the_limit_is_refused_whole_but_read_in_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("synth.audio.sound.MAX_SAMPLES", 2 * RATE)
    path = saved(tmp_path, "a.wav")
    with pytest.raises(SynthError, match="is longer than"):
        read_sound(path)
    assert len(list(read_blocks(path, block_s=1))) == 3


@given(st.sampled_from([".wav", ".flac"]), st.integers(0, 120), st.binary(min_size=1, max_size=4))
def test_a_damaged_header_gives_sound_or_one_line(tmp_path_factory, suffix, place, junk):
    path = tmp_path_factory.getbasetemp() / f"damaged{suffix}"
    path.write_bytes(sound_bytes(Sound(TONES[:2000], RATE), suffix))
    try:
        assert np.isfinite(read_sound(patched(path, {place: junk})).samples).all()
    except SynthError as error:
        assert str(error).startswith(str(path))


@pytest.mark.parametrize("name", ["a.wav", "a.FLAC"])
def test_writing_is_exact_to_half_a_step_and_replaces_nothing(tmp_path, name):
    path = write_sound(tmp_path / name, Sound(TONES, RATE))
    assert np.abs(soundfile.read(path)[0] - TONES).max() <= 2**-16
    assert path.read_bytes() == sound_bytes(Sound(TONES, RATE), path.suffix)
    with pytest.raises(SynthError, match="exists"):
        write_sound(path, Sound(NOISE, RATE))


@pytest.mark.parametrize(
    ("name", "gain", "message"), [("a.mp3", 1, "WAV or FLAC"), ("a.wav", 3, "clip"), ("a.wav", np.nan, "nan")]
)
def test_lossy_or_clipped_output_is_refused(tmp_path, name, gain, message):
    with pytest.raises(SynthError, match=message):
        write_sound(tmp_path / name, Sound(gain * TONES, RATE))
    assert not list(tmp_path.iterdir())
