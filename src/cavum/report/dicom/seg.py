"""A mask as a binary DICOM Segmentation whose frames lie on the source slices."""

from typing import Any

import highdicom as hd
import numpy as np
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.uid import EnhancedCTImageStorage

from cavum import __version__
from cavum.io.dicom.source import Source
from cavum.report.dicom.colours import colour_of
from cavum.report.dicom.concepts import SCHEME, site_of
from cavum.report.dicom.content import Mask
from cavum.report.dicom.identity import long_string, new_uid, subject_of


def segmentation(mask: Mask, method: str, source: Source, series: dict[str, Any]) -> Dataset | None:
    """None if the mask is empty. Segment numbers are the mask's values, so a value that is unused has no frames."""
    array = source.on_slices(mask.labels)
    filled = np.flatnonzero(array.any(axis=(1, 2)))
    if not filled.size:
        return None
    array = array[filled[0] : filled[-1] + 1]
    highest = max(int(array.max()), *mask.labels.names, 1)
    indices = range(filled[0], filled[-1] + 1)
    seg = hd.seg.Segmentation(
        [_stand_in(source, indices)],
        array.astype(np.min_scalar_type(highest), copy=False),
        "BINARY",
        [_segment(mask, value, method) for value in range(1, highest + 1)],
        content_label="CAVUM",
        content_description="Research software, not a medical device",
        **series,
    )
    _refer_to_source(seg, source, indices)
    return seg


def _stand_in(source: Source, indices: range) -> Dataset:
    """Those slices as one multi-frame image, for highdicom to take the geometry from.

    It accepts flawless single slices, or all frames of one file, and a scan may be neither: one phase of a multi-frame
    file, several such files, or slices whose orientations differ in the last digit.
    """
    stack = source.stack
    thickness_mm = float(np.nan_to_num(np.median(stack.thickness_mm), nan=stack.usual_step_mm))
    step_mm = round(float(stack.grid.spacing_mm[0]), 6) if stack.is_even else None
    shared = Dataset()
    shared.PlaneOrientationSequence = hd.PlaneOrientationSequence("PATIENT", source.orientation)
    shared.PixelMeasuresSequence = hd.PixelMeasuresSequence(stack.pixel_mm, thickness_mm, step_mm)
    image = subject_of(source)
    image.SOPClassUID = EnhancedCTImageStorage
    image.NumberOfFrames, image.Rows, image.Columns = len(indices), *stack.shape
    image.SharedFunctionalGroupsSequence = [shared]
    image.PerFrameFunctionalGroupsSequence = [Dataset() for _ in indices]
    for frame, position in zip(image.PerFrameFunctionalGroupsSequence, stack.positions_mm[indices], strict=True):
        frame.PlanePositionSequence = hd.PlanePositionSequence("PATIENT", position.tolist())
    return image


def _refer_to_source(seg: Dataset, source: Source, indices: range) -> None:
    """Point what refers to the stand-in at the real files."""
    frames = seg.PerFrameFunctionalGroupsSequence
    # The frames on one slice share one reference, which must be changed once.
    shared = {id(one): one for frame in frames for one in frame.DerivationImageSequence[0].SourceImageSequence}
    for reference in shared.values():
        real = source.slices[indices[int(reference.ReferencedFrameNumber) - 1]]
        reference.ReferencedSOPClassUID, reference.ReferencedSOPInstanceUID = real.sop_class, real.uid
        if real.frame is None:
            del reference.ReferencedFrameNumber
        else:
            reference.ReferencedFrameNumber = real.frame
    references = []
    for uid, sop_class in source.instances.items():
        references.append(reference := Dataset())
        reference.ReferencedSOPClassUID, reference.ReferencedSOPInstanceUID = sop_class, uid
    seg.SourceImageSequence = seg.ReferencedSeriesSequence[0].ReferencedInstanceSequence = references


def _segment(mask: Mask, value: int, method: str) -> hd.seg.SegmentDescription:
    name = mask.labels.names.get(value, f"Label {value}")
    site = site_of(name)
    if site is None:
        label, category, kind, region = name, codes.SCT.Tissue, codes.SCT.Tissue, None
    elif mask.air:
        label, category, kind, region = f"{site.title} air", codes.SCT.Substance, codes.SCT.Air, site.place
    else:
        # Other programs do not know a private code, so they also get the standard one for what holds it.
        region = codes.SCT.ParanasalSinus if site.place.scheme_designator == SCHEME else None
        label, category, kind = site.title, codes.SCT.AnatomicalStructure, site.place
    family = codes.DCM.ManualProcessing if mask.painted else codes.DCM.ArtificialIntelligence
    algorithm = hd.AlgorithmIdentificationSequence(long_string(f"Cavum, {method}"), family, __version__)
    segment = hd.seg.SegmentDescription(
        value,
        long_string(label),
        category,
        kind,
        "SEMIAUTOMATIC" if mask.by_hand else "AUTOMATIC",
        algorithm,
        tracking_id=long_string(label),
        tracking_uid=new_uid(),
        anatomic_regions=[region] if region else None,
        display_color=hd.color.CIELabColor.from_rgb(*bytes.fromhex(colour_of(value, name)[1:])),
    )
    if site and site.side:
        if not mask.air:
            segment.SegmentedPropertyTypeCodeSequence[0].SegmentedPropertyTypeModifierCodeSequence = _coded(site.side)
        if region:
            segment.AnatomicRegionSequence[0].AnatomicRegionModifierSequence = _coded(site.side)
    return segment


def _coded(concept: Code) -> list[Dataset]:
    return [hd.sr.CodedConcept.from_code(concept)]


def segments_with_frames(seg: Dataset) -> dict[int, Dataset]:
    groups = (*seg.SharedFunctionalGroupsSequence, *seg.PerFrameFunctionalGroupsSequence)
    drawn = {one.ReferencedSegmentNumber for group in groups for one in group.get("SegmentIdentificationSequence", ())}
    return {segment.SegmentNumber: segment for segment in seg.SegmentSequence if segment.SegmentNumber in drawn}
