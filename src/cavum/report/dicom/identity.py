"""Whose object it is and what made it: the attributes that a SEG and an SR share."""

import re
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import highdicom as hd
from pydicom import Dataset
from pydicom.datadict import dictionary_VR
from pydicom.uid import CTImageStorage, generate_uid
from pydicom.valuerep import DA, TM

from cavum import __version__
from cavum.io.dicom.source import Source
from cavum.report.dicom.concepts import SCHEME

_REQUIRED = ("PatientName", "PatientID", "AccessionNumber", "StudyID")
_CHECKED = {"PatientBirthDate": DA, "StudyDate": DA, "StudyTime": TM, "PatientSex": hd.PatientSexValues}
_FIRST_SERIES_NUMBER = 9000
_LONG_STRING = 64


@dataclass(frozen=True)
class Edition:
    """`number` counts the results for one series from 1. `replaces` is the report of the one before."""

    number: int = 1
    replaces: Dataset | None = None


def new_uid() -> str:
    return generate_uid(prefix=None)


def long_string(text: str) -> str:
    """As DICOM's LO allows: 64 characters, with no backslash and no control character."""
    return re.sub(r"[\\\x00-\x1f]", " ", text).strip()[:_LONG_STRING]


def subject_of(source: Source) -> Dataset:
    """The patient and the study as highdicom takes them: as a CT slice with every required attribute, each valid.

    What an anonymiser removed, or replaced by something like a birth date of 00000000, is left empty.
    """
    subject = Dataset()
    for element in source.attributes:
        if not element.is_empty:
            subject.add(copy(element))
    if subject.get("PatientIdentityRemoved") == "YES" and "DeidentificationMethodCodeSequence" not in subject:
        subject.setdefault("DeidentificationMethod", "Not stated in the source images")
    for keyword in _REQUIRED:
        subject.setdefault(keyword, "")
    for keyword, kind in _CHECKED.items():
        value = str(subject.get(keyword) or "")
        try:
            kind(value)
        except ValueError:
            value = ""
        subject.add_new(keyword, dictionary_VR(keyword), value)
    subject.SpecificCharacterSet = "ISO_IR 192"
    subject.StudyInstanceUID, subject.SeriesInstanceUID = source.study_uid, source.series_uid
    subject.SOPClassUID, subject.SOPInstanceUID = CTImageStorage, source.slices[0].uid
    return subject


def new_series(what: str, place: int, edition: Edition, *, by_hand: bool, simulated: bool) -> dict[str, Any]:
    """Arguments for highdicom. A series list shows the description, so that says how far the object can be trusted."""
    now = datetime.now()
    marks = [
        *(["simulated"] * simulated),
        "semi-automatic" if by_hand else "automatic",
        "unverified",
        *([f"v{edition.number}"] * (edition.number > 1)),
    ]
    return {
        "series_instance_uid": new_uid(),
        "series_number": _FIRST_SERIES_NUMBER + 10 * edition.number + place,
        "series_description": long_string(f"Cavum {what}: {', '.join(marks)}"),
        "series_date": now.date(),
        "series_time": now.time(),
        "sop_instance_uid": new_uid(),
        "instance_number": edition.number,
        "manufacturer": "Cavum",
        "manufacturer_model_name": "Cavum",
        "software_versions": __version__,
        "device_serial_number": "none",
        "coding_schemes": [
            hd.coding_schemes.CodingSchemeIdentificationItem(SCHEME, name="Cavum", responsible_organization="Cavum")
        ],
    }
