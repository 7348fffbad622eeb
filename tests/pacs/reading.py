"""Looking into results with plain pydicom."""

import numpy as np
import pydicom


def walk(item):
    for child in item.get("ContentSequence", ()):
        yield child
        yield from walk(child)


def named(item, meaning):
    return [one for one in walk(item) if one.ConceptNameCodeSequence[0].CodeMeaning == meaning]


def comments(report):
    return [one.TextValue for one in named(report, "Comment")]


def groups(report):
    """Per tracking identifier, each number with its unit and each coded answer, by the meaning of its name."""
    found = {}
    for group in named(report, "Measurement Group"):
        said = found[named(group, "Tracking Identifier")[0].TextValue] = {}
        for one in walk(group):
            name = one.ConceptNameCodeSequence[0].CodeMeaning
            if one.ValueType == "NUM":
                value = one.MeasuredValueSequence[0]
                said[name] = float(value.NumericValue), value.MeasurementUnitsCodeSequence[0].CodeValue
            elif one.ValueType == "CODE":
                said[name] = one.ConceptCodeSequence[0].CodeMeaning
            elif one.ValueType == "IMAGE":
                reference = one.ReferencedSOPSequence[0]
                said[name] = reference.ReferencedSOPInstanceUID, reference.ReferencedSegmentNumber
    return found


def frames(path):
    """Each frame's segment number, its reference to a source slice, its position and its pixels."""
    seg = pydicom.dcmread(path)
    for group, pixels in zip(
        seg.PerFrameFunctionalGroupsSequence, seg.pixel_array.reshape(-1, seg.Rows, seg.Columns), strict=True
    ):
        own = group if "SegmentIdentificationSequence" in group else seg.SharedFunctionalGroupsSequence[0]
        yield (
            own.SegmentIdentificationSequence[0].ReferencedSegmentNumber,
            group.DerivationImageSequence[0].SourceImageSequence[0],
            np.array(group.PlanePositionSequence[0].ImagePositionPatient, float),
            pixels > 0,
        )
