"""A node in a process of its own, and an archive in this one."""

import json
import re
import subprocess
import sys

from pydicom import uid
from pynetdicom import AE, evt

from tests.pacs.programs import free_port, wait_for

# Whatever any library logs or warns of, at any level, reaches the log that the tests search for names.
LOUD = "import logging; logging.basicConfig(level=logging.DEBUG); from cavum.cli.app import main; main()"


class Node:
    def __init__(self, folder, destination):
        self.spool, self._log_file, self._destination = folder / "spool", folder / "node.log", destination
        self._process = None

    def start(self, *options, quiet_s=1):
        self._log_file.touch()
        starts = self.log.count("Listening as")
        arguments = ["listen", self.spool, "--allow", "SCANNER", "--send-to", self._destination, "--port", 0]
        command = [sys.executable, "-X", "utf8", "-c", LOUD, *arguments, "--quiet-seconds", quiet_s, "--reserve-mb", 1]
        with self._log_file.open("ab") as log:
            self._process = subprocess.Popen(list(map(str, [*command, *options])), stdout=log, stderr=log)
        self._wait(lambda: self.log.count("Listening as") > starts)
        self.port = int(re.findall(r"Listening as CAVUM on 127.0.0.1 port (\d+)", self.log)[-1])

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    @property
    def log(self):
        return self._log_file.read_text(encoding="utf-8", errors="replace")

    def wait_for(self, words):
        self._wait(lambda: words in self.log)

    def _wait(self, condition):
        wait_for(lambda: condition() or self._process.poll() is not None)
        assert condition(), self.log

    def records(self):
        return [json.loads(path.read_bytes()) for path in sorted(self.spool.glob("series/*/record.json"))]


def store(port, datasets, title="SCANNER", called="CAVUM"):
    """Each dataset's status, or None if the node would not talk."""
    entity = AE(title)
    for kind, syntax in {(one.SOPClassUID, one.file_meta.TransferSyntaxUID) for one in datasets}:
        entity.add_requested_context(kind, syntax)
    link = entity.associate("127.0.0.1", port, ae_title=called)
    if not link.is_established:
        assert link.is_rejected
        return None
    statuses = [link.send_c_store(one).Status for one in datasets]
    link.release()
    return statuses


class Archive:
    """It `refuses` so many objects, then answers with `status`, and keeps what it acknowledged."""

    def __init__(self, kinds=(uid.SegmentationStorage, uid.ComprehensiveSRStorage), syntax=uid.ExplicitVRLittleEndian):
        self.refuses, self.status, self.stored, self.port = 0, 0, [], free_port()
        self._entity = AE("ARCHIVE")
        for kind in kinds:
            self._entity.add_supported_context(kind, syntax)

    def __enter__(self):
        self._entity.start_server(("127.0.0.1", self.port), block=False, evt_handlers=[(evt.EVT_C_STORE, self._keep)])
        return self

    def __exit__(self, *_):
        self._entity.shutdown()

    def _keep(self, event):
        if self.refuses:
            self.refuses -= 1
            return 0xA700
        if self.status is None:
            event.assoc.abort()
        elif not self.status or self.status >> 12 == 0xB:
            self.stored.append(event.dataset)
        return self.status or 0
