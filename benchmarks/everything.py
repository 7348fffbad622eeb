"""The time and memory of every command and its Python function, on a small input and on ten times the usual one.

    python -m benchmarks.everything DATA [COMMAND ...] [--peers] [--size small|large] [--work DIR]

Prints the table of docs/speed.md, which gives the method. Needs the extras `train` and `test`, and 6 GB of disk.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.appendix_study import SERIES
from benchmarks.everything_inputs import Inputs
from benchmarks.everything_peers import PEERS
from benchmarks.stopwatch import Cost, measured
from cavum import api
from tests.appendix.real_scans import POINTS
from tests.cli import servers
from tests.cli.commands import NAMES
from tests.pacs.node import Archive

CAVUM = [sys.executable, "-m", "cavum"]
# The command line itself calls the function, so that both get the same arguments.
WITH_ITS_FUNCTION_TIMED = """
import contextlib, shutil, sys, time
from cavum import api
from cavum.cli.app import main
calls, out, name = int(sys.argv.pop(1)), sys.argv.pop(1), sys.argv[1]
function = getattr(api, name)
def timed(*arguments, **options):
    for call in range(calls):
        shutil.rmtree(out, ignore_errors=True)
        started = time.perf_counter()
        result = function(*arguments, **options)
        print("Function took", time.perf_counter() - started)
    return result
setattr(api, name, timed)
main()
"""


@dataclass(frozen=True)
class Row:
    """`arguments` takes the inputs and the output folder. `large` is None where the input is fixed."""

    small: str
    large: str | None
    arguments: Callable[[Inputs, Path], list[object]]


def _learning(*options: object) -> Callable[[Inputs, Path], list[object]]:
    return lambda it, out: [it.data_set, "--recipe", it.data_set / "recipe.toml", *options, "-o", out]


ABDOMEN = "92 DICOM slices", "3,000 DICOM slices"
HEAD = "A NasalSeg scan", "1024 x 1024 x 250"
TABLE = "279 rows x 851", "3,000 rows x 851"
DATA_SET = "10 cases", "300 cases"
CLICKS = [f"--point={x},{y},{z}" for x, y, z in POINTS[SERIES][[0, -1]]]
AS_IN_R = ["--set", "test_fraction=0", "--set", "mrmr_features=50"]
ROWS = {
    "--help": Row("", None, lambda it, out: []),
    "demo": Row("The sample head", None, lambda it, out: ["-o", out]),
    "info": Row(*ABDOMEN, lambda it, out: [it.abdomen / "dicom"]),
    "convert": Row(*ABDOMEN, lambda it, out: [it.abdomen / "dicom", out / "scan.nii.gz"]),
    "appendix": Row(*ABDOMEN, lambda it, out: [it.abdomen / "dicom", *CLICKS, "-o", out]),
    "segment": Row(*HEAD, lambda it, out: [it.head / "head.nii.gz", "-o", out / "mask.nii.gz"]),
    "sinus": Row(*HEAD, lambda it, out: [it.head / "head.nii.gz", "-o", out]),
    "serve": Row(*HEAD, lambda it, out: ["--workspace", out, "--no-browser"]),
    "listen": Row(*HEAD, lambda it, out: [out]),
    "evaluate": Row(
        "1 case, 5 labels",
        "200 cases",
        lambda it, out: [it.masks / "predicted", it.masks / "truth", "-o", out / "scores.csv"],
    ),
    "features": Row(
        "125,000 voxels",
        "1,250,000 voxels",
        lambda it, out: [it.region / "scan.nii.gz", it.region / "mask.nii.gz", "-o", out / "features.csv"],
    ),
    "batch": Row("10 cases", "3,000 cases", lambda it, out: ["features", it.manifest / "cases.csv", "-o", out]),
    "study": Row(*TABLE, lambda it, out: [it.table / "table.csv", "--outcome", "y", *AS_IN_R, "-o", out]),
    "predict": Row(
        *TABLE, lambda it, out: [it.small.risk_model / "model.json", it.table / "table.csv", "-o", out / "risks.csv"]
    ),
    "check": Row(*DATA_SET, lambda it, out: [it.data_set]),
    "train": Row(*DATA_SET, _learning()),
    "tune": Row(*DATA_SET, _learning("--trials", 1)),
    "compare": Row(*DATA_SET, _learning("--folds", 2)),
    "explain": Row(*HEAD, lambda it, out: [it.head / "head.nii.gz", "-o", out]),
}


def _of_server(name: str, arguments: list[object], inputs: Inputs) -> Cost:
    if name == "serve":
        return measured([*CAVUM, *arguments], partial(servers.review_a_head, scan=inputs.head / "head.nii.gz"))
    with Archive() as archive:
        command = [*CAVUM, *arguments, *servers.node_options(archive)]
        return measured(command, partial(servers.send_a_head, folder=inputs.head_series))


def run(name: str, inputs: Inputs, out: Path) -> tuple[Cost, str]:
    """The command's cost and the function's seconds. What is quick runs first in a process that does not count."""
    arguments = [name, *ROWS[name].arguments(inputs, out)]
    costs, is_slow = [], inputs.large or name in ("train", "tune", "compare")
    for counts in [True] if is_slow else [False, True]:
        shutil.rmtree(out, ignore_errors=True)
        if name in ("serve", "listen"):
            costs.append(_of_server(name, arguments, inputs))
        elif name in api.__all__ and (is_slow or not counts):
            costs.append(measured([sys.executable, "-c", WITH_ITS_FUNCTION_TIMED, 1 if counts else 2, out, *arguments]))
        else:
            costs.append(measured([*CAVUM, *arguments]))
    calls = re.findall(r"Function took (\S+)", costs[0].printed)
    return costs[-1], f"{float(calls[-1]):.2f}" if calls else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with ct/, nasalseg/, radiomics/ and statistics/")
    parser.add_argument("commands", nargs="*", help=f"some of: help, {', '.join(NAMES)}")
    parser.add_argument("--peers", action="store_true", help="also run the peers, installed as docs/speed.md says")
    parser.add_argument("--size", choices=["small", "large"], help="only this one")
    parser.add_argument("--work", type=Path, help="keep the inputs here for the next run")
    arguments = parser.parse_args()
    names = [name.replace("help", "--help") for name in arguments.commands] or list(ROWS)
    if unknown := {*names, *NAMES} - set(ROWS):
        parser.error(f"there is no row for {', '.join(sorted(unknown))}")
    # An installed package keeps its bytecode.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

    columns = ["Command", "Input", "Command, s", "Processor, s", "Function, s", "Peak, MB", *["Peer"] * arguments.peers]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).resolve()
        for name in names:
            for size in [arguments.size] if arguments.size else ["small", "large"]:
                if (title := getattr(ROWS[name], size)) is None:
                    continue
                inputs = Inputs(arguments.data.resolve(), work, size == "large")
                cost, function_s = run(name, inputs, Path(scratch, "out"))
                cells = [f"`{name}`", title, f"{cost.seconds:.2f}", f"{cost.cpu_seconds:.2f}", function_s]
                cells.append(f"{cost.peak_mb:,.0f}")
                if arguments.peers:
                    cells.append(PEERS[name](inputs, Path(scratch, f"peer-{name}")) if name in PEERS else "")
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
