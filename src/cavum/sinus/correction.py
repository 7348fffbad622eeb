"""A reader's corrections: other outlines of the cavities, and scores that overrule the measured ones."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np
from scipy import ndimage

from cavum.errors import SettingsError
from cavum.segment.model import Model
from cavum.segment.output import OUTSIDE, Output
from cavum.sinus.anatomy import Anatomy
from cavum.sinus.assess import assess_anatomy
from cavum.sinus.lund_mackay import total
from cavum.sinus.regions import CAVITIES, COMPLEX, SIDES, SPHENOID, title
from cavum.sinus.result import Corrections, Findings, Overruled, SinusResult
from cavum.volume import Grid, LabelMap
from cavum.volume.changes import mask_changes
from cavum.volume.images import bounding_box
from cavum.volume.resample import resample_labels, resample_scan
from cavum.volume.transforms import apply

_PAST_MIDLINE_MM = 5.0
_GRADES = {0: (0,), 1: (1, 2, 3, 4), 2: (5,)}
"""The Kennedy grades that agree with each Lund-Mackay score."""


def with_cavities(automatic: SinusResult, anatomy: Anatomy, model: Model, mask: LabelMap) -> SinusResult:
    """Everything measured again, in `mask`: a corrected `automatic.sinuses`. `anatomy` is what gave `automatic`."""
    changes = mask_changes(automatic.sinuses, mask)
    if not changes:
        return automatic
    result = assess_anatomy(automatic.scan, _redrawn(anatomy, automatic.sinuses, mask, changes), model, mask)
    corrections = Corrections(masks={CAVITIES[value]: change for value, change in changes.items()})
    warnings = (*_sides_mixed_up(automatic, mask), *result.findings.warnings)
    return replace(result, findings=replace(result.findings, corrections=corrections, warnings=warnings))


def with_scores(findings: Findings, scores: Mapping[str, int]) -> Findings:
    """The reader's Lund-Mackay scores in place of the measured ones. They count in full, even if cut off.

    A grade that contradicts the reader's score follows it, or is unknown if several would fit.
    """
    if not scores:
        return findings
    regions = dict(findings.regions)
    for name, score in scores.items():
        if name not in regions:
            raise SettingsError(f"There is no region called {name!r}. Use one of {', '.join(regions)}.")
        if score not in (allowed := (0, 2) if COMPLEX in name else (0, 1, 2)):
            raise SettingsError(f"{title(name)}: the score must be one of {', '.join(map(str, allowed))}.")
        fitting, grade = () if COMPLEX in name else _GRADES[score], regions[name].kennedy
        grade = grade if grade in fitting else fitting[0] if len(fitting) == 1 else None
        regions[name] = replace(regions[name], lund_mackay=score, kennedy=grade)
    counted = {name: replace(r, status="measured") if name in scores else r for name, r in regions.items()}
    # Of the grades that fit a reader's 1, the visible part of a sinus does not settle which it is.
    graded = [
        (regions[name].status if scores.get(name) == 1 and regions[name].volume_ml else region.status, region.kennedy)
        for name, region in counted.items()
        if COMPLEX not in name
    ]
    overruled = {name: Overruled(findings.regions[name].lund_mackay, score) for name, score in scores.items()}
    return replace(
        findings,
        regions=regions,
        lund_mackay_total=total(((region.status, region.lund_mackay) for region in counted.values()), 2),
        kennedy_total=total(graded, 5),
        corrections=replace(findings.corrections or Corrections(), scores=overruled),
    )


def _sides_mixed_up(automatic: SinusResult, mask: LabelMap) -> Iterator[str]:
    """Paint of one side's label on the other side. Only the sphenoid and frontal sinuses may cross the midline."""
    added = np.nonzero((mask.array != automatic.sinuses.array) & (mask.array > 0) & (mask.array < SPHENOID))
    values = mask.array[added]
    leftwards_mm = apply(np.linalg.inv(automatic.pose), mask.grid.to_points(np.transpose(added)))[:, 0]
    is_astray = np.where(values % 2, leftwards_mm, -leftwards_mm) > _PAST_MIDLINE_MM
    for value in np.unique(values[is_astray]).tolist():
        yield f"{title(CAVITIES[value])} was painted on the patient's {SIDES[value % 2]}. Check the brush's region."


def _redrawn(anatomy: Anatomy, before: LabelMap, after: LabelMap, changed: Collection[int]) -> Anatomy:
    """The correction, carried from the scan's grid to the one that is measured. Away from it nothing moves."""
    differs = before.array != after.array
    box = bounding_box(differs, margin=1) or ()
    # The two grids disagree by up to a voxel at a wall. Without the margin, an erased sinus would leave its rim.
    near = LabelMap(ndimage.maximum_filter(differs[box], 3).view(np.uint8), after.grid.crop(box))
    grid = _widened(anatomy.scan.grid, near.grid.corners_mm)
    scan = anatomy.scan if grid.shape == anatomy.scan.grid.shape else resample_scan(anatomy.original, grid)
    old, air = anatomy.cavity_output.moved_to(grid), anatomy.air_output.moved_to(grid)
    was, now = old.label * (old.inside > 0), resample_labels(after.crop(box), grid).array * scan.in_view
    may_change = np.isin(np.arange(len(CAVITIES) + 1), [0, *changed])
    redrawn = (resample_labels(near, grid).array > 0) & (was != now) & may_change[was] & may_change[now]
    inside = np.where(redrawn, np.where(now > 0, -OUTSIDE, OUTSIDE), old.inside).astype(np.float32)
    label = np.where(redrawn & (now > 0), now, old.label)
    return replace(
        anatomy,
        scan=scan,
        cavity_output=Output(inside, label, grid),
        air_output=air,
        cavities=label * (inside > 0),
        air=air.label * (air.inside > 0),
    )


def _widened(grid: Grid, points_mm: np.ndarray) -> Grid:
    """The same voxels, and as many more as it takes to hold the points."""
    indices = grid.to_indices(points_mm)
    low = np.minimum(np.floor(indices.min(axis=0)), 0)
    high = np.maximum(np.ceil(indices.max(axis=0)) + 1, grid.shape)
    return Grid.build(high - low, grid.spacing_mm, grid.to_points(low), grid.direction)
