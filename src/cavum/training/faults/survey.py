"""Reading a case once, for the few facts that the check needs and the faults that show in it alone."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import ndimage

from cavum.errors import CavumError
from cavum.io.hounsfield import why_not_hounsfield
from cavum.training.case import Case
from cavum.training.faults.fault import Fault
from cavum.training.faults.fingerprint import fingerprint
from cavum.training.recipe import Corrections
from cavum.volume import LabelMap, Scan
from cavum.volume.images import bounding_box

LEAVE_OUT = "leave the case out with the split exclude"
_MOST_LABELS = 255


@dataclass(frozen=True, eq=False)
class Structure:
    voxels: int
    centre_mm: np.ndarray
    median_hu: float


@dataclass(frozen=True, eq=False)
class Survey:
    """`structures` are by label value, and None if the case could not be read."""

    case: Case
    faults: list[Fault]
    structures: dict[int, Structure] | None = None
    names: dict[int, str] = field(default_factory=dict)
    fingerprint: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))


def survey(case: Case, corrections: Corrections) -> Survey:
    own, faults = (case.name,), []
    try:
        scan, labels = case.read_as_stored(corrections)
    except CavumError as error:
        try:
            scan, labels = case.read_as_stored(replace(corrections, align_by_index=own))
        except CavumError:
            problem = str(error).removesuffix("Drop --align-by-index.").strip()
            mend = "Give that to `cavum convert` and use what it writes" if " --" in problem else "Mend the files"
            return Survey(case, [Fault("unreadable", own, True, problem, f"{mend}, or {LEAVE_OUT}.")])
        problem = "The mask has the scan's shape, but its header puts it elsewhere."
        remedy = "If the two arrays match voxel for voxel, list the case in corrections.align_by_index."
        faults.append(Fault("misaligned", own, True, problem, remedy, {"align_by_index": [case.name]}))
    if reason := why_not_hounsfield(scan):
        remedy = f"Export it again from the DICOM files, or {LEAVE_OUT}."
        faults.append(Fault("not_hu", own, True, f"The scan is not in Hounsfield units: {reason}.", remedy))
    faults += [Fault("unusual", own, False, warning, "") for warning in scan.warnings]
    lowest, highest = labels.array.min(), labels.array.max()
    if lowest < 0 or highest > _MOST_LABELS:
        problem = f"The mask holds values from {lowest} to {highest}; labels run from 1 to {_MOST_LABELS}."
        return Survey(case, [*faults, Fault("stray", own, True, problem, "Check that it is a mask, and renumber it.")])
    return Survey(case, faults, _structures(scan, labels), dict(labels.names), fingerprint(scan))


def _structures(scan: Scan, labels: LabelMap) -> dict[int, Structure]:
    if (occupied := bounding_box(labels.array)) is None:
        return {}
    scan, labels, structures = scan.crop(occupied), labels.crop(occupied), {}
    for value, box in enumerate(ndimage.find_objects(labels.array), start=1):
        if box:
            inside = labels.array[box] == value
            counts = [inside.sum(axis=others) for others in ((1, 2), (0, 2), (0, 1))]
            centre = labels.grid.crop(box).to_points([np.average(range(len(n)), weights=n) for n in counts])
            structures[value] = Structure(int(counts[0].sum()), centre, float(np.median(scan.array[box][inside])))
    return structures
