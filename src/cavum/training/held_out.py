"""A model's masks of scans that it has not seen."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cavum.errors import UnsuitableError
from cavum.io.scans import read_scan
from cavum.io.volumes import write_image
from cavum.segment.model import Model
from cavum.segment.predict import predict
from cavum.segment.prepare import prepared
from cavum.training.case import Case
from cavum.training.recipe import Corrections
from cavum.volume import LabelMap


def merged(labels: LabelMap) -> LabelMap:
    """Every label as 1."""
    return LabelMap((labels.array > 0).view(np.uint8), labels.grid)


def mask_file(folder: Path, case: Case) -> Path:
    return folder / f"{case.name}.nii.gz"


def segment_cases(model: Model, cases: Sequence[Case], folder: Path) -> tuple[list[float], list[str]]:
    """Write a mask for each, as `cavum segment` would. Gives the seconds per scan, and the cases that were refused.

    Those get an empty mask, and so count as missed.
    """
    seconds, refused = [], []
    for case in cases:
        scan = case.read_as_stored(Corrections())[0] if case.boxes else read_scan(case.image)
        start = time.perf_counter()
        try:
            mask = predict(prepared(scan), model).labels("labels", scan.grid)
        except UnsuitableError:
            mask = LabelMap(np.zeros(scan.grid.shape, np.uint8), scan.grid)
            refused.append(case.name)
        seconds.append(time.perf_counter() - start)
        write_image(mask, mask_file(folder, case))
    return seconds, refused
