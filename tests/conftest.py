import os
import subprocess
import sys
from pathlib import Path

import pytest

# The tests' networks are tiny. More threads would only wait for each other, and make results depend on their number.
os.environ.setdefault("OMP_NUM_THREADS", "1")

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of real scans and reference values, which is not part of the repository."""
    if not DATA.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the reference data in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def cavum():
    """Runs the command line in a process of its own."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "cavum", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)

    return run
