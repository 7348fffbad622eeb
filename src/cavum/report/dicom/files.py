"""Encoding a result's content, and writing its files."""

import warnings
from pathlib import Path

import pydicom
from pydicom import Dataset
from pydicom.valuerep import CUSTOMIZABLE_CHARSET_VR

from cavum.errors import InputError
from cavum.io.dicom.elements import code, parsing
from cavum.io.dicom.source import Source
from cavum.io.output import writing
from cavum.io.sources import readable
from cavum.report.dicom.content import Content
from cavum.report.dicom.identity import Edition, new_series
from cavum.report.dicom.seg import segmentation
from cavum.report.dicom.sr import measurement_report


def edition_after(report: Path, source: Source) -> Edition:
    with parsing(readable(report)):
        earlier = pydicom.dcmread(report)
        evidence = earlier.get("CurrentRequestedProcedureEvidenceSequence", ())
        series = {code(one, "SeriesInstanceUID") for study in evidence for one in study.ReferencedSeriesSequence}
        if source.series_uid not in series:
            raise InputError(f"{report} is not a report on {source.name} so it cannot be replaced. Check the path.")
        return Edition(int(earlier.InstanceNumber) + 1, earlier)


def encode(content: Content, source: Source, edition: Edition) -> tuple[dict[str, Dataset], Dataset | None]:
    """A SEG for each mask that is not empty, and the report if there are findings."""
    # pydicom and highdicom warn of each flaw in what is copied from the source, and quote it, be it the patient's name.
    with warnings.catch_warnings(action="ignore"):
        segs = {}
        for place, (name, mask) in enumerate(content.masks.items(), start=1):
            series = new_series(name, place, edition, by_hand=mask.by_hand, simulated=content.simulated)
            if (seg := segmentation(mask, content.method, source, series)) is not None:
                segs[name] = seg
        if not content.groups:
            return segs, None
        series = new_series(f"{content.job} report", 0, edition, by_hand=content.by_hand, simulated=content.simulated)
        return segs, measurement_report(content, segs, source, edition, series)


def write_dataset(dataset: Dataset, path: Path) -> None:
    with writing(path) as partial, warnings.catch_warnings(action="ignore"):
        # Older archives refuse UTF-8, so it is declared only where it is needed.
        if all(str(one.value).isascii() for one in dataset.iterall() if one.VR in CUSTOMIZABLE_CHARSET_VR):
            del dataset.SpecificCharacterSet
        dataset.save_as(partial, enforce_file_format=True)
