"""Sending results with C-STORE."""

from pathlib import Path

import pydicom
from pydicom.uid import ExplicitVRLittleEndian, ImplicitVRLittleEndian
from pynetdicom import AE
from pynetdicom.status import STATUS_SUCCESS, STATUS_WARNING, code_to_category

from cavum.pacs.settings import Destination

_CONNECT_S, _ANSWER_S = 10, 120


class NotDeliveredError(Exception):
    """The destination did not take these files. The message may be logged."""


class UnreachableError(NotDeliveredError):
    """Nor would it take any others."""


def send(files: list[Path], title: str, destination: Destination) -> None:
    """Returns once the destination has stored every file. One that it refuses does not hold back the others."""
    # Segmentations go first, so that what a report refers to is there when it arrives.
    datasets = sorted(map(pydicom.dcmread, files), key=lambda dataset: dataset.Modality == "SR")
    entity = AE(title.strip())
    entity.connection_timeout = _CONNECT_S  # By default there is none.
    entity.dimse_timeout = entity.network_timeout = _ANSWER_S
    for kind in dict.fromkeys(dataset.SOPClassUID for dataset in datasets):
        entity.add_requested_context(kind, [ExplicitVRLittleEndian, ImplicitVRLittleEndian])
    try:
        link = entity.associate(destination.host, destination.port, ae_title=destination.title)
    except (OSError, UnicodeError) as error:
        raise UnreachableError("its name cannot be resolved") from error
    if link.is_rejected:
        raise UnreachableError("it rejects this node, so check both AE titles")
    if not link.is_established:
        raise UnreachableError("it takes neither SEG nor SR" if link.rejected_contexts else "it does not answer")
    accepted = {context.abstract_syntax for context in link.accepted_contexts}
    refusals = []
    try:
        for dataset in datasets:
            if dataset.SOPClassUID not in accepted:
                refusals.append(f"it does not take {dataset.SOPClassUID.name}")
                continue
            # A broken link is an error before the call, and a status without a code after it.
            status = link.send_c_store(dataset).get("Status") if link.is_established else None
            if status is None:
                raise NotDeliveredError("the connection broke off")
            if code_to_category(status) not in (STATUS_SUCCESS, STATUS_WARNING):
                refusals.append(f"it answered the {dataset.Modality} with status 0x{status:04X}")
    finally:
        link.release()
    if refusals:
        raise NotDeliveredError(" and ".join(dict.fromkeys(refusals)))
