import time
from contextlib import suppress

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from anonkit import AnonkitError, Options
from anonkit.utils.options import parse_yaml, read_options, validate


def chain(count, template, first="[x]"):
    lines = (f"a{n + 1}: &a{n + 1} {template.replace('*', f'*a{n}')}" for n in range(count))
    return "\n".join([f"a0: &a0 {first}", *lines])


REFUSED = {
    "lists": ("a: " + "[" * 5000 + "]" * 5000, "levels deep"),
    "mappings": ("{a: " * 5000 + "}" * 5000, "levels deep"),
    "block lists": ("- " * 5000 + "x", "levels deep"),
    "indentation": ("".join(" " * n + "a:\n" for n in range(900)), "levels deep"),
    "alias chain": (chain(900, "[*]"), "levels deep"),
    "alias bomb": (chain(12, "[*, *, *, *, *, *, *, *, *]"), "aliases expanded"),
    "merge bomb": (chain(25, "{<<: [*, *, *]}", "{k: v}"), "aliases expanded"),
    "long string bomb": (chain(3, "[*, *, *, *, *, *, *]", "x" * 9000), "aliases expanded"),
    "cycle": ("a: &a [*a]", "refers to itself"),
    "long text": ("#" * 2_000_000, "longer than"),
    "control character": ("a: \x07", "does not allow"),
}


@pytest.mark.parametrize("as_strings", [False, True])
@pytest.mark.parametrize("name", REFUSED)
def test_dangerous_yaml_is_refused_at_once_in_one_line(name, as_strings):
    text, cause = REFUSED[name]
    start = time.process_time()
    with pytest.raises(AnonkitError, match=rf"^x\.yaml.{{0,80}}{cause}.{{0,80}}$"):
        parse_yaml(text, "x.yaml", as_strings=as_strings)
    assert time.process_time() - start < 2


@pytest.mark.parametrize(
    "text",
    ["a: 2027-13-01", "a: !!bool maybe", "a: !!timestamp x", "a: " + "9" * 5000, "a: 1\na: 2"],
)
def test_bad_values_and_repeated_keys_are_refused(text):
    with pytest.raises(AnonkitError, match=r"invalid YAML value|line 2: a is set twice"):
        parse_yaml(text, "x.yaml")


def test_ordinary_aliases_and_merges_work():
    text = "a: &a {x: 1, y: 2}\nb: &b {<<: *a, y: 3}\nc: {<<: *b}\nd: *b"
    assert parse_yaml(text, "x.yaml") == yaml.safe_load(text)


def test_as_strings_ignores_tags():
    assert parse_yaml("m: !new:os.system {n: 1}", "x.yaml", as_strings=True) == {"m": {"n": "1"}}


@given(st.recursive(st.integers() | st.text("ab: #"), lambda inner: st.lists(inner, max_size=3)))
def test_dumped_values_come_back(value):
    assert parse_yaml(yaml.safe_dump([value, value]), "x.yaml") == [value, value]


@given(st.text("[]{}&*a!:,- \n?<1", max_size=30))
def test_any_text_is_parsed_as_pyyaml_would_or_refused(text):
    with suppress(AnonkitError):
        assert parse_yaml(text, "x.yaml") == yaml.safe_load(text)


class Recipe(Options):
    steps: tuple[int, ...] = ()


def test_many_bad_values_make_a_short_message():
    with pytest.raises(AnonkitError, match=r"^recipe: steps\.0 x.{0,1600}$"):
        validate(Recipe, {"steps": ["x" * 9000] * 900}, "recipe")


def test_a_file_from_windows_is_read(tmp_path):
    (tmp_path / "r.yaml").write_bytes(b"\xef\xbb\xbfsteps:\r\n\t- 1\r\n\t- 2\r\n")
    assert read_options(Recipe, tmp_path / "r.yaml").steps == (1, 2)
