"""`spool_v1` was written by format 1 from synthetic slices. Every later version must still carry on from it.

One of its series has a result that was not delivered. The other has three slices of a ramp that no job has seen.
"""

import json
import shutil
import time
from contextlib import ExitStack
from pathlib import Path

import pydicom
import pytest
from pydicom import uid

from cavum.errors import InputError
from cavum.pacs import job, node
from cavum.pacs.sender import NotDeliveredError, send
from cavum.pacs.settings import Caller, Destination, Settings
from cavum.pacs.spool import open_spool
from cavum.segment.model import BUILT_IN, CARD, NETWORK
from tests.io.synthetic import ramp_slices
from tests.pacs.node import Archive, Node, store
from tests.pacs.programs import wait_for

SAMPLE = Path(__file__).with_name("spool_v1")
RESULTS = sorted(SAMPLE.glob("series/*/results/1/*"))


@pytest.fixture
def archive():
    with Archive() as running:
        yield running


@pytest.fixture
def working(archive, tmp_path):
    """Opens a copy of the sample, and gives the spool with its worker."""
    shutil.copytree(SAMPLE, tmp_path / "spool")
    with ExitStack() as stack:

        def start(**changes):
            destination = Destination("ARCHIVE", "127.0.0.1", archive.port)
            settings = Settings(tmp_path / "spool", (Caller("SCANNER"),), destination, **{"quiet_s": 1e-9} | changes)
            spool = stack.enter_context(open_spool(settings.spool))
            return spool, node.Worker(settings, spool)

        yield start


def records(spool):
    return sorted((spool.record(series) for series in spool.series()), key=lambda record: record.results)


def test_a_spool_of_format_1_is_carried_on_and_kept_for_the_stated_time(working, archive, monkeypatch):
    spool, worker = working(keep_hours=2)
    worker.round()
    assert [one.Modality for one in archive.stored] == ["SEG", "SR"]
    (refused,) = records(spool)  # The delivered series was finished long ago, and is gone.
    assert (refused.due, refused.results) == (False, 0)
    assert "scan" in refused.problem
    for hours, left in ((1.9, 3), (2.1, 0)):
        monkeypatch.setattr(time, "time", lambda hours=hours: refused.finished + hours * 3600)
        worker.round()
        assert len(list(spool.root.rglob("*.dcm"))) == left
    assert len(archive.stored) == 2


def test_a_result_is_kept_and_sent_again_until_the_archive_stores_it(working, archive):
    spool, worker = working(keep_hours=0, quiet_s=3600)
    archive.status = 0xA700
    worker.round()
    assert records(spool)[1].delivered == 0
    archive.status = 0xB000  # Stored, with a warning.
    wait_for(lambda: worker.round() or archive.stored)
    assert records(spool)[1].delivered == 1


def test_a_job_that_hangs_keeps_its_slices_and_holds_up_no_delivery(working, archive, monkeypatch):
    monkeypatch.setattr(job, "LIMIT_S", 0.001)
    spool, worker = working(keep_hours=0)
    worker.round()
    (record,) = records(spool)
    assert record.due
    assert "was stopped" in record.problem
    assert (len(list(spool.root.rglob("*.dcm"))), len(archive.stored)) == (3, 2)


def test_a_damaged_model_is_a_failure_and_not_the_scans_fault(head, tmp_path):
    shutil.copytree(BUILT_IN / "sinus", tmp_path / "model")
    (tmp_path / "model" / NETWORK).write_bytes(b"cut short")
    outcome = job.run_job("sinus", str(tmp_path / "model"), head, tmp_path / "out", None)
    assert outcome.status == "failed"
    assert "ONNX" in outcome.problem


def test_the_appendix_job_reports_with_a_model(head, tmp_path):
    """No appendix model ships, so the sinus model stands in, with one label renamed."""
    shutil.copytree(BUILT_IN / "sinus", tmp_path / "model")
    card = json.loads((tmp_path / "model" / CARD).read_bytes())
    card["outputs"]["labels"][1] = "appendix"
    (tmp_path / "model" / CARD).write_text(json.dumps(card))
    assert job.run_job("appendix", str(tmp_path / "model"), head, tmp_path / "out", None) == job.Outcome("done")
    report = pydicom.dcmread(tmp_path / "out/report.sr.dcm")
    assert report.SeriesDescription == "Cavum appendix report: automatic, unverified"


