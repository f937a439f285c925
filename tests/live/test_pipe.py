import os
import subprocess
import sys

import numpy as np
import pytest

import anonkit
from anonkit.audio.encode import to_pcm
from anonkit.live.pipe import run_pipe


@pytest.mark.parametrize("size", [1, 333, 10**6])
def test_reads_may_end_within_a_sample(make_streaming, speech, monkeypatch, tmp_path, size):
    pipeline, pcm, lines = anonkit.Pipeline(make_streaming()), to_pcm(speech[8000:11000]), []
    data = pcm.tobytes() + b"\1"
    reads = iter([data[at : at + min(size, 999)] for at in range(0, len(data), min(size, 999))])
    monkeypatch.setattr(os, "read", lambda *_: next(reads, b""))
    with (tmp_path / "out").open("wb") as target:
        run_pipe(pipeline.stream(16000, report=lines.append), 0, target.fileno())
    stream = pipeline.stream(16000)
    expected = to_pcm(np.r_[stream.process(pcm), stream.flush()])
    assert (tmp_path / "out").read_bytes() == expected.tobytes()
    assert len(lines) == 1 and "half a 16-bit sample" in lines[0]


def test_a_backlog_is_dropped_on_request(make_streaming, monkeypatch, tmp_path):
    reads, lines = iter([bytes(60001), bytes(639), bytes(640)]), []
    monkeypatch.setattr(os, "read", lambda *_: next(reads, b""))
    stream = anonkit.Pipeline(make_streaming()).stream(16000, report=lines.append)
    with (tmp_path / "out").open("wb") as target:
        run_pipe(stream, 0, target.fileno(), drop_late=True)
    assert (tmp_path / "out").stat().st_size == 1280 and "dropped" in lines[0]


def test_the_command_answers_each_block_and_ends_when_its_reader_does(speech):
    command = [sys.executable, "-m", "anonkit", "live", "--pipe", "-m", "mcadams", "--rate", "8000"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        block = to_pcm(speech[8000:8320]).tobytes()
        process.stdin.write(block)
        assert any(process.stdout.read(640))
        process.stdout.close()
        process.stdin.write(block)
        assert process.wait(30) == 0 and not process.stderr.read()
