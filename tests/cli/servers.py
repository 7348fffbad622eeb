"""Using `cavum serve` and `cavum listen` from outside, as a browser and a scanner on this computer would."""

import re
import subprocess
from contextlib import contextmanager

import httpx2
import psutil
import pydicom

from tests.pacs.node import store
from tests.web.client import ok, upload


@contextmanager
def running(command, **options):
    """The process, with all that it prints in `stdout`. It ends with the block, and so do its children."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8", "errors": "replace"}
    with subprocess.Popen(list(map(str, command)), **pipes, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                own = psutil.Process(process.pid)
                for one in (*own.children(recursive=True), own):
                    one.terminate()


def awaited(process, pattern):
    """Reads on until a line fits, and gives the pattern's group."""
    lines = []
    for line in process.stdout:
        if found := re.search(pattern, line):
            return found[1]
        lines.append(line)
    raise AssertionError("".join(lines))


def web_client(process):
    address = awaited(process, r"(http://127\.0\.0\.1:\S+)")
    return httpx2.Client(base_url=f"{address}api/", timeout=600, trust_env=False)


def review_a_head(process, scan):
    """Upload the file `scan`, score its sinuses and download the results."""
    with web_client(process) as client:
        case = f"cases/{ok(upload(client, 'cases', {scan.name: scan.read_bytes()}))['id']}"
        series = ok(client.get(case))["inventory"]["chosen_for_sinus"]["series"]
        ok(client.post(f"{case}/start", json={"job": "sinus", "series": series}))
        assert "regions" in ok(client.get(f"{case}/review"))["result"]
        ok(client.get(f"{case}/archive"))


def node_options(archive):
    return (
        f"--allow SCANNER --send-to ARCHIVE@127.0.0.1:{archive.port} --port 0 --quiet-seconds 1 --reserve-mb 1".split()
    )


def send_a_head(process, folder):
    """Send the DICOM files, and wait until the results have reached the archive."""
    port = int(awaited(process, r"Listening as .* port (\d+)"))
    assert set(store(port, [pydicom.dcmread(path, defer_size=1024) for path in folder.iterdir()])) == {0}
    assert awaited(process, r"(was delivered|nothing is sent|ERROR)") == "was delivered"
