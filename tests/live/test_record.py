import numpy as np
import pytest

import anonkit
from anonkit.live.record import record_blocks


@pytest.mark.parametrize("name", ["call.wav", "call.opus"])
def test_a_file_that_appeared_during_the_call_is_kept(tmp_path, speech, name):
    (path := tmp_path / name).write_text("mine")
    written = record_blocks(path, [speech[:0], *np.split(speech[:44100], 9)], 44100, force=False)
    assert path.read_text() == "mine" and written.stem == "call-2"
    assert len(anonkit.read_audio(written, 44100)) == pytest.approx(44100, abs=50)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [("--record a.wav", "exists"), ("--record a.txt", "must end in"), ("--pipe -o 1", "--pipe")],
)
def test_a_bad_target_is_refused_before_the_call(command, put_audio, arguments, cause):
    put_audio("a.wav")
    result = command("live", "-m", "mcadams", *arguments.split())
    assert result.status == 1 and cause in result.err
