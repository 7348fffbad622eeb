"""Empty masks, stray values, names that disagree, and labels that lie on the wrong tissue."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from cavum.io.tables_cells import listing
from cavum.training.faults.fault import Fault
from cavum.training.faults.survey import LEAVE_OUT, Structure, Survey
from cavum.training.recipe import Recipe

Found = Mapping[str, Mapping[int, Structure]]
"""By case and label value."""

ENOUGH_CASES = 5
"""From fewer, nothing is concluded about what is usual."""

_SPECK_VOXELS = 10
_RARE_SHARE = 0.1
_OTHER_TISSUE_HU = 250


def relabelling(recipe: Recipe, case: str, values: Sequence[int], changes: Mapping[int, int]) -> dict:
    """The correction that makes these changes after the recipe's own."""
    before = recipe.corrections.relabel.get(case) or range(max(values) + 1)
    return {"relabel": {case: [changes.get(value, value) for value in before]}}


def empty_masks(found: Found, surveys: Sequence[Survey], recipe: Recipe) -> Iterator[Fault]:
    empty = tuple(case for case, structures in found.items() if not structures)
    training = [survey.case.name for survey in surveys if survey.case.split == "train"]
    if training and set(training) <= set(empty):
        yield Fault("empty", empty, True, "Every training mask is empty.", "Check how the masks were exported.")
    elif empty and recipe.locate:
        problem = f"The mask is empty, and the recipe {recipe.name} needs its anatomy in every scan."
        yield Fault("empty", empty, True, problem, f"Label it, or {LEAVE_OUT}.")
    elif empty:
        problem = "The mask is empty, so the model learns that there is nothing to find in the scan."
        yield Fault("empty", empty, False, problem, f"If it is only not labelled yet, {LEAVE_OUT}.")


def stray_values(found: Found, declared: Mapping[int, str], recipe: Recipe) -> Iterator[Fault]:
    """A value that is not declared stops training. Where none is declared, a rare one or a speck is suspect."""
    cases_with = Counter(value for structures in found.values() for value in structures)
    rare = _RARE_SHARE * sum(map(bool, found.values()))
    for case, structures in found.items():
        if declared:
            stray = [value for value in structures if value not in declared]
            problem = f"The mask holds {listing(stray)}, but the labels are {listing(declared, 20)}."
        else:
            stray = [v for v, s in structures.items() if cases_with[v] <= rare or s.voxels <= _SPECK_VOXELS]
            problem = f"The mask holds {listing(stray)}, in a few voxels only or as few other masks do."
        if stray:
            remedy = "If that is a structure, name it among the labels. If not, map it to 0 in corrections.relabel."
            dropped = {value: 0 for value in stray if declared or structures[value].voxels <= _SPECK_VOXELS}
            correction = relabelling(recipe, case, list(structures), dropped) if dropped else {}
            yield Fault("stray", (case,), bool(declared), problem, remedy, correction)
    if cases_with and (unused := [f"{name} ({value})" for value, name in declared.items() if value not in cases_with]):
        yield Fault("empty", (), False, f"No mask holds {listing(unused)}, which therefore cannot be learned.", "")


def conflicting_names(surveys: Sequence[Survey]) -> Iterator[Fault]:
    """3D Slicer numbers segments in the order in which they were drawn, which may differ from case to case."""
    values: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for survey in surveys:
        for value, name in survey.names.items():
            if not re.fullmatch(r"(segment|label)[ _]?\d+", name.lower()):
                values[name.lower()][survey.case.name].append(value)
    for name, by_case in values.items():
        usual = Counter(value for own in by_case.values() for value in own).most_common(1)[0][0]
        if odd := tuple(case for case, own in by_case.items() if usual not in own):
            problem = f'The mask does not give "{name}" the value {usual}, as others do.'
            yield Fault("names", odd, True, problem, "Renumber it in corrections.relabel, or export it again.")


def unusual_tissue(found: Found) -> Iterator[Fault]:
    """A mask whose array is flipped or shifted under a correct header shows only in what it covers."""
    for value in sorted({value for structures in found.values() for value in structures}):
        medians = {case: structures[value].median_hu for case, structures in found.items() if value in structures}
        usual = np.median(list(medians.values()))
        reach = max(6 * np.median(np.abs(np.subtract(list(medians.values()), usual))), _OTHER_TISSUE_HU)
        for case, median in medians.items():
            if len(medians) >= ENOUGH_CASES and abs(median - usual) > reach:
                problem = f"Label {value} lies on {median:.0f} HU, and in the other cases on about {usual:.0f} HU."
                yield Fault("misaligned", (case,), False, problem, "Look at the mask on its scan.")
