"""A sinus result as DICOM content."""

from collections.abc import Iterator
from dataclasses import replace

from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from cavum.report.dicom.concepts import (
    ML,
    MM,
    PERCENT,
    SIDES,
    STATUS,
    STATUSES,
    Site,
    of_visible_part,
    private,
    scale,
    site_of,
)
from cavum.report.dicom.content import Content, Figure, Group, Mask
from cavum.sinus.lund_mackay import Range
from cavum.sinus.regions import title
from cavum.sinus.result import Corrections, Findings, SinusResult
from cavum.volume import LabelMap

_AIR_VOLUME = private("AIR_VOLUME", "Air volume")
_OPACIFICATION = private("OPACIFICATION", "Opacification")
_LUND_MACKAY = private("LUND_MACKAY", "Lund-Mackay score")
_KENNEDY = private("KENNEDY", "Kennedy grade")
_LINING = private("LINING", "Thickest lining")
_DRAINAGE = private("DRAINAGE", "Drainage path")
_BY_READER = (private("OVERRULED", "Score set by the reader"), codes.SCT.Yes)
_PATENCY = STATUSES | {"open": private("OPEN", "Open"), "blocked": private("BLOCKED", "Blocked")}


def sinus_content(result: SinusResult) -> Content:
    findings = result.findings
    corrections = findings.corrections or Corrections()
    return Content(
        job="sinus",
        method=f"model {findings.model['name']} {findings.model['version']}",
        masks={
            "sinuses": Mask(result.sinuses, by_hand=bool(corrections.masks)),
            "airway": Mask(result.airway, air=True),
        },
        groups=(_totals(findings), *_regions(result, corrections), *_airway(result), *_nose(findings)),
        comments=(*_corrected(corrections), *findings.warnings, f"Not assessed: {', '.join(findings.not_assessed)}."),
        by_hand=bool(corrections.masks or corrections.scores),
        simulated=findings.simulated,
    )


def _corrected(corrections: Corrections) -> Iterator[str]:
    if corrections.masks:
        yield f"Outline corrected by the reader: {', '.join(title(name).lower() for name in corrections.masks)}."
    for name, score in corrections.scores.items():
        measured = "it could not be measured" if score.measured is None else f"{score.measured} was measured"
        yield f"{title(name)}: the reader set the Lund-Mackay score to {score.reader}; {measured}."


def _totals(findings: Findings) -> Group:
    figures = (
        *_total(private("LM_TOTAL", "Lund-Mackay total"), findings.lund_mackay_total, 24),
        *_total(private("KEN_TOTAL", "Kennedy total"), findings.kennedy_total, 50),
        Figure(private("OPAC_IN_VIEW", "Opacification of all cavities in view"), findings.opacification_pct, PERCENT),
    )
    return Group("All sinuses", Site(codes.SCT.ParanasalSinus), figures)


def _total(concept: Code, total: Range, highest: int) -> list[Figure]:
    if total.min == total.max:
        return [Figure(concept, total.min, scale(highest))]
    return [
        Figure(private(f"{concept.value}.MIN", f"{concept.meaning}, at least"), total.min, scale(highest)),
        Figure(private(f"{concept.value}.MAX", f"{concept.meaning}, at most"), total.max, scale(highest)),
    ]


def _regions(result: SinusResult, corrections: Corrections) -> Iterator[Group]:
    for name, region in result.findings.regions.items():
        score = Figure(_LUND_MACKAY, region.lund_mackay, scale(2))
        overruled = name in corrections.scores
        figures = (
            Figure(codes.SCT.Volume, region.volume_ml, ML),
            Figure(_AIR_VOLUME, region.air_volume_ml, ML),
            Figure(_OPACIFICATION, region.opacification_pct, PERCENT),
            *([] if overruled else [score]),
            Figure(_KENNEDY, region.kennedy, scale(5)),
            Figure(_LINING, region.thickest_lining_mm, MM),
        )
        group = _group(name, region.status, figures, "sinuses", result.sinuses)
        if overruled:  # The reader's score is of the whole region, even where that is cut off.
            group = replace(group, figures=(*group.figures, score), judgements=(*group.judgements, _BY_READER))
        if drainage := result.findings.drainage.get(name):
            group = replace(group, judgements=(*group.judgements, (_DRAINAGE, _PATENCY[drainage.patency])))
        yield group


def _airway(result: SinusResult) -> Iterator[Group]:
    for name, air in result.findings.airway.items():
        yield _group(name, air.status, (Figure(_AIR_VOLUME, air.volume_ml, ML),), "airway", result.airway)


def _group(name: str, status: str, figures: tuple[Figure, ...], mask: str, labels: LabelMap) -> Group:
    site = site_of(name)
    assert site is not None, name
    if status == "cut_off":
        figures = tuple(replace(figure, concept=of_visible_part(figure.concept)) for figure in figures)
    segment = next(((mask, value) for value, label in labels.names.items() if label == name), None)
    return Group(site.title, site, figures, ((STATUS, STATUSES[status]),), segment)


def _nose(findings: Findings) -> Iterator[Group]:
    if septum := findings.septal_deviation:
        figure = Figure(private("SEPTAL_DEV", "Septal deviation"), septum.deviation_mm, MM)
        towards = (private("DEVIATES_TO", "Deviates towards"), SIDES[septum.side])
        yield Group("Nasal septum", Site(private("SEPTUM", "Nasal septum")), (figure,), (towards,))
    for side, concha in findings.concha_bullosa.items():
        if concha is not None:
            site = Site(private("MID_TURBINATE", "Middle turbinate"), SIDES[side])
            seen = (
                private("CONCHA_BULLOSA", "Air-filled concha bullosa"),
                codes.SCT.Present if concha.present else codes.SCT.Absent,
            )
            yield Group(site.title, site, (Figure(_AIR_VOLUME, concha.volume_ml, ML),) * concha.present, (seen,))
