"""The DICOM series that a scan came from: what a segmentation or a report needs in order to refer to it."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pydicom
from pydicom import Dataset

from cavum.errors import InputError
from cavum.io.dicom.elements import code, parsing
from cavum.io.dicom.headers import Frame
from cavum.io.dicom.series import Series
from cavum.io.stacking import Stack
from cavum.volume import Grid, LabelMap
from cavum.volume.orientation import reorient
from cavum.volume.resample import resample_labels

_COPIED = """
    SpecificCharacterSet PatientName PatientID IssuerOfPatientID IssuerOfPatientIDQualifiersSequence PatientBirthDate
    PatientSex PatientIdentityRemoved DeidentificationMethod DeidentificationMethodCodeSequence
    StudyDate StudyTime StudyID AccessionNumber IssuerOfAccessionNumberSequence ReferringPhysicianName
    StudyDescription FrameOfReferenceUID PositionReferenceIndicator
    LossyImageCompression LossyImageCompressionRatio LossyImageCompressionMethod
"""
_SAME_PLACE_MM = 0.05


@dataclass(frozen=True)
class SliceReference:
    """`frame` counts from 1, and is None in a file of one slice."""

    sop_class: str
    uid: str
    frame: int | None


@dataclass(frozen=True, eq=False)
class Source:
    """`slices` are in the order of `stack`. `attributes` are the patient's and the study's, with their text decoded."""

    name: str
    study_uid: str
    series_uid: str
    attributes: Dataset
    slices: tuple[SliceReference, ...]
    orientation: tuple[float, ...]
    stack: Stack

    @property
    def instances(self) -> dict[str, str]:
        """The SOP class of each file, by its UID."""
        return {one.uid: one.sop_class for one in self.slices}

    def on_slices(self, labels: LabelMap) -> np.ndarray:
        """The label at each pixel of each slice. For a regular series that is the mask's own array."""
        stack = self.stack
        labels = reorient(labels, stack.direction)
        if not labels.grid.matches(stack.grid, _SAME_PLACE_MM):
            raise InputError(
                f"{self.name} is not the scan that this result was made from. It has {stack.grid.describe()}, and the "
                f"result has {labels.grid.describe()}. Give the same files, and the same series."
            )
        if stack.is_regular:
            return labels.array
        spacing_mm = [stack.grid.spacing_mm[0], *stack.pixel_mm]
        planes = (Grid.build((1, *stack.shape), spacing_mm, at, stack.direction) for at in stack.positions_mm)
        return np.concatenate(
            [resample_labels(labels.crop(labels.grid.box_around(one.corners_mm, 1.0)), one).array for one in planes]
        )


def source_of(path: Path, series: Series) -> Source:
    name, study_uid = f"{path}, {series.title},", series.header.code("StudyInstanceUID")
    slices = tuple(map(_reference, series.frames))
    named = all(one.uid and one.sop_class for one in slices) and len(set(slices)) == len(slices)
    if not (study_uid and series.uid and named):
        raise InputError(
            f"{name} lacks a UID for its study, its series or each of its slices, so no DICOM result can refer to it. "
            "Export it again, with an anonymiser that replaces UIDs instead of removing them."
        )
    file = series.header.file
    with parsing(file), warnings.catch_warnings(action="ignore"), file.open() as stream:
        attributes = pydicom.dcmread(stream, stop_before_pixels=True, force=True, specific_tags=_COPIED.split())
        attributes.remove_private_tags()
        attributes.decode()
    if not code(attributes, "FrameOfReferenceUID"):
        attributes.FrameOfReferenceUID = pydicom.uid.generate_uid(entropy_srcs=[series.uid])
    return Source(name, study_uid, series.uid, attributes, slices, series.frames[0].orientation, series.stack)


def _reference(frame: Frame) -> SliceReference:
    header = frame.header
    number = frame.index + 1 if header.count > 1 else None
    return SliceReference(str(header.sop_class), header.code("SOPInstanceUID"), number)
