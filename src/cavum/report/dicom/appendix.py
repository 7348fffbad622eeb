"""An appendix result as DICOM content."""

from collections.abc import Iterator
from dataclasses import replace

from pydicom.sr.codedict import codes

from cavum.appendix.result import AppendixResult
from cavum.appendix.signs import TITLES
from cavum.report.dicom.concepts import HU, ML, MM, NO_UNITS, STATUS, STATUSES, Site, of_visible_part, private
from cavum.report.dicom.content import Content, Figure, Group, Mask

_SITE = Site(codes.SCT.Appendix)
_METHODS = {"points": "traced between given points", "mask": "a given mask", "corrected": "painted by the reader"}
_CODE_LENGTH = 16


def appendix_content(result: AppendixResult) -> Content:
    model = result.settings.get("model")
    guided = not model or result.settings.get("points_mm") is not None or result.corrections is not None
    painted = result.settings["method"] in ("mask", "corrected")
    entered = [TITLES[name].lower() for name, sign in result.signs.items() if sign.source == "reader"]
    return Content(
        job="appendix",
        method=f"model {model['name']} {model['version']}" if model else _METHODS[result.settings["method"]],
        masks={"appendix": Mask(result.images.mask, by_hand=guided, painted=painted)} if result.images else {},
        groups=(_appendix(result), *_scores(result)),
        comments=(*result.warnings, *_remarks(result, entered)),
        by_hand=guided or bool(entered),
        simulated=result.simulated,
    )


def _appendix(result: AppendixResult) -> Group:
    fluid = result.fluid
    figures = [
        Figure(codes.SCT.Width, result.width_mm, MM),
        Figure(codes.SCT.Length, result.length_mm, MM),
        Figure(codes.SCT.Volume, result.volume_ml, ML),
        Figure(private("FAT_MEDIAN", "Median attenuation of the surrounding fat"), result.surrounding_fat_hu, HU),
        Figure(private("FLUID_AXIS", "Short axis of the luminal fluid"), fluid.short_axis_mm if fluid else None, MM),
        Figure(private("FLUID_MEAN", "Mean attenuation of the luminal fluid"), fluid.mean_hu if fluid else None, HU),
    ]
    if result.status == "cut_off":
        figures = [replace(figure, concept=of_visible_part(figure.concept)) for figure in figures]
    figures.insert(1, Figure(private("WIDTH_DOUBT", "Uncertainty of the width"), result.width_uncertainty_mm, MM))
    signs = [
        (private(name.upper()[:_CODE_LENGTH], TITLES[name]), codes.SCT.Present if sign.present else codes.SCT.Absent)
        for name, sign in result.signs.items()
        if sign.present is not None
    ]
    segment = ("appendix", 1) if result.images else None
    return Group("Appendix", _SITE, tuple(figures), ((STATUS, STATUSES[result.status]), *signs), segment)


def _scores(result: AppendixResult) -> Iterator[Group]:
    if (risk := result.risk) and risk.probability is not None:
        figure = Figure(codes.DCM.Probability, risk.probability, NO_UNITS)
        yield Group(f"Probability that {risk.outcome} is {risk.event}", _SITE, (figure,))
    if (score := result.mucinous) and score.rad_score is not None:
        concept = private("MUCINOUS_SCORE", "Mucinous rad-score (unvalidated)")
        yield Group(concept.meaning, _SITE, (Figure(concept, score.rad_score, NO_UNITS),))


def _remarks(result: AppendixResult, entered: list[str]) -> Iterator[str]:
    if result.corrections:
        yield "The outline was corrected by the reader."
    if entered:
        yield f"Entered by the reader: {', '.join(entered)}."
    if result.risk:
        yield from (f"Risk model: {flag}" for flag in result.risk.flags)
    if result.mucinous:
        yield from (f"Mucinous rad-score withheld: {reason}" for reason in result.mucinous.withheld)
