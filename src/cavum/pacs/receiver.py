"""Answering C-ECHO and C-STORE."""

import errno
import io
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

import pydicom
from pydicom import uid
from pynetdicom import AE, ALL_TRANSFER_SYNTAXES, AllStoragePresentationContexts, evt
from pynetdicom.events import Event
from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]

from cavum.errors import SettingsError
from cavum.io.dicom.elements import code
from cavum.pacs.log import cause, log
from cavum.pacs.settings import Settings
from cavum.pacs.spool import Spool, name_for

SUCCESS, OUT_OF_RESOURCES, CANNOT_UNDERSTAND = 0x0000, 0xA700, 0xC000

_CT = (uid.CTImageStorage, uid.EnhancedCTImageStorage, uid.LegacyConvertedEnhancedCTImageStorage)
# Of those that a caller offers, pynetdicom takes the first in this list. So no caller is made to compress, or to lose.
_READABLE = (
    *(uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian, uid.ExplicitVRBigEndian),
    *(uid.DeflatedExplicitVRLittleEndian, uid.RLELossless, uid.JPEGLosslessSV1, uid.JPEGLossless),
    *(uid.JPEGLSLossless, uid.JPEG2000Lossless, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL),
    *(uid.JPEG2000, uid.HTJ2K, uid.JPEGLSNearLossless, uid.JPEGExtended12Bit),
)
_IDENTIFIERS = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID")
_UNKNOWN_CALLER = (0x01, 0x01, 0x03)
_PDU_BYTES = 2**20


@contextmanager
def receiving(settings: Settings, spool: Spool) -> Iterator[int]:
    """Listen on threads of its own, and yield the port."""
    entity = AE(settings.title.strip())
    entity.require_called_aet = True
    entity.require_calling_aet = [caller.title for caller in settings.callers]
    entity.maximum_pdu_size = _PDU_BYTES
    entity.add_supported_context(Verification)
    # A router sends whole studies, with this node's own results. If those were refused, it would try again for ever.
    for context in AllStoragePresentationContexts:
        kind = str(context.abstract_syntax)
        entity.add_supported_context(kind, list(_READABLE) if kind in _CT else ALL_TRANSFER_SYNTAXES)
    handlers: list = [
        (evt.EVT_REQUESTED, _check_caller, [settings]),
        (evt.EVT_REJECTED, _log_rejection),
        (evt.EVT_C_STORE, _store, [settings, spool]),
    ]
    try:
        server = entity.start_server((settings.host, settings.port), block=False, evt_handlers=handlers)
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", None) or "it is no address"
        raise SettingsError(
            f"Cannot listen on {settings.host} port {settings.port}: {reason}. Choose another --host or --port."
        ) from error
    assert server is not None
    try:
        yield server.server_address[1]
    finally:
        entity.shutdown()


def _check_caller(event: Event, settings: Settings) -> None:
    """pynetdicom checks titles, but not addresses. It also carries on if this handler raises, hence the `finally`."""
    listed = False
    try:
        peer = event.assoc.requestor
        listed = any(caller.matches(_titles(event)[0], peer.address) for caller in settings.callers)
    finally:
        if not listed:
            event.assoc.acse.send_reject(*_UNKNOWN_CALLER)
            _log_rejection(event)
            event.assoc.kill()  # Waits until the rejection is sent.


def _titles(event: Event) -> tuple[str, str]:
    request = event.assoc.requestor.primitive
    assert request is not None
    return request.calling_ae_title, request.called_ae_title


def _log_rejection(event: Event) -> None:
    calling, called = _titles(event)
    answer = event.assoc.acceptor.primitive
    reason = answer.reason_str if answer else "no reason"
    log.warning("Refused %r at %s, which called %r: %s.", calling, event.assoc.requestor.address, called, reason)


def _store(event: Event, settings: Settings, spool: Spool) -> int:
    caller, kind = event.assoc.requestor.ae_title, event.context.abstract_syntax
    if kind not in _CT:
        log.info("Passed over an object from %r that is no CT: %s.", caller, kind.name)
        return SUCCESS
    content = event.encoded_dataset()
    try:
        header = pydicom.dcmread(io.BytesIO(content), specific_tags=[*_IDENTIFIERS, "ImageType"])
        study, series, instance = (code(header, keyword) for keyword in _IDENTIFIERS)
    except Exception as error:
        log.warning("Refused a slice from %r that cannot be parsed (%s).", caller, cause(error))
        return CANNOT_UNDERSTAND
    if not (study and series and instance):
        log.warning("Refused a slice from %r that lacks the UID of its study, its series or itself.", caller)
        return CANNOT_UNDERSTAND
    if "LOCALIZER" in code(header, "ImageType"):
        log.info("Passed over a scout view from %r.", caller)
        return SUCCESS
    name = name_for(study, series)
    try:
        if shutil.disk_usage(spool.root).free - len(content) < settings.reserve_mb * 1e6:
            raise OSError(errno.ENOSPC, "only the reserve is left")
        first = spool.add(name, name_for(instance), content)
    except OSError as error:
        log.error("Series %s: refused a slice, which cannot be stored: %s.", name, cause(error))
        return OUT_OF_RESOURCES
    if first:
        shown = series if re.fullmatch(r"[0-9.]{1,64}", series) else "malformed"
        log.info("Series %s: receiving from %r. Its UID is %s.", name, caller, shown)
    return SUCCESS
