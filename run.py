"""Sets Cavum up in .venv on first use, then runs it. Needs nothing but Python 3.11 or later.

python run.py demo      or any other cavum command
python run.py test      the tests; further arguments go to pytest
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EXTRAS = {"test": "[test,train]"} | dict.fromkeys(("train", "compare", "tune", "explain"), "[train]")


def install(extras):
    """Again only if pyproject.toml has changed."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + extras.encode()).hexdigest()[:16]
    done = ENVIRONMENT / f"installed-{digest}"
    if done.exists():
        return
    print(f"Installing cavum{extras} into {ENVIRONMENT}. This happens once.", file=sys.stderr, flush=True)
    if not any(ENVIRONMENT.glob("installed-*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".{extras}"], cwd=ROOT):
        sys.exit("The installation failed; pip's message is above.")
    done.touch()


if __name__ == "__main__":
    command, *rest = sys.argv[1:] or ["--help"]
    install(EXTRAS.get(command, ""))
    if command == "test":
        sys.exit(subprocess.call([PYTHON, "-m", "pytest", *rest], cwd=ROOT))
    sys.exit(subprocess.call([PYTHON, "-m", "cavum", command, *rest]))
