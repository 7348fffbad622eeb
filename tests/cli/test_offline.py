"""Every command runs in a process that records each socket it opens, with a home folder of its own."""

import os
import subprocess
import sys

import numpy as np
import pytest

from cavum.io.rows import write_csv
from tests.training.conftest import dataset  # noqa: F401

WATCHED = """
import os, sys
def watch(event, arguments):
    if event in ("socket.__new__", "socket.getaddrinfo", "socket.gethostbyname"):
        os.write(2, f"NETWORK {event}\\n".encode())
        raise OSError("no network")
sys.addaudithook(watch)
from cavum.cli.app import main
try:
    main()
finally:
    print("LOADED", *sorted({"torch", "openvino_telemetry", "numpy"} & set(sys.modules)))
"""


@pytest.fixture
def watched(tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    # OpenVINO's telemetry keeps quiet where CI is set, which would hide it from this test.
    environment = {name: value for name, value in os.environ.items() if name != "CI"}
    environment |= {"HOME": str(home), "USERPROFILE": str(home)}

    def run(*arguments):
        command = [sys.executable, "-c", WATCHED, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, env=environment, cwd=tmp_path, check=False)
        assert done.returncode == 0, done.stderr
        assert "NETWORK" not in done.stderr
        assert {path.name for path in home.iterdir()} <= {".cache", ".config"}
        return done.stdout.splitlines()[-1].split()[1:]

    return run


def test_help_loads_nothing_heavy(watched):
    assert watched("--help") == []


def test_the_imaging_commands_need_no_network_and_no_torch(watched, tmp_path):
    for command in (
        "demo",
        "info cavum-demo/average-head.nii.gz",
        "convert cavum-demo/average-head.nii.gz scan.nrrd",
        "sinus scan.nrrd -o again --previous cavum-demo",
        "segment scan.nrrd -o mask.nii.gz",
        "evaluate mask.nii.gz again/airway.nii.gz -o scores.csv",
        "features scan.nrrd mask.nii.gz --label 2 -o features.csv",
    ):
        assert watched(*command.split()) == ["numpy"]
    assert (tmp_path / "cavum-demo" / "report.html").is_file()


def test_a_study_needs_no_network(watched, tmp_path):
    ages = np.random.default_rng(0).normal(50, 10, 60)
    write_csv(
        tmp_path / "table.csv",
        ({"case": f"p{n}", "age": age + 8 * (n % 2), "ill": n % 2} for n, age in enumerate(ages)),
    )
    assert watched("study", "table.csv", "--outcome", "ill", "-o", "study") == ["numpy"]
    assert watched("predict", "study/model.json", "table.csv", "-o", "risks.csv") == ["numpy"]


def test_training_needs_no_network(watched, dataset):  # noqa: F811
    pytest.importorskip("torch")
    assert watched("train", dataset, "--recipe", "tiny.toml", "--steps", 2, "-o", "model") == ["numpy", "torch"]
