"""DCMTK, dicom3tools and Orthanc, which owe nothing to the libraries that Cavum writes DICOM with."""

import json
import os
import shutil
import socket
import subprocess
import time
import urllib.request

import pytest

PATIENCE_S = 300


def program(name):
    # pynetdicom installs scripts with DCMTK's names, so those beside Python are passed over.
    folders = [*os.get_exec_path(), "/usr/sbin"]
    path = os.pathsep.join(folder for folder in folders if not shutil.which("qrscp", path=folder))
    found = shutil.which(name, path=path)
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}, from orthanc, dcmtk or dicom3tools")
    return found


def run(name, *arguments):
    command = [program(name), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)


def standard_errors(path):
    """What dciodvfy calls an error."""
    lines = run("dciodvfy", path).stderr.splitlines()
    assert {"Segmentation", "ComprehensiveSR"} & set(lines), lines
    return [line for line in lines if "Error" in line]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


class Orthanc:
    """An archive that takes files only from CAVUM on this computer."""

    def __init__(self, folder):
        self.port, self._http_port, self._process = free_port(), free_port(), None
        self._program, self._config = program("Orthanc"), folder / "orthanc.json"
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        config = {
            **dict.fromkeys(["StorageDirectory", "IndexDirectory"], str(folder / "orthanc")),
            "HttpPort": self._http_port,
            "RemoteAccessAllowed": False,
            "DicomAet": "ORTHANC",
            "DicomPort": self.port,
            "DicomCheckCalledAet": True,
            "DicomAlwaysAllowStore": False,
            "DicomCheckModalityHost": True,
            "DicomModalities": {"cavum": ["CAVUM", "127.0.0.1", 104]},
        }
        self._config.write_text(json.dumps(config))

    def start(self):
        quiet = subprocess.DEVNULL
        self._process = subprocess.Popen([self._program, self._config], stdout=quiet, stderr=quiet)
        wait_for(self._answers)

    def stop(self):
        if self._process:
            self._process.terminate()
            self._process.wait()

    def _answers(self):
        assert self._process.poll() is None, "Orthanc did not start"
        try:
            return self._get("system")
        except OSError:
            return False

    def _get(self, path):
        with self._opener.open(f"http://127.0.0.1:{self._http_port}/{path}", timeout=PATIENCE_S) as answer:
            return answer.read()

    def download(self, folder):
        folder.mkdir(exist_ok=True)
        for instance in json.loads(self._get("instances")):
            (folder / f"{instance}.dcm").write_bytes(self._get(f"instances/{instance}/file"))
        return sorted(folder.iterdir())
