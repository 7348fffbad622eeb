"""What one DICOM file says about its frames, read without its pixels."""

import math
import warnings
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import pydicom
from pydicom import Dataset
from pydicom.datadict import keyword_dict
from pydicom.uid import UID, DeflatedExplicitVRLittleEndian, ImplicitVRLittleEndian

from cavum.io.dicom.elements import code, integer, number, numbers
from cavum.io.folders import File
from cavum.io.limits import check_voxels

_KEPT = """
    ImageType SOPClassUID SOPInstanceUID StudyDate AcquisitionTime Modality Manufacturer StudyDescription
    SeriesDescription ManufacturerModelName PatientName PatientID BodyPartExamined SliceThickness EchoNumbers
    SpacingBetweenSlices ProtocolName ConvolutionKernel StudyInstanceUID SeriesInstanceUID SeriesNumber
    AcquisitionNumber InstanceNumber ImagePositionPatient ImageOrientationPatient TemporalPositionIdentifier
    SamplesPerPixel PhotometricInterpretation NumberOfFrames Rows Columns PixelSpacing BitsAllocated BitsStored
    PixelRepresentation PixelPaddingValue PixelPaddingRangeLimit RescaleIntercept RescaleSlope RescaleType
    SharedFunctionalGroupsSequence PerFrameFunctionalGroupsSequence SegmentationType SegmentSequence
    MaximumFractionalValue FrameOfReferenceUID ReferencedFrameOfReferenceSequence ReferencedSeriesSequence
    LossyImageCompression
"""
_TAGS = [keyword_dict[keyword] for keyword in _KEPT.split()]
_PIXEL_DATA_TAGS = (b"\xe0\x7f\x10\x00", b"\x7f\xe0\x00\x10")


@dataclass(frozen=True, eq=False)
class Header:
    """`pixels_at` is where the pixel data's value begins: None if there is none, 0 if the whole file is deflated."""

    file: File
    dataset: Dataset
    syntax: UID
    pixels_at: int | None
    shape: tuple[int, int]
    count: int

    def code(self, keyword: str) -> str:
        return code(self.dataset, keyword)

    @property
    def sop_class(self) -> UID:
        stated = self.code("SOPClassUID") or code(self.dataset.file_meta, "MediaStorageSOPClassUID")
        return UID(stated, pydicom.config.IGNORE)

    @property
    def lacks_its_pixels(self) -> bool:
        """Whether the file ends before the image that it announces."""
        name = self.sop_class.name
        cut_early = (
            "Modality" not in self.dataset and "SeriesInstanceUID" not in self.dataset and "Directory" not in name
        )
        return self.pixels_at is None and ("Image Storage" in name or cut_early)


@dataclass(frozen=True, eq=False)
class Frame:
    """One slice. Geometry that the file does not state is an empty tuple; an unknown thickness is NaN.

    `phase` holds the attributes that can tell apart slices at the same position, the most telling first.
    """

    header: Header
    index: int
    position_mm: tuple[float, ...]
    orientation: tuple[float, ...]
    pixel_mm: tuple[float, ...]
    thickness_mm: float
    slope: float
    intercept: float
    unit: str
    phase: tuple[tuple[float, ...] | str, ...]

    @property
    def is_placed(self) -> bool:
        if (len(self.position_mm), len(self.orientation), len(self.pixel_mm)) != (3, 6, 2) or min(self.pixel_mm) <= 0:
            return False
        along, down = self.orientation[:3], self.orientation[3:]
        cosine = sum(a * b for a, b in zip(along, down, strict=True))
        return max(abs(math.hypot(*along) - 1), abs(math.hypot(*down) - 1), abs(cosine)) < 0.02

    @property
    def direction(self) -> np.ndarray:
        """Orthonormal columns: the normal, and the directions in which row and column numbers grow."""
        along, down = np.reshape(self.orientation, (2, 3))
        normal = np.cross(along, down)
        axes = np.column_stack([normal, np.cross(normal, along), along])
        return axes / np.linalg.norm(axes, axis=0)


def is_dicom(stream: BinaryIO) -> bool:
    """By the marker, or for old files without one by a first element from group 2 or 8."""
    start = stream.read(132)
    stream.seek(0)
    bare = start[:2] in (b"\x02\x00", b"\x08\x00") and start[3:4] == b"\x00"
    return start[128:] == b"DICM" or (bare and b"1.2.840.10008." in stream.peek(1024))  # type: ignore[attr-defined]


def read_header(file: File, stream: BinaryIO) -> Header:
    with warnings.catch_warnings(action="ignore"):
        dataset = pydicom.dcmread(stream, stop_before_pixels=True, force=True, specific_tags=_TAGS)
        syntax = UID(dataset.file_meta.get("TransferSyntaxUID") or ImplicitVRLittleEndian)
    shape = (integer(dataset, "Rows") or 0, integer(dataset, "Columns") or 0)
    count = max(int(number(dataset, "NumberOfFrames", 1)), 1)
    check_voxels(file, (count, *shape))
    pixels_at = None
    if syntax == DeflatedExplicitVRLittleEndian:
        pixels_at = 0
    elif (element := stream.read(8))[:4] in _PIXEL_DATA_TAGS:
        pixels_at = stream.tell() + (4 if element[4:6] in (b"OB", b"OW", b"UN") else 0)
    return Header(file, dataset, syntax, pixels_at if all(shape) else None, shape, count)


def frames_of(header: Header) -> list[Frame]:
    per_frame = header.dataset.get("PerFrameFunctionalGroupsSequence")
    if per_frame and len(per_frame) == header.count:
        return [_frame(header, index) for index in range(header.count)]
    return [_frame(header, None)]


def functional_group(header: Header, index: int | None, keyword: str) -> Dataset:
    """Where a frame's attributes are: in its own group, in the shared one or, in a classic file, at the top."""
    if index is not None:
        dataset = header.dataset
        for groups in (
            dataset.PerFrameFunctionalGroupsSequence[index],
            *dataset.get("SharedFunctionalGroupsSequence", ()),
        ):
            if items := groups.get(keyword):
                return items[0]
    return header.dataset


def _frame(header: Header, index: int | None) -> Frame:
    def group(keyword: str) -> Dataset:
        return functional_group(header, index, keyword)

    measures, rescale = group("PixelMeasuresSequence"), group("PixelValueTransformationSequence")
    content = group("FrameContentSequence")
    thickness = number(measures, "SliceThickness", 0)
    # Several frames under one position cannot be placed.
    placeable = index is not None or header.count == 1
    return Frame(
        header,
        index or 0,
        numbers(group("PlanePositionSequence"), "ImagePositionPatient") if placeable else (),
        numbers(group("PlaneOrientationSequence"), "ImageOrientationPatient"),
        numbers(measures, "PixelSpacing"),
        thickness if thickness > 0 else math.nan,
        number(rescale, "RescaleSlope", 1) or 1,
        number(rescale, "RescaleIntercept", 0),
        code(rescale, "RescaleType"),
        (
            (integer(content, "TemporalPositionIndex") or 0, *numbers(header.dataset, "TemporalPositionIdentifier")),
            (*numbers(header.dataset, "AcquisitionNumber"), integer(content, "FrameAcquisitionNumber") or 0),
            numbers(header.dataset, "EchoNumbers"),
            code(content, "StackID"),
            header.code("ConvolutionKernel"),
            header.code("ImageType"),
            numbers(header.dataset, "AcquisitionTime"),
        ),
    )