def test_a_result_that_is_refused_does_not_hold_back_its_correction(working, archive):
    spool, worker = working(quiet_s=3600)
    series = next(series for series in spool.series() if spool.record(series).results)
    shutil.copytree(spool.results(series, 1), made := spool.job_folder(series))
    spool.keep_results(series, made)
    archive.refuses = 1
    worker.round()
    assert ([one.Modality for one in archive.stored], spool.record(series).delivered) == (["SR", "SEG", "SR"], 0)
    wait_for(lambda: worker.round() or spool.record(series).delivered == 2)


def test_a_damaged_record_costs_only_its_own_series(working, archive, caplog):
    spool, worker = working(quiet_s=3600)
    waiting = next(spool.folder(series) for series in spool.series() if not spool.record(series).results)
    (waiting / "record.json").write_text('{"due": "perhaps"}')
    worker.round()
    assert "record.json is damaged" in caplog.text
    assert (len(list(waiting.rglob("*.dcm"))), len(archive.stored)) == (3, 2)


def test_a_changed_slice_makes_the_job_due_and_a_copy_does_not(tmp_path):
    with open_spool(tmp_path) as spool:
        for content, due in ((b"first", True), (b"first", False), (b"other", True)):
            spool.add("series", "slice", content)
            assert not spool.settle("series", 3600)
            assert not spool.delete("series")
            assert spool.settle("series", 0)
            assert spool.record("series").due == due
            spool.update("series", due=False)
        assert [path.read_bytes() for path in tmp_path.rglob("*.dcm")] == [b"other"]


def test_a_folder_that_is_foreign_newer_or_in_use_is_left_alone(tmp_path):
    (tmp_path / "scratch").mkdir()
    with pytest.raises(InputError, match="holds other files"), open_spool(tmp_path):
        pass
    with open_spool(tmp_path / "spool"), pytest.raises(InputError, match="in use"), open_spool(tmp_path / "spool"):
        pass
    (tmp_path / "spool/spool.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="format 2"), open_spool(tmp_path / "spool"):
        pass


def test_an_archive_without_seg_still_gets_the_report_in_its_own_syntax():
    with (
        Archive([uid.ComprehensiveSRStorage], uid.ImplicitVRLittleEndian) as archive,
        pytest.raises(NotDeliveredError, match="does not take Segmentation Storage"),
    ):
        send(RESULTS, "CAVUM", Destination("ARCHIVE", "127.0.0.1", archive.port))
    assert [one.PatientName for one in archive.stored] == ["Müller^Jörg"]


def test_a_link_that_breaks_is_no_delivery(archive):
    archive.status = None
    with pytest.raises(NotDeliveredError, match="broke off"):
        send(RESULTS, "CAVUM", Destination("ARCHIVE", "127.0.0.1", archive.port))


@pytest.mark.filterwarnings("ignore")
def test_no_name_reaches_the_log_wherever_a_sender_puts_it(archive, tmp_path):
    two_patients = [*ramp_slices(range(3), PatientName="Zimmer^Eva"), *ramp_slices(range(3), PatientName="Zimmer^Max")]
    misplaced = {"SeriesDescription": "EvaZimmer", "SeriesInstanceUID": "Zimmer", "SpecificCharacterSet": "Zimmer"}
    odd = ramp_slices([0], SOPInstanceUID="1.Zimmer", PatientName="Zimmer", **misplaced)
    running = Node(tmp_path, f"ARCHIVE@127.0.0.1:{archive.port}")
    try:
        running.start(quiet_s=3)
        assert store(running.port, [*two_patients, *odd]) == [0] * 7
        wait_for(lambda: len([record for record in running.records() if record["problem"]]) == 2)
    finally:
        running.kill()
    assert any("ZIMMER EVA" in record["problem"] for record in running.records())
    assert "does not suit the job" in running.log
    assert "zimmer" not in running.log.lower()
    assert not archive.stored
