"""Which series suits a job, and why."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from cavum.errors import InputError, SettingsError
from cavum.io.dicom.elements import damaged
from cavum.io.dicom.series import Contents, Series
from cavum.io.dicom.units import why_not_hu

_HEAD = re.compile(
    r"head|brain|skull|sinus|fac(e|ial)|maxill|orbit|nasal|nose|cran|fess|\bpns\b|nnh|kopf|sch(ä|ae)del", re.IGNORECASE
)
_ELSEWHERE = re.compile(
    r"chest|thora|lung|abd|pelvi|spine|liver|kidney|heart|cardiac|colon|knee|\bhip|ankle|foot|shoulder|extremit",
    re.IGNORECASE,
)
_BONE = re.compile(r"bone|sharp|edge|knochen|\b[BHIJU][a-z]?[6-9]\d|\bFC(3\d|8\d)|\bY[A-F]\b", re.IGNORECASE)
_PROJECTION = re.compile(r"(?<![a-z])(mip|minip)(?![a-z])", re.IGNORECASE)
_HEAD_FIELD_MM = 320


def _shows_head(series: Series) -> bool:
    for keyword in ("SeriesDescription", "BodyPartExamined"):
        label = series.text(keyword)
        if _HEAD.search(label) or _ELSEWHERE.search(label):
            return bool(_HEAD.search(label))
    return series.stack.shape[1] * series.stack.pixel_mm[1] <= _HEAD_FIELD_MM


def _is_no_projection(series: Series) -> bool:
    return not _PROJECTION.search(f"{series.header.code('ImageType')} {series.text('SeriesDescription')}")


def _slice_mm(series: Series) -> float:
    """The typical slice: one gap does not make a thin series thick."""
    stack = series.stack
    return round(float(np.fmax(np.median(stack.thickness_mm), stack.usual_step_mm)), 1)


# Each test scores a series, and the first one that separates the candidates decides.
_TESTS: dict[str, Callable[[Series], float]] = {
    "is a volume": lambda series: len(series.frames) >= 3,
    "is a CT in Hounsfield units": lambda series: why_not_hu(series) is None,
    "shows the head": _shows_head,
    "is more than a thin slab": lambda series: series.stack.depths_mm[-1] >= 40,
    "is not a projection": _is_no_projection,
    "has thin slices": lambda series: -np.searchsorted([2.0, 3.5], _slice_mm(series)).item(),
    "is an original, not a reformat": lambda series: not series.header.code("ImageType").startswith("DERIVED"),
    "is axial": lambda series: abs(series.stack.direction[2, 0]) > 0.8,
    "has the thinnest slices": lambda series: -_slice_mm(series),
    "has a bone kernel": lambda series: bool(_BONE.search(series.text("ConvolutionKernel", "SeriesDescription"))),
    "has the most slices": lambda series: len(series.frames),
}
_SINUS_ONLY = ("shows the head", "has thin slices", "has the thinnest slices", "has a bone kernel")


def choose_series(path: Path, contents: Contents, wanted: str | None, job: str | None) -> tuple[Series, str]:
    """The series to read, and a clause that says why."""
    candidates = contents.series if wanted is None else _named(path, contents.series, str(wanted))
    usable = [series for series in candidates if not series.unusable]
    if not usable:
        if contents.broken and wanted is None:
            raise damaged(next(iter(contents.broken)))
        remedy = "Give the folder of the CT slices." if wanted is None else "`cavum info` lists the other series."
        raise InputError(f"{path} gives no scan: {_listing(candidates)}. {remedy}")
    _refuse_two_patients(path, candidates)
    if len(usable) == 1:
        return usable[0], "it is the only scan" if wanted is None else "it was asked for"
    reasons, has_rivals = [], wanted is None and len({series.uid for series in usable}) > 1
    for reason, test in _TESTS.items():
        if job == "sinus" or reason not in _SINUS_ONLY:
            scores = [test(series) for series in usable]
            if min(scores) < max(scores):
                usable = [series for series, score in zip(usable, scores, strict=True) if score == max(scores)]
                reasons.append(reason)
    if len(usable) > 1:
        reasons.append(f"is the first of {len(usable)} that suit equally")
    because = "it " + " and ".join(filter(None, [", ".join(reasons[:-1]), reasons[-1]]))
    return replace(usable[0], chosen_because=because if has_rivals else None), because


def _named(path: Path, found: list[Series], wanted: str) -> list[Series]:
    named = [series for series in found if wanted in (series.id, series.id.partition(".")[0], series.uid)]
    if not named:
        raise SettingsError(f"{path} has no series {wanted}. Choose one with --series: {_listing(found)}.")
    return named


def _listing(found: list[Series]) -> str:
    return "; ".join(
        f"{series.title} is {series.unusable}" if series.unusable else f"{series.title} has {len(series.frames)} slices"
        for series in found
    )


def _refuse_two_patients(path: Path, found: list[Series]) -> None:
    patients = defaultdict(list)
    for series in found:
        name = " ".join(series.text("PatientName").replace("^", " ").upper().split())
        if series.frames and (name or series.text("PatientID")):
            patients[series.text("PatientID"), name].append(series)
    if len(patients) > 1:
        lines = [
            f"  {name or 'no name'} (id {patient_id or 'missing'}): {_listing(own)}\n"
            for (patient_id, name), own in patients.items()
        ]
        raise InputError(
            f"{path} holds scans of {len(patients)} patients:\n{''.join(lines)}"
            "Give each patient a folder of their own, or pick one series with --series."
        )
