from dataclasses import asdict
from typing import Any

import numpy as np

from cavum.api.review.appendix import AppendixReview, patient_inputs
from cavum.api.review.base import Reviewed
from cavum.appendix.features import REGIONS
from cavum.appendix.result import MEASURED, AppendixResult
from cavum.appendix.signs import TITLES
from cavum.io.meshes import ColouredMesh
from cavum.report.appendix.palette import WALL
from cavum.stats.risk_model import RiskModel
from cavum.volume import Grid, Scan
from cavum.volume.mesh import surface
from cavum.volume.resample import resample_labels

STAGE = "Preparing the scan"
LABELS = {1: REGIONS["appendix"]}


def open_review(scan: Scan, *, case: str, risk: RiskModel | None, **_: object) -> AppendixReview:
    return AppendixReview(scan, risk=risk, case=case)


def summary(result: AppendixResult | None) -> str:
    if result is None:
        return "Not traced yet"
    if result.width_mm is None:
        return "Not found"
    return f"{result.width_mm:.1f} mm wide" + ", cut off" * (result.status == "cut_off")


def page_data(review: AppendixReview, reviewed: Reviewed[AppendixResult]) -> dict[str, Any]:
    model = review.risk
    return {
        "focus_mm": reviewed.result and reviewed.result.widest_point_mm,
        "colours": [WALL],
        "sign_titles": TITLES,
        "measured": MEASURED,
        "risk_model": model
        and {"outcome": model.outcome, "event": model.event, "inputs": [*map(asdict, patient_inputs(model).values())]},
    }


def overlay(reviewed: Reviewed[AppendixResult], grid: Grid) -> np.ndarray:
    return resample_labels(reviewed.mask, grid).array


def surfaces(reviewed: Reviewed[AppendixResult]) -> list[ColouredMesh]:
    return [ColouredMesh("appendix", surface(reviewed.mask), WALL)] if reviewed.mask.array.any() else []
