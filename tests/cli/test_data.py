import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from anonkit.corpus import download
from anonkit.corpus.layouts import read_splits


@pytest.fixture
def server(sample_path, monkeypatch):
    """A local mirror of dev-clean. `limit` cuts its answers short, and `ranges` can be refused."""
    files = {
        "SPEAKERS.TXT": b"84 | F | dev-clean\n",
        "dev-clean/84/1/84-1-0000.flac": sample_path.read_bytes(),
        "dev-clean/84/1/84-1.trans.txt": b"84-1-0000 HELLO\n",
    }
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name, content in files.items():
            info = tarfile.TarInfo(f"LibriSpeech/{name}")
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path != "/dev-clean.tar.gz":
                return self.send_error(404)
            asked = int(self.headers.get("Range", "bytes=0-")[6:-1])
            mirror.starts.append(asked)
            body = mirror.body[asked * mirror.ranges :]
            self.send_response(416 if not body else 206 if asked * mirror.ranges else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: mirror.limit])

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as mirror:
        mirror.body, mirror.limit, mirror.ranges, mirror.starts = archive.getvalue(), None, True, []
        mirror.flags = "--mirror", f"http://127.0.0.1:{mirror.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setitem(download.SHA256, "dev-clean", hashlib.sha256(mirror.body).hexdigest())
        threading.Thread(target=mirror.serve_forever, args=[0.01]).start()
        yield mirror
        mirror.shutdown()


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_download_resumes_and_is_ready_for_the_benchmark(
    command, server, tmp_path, ranges
):
    server.limit, server.ranges = 1000, ranges
    broken = command("data", "dev-clean", *server.flags)
    assert broken.status == 1
    assert "run the command again to resume" in broken.err
    assert not (tmp_path / "data/LibriSpeech").exists()
    server.limit = None
    for _ in range(2):
        assert command("data", "dev-clean", *server.flags).out == "data/LibriSpeech\n"
    assert server.starts == [0, 1000]
    (utterance,) = read_splits(tmp_path / "data")[0].pool
    assert (utterance.sex, utterance.text) == ("f", "HELLO")
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["LibriSpeech"]


def test_a_download_that_was_already_whole_is_unpacked(command, server, tmp_path):
    (tmp_path / "dev-clean.tar.gz.partial").write_bytes(server.body)
    assert command("data", "dev-clean", "-o", ".", *server.flags).status == 0
    assert (tmp_path / "LibriSpeech/dev-clean/84").is_dir()


def test_a_wrong_checksum_unpacks_nothing(command, server, tmp_path):
    server.body += b"\0"
    assert "wrong checksum" in command("data", "dev-clean", *server.flags).err
    assert not list((tmp_path / "data").iterdir())


def test_unknown_and_absent_subsets(command, server):
    assert "unknown subset 'dev'" in command("data", "dev", *server.flags).err
    assert "answered 404" in command("data", "test-clean", *server.flags).err
