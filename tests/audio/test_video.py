"""Videos with a flash and a beep that coincide, early and late in the file."""

from fractions import Fraction

import av
import numpy as np
import pytest

import anonkit
from anonkit import AnonkitError, Pipeline

RATE, FRAME, SECONDS = 48000, 1024, 4
FLASHES = [1.0, 3.0]


@pytest.fixture
def film(tmp_path):
    """Make a video. `clock` gives the timestamp of each frame of audio, or None to lose it."""

    def film(name, video="libx264", audio="aac", clock=lambda seconds: seconds, delay=0):
        rng = np.random.default_rng(0)
        with av.open(tmp_path / name, "w") as container:
            container.metadata.update(title="Jane Doe", location="+48.85+002.29/")
            picture = container.add_stream(video, 25, width=64, height=64)
            if video == "libx265":
                picture.cctx.options = {"x265-params": "log-level=none:pools=none"}
            picture.set_display_rotation(90)
            tracks = [container.add_stream(audio, RATE, layout="mono") for _ in range(2)]
            for stream in (picture, *tracks):
                stream.metadata.update(title="Jane Doe", handler_name="Jane Doe")
            packets = []
            for number in range(round(delay * 25), SECONDS * 25):
                image = np.full((64, 64, 3), 255 * (number / 25 in FLASHES), np.uint8)
                frame = av.VideoFrame.from_ndarray(image, "rgb24")
                frame.pts = number
                packets += picture.encode(frame)
            for at in range(0, SECONDS * RATE, FRAME):
                if (start := clock(at / RATE)) is None:
                    continue
                since = (start + np.arange(FRAME) / RATE)[:, None] - FLASHES
                beep = ((since >= 0) & (since < 0.1)).any(axis=1) * rng.normal(0, 0.2, FRAME)
                for track in tracks:
                    frame = av.AudioFrame.from_ndarray(beep[None].astype("f"), "flt", "mono")
                    frame.rate, frame.time_base = RATE, Fraction(1, RATE)
                    frame.pts = round(start * RATE)
                    packets += track.encode(frame)
            packets += [packet for each in (picture, *tracks) for packet in each.encode(None)]
            container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
        return tmp_path / name

    return film


@pytest.fixture
def hiss(make_method):
    return Pipeline(make_method(lambda x, rng: x * rng.choice([-1, 1], len(x))))


def images(path):
    with av.open(path) as container:
        return [
            (f.time, f.to_ndarray(format="gray"), f.rotation) for f in container.decode(video=0)
        ]


def lags(path):
    """Return by how many seconds each beep follows its flash, in a player."""
    with av.open(path) as container:
        times = np.concatenate(
            [
                frame.time + np.flatnonzero(np.abs(samples) > 0.05) / frame.rate
                for frame in container.decode(audio=0)
                for samples in [
                    frame.to_ndarray()[0] / (32768 if "s16" in frame.format.name else 1)
                ]
            ]
        )
    flashes = [time for time, image, _ in images(path) if image.mean() > 128]
    return times[np.diff(times, prepend=-9) > 0.5] - flashes


@pytest.mark.parametrize(
    ("source", "target", "codecs"),
    [
        ("a.mp4", "b.mp4", ("libx264", "aac")),
        ("a.mp4", "b.mkv", ("libx264", "aac")),
        ("a.mkv", "b.MP4", ("libx264", "flac")),
        ("a.mov", "b.mov", ("libx265", "pcm_s16le")),
        ("a.ts", "b.mp4", ("libx264", "aac")),
        ("a.avi", "b.mkv", ("mpeg4", "pcm_s16le")),
        ("a.webm", "b.webm", ("libvpx", "libopus")),
    ],
)
def test_the_picture_is_copied_in_sync_and_nothing_else(film, hiss, source, target, codecs):
    source = film(source, *codecs)
    output = anonkit.run(source, source.with_name(target), hiss).output
    np.testing.assert_allclose(lags(output), [0, 0], atol=0.012)
    for (_, old, turned), (_, new, still_turned) in zip(
        images(source), images(output), strict=True
    ):
        np.testing.assert_array_equal(old, new)
        assert turned == still_turned
    with av.open(output) as container:
        assert [stream.type for stream in container.streams] == ["video", "audio"]
    assert not any(trace in output.read_bytes() for trace in (b"Jane", b"48.85", b"loci"))


