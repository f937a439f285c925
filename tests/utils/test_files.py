import os

import pytest

from anonkit.utils.files import atomic_path, partial_name, remove_partials


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_a_private_file_is_never_readable_by_others(tmp_path):
    (target := tmp_path / "page.html").touch(mode=0o644)
    with atomic_path(target, private=True) as partial:
        assert partial.stat().st_mode & 0o777 == 0o600
        partial.write_text("voices")
    assert (target.stat().st_mode & 0o777, target.read_text()) == (0o600, "voices")


def test_only_the_partial_files_of_the_targets_are_removed(tmp_path):
    first, other = partial_name(tmp_path / "a.wav"), partial_name(tmp_path / "b.wav")
    for path in (first, partial_name(first), other):
        path.touch()
    remove_partials([tmp_path / "a.wav"])
    assert list(tmp_path.iterdir()) == [other]
