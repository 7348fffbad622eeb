"""The whole way: from DCMTK's storescu through the node to Orthanc."""

import subprocess

import numpy as np
import pydicom
import pytest

from cavum.io.masks import read_mask
from tests.pacs.node import Node
from tests.pacs.programs import Orthanc, program, run, standard_errors, wait_for
from tests.pacs.reading import comments


@pytest.fixture
def orthanc(tmp_path):
    archive = Orthanc(tmp_path)
    yield archive
    archive.stop()


@pytest.fixture
def node(orthanc, tmp_path):
    running = Node(tmp_path, f"ORTHANC@127.0.0.1:{orthanc.port}")
    yield running
    running.kill()
    for word in ("Müller", "ller^", "Jörg", "P4711"):
        assert word not in running.log


def addressed(node, title="SCANNER"):
    return ["-aet", title, "-aec", "CAVUM", "127.0.0.1", str(node.port)]


def send(node, files, *options):
    done = run("storescu", *options, *addressed(node), *files)
    assert done.returncode == 0, done.stderr


def received(orthanc, folder):
    return {pydicom.dcmread(path).SeriesDescription: path for path in orthanc.download(folder)}


def assert_complete(files, result, version=""):
    for name in ("sinuses", "airway"):
        mask = getattr(result, name)
        assert np.array_equal(
            read_mask(files[f"Cavum {name}: automatic, unverified{version}"], mask.grid).array, mask.array
        )
    assert all(standard_errors(path) == [] for path in files.values())
    return pydicom.dcmread(files[f"Cavum sinus report: automatic, unverified{version}"])


def test_a_series_comes_back_and_late_slices_supersede_it(node, orthanc, head, head_result, tmp_path):
    slices = sorted(head.iterdir(), key=lambda path: pydicom.dcmread(path).ImagePositionPatient[2])
    orthanc.start()
    node.start(quiet_s=3)
    assert run("echoscu", *addressed(node)).returncode == 0
    refused = run("storescu", *addressed(node, "STRANGER"), slices[0])
    assert "Calling AE Title Not Recognized" in refused.stderr
    assert not list(node.spool.rglob("*.dcm"))

    send(node, slices[:-4])
    node.wait_for("result 1 was delivered")
    first = pydicom.dcmread(received(orthanc, tmp_path / "first")["Cavum sinus report: automatic, unverified"])
    send(node, slices[-4:])
    node.wait_for("result 2 was delivered")
    files = received(orthanc, tmp_path / "all")
    second = assert_complete(files, head_result, ", v2")
    earlier = second.PredecessorDocumentsSequence[0].ReferencedSeriesSequence[0].ReferencedSOPSequence[0]
    assert earlier.ReferencedSOPInstanceUID == first.SOPInstanceUID
    assert any("replaces the earlier" in text for text in comments(second))
    assert len(files) == 6

    # A router returns the results, and sends slices again.
    send(node, [*files.values(), *slices[:5]], "--required")
    wait_for(lambda: not list(node.spool.glob("series/*/new/*")))
    assert [(record["due"], record["results"]) for record in node.records()] == [(False, 2)]


def test_nothing_is_lost_when_the_node_is_killed_or_the_archive_is_down(node, orthanc, head, head_result, tmp_path):
    slices = sorted(head.iterdir())
    node.start(quiet_s=3600)
    command = [program("storescu"), "--verbose", *addressed(node), *slices]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as sending:
        acknowledged = 0
        for line in sending.stdout:
            acknowledged += "Received Store Response (Success)" in line
            if acknowledged == 10:
                node.kill()
    assert 10 <= acknowledged < len(slices)

    node.start(quiet_s=3600)
    send(node, slices[acknowledged:])
    node.kill()
    node.start()
    node.wait_for("running the job")
    node.kill()
    assert node.records()[0]["results"] == 0

    node.start("--keep-hours", 0)
    node.wait_for("result 1 was not delivered")
    node.kill()
    failures = node.log.count("was not delivered")
    node.start("--keep-hours", 0)
    wait_for(lambda: node.log.count("was not delivered") > failures)
    orthanc.start()
    node.wait_for("deleted")
    files = received(orthanc, tmp_path / "all")
    assert len(files) == len(list((tmp_path / "all").iterdir())) == 3
    report = assert_complete(files, head_result)
    listed = report.CurrentRequestedProcedureEvidenceSequence[0].ReferencedSeriesSequence[0].ReferencedSOPSequence
    assert len(listed) == len(slices)
    wait_for(lambda: not list(node.spool.rglob("*.dcm")))
