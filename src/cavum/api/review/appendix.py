"""Tracing an appendix click by click, and correcting it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from cavum.api._appendix import appendix, write_views
from cavum.api.review.base import Review, Reviewed, outline_warnings
from cavum.api.review.edits import Edits
from cavum.appendix.clicks import check_points
from cavum.appendix.correction import as_corrected
from cavum.appendix.features import REGIONS
from cavum.appendix.result import MEASURED, AppendixResult
from cavum.appendix.risk import RiskPlan
from cavum.appendix.signs import TITLES
from cavum.io.scans import ScanOptions
from cavum.stats.formula import Category, Number
from cavum.stats.risk_model import RiskModel
from cavum.volume import LabelMap, Scan
from cavum.volume.changes import mask_changes


class AppendixReview(Review[AppendixResult]):
    """Strokes paint with 1. There is no result until there are two points or a painted mask.

    `risk` is the model that the edits' values are for, and `case` names the feature tables' row.
    """

    job = "appendix"

    def __init__(
        self,
        scan: str | Path | Scan,
        options: ScanOptions | None = None,
        *,
        risk: RiskModel | None = None,
        case: str = "scan",
    ) -> None:
        super().__init__(scan, options)
        self.risk, self._case = risk, case
        self._empty = LabelMap(np.zeros(self.scan.grid.shape, np.uint8), self.scan.grid, {1: REGIONS["appendix"]})
        self._traced: tuple[object, AppendixResult] | None = None

    def apply(self, edits: Edits, outline: LabelMap | None = None) -> Reviewed[AppendixResult]:
        if edits.points_mm:
            check_points(self.scan, edits.points_mm)
        asked = self._asked(edits)
        result = traced = self._trace(edits, asked)
        automatic = traced.images.mask if traced and traced.images else self._empty
        outline = outline or automatic
        mask = self._painted(outline, edits.strokes)
        if mask is not automatic and (change := mask_changes(automatic, mask).get(1)):
            measured = appendix(self.scan, mask=mask, points=edits.points_mm[:1], **asked)
            result = as_corrected(measured, change, edits.points_mm, traced)
            result = replace(result, warnings=(*outline_warnings(outline, automatic), *result.warnings))
        return Reviewed(result, result.to_json() if result else None, outline, mask)

    def write(self, result: AppendixResult, folder: str | Path) -> None:
        write_views(result, self.scan, Path(folder), self._case, slicer=True)

    def _trace(self, edits: Edits, asked: Mapping[str, Any]) -> AppendixResult | None:
        if len(edits.points_mm) < 2:
            return None
        if self._traced is None or self._traced[0] != (edits.points_mm, asked):
            self._traced = (edits.points_mm, asked), appendix(self.scan, points=edits.points_mm, **asked)
        return self._traced[1]

    def _asked(self, edits: Edits) -> dict[str, Any]:
        risk = None if edits.values is None else self.risk
        # A value that was left out, like a sign that was not assessed, is imputed and flagged.
        needed = [name for name in patient_inputs(risk, signs=True) if name not in edits.signs] if risk else []
        values = {"age": edits.age} if edits.mucinous else {}
        values |= {name: (edits.values or {}).get(name, "") for name in needed}
        flags = {"mucinous": edits.mucinous, "unenhanced": edits.unenhanced}
        return {"signs": edits.signs, "risk": risk, "values": values, **flags}


def patient_inputs(model: RiskModel, *, signs: bool = False) -> dict[str, Number | Category]:
    """What a risk model needs that Cavum does not measure. Refuses a model whose features cannot be extracted."""
    clinical = RiskPlan.of(model, "The risk model", None).clinical
    return {name: term for name, term in clinical.items() if name not in MEASURED and (signs or name not in TITLES)}
