"""One job in a process of its own, so that a crash, a hang or a lack of memory costs no more than that job."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cavum.errors import InputError, UnsuitableError

LIMIT_S = 1800
_REFUSED = 65
_KEPT_CHARACTERS = 4000


@dataclass(frozen=True)
class Outcome:
    """A job that `failed` may succeed another time. `problem` may quote a patient's name."""

    status: Literal["done", "refused", "failed"]
    problem: str | None = None


def run_job(job: str, model: str | None, slices: Path, output: Path, earlier: Path | None) -> Outcome:
    """`earlier` is the folder of the results that these will replace."""
    command = [sys.executable, "-P", "-X", "utf8", "-m", __name__, job, model or job, slices, output, earlier or ""]
    try:
        ended = subprocess.run(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=LIMIT_S,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return Outcome("failed", f"The job was stopped after {LIMIT_S} seconds.")
    if ended.returncode == _REFUSED:
        return Outcome("refused", ended.stdout.strip())
    if ended.returncode:
        return Outcome("failed", f"The job ended with code {ended.returncode}.\n{ended.stderr[-_KEPT_CHARACTERS:]}")
    return Outcome("done")


def _main(job: str, model: str, slices: str, output: str, earlier: str) -> int:
    from cavum import api
    from cavum.api._export import REPORT
    from cavum.io.scans import read_scan, read_source

    # Only a fault of the scan is a refusal. A damaged model or a failing disk can be mended, and the job run again.
    try:
        source, scan = read_source(slices, job=job), read_scan(slices, job=job)
    except InputError as error:
        if getattr(error.__cause__, "errno", None):
            raise
        return _refuse(error)
    try:
        result = api.sinus(scan, model=model) if job == "sinus" else api.appendix(scan, model=model)
    except UnsuitableError as error:
        return _refuse(error)
    api.export(result, source, output, replaces=Path(earlier, REPORT) if earlier else None)
    return 0


def _refuse(error: Exception) -> int:
    print(error)
    return _REFUSED


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
