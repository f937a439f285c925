"""The hub's real client, against a small hub on this machine and a cache of the test's own."""

import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from huggingface_hub import constants, hf_hub_download

from anonkit.errors import AnonkitError, ModelUnavailable
from anonkit.utils import hub as module
from anonkit.utils.hub import find_file, find_folder, hub_file

REPO, COMMIT, LATER = "owner/model", "a" * 40, "b" * 40
FILES = {"config.json": b"{}", "preprocessor_config.json": b"[]", "sub/model.bin": b"weights" * 99}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    state = SimpleNamespace(requests=[], main=COMMIT, files=dict(FILES), corrupt=False)

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            state.requests.append(self.path)
            revision, _, name = self.path.removeprefix(f"/{REPO}/resolve/").partition("/")
            content = state.files.get(name, b"")
            small = hashlib.sha1(b"blob %d\0" % len(content) + content)
            etag = hashlib.sha256(content) if name.endswith(".bin") else small
            self.send_response(200 if content else 404)
            self.send_header("X-Repo-Commit", state.main if revision == "main" else revision)
            self.send_header("X-Error-Code", "" if content else "EntryNotFound")
            self.send_header("ETag", f'"{etag.hexdigest()}"')
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(content[::-1] if state.corrupt else content)

        do_GET = do_HEAD

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / name)
        yield state
        server.shutdown()


def damage(path, content):
    """Keep the modification time, as a tool that restores backups would."""
    status = path.stat()
    while path.stat().st_ctime_ns == status.st_ctime_ns:
        path.write_bytes(content)
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize("revision", [COMMIT, "main"])
def test_a_cached_model_costs_no_request_and_is_not_read_again(hub, revision, monkeypatch):
    first = find_folder(REPO, [*FILES, "absent.json|config.json"], {REPO: revision})
    hub.requests.clear()
    monkeypatch.setattr(module, "file_digest", None)
    assert find_folder(REPO, [*FILES, "absent.json|config.json"], {REPO: revision}) == first
    assert hub_file(REPO, "sub/model.bin", revision).read_bytes() == FILES["sub/model.bin"]
    assert (first.name, first.version, hub.requests) == (REPO, COMMIT, [])


def test_a_pin_or_a_revision_in_the_source_wins_over_main(hub):
    hub.main = "c" * 40
    assert find_folder(REPO, ["config.json"], {REPO: COMMIT}).version == COMMIT
    assert find_folder(f"{REPO}@{LATER}", ["config.json"], {REPO: COMMIT}).version == LATER
    assert LATER in find_file(f"{REPO}@{LATER}/sub/model.bin", {}).path.parts


@pytest.mark.parametrize("revisions", [{}, {REPO: COMMIT}])
def test_what_another_program_cached_in_part_is_completed_from_the_same_commit(hub, revisions):
    for name in "config.json", "sub/model.bin":
        hf_hub_download(REPO, name)
    hub.requests.clear()
    hub.main = LATER
    folder = find_folder(REPO, [*FILES], revisions).path
    assert {name: (folder / name).read_bytes() for name in FILES} == FILES
    assert set(hub.requests) == {f"/{REPO}/resolve/{COMMIT}/preprocessor_config.json"}


@pytest.mark.parametrize("name", ["config.json", "sub/model.bin"])
@pytest.mark.parametrize("harm", [lambda b: b[::-1], lambda b: b[:1], lambda b: b""])
@pytest.mark.parametrize("links", [True, False])
def test_a_damaged_file_is_fetched_again(hub, name, harm, links, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_SYMLINKS", not links)
    path = hub_file(REPO, name, COMMIT)
    assert path.is_symlink() == links
    damage(path, harm(FILES[name]))
    assert hub_file(REPO, name, COMMIT).read_bytes() == FILES[name]


def test_a_deleted_blob_is_fetched_again(hub):
    hub_file(REPO, "sub/model.bin", COMMIT).resolve().unlink()
    assert hub_file(REPO, "sub/model.bin", COMMIT).read_bytes() == FILES["sub/model.bin"]


def test_a_damaged_file_that_cannot_be_replaced_is_refused_and_allows_no_fallback(hub, monkeypatch):
    damage(hub_file(REPO, "sub/model.bin", COMMIT), b"half")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(AnonkitError, match=r"sub/model\.bin is damaged on disk") as caught:
        hub_file(REPO, "sub/model.bin", COMMIT)
    assert not isinstance(caught.value, ModelUnavailable)


def test_a_download_that_arrives_damaged_is_refused(hub):
    hub.corrupt = True
    with pytest.raises(AnonkitError, match="damaged, even after a new download"):
        hub_file(REPO, "sub/model.bin", COMMIT)


def test_an_absent_file_is_named_and_asked_for_again(hub):
    with pytest.raises(ModelUnavailable, match=r"owner/model/late\.json is not on disk"):
        find_folder(REPO, ["late.json|later.json"], {REPO: COMMIT})
    hub.files["late.json"] = b"1"
    assert hub_file(REPO, "late.json", COMMIT).read_bytes() == b"1"


def test_a_cache_that_cannot_be_written_only_costs_time(hub, tmp_path):
    (tmp_path / "anonkit").write_text("a file where the folder would be")
    assert hub_file(REPO, "sub/model.bin", COMMIT).read_bytes() == FILES["sub/model.bin"]


def test_local_models_are_versioned_by_content_and_named_without_their_path(hub, tmp_path):
    (folder := tmp_path / "mine").mkdir()
    (file := folder / "a.onnx").write_bytes(b"one")
    before = find_folder(str(folder), ["a.onnx"], {}), find_file(str(file), {})
    damage(file, b"two")
    after = find_folder(str(folder), ["a.onnx"], {}), find_file(str(file), {})
    assert [found.name for found in after] == ["mine", "a.onnx"]
    assert all(old.version != new.version for old, new in zip(before, after, strict=True))
    with pytest.raises(AnonkitError, match=r"holds no b\.json"):
        find_folder(str(folder), ["b.json"], {})
    with pytest.raises(AnonkitError, match="neither a folder nor a hub id"):
        find_folder(str(folder / "absent"), ["b.json"], {})
    assert not hub.requests
