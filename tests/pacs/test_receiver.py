import errno
import os
from contextlib import ExitStack

import numpy as np
import pydicom
import pytest
from pydicom import uid
from pynetdicom import AE

from cavum.errors import SettingsError
from cavum.io.scans import read_scan
from cavum.pacs.receiver import receiving
from cavum.pacs.settings import Caller, Destination, Settings
from cavum.pacs.spool import open_spool
from tests.io.synthetic import encoded, enhanced, ramp_error, ramp_slices
from tests.pacs.node import store


@pytest.fixture
def listen(tmp_path):
    with ExitStack() as stack:
        spool = stack.enter_context(open_spool(tmp_path / "spool"))

        def start(*callers, **changes):
            listed = tuple(map(Caller.parse, callers or ["SCANNER"]))
            destination = Destination.parse("ARCHIVE@127.0.0.1:104")
            settings = Settings(spool.root, listed, destination, **{"port": 0, "reserve_mb": 1} | changes)
            return stack.enter_context(receiving(settings, spool))

        yield start


def kept(folder):
    return [path for path in folder.rglob("*") if path.is_file() and path.name not in ("spool.json", "lock")]


def test_only_a_listed_title_from_its_listed_address_is_heard(listen, tmp_path, caplog):
    port = listen("SCANNER@127.0.0.1", "ROUTER@192.0.2.1")
    slices = ramp_slices([0])
    assert store(port, slices, title="STRANGER") is None
    assert store(port, slices, title="ROUTER") is None
    assert store(port, slices, called="ANOTHER") is None
    assert not kept(tmp_path)
    assert "Refused 'ROUTER' at 127.0.0.1" in caplog.text
    assert store(port, slices) == [0]


@pytest.mark.parametrize(
    "syntax",
    [
        *(uid.ImplicitVRLittleEndian, uid.ExplicitVRBigEndian, uid.DeflatedExplicitVRLittleEndian, uid.RLELossless),
        *(uid.JPEGLosslessSV1, uid.JPEGLSLossless, uid.JPEG2000Lossless),
    ],
)
def test_slices_are_kept_as_they_came_and_can_be_read(syntax, listen, tmp_path):
    assert store(listen(), [encoded(one, syntax) for one in ramp_slices(range(3), shape=(32, 32))]) == [0] * 3
    assert {pydicom.dcmread(path).file_meta.TransferSyntaxUID for path in kept(tmp_path)} == {syntax}
    assert ramp_error(read_scan(tmp_path / "spool/series")) == 0


def test_a_caller_that_offers_a_lossy_syntax_first_is_asked_for_a_plain_one(listen):
    entity = AE("SCANNER")
    entity.add_requested_context(uid.CTImageStorage, [uid.JPEG2000, uid.JPEGLSLossless, uid.ImplicitVRLittleEndian])
    link = entity.associate("127.0.0.1", listen(), ae_title="CAVUM")
    link.release()
    assert link.accepted_contexts[0].transfer_syntax == [uid.ImplicitVRLittleEndian]


def test_only_ct_slices_are_kept(listen, tmp_path):
    others = [
        *ramp_slices([0], ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"]),
        *ramp_slices([0], SOPClassUID=uid.MRImageStorage, Modality="MR"),
        *ramp_slices([0], SOPClassUID=uid.SecondaryCaptureImageStorage),
    ]
    assert store(listen(), [*others, enhanced(ramp_slices(range(3)))]) == [0] * 4
    assert [pydicom.dcmread(path).NumberOfFrames for path in kept(tmp_path)] == [3]


@pytest.mark.filterwarnings("ignore:Invalid value")
def test_a_uid_never_becomes_a_path(listen, tmp_path):
    odd = ramp_slices([0], StudyInstanceUID="..", SeriesInstanceUID="../../out", SOPInstanceUID="../CON:1")
    assert store(listen(), [*odd, *ramp_slices([0], SeriesInstanceUID=None)]) == [0, 0xC000]
    (path,) = kept(tmp_path)
    assert path.parents[2] == tmp_path / "spool/series"
    assert path.stem.isalnum()
    assert path.parents[1].name.isalnum()


def test_a_slice_is_acknowledged_only_after_it_is_flushed(listen, tmp_path, monkeypatch):
    port, flushed, fsync = listen(), set(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda descriptor: (fsync(descriptor), flushed.add(os.fstat(descriptor).st_ino)))
    assert store(port, ramp_slices([0])) == [0]
    (path,) = kept(tmp_path)
    assert {one.stat().st_ino for one in [path, *(path.parents[:4] if os.name != "nt" else ())]} <= flushed


def test_a_full_disk_is_a_refusal_that_leaves_nothing_behind(listen, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "full")

    slices, port = ramp_slices([0]), listen()
    assert store(listen(reserve_mb=np.inf), slices) == [0xA700]
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert store(port, slices) == [0xA700]
    assert not kept(tmp_path)
    assert store(port, slices) == [0]


@pytest.mark.skipif(os.name == "nt", reason="pynetdicom's SO_REUSEADDR lets Windows bind a port twice")
def test_a_port_that_is_taken_is_named(listen):
    with pytest.raises(SettingsError, match="Choose another --host or --port"):
        listen(port=listen())
