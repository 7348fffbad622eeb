"""From an outline to the whole result."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cavum.appendix.box import cut_box, default_corners
from cavum.appendix.features import PAPER_SETTINGS, REGIONS, Features, Regions
from cavum.appendix.fluid import find_fluid
from cavum.appendix.mucinous import MucinousScore, mucinous_score, unmet_criteria
from cavum.appendix.outline import NotFound, Outline
from cavum.appendix.request import Request
from cavum.appendix.result import NOT_EXCLUDED, AppendixResult, Images
from cavum.appendix.risk import assess_risk
from cavum.appendix.sampling import slice_vector_mm
from cavum.appendix.signs import assess_signs, surrounding_fat_hu
from cavum.appendix.straighten import straighten
from cavum.appendix.tissue import Tissue
from cavum.appendix.width import width_profile, width_uncertainty_mm
from cavum.simulate.appendix import SIMULATED
from cavum.volume import LabelMap, Scan
from cavum.volume.orientation import reorient
from cavum.volume.resample import resample_labels

THICK_SLICE_MM = 3.0
_SHOWN_AROUND_MM = 45.0


def measure(scan: Scan, outline: Outline | NotFound, request: Request, settings: Mapping[str, Any]) -> AppendixResult:
    """`settings` say how the outline came about, and are passed on."""
    simulated = SIMULATED in scan.source
    if isinstance(outline, NotFound):
        return AppendixResult("not_found", simulated, settings, (NOT_EXCLUDED, outline.reason, *scan.warnings))
    axial, tube = reorient(scan), outline.tube
    near = axial.crop(axial.grid.box_around(tube.curve.points_mm, _SHOWN_AROUND_MM))
    profile, tissue = width_profile(outline), Tissue.around(near, outline)
    box, content = cut_box(axial, default_corners(outline) if request.box_mm is None else request.box_mm)
    fluid, fluid_mask = find_fluid(tissue, profile) or (None, None)
    regions = Regions(
        {"box": (content, LabelMap(content.in_view.view(np.uint8), content.grid)), "appendix": (axial, outline.mask)}
        | ({"fluid": (axial, fluid_mask)} if fluid_mask else {})
    )
    features = {name: regions.features(name, own) for name, own in request.features.items() if name in regions.images}
    mask = replace(resample_labels(outline.mask, scan.grid), names={1: REGIONS["appendix"]})
    centreline = [*tube.curve.points_mm.tolist(), *tube.curve.at([tube.length_mm]).tolist()]
    result = AppendixResult(
        status="cut_off" if outline.cut_off else "found",
        simulated=simulated,
        settings=settings,
        warnings=(*_cautions(axial, outline, box.clipped, features), *outline.warnings, *scan.warnings),
        width_mm=profile.width_mm,
        width_uncertainty_mm=width_uncertainty_mm(axial),
        widest_point_mm=tuple(centreline[profile.widest]),
        length_mm=tube.length_mm,
        volume_ml=float(np.count_nonzero(outline.mask.array) * outline.mask.grid.voxel_ml),
        surrounding_fat_hu=surrounding_fat_hu(tissue),
        box=box,
        fluid=fluid,
        signs=assess_signs(tissue, request.signs),
        centreline=tuple(map(tuple, centreline)),
        profile=profile,
        features=features,
        images=Images(mask, near, outline, fluid_mask, straighten(near, tube, profile)),
    )
    if unused := ", ".join(request.unused_values):
        result = replace(result, warnings=(*result.warnings, f"No model uses these values: {unused}."))
    if request.risk:
        risk = assess_risk(request.risk, {**result.columns(), **request.values}, regions)
        if outline.cut_off:
            risk = replace(risk, flags=("Only a part of the appendix is in the scan.", *risk.flags))
        result = replace(result, risk=risk)
    return replace(result, mucinous=_mucinous(result, request, regions)) if request.mucinous else result


def _mucinous(result: AppendixResult, request: Request, regions: Regions) -> MucinousScore:
    if reasons := unmet_criteria(request.unenhanced, result.fluid, result.signs, result.status == "cut_off"):
        return MucinousScore(reasons)
    published = PAPER_SETTINGS["fluid"]
    reusable = request.features.get("fluid") is published
    measurement = (result.features["fluid"] if reusable else regions.features("fluid", published)).measurement
    if measurement.error:
        return MucinousScore((str(measurement.error),))
    return mucinous_score(measurement.features, request.age_years(), bool(result.signs["wall_calcification"].present))


def _cautions(scan: Scan, outline: Outline, box_clipped: bool, features: Mapping[str, Features]) -> list[str]:
    cautions = []
    if outline.cut_off:
        cautions.append("The appendix reaches the edge of the scan. The part beyond may be wider, or inflamed.")
    if (slice_mm := np.linalg.norm(slice_vector_mm(scan))) > THICK_SLICE_MM:
        cautions.append(
            f"The slices are {slice_mm:.2g} mm thick, so the outline is rough, and a bubble or a stone may be missed."
        )
    if box_clipped:
        cautions.append("The box is cut short by the edge of the scan, which changes its size and its features.")
    errors = {name: one.measurement.error for name, one in features.items()}
    return cautions + [f"The {REGIONS[name]} has no features. {error}" for name, error in errors.items() if error]
