import subprocess
import sys


def test_pyworld_loads_without_pkg_resources_or_torch():
    code = (
        "import sys; sys.modules['pkg_resources'] = sys.modules['torch'] = None\n"
        "from anonkit_models.world import load_pyworld\n"
        "print(load_pyworld().get_cheaptrick_fft_size(16000))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "1024"
