import os
import subprocess
import sys

import pytest

CALLER = """
from callee import step
from cavum.compiled import kernel

def twice(x):
    return step(step(x))

twice.__module__, original = "cavum.compiled", twice
twice = kernel(original)
"""
CALLEE = "from cavum.compiled import kernel\n@kernel\ndef step(x):\n    return x + {}\n"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="redirects the user's cache folder the Linux way")


@pytest.fixture
def start(tmp_path):
    """Runs a kernel from a folder in which no cache can be made, not even by root."""
    folder = tmp_path / "installed"
    folder.mkdir()
    (folder / "__pycache__").touch()
    (folder / "caller.py").write_text(CALLER, encoding="utf-8")
    (folder / "callee.py").write_text(CALLEE.format(1), encoding="utf-8")
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), "NUMBA_CACHE_DIR": ""}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}

    def run(arguments):
        command = [sys.executable, "-c", f"from caller import twice; print(*map(twice, [{arguments}]))"]
        return subprocess.Popen(command, cwd=folder, env=environment, **pipes)

    return run


def test_processes_that_start_at_once_say_that_they_compile_and_leave_a_sound_cache(start):
    outputs = [process.communicate() for process in [start("1"), start("0.5"), start("1")]]
    assert [output for output, _ in outputs] == ["3\n", "2.5\n", "3\n"]
    assert "Compiling" in outputs[1][1]
    assert start("1, 0.5").communicate() == ("3 2.5\n", "")


def test_a_change_in_a_called_kernel_is_noticed(start, tmp_path):
    assert start("1").communicate()[0] == "3\n"
    (tmp_path / "installed" / "callee.py").write_text(CALLEE.format(10), encoding="utf-8")
    assert start("1").communicate()[0] == "21\n"
