import io
import subprocess
import sys

import pytest
import soundfile

RUN = [sys.executable, "-m", "anonkit", "run", "-m", "mcadams"]


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    monkeypatch.setenv("ANONKIT_KEY", "a key for repeatable tests")
    monkeypatch.setenv("TMPDIR", str(folder := tmp_path / "temporary"))
    monkeypatch.chdir(tmp_path)
    folder.mkdir()
    return folder


def run(*arguments, data=b""):
    return subprocess.run([*RUN, *arguments], input=data, capture_output=True)


@pytest.mark.slow
def test_either_side_gives_what_files_do(command, put_audio, tmp_path, temporary):
    data = put_audio("a.flac").read_bytes()
    command("run", "-m", "mcadams", "a.flac", "-o", "expected.wav")
    expected = (tmp_path / "expected.wav").read_bytes()
    assert run("-", "-o", "-", data=data).stdout == run("a.flac", "-o", "-").stdout == expected
    assert run("-", data=data).stdout.strip() == b"stdin-anonymized.wav"
    assert (tmp_path / "stdin-anonymized.wav").read_bytes() == expected
    flac = run("-", "-o", "-", "--format", "flac", data=data).stdout
    assert soundfile.info(io.BytesIO(flac)).format == "FLAC" and not any(temporary.iterdir())


def test_bad_input_writes_nothing(temporary):
    result = run("-", "-o", "-", data=b"not audio")
    assert result.returncode == 1 and not result.stdout and not any(temporary.iterdir())
    assert result.stderr.startswith(b"error: -: not an audio file")


@pytest.mark.skipif(sys.platform != "linux", reason="needs files without a name")
def test_a_kill_leaves_no_original(temporary):
    with subprocess.Popen([*RUN, "-"], stdin=subprocess.PIPE) as process:
        process.stdin.write(bytes(2**20))
        process.kill()
    assert not [path for path in temporary.rglob("*") if path.is_file()]
