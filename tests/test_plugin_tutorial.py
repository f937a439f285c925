import re
import shlex
import sys
from pathlib import Path

import pytest

from anonkit.bench.protocol import Protocol
from anonkit.testing import evaluate
from anonkit.utils.options import read_options
from anonkit_command import CommandOptions

TUTORIAL = (Path(__file__).parents[1] / "docs" / "plugins.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", TUTORIAL, re.DOTALL)


METHOD, ITS_TEST, EVALUATOR, PROGRAM = blocks("python")
exec(METHOD + ITS_TEST + EVALUATOR, shown := {"__name__": __name__})
TestHiss = shown["TestHiss"]


@pytest.mark.slow
def test_the_evaluator_runs_as_shown():
    assert 0.01 < evaluate(shown["Loudness"])["level"] < 0.3


def test_the_program_runs_as_shown(command, put_audio, tmp_path):
    (tmp_path / "convert.py").write_text(PROGRAM)
    put_audio("recordings/a.wav")
    line = blocks("sh")[-1].replace("\\\n", "").replace("/opt/vc/bin/python", sys.executable)
    assert command(*shlex.split(line)[1:]).status == 0
    assert (tmp_path / "recordings-anonymized/a.wav").exists()
    (tmp_path / "protocol.yaml").write_text(blocks("yaml")[0])
    system = read_options(Protocol, tmp_path / "protocol.yaml").systems[1]
    assert CommandOptions(**system.options).program[1:] == tuple(shlex.split(line)[-1].split()[1:])
