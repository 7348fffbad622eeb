"""A mask as a binary DICOM Segmentation whose frames lie on the source slices."""

from typing import Any

import highdicom as hd
import numpy as np
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.valuerep import format_number_as_ds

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
    stand_ins = {new_uid(): index for index in range(filled[0], filled[-1] + 1)}
    seg = hd.seg.Segmentation(
        _as_ct_slices(source, stand_ins),
        array.astype(np.min_scalar_type(highest), copy=False),
        "BINARY",
        [_segment(mask, value, method) for value in range(1, highest + 1)],
        content_label="CAVUM",
        content_description="Research software, not a medical device",
        **series,
    )
    _refer_to_source(seg, source, stand_ins)
    return seg


def _as_ct_slices(source: Source, stand_ins: dict[str, int]) -> list[Dataset]:
    """highdicom takes flawless single slices, or all frames of one file. A scan may be neither: one phase of a
    multi-frame file, several such files, or slices whose orientations differ in the last digit.
    """
    stack = source.stack
    shared = subject_of(source)
    shared.Rows, shared.Columns = stack.shape
    shared.ImageOrientationPatient = _decimals(source.orientation)
    shared.PixelSpacing = _decimals(stack.pixel_mm)
    thickness_mm = float(np.nan_to_num(np.median(stack.thickness_mm), nan=stack.usual_step_mm))
    shared.SliceThickness = format_number_as_ds(thickness_mm)
    if stack.is_even:
        shared.SpacingBetweenSlices = format_number_as_ds(round(float(stack.grid.spacing_mm[0]), 6))
    slices = []
    for uid, index in stand_ins.items():
        one = Dataset(dict(shared.items()))
        one.add_new("SOPInstanceUID", "UI", uid)
        one.ImagePositionPatient = _decimals(stack.positions_mm[index])
        slices.append(one)
    return slices


def _decimals(values: Any) -> list[str]:
    return [format_number_as_ds(float(value)) for value in values]


def _refer_to_source(seg: Dataset, source: Source, stand_ins: dict[str, int]) -> None:
    for frame in seg.PerFrameFunctionalGroupsSequence:
        reference = frame.DerivationImageSequence[0].SourceImageSequence[0]
        # The frames of one slice share their reference, so it may have been replaced already.
        if (index := stand_ins.get(reference.ReferencedSOPInstanceUID)) is not None:
            real = source.slices[index]
            reference.ReferencedSOPClassUID, reference.ReferencedSOPInstanceUID = real.sop_class, real.uid
            if real.frame is not None:
                reference.ReferencedFrameNumber = real.frame
    references = []
    for uid, sop_class in source.instances.items():
        references.append(reference := Dataset())
        reference.ReferencedSOPClassUID, reference.ReferencedSOPInstanceUID = sop_class, uid
    seg.SourceImageSequence = seg.ReferencedSeriesSequence[0].ReferencedInstanceSequence = references


def _segment(mask: Mask, value: int, method: str) -> Dataset:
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
    algorithm = hd.AlgorithmIdentificationSequence(
        long_string(f"Cavum, {method}"), codes.DCM.ArtificialIntelligence, __version__
    )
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
