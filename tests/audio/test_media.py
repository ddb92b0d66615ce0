"""Files as phones, browsers and cameras write them, against the samples that were encoded."""

import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile

from synth.audio.inputs import read_sound
from synth.audio.sound import read_blocks, sound_info
from synth.errors import SynthError

RATE = 48000
TIME = np.arange(6 * RATE + 123)[:, None] / RATE
SWEEPS = 0.4 * np.sin(2 * np.pi * ([200, 900] * TIME + [60, -40] * TIME**2))

# A name, its codec, the container's options, and the samples of delay that it cannot state.
KINDS = {
    "phone.m4a": ("aac", {"movflags": "faststart"}, 0),
    "lossless.m4a": ("alac", {}, 0),
    "browser.webm": ("libopus", {"live": "1"}, 0),
    "browser.mp4": ("aac", {"movflags": "empty_moov", "frag_duration": "1000000"}, 1024),
    "opus.mp4": ("libopus", {}, 0),
    "stream.aac": ("aac", {}, 1024),
    "talk.mp3": ("libmp3lame", {}, 0),
    "video.mp4": ("aac", {"movflags": "faststart"}, 0),
    "video.mkv": ("libopus", {}, 0),
}


def encoded(path, codec, options=None, *, start=0, gap=0, tracks=1, cover=False):
    with av.open(str(path), "w", options=options or {}) as container:
        # AAC may put random noise in place of a band, and that differs after a seek.
        settings = {"b": "128000"} | ({"aac_pns": "0", "aac_coder": "fast"} if codec == "aac" else {})
        streams = [container.add_stream(codec, RATE, options=settings) for _ in range(tracks)]
        if cover:
            still = container.add_stream("png", width=32, height=32)
            still.pix_fmt, still.disposition = "rgb24", av.stream.Disposition.attached_pic
            container.mux([*still.encode(av.VideoFrame(32, 32, "rgb24")), *still.encode()])
        if path.stem == "video":
            video = container.add_stream("mpeg4", 5, width=32, height=32)
            for index in range(35):
                picture = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")
                picture.pts = index
                container.mux(video.encode(picture))
            container.mux(video.encode())
        for stream in streams:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(SWEEPS.T, np.float32), "fltp", "stereo")
            frame.rate, frame.pts, frame.time_base = RATE, start, Fraction(1, RATE)
            for packet in [*stream.encode(frame), *stream.encode()]:
                if packet.pts >= 2 * RATE:
                    packet.pts = packet.dts = packet.pts + gap
                container.mux(packet)
    return path


@pytest.fixture(scope="module", params=KINDS)
def recording(request, tmp_path_factory):
    return encoded(tmp_path_factory.mktemp("é: ") / request.param, *KINDS[request.param][:2])


def lag(samples, place=RATE):
    """How much later than in the original a stretch comes."""
    size = 1 << 20
    spectra = np.fft.rfft(samples[:, 0], size) * np.fft.rfft(SWEEPS[place:][: RATE // 2, 0], size).conj()
    return np.fft.irfft(spectra).argmax() - place


def test_each_sample_is_in_its_place(recording):
    sound, delay = read_sound(recording), KINDS[recording.name][2]
    assert (sound.rate, sound.channels, sound_info(recording).frames) == (RATE, 2, len(sound.samples))
    assert lag(sound.samples) == delay
    assert (sound.samples[delay:][: len(SWEEPS)] - SWEEPS).std() < 0.02
    assert delay or len(sound.samples) == len(SWEEPS)


def test_blocks_and_seeks_give_the_same_samples(recording):
    whole = read_sound(recording).samples
    blocks = [block.samples for _, block in read_blocks(recording, block_s=0.37)]
    np.testing.assert_array_equal(np.concatenate(blocks), whole)
    for start in (7, 2 * RATE, 5 * RATE + 4001, len(whole) - 5, len(whole)):
        part = read_sound(recording, start_s=start / RATE, duration_s=0.1).samples
        np.testing.assert_allclose(part, whole[start:][: RATE // 10], atol=1e-4)


@pytest.mark.parametrize("share", [0.31, 0.62, 0.97])
def test_a_cut_or_a_hole_is_refused(recording, tmp_path, share, capfd):
    data = recording.read_bytes()
    place, path = int(share * len(data)), tmp_path / recording.name
    holed = data[: place // 2] + bytes(3000) + data[place // 2 + 3000 :]
    # Zeros within one of ALAC's long packets are valid, as they are in a WAV file.
    for damaged in [data[:place]] if recording.stem == "lossless" else [data[:place], holed]:
        path.write_bytes(damaged)
        with pytest.raises(SynthError, match="cut short or damaged"):
            read_sound(path)
    assert not capfd.readouterr().err


def test_matroska_states_the_delay_of_aac(tmp_path):
    assert lag(read_sound(encoded(tmp_path / "a.mka", "aac")).samples) == 0


def test_sound_that_starts_late_or_drops_out_keeps_its_time(tmp_path):
    late = read_sound(encoded(tmp_path / "video.mov", "pcm_s16le", start=RATE // 2)).samples
    assert lag(late) == RATE // 2
    path = encoded(tmp_path / "a.webm", "libopus", gap=RATE)
    broken = read_sound(path).samples
    assert lag(broken) == 0
    assert lag(broken, 4 * RATE) == pytest.approx(RATE, abs=RATE / 1000)  # WebM counts in milliseconds.
    assert not broken[round(2.1 * RATE) : 3 * RATE].any()
    np.testing.assert_allclose(read_sound(path, start_s=6.5).samples, broken[round(6.5 * RATE) :], atol=1e-4)


def test_a_cover_is_not_taken_for_a_video(tmp_path):
    assert lag(read_sound(encoded(tmp_path / "a.mp3", "libmp3lame", cover=True)).samples) == 0


def test_a_lost_fragment_is_not_taken_for_the_end(tmp_path):
    path = encoded(tmp_path / "a.mp4", *KINDS["browser.mp4"][:2])
    data = path.read_bytes()
    place = data.index(b"moof", len(data) // 2) - 4
    path.write_bytes(data[:place] + bytes(8) + data[place + 8 :])
    with pytest.raises(SynthError, match="cut short or damaged"):
        read_sound(path)


def test_a_second_track_or_none_is_mentioned(tmp_path, caplog):
    read_sound(encoded(tmp_path / "a.mka", "libopus", tracks=2))
    assert "2 sound tracks" in caplog.text
    with pytest.raises(SynthError, match="has no sound track"):
        read_sound(encoded(tmp_path / "video.mp4", "aac", tracks=0))


def test_a_playlist_is_not_followed(tmp_path):
    encoded(tmp_path / "b.mp3", "libmp3lame")
    (tmp_path / "a.m4a").write_text("ffconcat version 1.0\nfile b.mp3\n")
    with pytest.raises(SynthError, match="cannot be read"):
        read_sound(tmp_path / "a.m4a")


def test_wav_and_flac_do_without_pyav(tmp_path):
    for name in ("a.wav", "a.flac"):
        soundfile.write(tmp_path / name, SWEEPS[:99], RATE)
    script = "import synth, sys; [*map(synth.read_sound, sys.argv[1:])]; assert 'av' not in sys.modules"
    subprocess.run([sys.executable, "-c", script, *tmp_path.iterdir()], check=True)
