"""Downloading and unpacking LibriSpeech."""

import http.client
import shutil
import tarfile
import urllib.error
import urllib.request
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from anonkit.errors import AnonkitError
from anonkit.utils.files import file_digest

MIRROR = "https://www.openslr.org/resources/12"
SHA256 = {
    "dev-clean": "76f87d090650617fca0cac8f88b9416e0ebf80350acb97b343a85fa903728ab3",
    "dev-other": "12661c48e8c3fe1de2c1caa4c3e135193bfb1811584f11f569dd12645aa84365",
    "test-clean": "39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23",
    "test-other": "d09c181bba5cf717b3dee7d4d592af11a3ee3a09e08ae025c5506f6ebe961c29",
    "train-clean-100": "d4ddd1d5a6ab303066f14971d768ee43278a5f2a0aa43dc716b0e64ecbbbf6e2",
    "train-clean-360": "146a56496217e96c14334a160df97fffedd6e0a04e66b9c5af0d40be3c792ecf",
    "train-other-500": "ddb22f27f96ec163645d53215559df6aa36515f26e01dd70798188350adcb6d2",
}

ProgressBar = Callable[[str, float], AbstractContextManager[Callable[[float], None]]]


def fetch_subset(subset: str, folder: Path, mirror: str, progress: ProgressBar) -> None:
    """Make `folder`/LibriSpeech/`subset`, which appears whole or not at all."""
    tree = folder / "LibriSpeech"
    if (tree / subset).exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    url, archive = f"{mirror.rstrip('/')}/{subset}.tar.gz", folder / f"{subset}.tar.gz.partial"
    _download(url, archive, progress)
    if file_digest(archive) != SHA256[subset]:
        archive.unlink()
        raise AnonkitError(f"{url}: the download has the wrong checksum and was removed; try again")
    scratch = folder / f".{subset}.unpacking"
    with tarfile.open(archive) as tar:
        tar.extractall(scratch, filter="data")
    tree.mkdir(exist_ok=True)
    for entry in sorted((scratch / "LibriSpeech").iterdir(), key=Path.is_dir):
        if not (tree / entry.name).exists():
            entry.rename(tree / entry.name)
    shutil.rmtree(scratch)
    archive.unlink()


def _download(url: str, target: Path, progress: ProgressBar) -> None:
    """Continue after the bytes that `target` already holds, where the server allows it."""
    if not url.startswith(("http://", "https://")):
        raise AnonkitError(f"{url}: a mirror must start with http:// or https://")
    offset = target.stat().st_size if target.exists() else 0
    request = urllib.request.Request(url, headers={"Range": f"bytes={offset}-"} if offset else {})
    try:
        with (
            urllib.request.urlopen(request, timeout=60) as response,
            target.open("ab" if response.status == 206 else "wb") as file,
            progress(f"Downloading {target.stem}", response.length or 0) as advance,
        ):
            while block := response.read1(2**20):
                advance(file.write(block))
            if response.length:
                raise ConnectionError("the connection closed early")
    except urllib.error.HTTPError as error:
        if error.code != http.HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            raise AnonkitError(f"{url}: the server answered {error.code} {error.reason}") from None
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", error)
        raise AnonkitError(f"{url}: {cause}; run the command again to resume") from None
