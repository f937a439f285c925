import importlib
import os
import sys
from types import SimpleNamespace

import pytest

from anonkit.registry import plugins

FRAGILE = """
import os, signal, tempfile, time
from pathlib import Path
import anonkit

class FragileOptions(anonkit.Options):
    log: Path
    fatal_length: int = 0
    fatal_once: bool = False
    delay: float = 0

class Fragile(anonkit.Anonymizer):
    name, options_class = "fragile", FragileOptions

    def __init__(self, options):
        super().__init__(options)
        self.note("loads")

    def note(self, what):
        with (self.options.log / what).open("a") as file:
            print(os.getpid(), file=file)

    def anonymize(self, samples, rng):
        options = self.options
        self.note("clips")
        print("chatter")
        copy = tempfile.NamedTemporaryFile()
        spared = options.fatal_once and (options.log / "deaths").exists()
        if len(samples) == options.fatal_length and not spared:
            self.note("deaths")
            os.kill(os.getpid(), signal.SIGKILL)
        with copy:
            time.sleep(options.delay)
        return samples[::-1] * rng.uniform(0.5, 1, len(samples))

@anonkit.hookimpl
def anonkit_anonymizers():
    return [Fragile]
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Install the method `fragile`, for this process and for those that it starts."""
    site = tmp_path_factory.mktemp("site")
    (site / "anonkit_fragile.py").write_text(FRAGILE)
    (info := site / "anonkit_fragile-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: anonkit-fragile\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[anonkit]\nfragile = anonkit_fragile\n")
    methods = plugins().classes["method"]
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        patch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
        patch.setitem(methods, "fragile", importlib.import_module("anonkit_fragile").Fragile)
        yield
    del sys.modules["anonkit_fragile"]


@pytest.fixture
def fragile(installed, tmp_path):
    """The method's log, and a function that returns the process ids noted in a part of it."""
    (log := tmp_path / "log").mkdir()
    return SimpleNamespace(
        log=log, ids=lambda part: (log / part).read_text().split() if (log / part).exists() else []
    )
