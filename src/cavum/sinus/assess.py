"""The whole job, as a pure function of a scan and a model."""

from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from cavum import __version__
from cavum.segment.model import Model
from cavum.segment.prepare import prepared
from cavum.sinus import lund_mackay as scores
from cavum.sinus.anatomy import Anatomy, find_anatomy
from cavum.sinus.caveats import CHECKED_AGAINST, NOT_ASSESSED, warnings_for
from cavum.sinus.concha_bullosa import concha_bullosa
from cavum.sinus.drainage import DRAINED, THICKEST_SLICE_MM, find_drainage
from cavum.sinus.measure import measure_airway, measure_cavities
from cavum.sinus.opacification import WINDOW_HU, opacified
from cavum.sinus.regions import CAVITIES, COMPLEX, SIDES
from cavum.sinus.result import Drainage, Findings, Region, SinusResult
from cavum.sinus.septum import septal_deviation
from cavum.volume import LabelMap, Scan

SETTINGS = {
    "clear_below_pct": scores.CLEAR_BELOW_PCT,
    "full_above_pct": scores.FULL_ABOVE_PCT,
    "kennedy_cuts_pct": scores.KENNEDY_CUTS_PCT,
    "window_hu": WINDOW_HU,
    "thickest_slice_for_drainage_mm": THICKEST_SLICE_MM,
}


def assess(scan: Scan, model: Model) -> SinusResult:
    return assess_anatomy(scan, find_anatomy(prepared(scan), model), model)


def assess_anatomy(scan: Scan, anatomy: Anatomy, model: Model, drawn: LabelMap | None = None) -> SinusResult:
    """`drawn` holds the anatomy's cavities on the scan's grid, if a reader drew them there."""
    with ThreadPoolExecutor(2) as pool:
        airway = pool.submit(anatomy.air_output.on, scan.grid)
        findings, tissue = _findings(anatomy, model, pool)

    # A speck that is too small to count as a sinus is in no mask either.
    counted = np.array([False] + [findings.regions[name].volume_ml is not None for name in CAVITIES.values()])
    kept = np.where(counted, np.arange(len(counted)), 0).astype(np.uint8)
    cavity_output = replace(anatomy.cavity_output, label=kept[anatomy.cavity_output.label])
    grid, cavities = anatomy.scan.grid, kept[anatomy.cavities]
    air_names = dict(enumerate(model.card.outputs["labels"], start=1))
    return SinusResult(
        findings,
        scan,
        airway=LabelMap(airway.result(), scan.grid, air_names),
        sinuses=LabelMap(kept[drawn.array] if drawn else cavity_output.on(scan.grid), scan.grid, CAVITIES),
        measured_scan=anatomy.scan,
        cavities=LabelMap(cavities, grid, CAVITIES),
        opacified=LabelMap(cavities * tissue, grid, CAVITIES),
        air=LabelMap(anatomy.air, grid, air_names),
        pose=anatomy.pose,
    )


def _findings(anatomy: Anatomy, model: Model, pool: Executor) -> tuple[Findings, np.ndarray]:
    """Also gives the opacified voxels."""
    airway, septum = pool.submit(measure_airway, anatomy), pool.submit(septal_deviation, anatomy)
    conchae = pool.map(concha_bullosa, [anatomy] * 2, (0, 1))
    tissue = opacified(anatomy.scan, anatomy.cavities > 0, anatomy.resolution_mm)
    cavities = measure_cavities(anatomy, tissue)
    paths = {
        f"{sinus}_{name}": pool.submit(find_drainage, anatomy, sinus, side, cavities[f"{sinus}_{name}"].status)
        for sinus in DRAINED
        for side, name in enumerate(SIDES)
    }
    drainage = {name: path.result() for name, path in paths.items()}
    regions = cavities | {f"{COMPLEX}_{side}": _complex(drainage[f"maxillary_{side}"]) for side in SIDES}
    volume_ml = sum(region.volume_ml or 0 for region in cavities.values())
    air_ml = sum(region.air_volume_ml or 0 for region in cavities.values())
    original = anatomy.original
    findings = Findings(
        software={"name": "cavum", "version": __version__},
        model={"name": model.card.name, "version": model.card.version},
        settings=SETTINGS,
        scan={
            "series": original.source,
            "size": original.grid.shape[::-1],
            "spacing_mm": original.grid.spacing_mm[::-1].round(3).tolist(),
            "slice_mm": round(max(original.slice_mm or 0, float(original.grid.spacing_mm.max())), 2),
        },
        warnings=(*original.warnings, *warnings_for(anatomy, regions)),
        regions=regions,
        lund_mackay_total=scores.total(((region.status, region.lund_mackay) for region in regions.values()), 2),
        kennedy_total=scores.total(((region.status, region.kennedy) for region in cavities.values()), 5),
        opacification_pct=round(100 * (1 - air_ml / volume_ml), 1) if volume_ml else None,
        airway=airway.result(),
        drainage=drainage,
        septal_deviation=septum.result(),
        concha_bullosa=dict(zip(SIDES, conchae, strict=True)),
        checked_against=CHECKED_AGAINST,
        not_assessed=NOT_ASSESSED,
    )
    return findings, tissue


def _complex(drainage: Drainage) -> Region:
    if drainage.patency in ("open", "blocked"):
        return Region("measured", lund_mackay=2 * (drainage.patency == "blocked"), centre_mm=drainage.ostium_mm)
    return Region("not_in_view" if drainage.patency == "not_in_view" else "indeterminate", centre_mm=drainage.ostium_mm)
