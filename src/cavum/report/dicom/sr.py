"""Findings as a DICOM measurement report (TID 1500). It is always preliminary and unverified."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from highdicom import sr
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.uid import generate_uid

from cavum import __version__
from cavum.io.dicom.source import Source
from cavum.report.dicom.concepts import EVALUATIONS
from cavum.report.dicom.content import Content, Group
from cavum.report.dicom.identity import Edition, new_uid, subject_of
from cavum.report.dicom.seg import segments_with_frames

_DIGITS = 5


def measurement_report(
    content: Content, segs: Mapping[str, Dataset], source: Source, edition: Edition, series: dict[str, Any]
) -> Dataset:
    segments = {
        (name, value): (seg, segment)
        for name, seg in segs.items()
        for value, segment in segments_with_frames(seg).items()
    }
    algorithm = sr.AlgorithmIdentification("Cavum", __version__, [content.method])
    groups = [
        _group(group, segments.get(group.segment) if group.segment else None, algorithm, source)
        for group in content.groups
    ]
    device = sr.DeviceObserverIdentifyingAttributes(generate_uid(entropy_srcs=["Cavum", __version__]), "Cavum")
    observer = sr.ObservationContext(observer_device_context=sr.ObserverContext(codes.DCM.Device, device))
    root = sr.MeasurementReport(observer, codes.LN.CTUnspecifiedBodyRegion, groups)[0]
    # highdicom's default tells a viewer to run the items together like a sentence.
    for container in (root, root.ContentSequence[-1], *(group[0] for group in groups)):
        container.ContinuityOfContent = "SEPARATE"
    root.ContentSequence.append(_comments(content, edition))
    report = sr.ComprehensiveSR(
        [subject_of(source), *_evidence(source), *segs.values()],
        root,
        is_complete=True,
        previous_versions=None if edition.replaces is None else [edition.replaces],
        **series,
    )
    # The subject, from which highdicom copies the patient, was listed in place of the first file.
    first = report.CurrentRequestedProcedureEvidenceSequence[0].ReferencedSeriesSequence[0].ReferencedSOPSequence[0]
    first.ReferencedSOPClassUID = source.slices[0].sop_class
    return report


def _group(group: Group, drawn: tuple[Dataset, Dataset] | None, algorithm: Any, source: Source) -> Any:
    """TID 1411 where a segment shows the place, otherwise TID 1501."""
    said = {
        "algorithm_id": algorithm,
        "finding_sites": [sr.FindingSite(group.site.place, group.site.side)],
        "measurements": [
            sr.Measurement(figure.concept, float(f"{figure.value:.{_DIGITS}g}"), figure.unit)
            for figure in group.figures
            if figure.value is not None and math.isfinite(figure.value)
        ],
        "qualitative_evaluations": [sr.QualitativeEvaluation(*judgement) for judgement in group.judgements],
    }
    if drawn is None:
        return sr.MeasurementsAndQualitativeEvaluations(sr.TrackingIdentifier(new_uid(), group.title), **said)
    seg, segment = drawn
    reference = sr.ReferencedSegment(
        seg.SOPClassUID,
        seg.SOPInstanceUID,
        segment.SegmentNumber,
        source_series=sr.SourceSeriesForSegmentation(source.series_uid),
    )
    tracking = sr.TrackingIdentifier(segment.TrackingUID, segment.TrackingID)
    return sr.VolumetricROIMeasurementsAndQualitativeEvaluations(tracking, referenced_segment=reference, **said)


def _comments(content: Content, edition: Edition) -> Dataset:
    made = "Semi-automatic" if content.by_hand else "Automatic"
    comments = [f"{made} and unverified. Cavum is research software, not a medical device."]
    if content.simulated:
        comments.append("The scan is simulated.")
    if edition.replaces is not None:
        comments.append(f"This is version {edition.number}. It replaces the earlier reports and their segmentations.")
    container = sr.ContainerContentItem(EVALUATIONS, False, relationship_type="CONTAINS")
    container.ContentSequence = sr.ContentSequence(
        [sr.TextContentItem(codes.DCM.Comment, text, "CONTAINS") for text in (*comments, *content.comments)]
    )
    return container


def _evidence(source: Source) -> Iterator[Dataset]:
    for uid, sop_class in source.instances.items():
        one = Dataset()
        one.StudyInstanceUID, one.SeriesInstanceUID = source.study_uid, source.series_uid
        one.SOPClassUID, one.SOPInstanceUID = sop_class, uid
        yield one
