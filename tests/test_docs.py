"""The manual says what the product does. The plugin tutorial has tests of its own."""

import re
import runpy
import shlex
from pathlib import Path

import pytest
import soundfile
from typer.main import get_command

from anonkit.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md"), *ROOT.glob("benchmarks/results/*.md")]
SMALL_BENCH = ["-s", "mcadams", "--cache", "cache", "--set", "privacy.models=[builtin]"]
SMALL_BENCH += [f"--set={name}=off" for name in ("emotion", "words", "quality", "distinctiveness")]
SMALL_BENCH += ["--set=limits.training_speakers=2", "--set=limits.trials_per_speaker=1"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").replace(" && ", "\n").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("anonkit ")]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.fixture
def recordings(put_audio, speech):
    put_audio("interview.flac", speech)
    put_audio("recordings/ann/1.wav", speech)
    put_audio("recordings/bob/1.wav", speech[8000:])


@pytest.mark.download
def test_the_readmes_commands_work(command, recordings, tmp_path):
    for arguments in commands(ROOT / "README.md"):
        result = command(*arguments, *(SMALL_BENCH if arguments[0] == "bench" else []))
        assert result.status == 0, (arguments, result.err)
    assert (tmp_path / "released/ann/1.wav").exists()
    assert "mcadams" in (tmp_path / "bench-results/results.md").read_text()


def test_the_codec_snippet_works(command, recordings, speech):
    exec(*blocks(ROOT / "docs/easy.md", "python"), shown := {})
    assert len(shown["changed"]) == len(shown["rebuilt"]) == soundfile.info("interview.flac").frames


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"


def test_every_flag_that_is_shown_exists():
    known = get_command(app).commands
    for page in PAGES:
        for name, *arguments in commands(page):
            if "my-method" not in arguments and "respeak" not in arguments:
                context = known[name].context_class(known[name])
                flags = {flag for each in known[name].get_params(context) for flag in each.opts}
                assert {word for word in arguments if re.match(r"--?[a-z]", word)} <= flags, page


def test_the_reference_is_current(capsys):
    runpy.run_path(str(ROOT / "docs/make_reference.py"), run_name="__main__")
    assert capsys.readouterr().out == (ROOT / "docs/reference.md").read_text()