@pytest.mark.parametrize(
    "oddity",
    [
        {"clock": lambda t: t + 0.4},
        {"delay": 0.4},
        {"clock": lambda t: None if 1.5 < t < 2.2 else t},
        {"clock": lambda t: t * 1.015},
        {"clock": lambda t: t * 0.985},
    ],
    ids=["late audio", "late picture", "dropout", "slow clock", "fast clock"],
)
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_audio_stays_where_a_player_puts_it(film, hiss, name, oddity):
    source = film(name, **oddity)
    output = anonkit.run(source, source.with_stem("b"), hiss).output
    np.testing.assert_allclose(lags(output), [0, 0], atol=0.02)


def test_jittery_timestamps_cost_no_audio(film):
    rng = np.random.default_rng(1)
    source = film("a.mkv", audio="pcm_s16le", clock=lambda t: t and t + rng.uniform(-0.01, 0.01))
    assert len(anonkit.read_audio(source, RATE)) == -(-SECONDS * RATE // FRAME) * FRAME


def test_by_default_only_audio_comes_out(film, hiss, tmp_path):
    for output in (tmp_path / "out", tmp_path / "out.m4a"):
        with av.open(anonkit.run(film("a.mp4"), output, hiss).output) as container:
            assert [stream.type for stream in container.streams] == ["audio"]


def test_cover_art_is_no_picture(hiss, speech, tmp_path):
    with av.open(tmp_path / "a.flac", "w") as container:
        track = container.add_stream("flac", 16000, layout="mono")
        art = container.add_stream("png", 1, width=16, height=16, pix_fmt="rgb24")
        art.disposition = av.stream.Disposition.attached_pic
        frame = av.AudioFrame.from_ndarray(speech[None, :16000], "flt", "mono")
        frame.rate, frame.pts = 16000, 0
        container.mux(art.encode(av.VideoFrame(16, 16, "rgb24")) + art.encode(None))
        container.mux(track.encode(frame) + track.encode(None))
    with av.open(tmp_path / "a.flac") as container:
        assert container.streams.video
    with av.open(anonkit.run(tmp_path / "a.flac", tmp_path / "b.mkv", hiss).output) as container:
        assert not container.streams.video


def test_a_picture_that_does_not_fit_is_refused(film, hiss, tmp_path):
    source = film("a.mkv")
    with pytest.raises(AnonkitError, match=r"picture cannot be copied.*try \.mkv"):
        anonkit.run(source, tmp_path / "b.webm", hiss)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("name", ["a.mkv", "a.ts"])
def test_a_truncated_video_is_copied_as_far_as_it_goes(film, hiss, tmp_path, name):
    source = film(name)
    source.write_bytes(source.read_bytes()[: source.stat().st_size * 2 // 3])
    output = anonkit.run(source, tmp_path / "b.mkv", hiss).output
    np.testing.assert_allclose(lags(output)[0], 0, atol=0.012)


def test_a_camera_s_mxf_is_read(tmp_path, speech):
    with av.open(tmp_path / "a.mxf", "w") as container:
        video = container.add_stream("mpeg2video", 25, width=64, height=64)
        track = container.add_stream("pcm_s24le", RATE, layout="mono")
        for number in range(25):
            image = av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8), "rgb24")
            frame = av.AudioFrame.from_ndarray(
                speech[None, number * 1920 :][:, :1920], "flt", "mono"
            )
            image.pts, frame.pts, frame.rate = number, number * 1920, RATE
            container.mux(video.encode(image) + track.encode(frame))
        container.mux(video.encode(None) + track.encode(None))
    decoded = anonkit.read_audio(tmp_path / "a.mxf", RATE)
    np.testing.assert_allclose(decoded, speech[:RATE], atol=1e-4)
