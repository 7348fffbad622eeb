"""No command reaches beyond this computer, or writes outside its output and the caches."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from cavum.io.rows import write_csv
from cavum.io.volumes import write_image
from cavum.sinus.sample import sample_scan
from tests.appendix.phantom import appendix
from tests.cli import servers
from tests.cli.commands import NAMES
from tests.cli.system_calls import addresses_beyond_loopback, paths_written, traced
from tests.io.synthetic import save, slices_of
from tests.pacs.node import Archive
from tests.training.conftest import dataset  # noqa: F401

# Each command's output is the file or folder in out/ that has its name.
WITHOUT_TORCH = [
    "demo -o out/demo",
    "info head",
    "convert head out/convert/scan.nrrd",
    "sinus head -o out/sinus --previous out/demo --dicom --slicer",
    "segment head -o out/segment/mask.nii.gz",
    "evaluate out/segment/mask.nii.gz out/sinus/airway.nii.gz -o out/evaluate/scores.csv",
    "features head out/segment/mask.nii.gz --label 2 -o out/features/features.csv",
    "appendix abdomen.nii --point=-24,0,0 --point=24,0,0 -o out/appendix",
    "study table.csv --outcome ill --set cv_repeats=1 --set bootstraps=100 -o out/study",
    "predict out/study/model.json table.csv -o out/predict/risks.csv",
    "batch segment cases.csv -o out/batch",
    "check .",
]
WITH_TORCH = [
    "train . --recipe tiny.toml --steps 2 -o out/train",
    "explain images/c0_0000.nii.gz --model out/train -o out/explain",
    "tune . --recipe tiny.toml --trials 1 --steps 1 -o out/tune",
    "compare . --recipe tiny.toml --folds 2 --steps 1 -o out/compare",
]
# Opening a file that does not exist marks, in the record, where the next command begins.
ONE_AFTER_ANOTHER = """
import contextlib, json, sys
from cavum.cli.app import run
for line in sys.argv[1:]:
    with contextlib.suppress(OSError):
        open(f"next command is {line.split()[0]}")
    try:
        run(line.split())
    except SystemExit as ended:
        assert not ended.code, line
    print("LOADED", json.dumps(sorted({"torch", "openvino_telemetry"} & set(sys.modules))))
"""
# The caches of code and of fonts, Matplotlib's empty folder, and the probe with which Python finds the temporary one.
HARMLESS = re.compile(
    r"/(__pycache__|cache/fontconfig)(/|$)|/home/\.config(/matplotlib)?$|/temporary/[a-z0-9_]{8}$|^/dev/null$"
)
PLANTED = """
import ctypes, socket, subprocess, sys
if len(sys.argv) == 1:
    sys.exit(subprocess.call([sys.executable, __file__, "child"]))
libc = ctypes.CDLL(None)
libc.close(libc.creat(b"out/../tracking-id", 0o600))
libc.unlink(b"tracking-id")
libc.creat(b"out/planted", 0o600)
libc.mkdir(b"x", 0o700)
for host in ("127.0.0.1", "0.0.0.0"):
    socket.create_server((host, 0)).close()
"""


@pytest.fixture
def process(tmp_path):
    """The options of a process with an empty home folder and an empty temporary one."""
    for name in ("home", "temporary", "out"):
        (tmp_path / name).mkdir()
    # OpenVINO's telemetry keeps quiet where CI is set, which would hide it from this test.
    kept = {name: value for name, value in os.environ.items() if not re.match("CI$|XDG_|MPLCONFIGDIR", name)}
    own = {"HOME": "home", "TMPDIR": "temporary", "TORCHINDUCTOR_CACHE_DIR": "home/.cache/torch"}
    return {"cwd": tmp_path, "env": kept | {name: str(tmp_path / path) for name, path in own.items()}}


def offences(name, lines, folder):
    own = [folder / "out" / name, folder / "home/.cache", *map(Path, filter(None, [os.environ.get("NUMBA_CACHE_DIR")]))]
    stray = {
        str(path)
        for path in paths_written(lines, folder)
        if not (any(map(path.is_relative_to, own)) or HARMLESS.search(str(path)))
    }
    return stray | addresses_beyond_loopback(lines)


def in_one_process(process, lines, loaded):
    """What each of the commands asked of the system."""
    log = process["cwd"] / f"{lines[0].split()[0]}.log"
    command = traced(log, sys.executable, "-c", ONE_AFTER_ANOTHER, *lines)
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **process)
    assert done.returncode == 0, done.stderr
    assert [json.loads(found) for found in re.findall("LOADED (.*)", done.stdout)] == [loaded] * len(lines)
    start, *parts = re.split(r"(?m)^.*next command is (\w+).*\n", log.read_text("utf-8"))
    return {name: start + part for name, part in zip(parts[::2], parts[1::2], strict=True)}


def as_a_server(process, arguments, use, scan):
    log = process["cwd"] / f"{arguments[0]}.log"
    with servers.running(traced(log, sys.executable, "-m", "cavum", *arguments), **process) as server:
        use(server, process["cwd"] / scan)
    return {arguments[0]: log.read_text("utf-8")}


def test_no_command_goes_beyond_loopback_or_writes_outside_its_output_and_caches(dataset, process):  # noqa: F811
    pytest.importorskip("torch")
    folder = dataset
    save(slices_of(sample_scan(), SliceThickness=1), folder / "head")
    write_image(sample_scan(), folder / "head.nrrd")
    write_image(appendix(12), folder / "abdomen.nii")
    write_csv(folder / "table.csv", ({"case": n, "wbc": n % 7 + 3 * (n % 2), "ill": n % 2} for n in range(40)))
    write_csv(folder / "cases.csv", [{"case": "a", "Image": "head"}])

    with Archive() as archive, ThreadPoolExecutor(2) as pool:
        serve = ["serve", "--workspace", "out/serve", "--no-browser"]
        listen = ["listen", "out/listen", *servers.node_options(archive)]
        runs = [
            pool.submit(in_one_process, process, WITH_TORCH, ["torch"]),
            pool.submit(in_one_process, process, WITHOUT_TORCH, []),
            pool.submit(as_a_server, process, serve, servers.review_a_head, "head.nrrd"),
            pool.submit(as_a_server, process, listen, servers.send_a_head, "head"),
        ]
        records = {name: record for run in runs for name, record in run.result().items()}

    assert sorted(records) == NAMES
    found = {name: offences(name, record.splitlines(), folder) for name, record in records.items()}
    assert not any(found.values()), str({name: sorted(own) for name, own in found.items() if own})
    for name in set(NAMES) - {"info", "check"}:
        assert folder / "out" / name in paths_written(records[name].splitlines(), folder)


def test_a_child_that_listens_on_every_address_or_writes_from_compiled_code_is_caught(process, tmp_path):
    (tmp_path / "planted.py").write_text(PLANTED, encoding="utf-8")
    subprocess.run(traced(tmp_path / "calls.log", sys.executable, "planted.py"), check=True, **process)
    lines = (tmp_path / "calls.log").read_text("utf-8").splitlines()
    assert offences("planted", lines, tmp_path) == {
        str(tmp_path / "tracking-id"),
        str(tmp_path / "x"),
        "0.0.0.0 port 0",
    }


def test_help_loads_nothing_heavy():
    code = "import sys, cavum.cli.app as cli\ntry: cli.main()\nfinally: print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, encoding="utf-8", check=True)
    assert not {"numpy", "pydicom", "pydantic", "yaml"} & set(done.stdout.split())
