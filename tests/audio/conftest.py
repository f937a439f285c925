from fractions import Fraction

import av
import numpy as np
import pytest

from anonkit import read_audio


@pytest.fixture
def encode(tmp_path, sample_path):
    """Encode the sample with FFmpeg, or else `tracks`, each shaped (channel, time).

    `clock` maps seconds of audio to their timestamp, and `default` is the index of a track to flag.
    """

    def encode(
        name, codec, rate, *, tracks=None, layout="mono", default=None, clock=None, format=None,
        **options,
    ):  # fmt: skip
        tracks = tracks or [read_audio(sample_path, rate)[None]]
        step = rate // 50 if clock else tracks[0].shape[1]
        with av.open(tmp_path / name, "w", format, container_options=options) as container:
            streams = [container.add_stream(codec, rate, layout=layout) for _ in tracks]
            for stream in streams:
                stream.cctx.bit_rate = 96000
            if default is not None:
                streams[default].disposition = av.stream.Disposition.default
            for stream, samples in zip(streams, tracks, strict=True):
                for at in range(0, samples.shape[1], step):
                    packed = np.ascontiguousarray(samples[:, at : at + step].T, "f").reshape(1, -1)
                    frame = av.AudioFrame.from_ndarray(packed, "flt", layout)
                    frame.rate, frame.time_base = rate, Fraction(1, rate)
                    frame.pts = round(clock(at / rate) * rate) if clock else at
                    container.mux(stream.encode(frame))
                container.mux(stream.encode(None))
        return tmp_path / name

    return encode
