"""Left and right labels that have changed places."""

import itertools
from collections.abc import Iterator, Mapping

import numpy as np

from cavum.training.faults.fault import Fault
from cavum.training.faults.labels import ENOUGH_CASES, Found, relabelling
from cavum.training.recipe import Recipe
from cavum.training.sides import mirrored_values

_USUAL_SHARE = 0.8


def swapped_sides(found: Found, names: Mapping[int, str], recipe: Recipe) -> Iterator[Fault]:
    """Sides that the names state stop training. Sides that only the other cases suggest are a warning."""
    named = _named_pairs(names)
    pairs = named + _apparent_pairs(found, {value for pair in named for value in pair})
    for case, structures in found.items():
        listed = recipe.corrections.relabel.get(case)
        wrong = [
            (right, left)
            for right, left in pairs
            if {right, left} <= structures.keys() and structures[right].centre_mm[0] > structures[left].centre_mm[0]
        ]
        if not wrong or (listed and listed == tuple(range(len(listed)))):
            continue
        stated = any(pair in named for pair in wrong)
        titles = ([f"{names[value]} ({value})" if value in names else value for value in pair] for pair in wrong)
        problem = "; ".join(f"label {right} lies to the patient's left of {left}" for right, left in titles)
        problem = problem[0].upper() + problem[1:] + ("." if stated else ", unlike in the other cases.")
        remedy = (
            "Swap them in corrections.relabel, unless it is the scan's header that is mirrored. "
            "If they are right as they are, list the case there with its values unchanged."
        )
        changes = {old: new for pair in wrong for old, new in (pair, pair[::-1])}
        yield Fault("swapped", (case,), stated, problem, remedy, relabelling(recipe, case, list(structures), changes))


def _named_pairs(names: Mapping[int, str]) -> list[tuple[int, int]]:
    """The right label and the left one."""
    values, twins = list(names), mirrored_values(list(names.values()))[1:]
    return [
        (value, values[twin - 1])
        for value, twin in zip(values, twins, strict=True)
        if names[value].lower().count("right") > names[values[twin - 1]].lower().count("right")
    ]


def _apparent_pairs(found: Found, taken: set[int]) -> list[tuple[int, int]]:
    """Labels of like size that lie side by side, in the same order in most cases. The most alike pair first."""
    candidates = []
    for pair in itertools.permutations(sorted({value for own in found.values() for value in own} - taken), 2):
        both = [(own[pair[0]], own[pair[1]]) for own in found.values() if own.keys() >= {*pair}]
        if len(both) >= ENOUGH_CASES:
            offsets = np.array([left.centre_mm - right.centre_mm for right, left in both])
            across, *along = np.median(np.abs(offsets), axis=0)
            unlike = np.median([abs(np.log(left.voxels / right.voxels)) for right, left in both])
            if np.mean(offsets[:, 0] > 0) >= _USUAL_SHARE and np.hypot(*along) < across / 2 and unlike < np.log(2):
                candidates.append((np.hypot(*along) / across + unlike, pair))
    pairs = []
    for _, (right, left) in sorted(candidates):
        if not taken & {right, left}:
            pairs.append((right, left))
            taken |= {right, left}
    return pairs
