import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from tempfile import TemporaryDirectory

import numpy as np
import pytest

import anonkit
from anonkit.live.device import DeviceLoop

LIVE = [sys.executable, "-m", "anonkit", "live", "-m", "mcadams"]


def square(samples, rng):
    return samples**2 + 0.01


def simulate(method, samples, rate, is_stalled):
    """Drive the callback by hand. The method gets no time in the periods that are stalled."""
    lines, played = [], []
    loop = DeviceLoop(anonkit.Pipeline(method).stream(rate, report=lines.append))
    for number, period in enumerate(samples.reshape(-1, loop.period, 1)):
        played.append(np.ones((loop.period, 2), np.float32))
        loop.callback(period, played[-1], loop.period, None, False)
        with suppress(IndexError):
            while not is_stalled(number):
                loop.step()
    return np.concatenate(played)[:, 1], loop, lines


def pulse_at_four_seconds(rate):
    samples = np.sin(np.arange(5 * rate, dtype=np.float32) / 3) / 100
    samples[4 * rate - 20 :][:41] -= np.hanning(41) / 2
    return samples


@pytest.mark.parametrize("rate", [16000, 44100])
def test_the_delay_is_as_shown(make_streaming, rate):
    samples = pulse_at_four_seconds(rate)
    played, loop, lines = simulate(make_streaming(square), samples, rate, lambda n: n % 4 == 3)
    assert played.argmax() / rate - 4 == pytest.approx(sum(loop.delays.values()), abs=2e-4)
    assert sum(loop.delays.values()) < 0.175 and played[rate:].all() and not lines


def test_an_overrun_gives_silence_and_no_lasting_delay(make_streaming):
    samples, method = pulse_at_four_seconds(16000), make_streaming(square)
    played, _, lines = simulate(method, samples, 16000, lambda n: 100 < n < 275)
    assert not played[18000:44000].any() and played.min() == 0 and "overrun" in lines[0]
    assert played.argmax() / 16000 - 4 <= 0.181 and played[56000:].all()


def test_a_device_that_calls_in_bursts_gets_a_longer_margin(make_streaming):
    samples, method = pulse_at_four_seconds(16000), make_streaming(square)
    played, loop, _ = simulate(method, samples, 16000, lambda n: n % 5)
    assert played[-16000:].all() and 0.01 < loop.delays["computing"] <= 0.04


@pytest.fixture
def sound_server():
    """A private PulseAudio with a virtual microphone, `mic`, and a virtual output, `call`."""
    if not shutil.which("pulseaudio"):
        pytest.skip("needs PulseAudio")
    with TemporaryDirectory() as folder:
        env = os.environ | {"HOME": folder, "XDG_RUNTIME_DIR": folder, "PULSE_SINK": "call"}
        env |= {"PULSE_SERVER": f"unix:{folder}/socket", "PULSE_SOURCE": "mic.monitor"}
        modules = [f"native-protocol-unix socket={folder}/socket"]
        modules += [f"null-sink sink_name={name} norewinds=1" for name in ("mic", "call")]
        loads = [f"--load=module-{module}" for module in modules]
        with subprocess.Popen(
            ["pulseaudio", "-n", "--exit-idle-time=-1", *loads], env=env
        ) as server:
            try:
                time.sleep(1)
                if (
                    b"pulse"
                    not in subprocess.run([*LIVE, "--list-devices"], env=env, stdout=-1).stdout
                ):
                    pytest.skip("needs PortAudio, and ALSA's plugin for PulseAudio")
                yield server, env
            finally:
                server.kill()


@pytest.mark.slow
@pytest.mark.parametrize("lost", [False, True])
def test_a_real_device(sound_server, put_audio, speech, tmp_path, lost):
    (server, env), record, call = sound_server, tmp_path / "record.wav", tmp_path / "call.raw"
    command = [*LIVE, "-i", "pulse", "-o", "pulse", "--record", record]
    listen = ["parec", "-d", "call.monitor", "--channels=1", "--latency-msec=20", "--raw", call]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as live:
        try:
            assert any("Delay" in line for line in live.stderr)
            with subprocess.Popen(listen, env=env) as listener:
                subprocess.run(["paplay", "-d", "mic", put_audio("a.wav", speech[:48000])], env=env)
                listener.terminate()
            server.kill() if lost else live.send_signal(signal.SIGINT)
            assert live.wait(20) == lost and ("was lost" in live.stderr.read()) == lost
        finally:
            live.kill()
    assert np.fromfile(call, "<i2").std() > 500
    assert anonkit.read_audio(record, 16000).std() > 0.015
