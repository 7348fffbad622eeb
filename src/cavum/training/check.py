"""The check of a data set before training."""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import tomli_w

from cavum.errors import InputError
from cavum.io.tables_cells import listing
from cavum.training.case import Case
from cavum.training.faults import labels
from cavum.training.faults.duplicates import duplicates
from cavum.training.faults.fault import Fault
from cavum.training.faults.sides import swapped_sides
from cavum.training.faults.survey import Survey, survey
from cavum.training.recipe import Recipe

_MOST_SHOWN = 12


@dataclass(frozen=True)
class Check:
    """`faults` are in order of gravity. `names` are the labels' names, as far as they are known."""

    recipe: Recipe
    surveys: Sequence[Survey]
    names: dict[int, str]
    faults: list[Fault]

    @property
    def sound(self) -> bool:
        return not any(fault.stops for fault in self.faults)

    @property
    def cases_by_label(self) -> Counter[int]:
        return Counter(value for found in self.surveys for value in found.structures or ())

    def messages(self, stops: bool, most_cases: int = _MOST_SHOWN) -> list[str]:
        """The errors or the warnings. Cases with the same fault share a message."""
        alike: dict[str, list[str]] = {}
        for fault in self.faults:
            if fault.stops == stops:
                apart = f"{' and '.join(fault.cases)}: " if fault.kind == "duplicate" else ""
                cases = alike.setdefault(f"{apart}{fault.problem} {fault.remedy}".strip(), [])
                cases += () if apart else fault.cases
        return [f"{listing(cases, most_cases)}: {text}" if cases else text for text, cases in alike.items()]

    def corrections(self) -> str:
        """The table for a recipe file that holds the recipe's corrections and the proposed ones. Empty if none is."""
        proposed = [fault.corrections for fault in self.faults]
        table: dict[str, Any] = {}
        if cases := [case for one in proposed for case in one.get("align_by_index", ())]:
            table["align_by_index"] = [*self.recipe.corrections.align_by_index, *cases]
        for one in reversed(proposed):
            if "relabel" in one:
                table.setdefault("relabel", {}).update(one["relabel"])
        # One line for each list, since people read this in a terminal.
        text = tomli_w.dumps({"corrections": table}, indent=0) if table else ""
        return text.replace("[\n", "[").replace(",\n]", "]").replace(",\n", ", ")

    def require_sound(self) -> None:
        for message in self.messages(stops=False):
            warnings.warn(message, stacklevel=3)
        if not self.sound:
            errors = self.messages(stops=True)
            lines = [
                "The data set has faults that would spoil the training.",
                *(f"- {e}" for e in errors[:_MOST_SHOWN]),
            ]
            if len(errors) > _MOST_SHOWN:
                lines.append(f"- {len(errors) - _MOST_SHOWN} more.")
            raise InputError("\n".join([*lines, "`cavum check` lists all, and proposes the corrections for a recipe."]))


def require_sound(cases: Sequence[Case], recipe: Recipe) -> None:
    """Raise `InputError` for the faults that stop training. The others are raised as warnings."""
    check_cases(cases, recipe).require_sound()


def check_cases(cases: Sequence[Case], recipe: Recipe, progress: Callable[[int, int], None] | None = None) -> Check:
    """Reads each case once, with the recipe's corrections. `progress` gets how many are read, and of how many."""
    surveys = []
    for case in cases:
        surveys.append(survey(case, recipe.corrections))
        if progress:
            progress(len(surveys), len(cases))
    return judge(surveys, recipe)


def judge(surveys: Sequence[Survey], recipe: Recipe) -> Check:
    """A fault of test cases alone does not stop training, which never opens them."""
    found = {one.case.name: one.structures for one in surveys if one.structures is not None}
    declared = {value: name for one in surveys for value, name in one.case.names}
    if recipe.labels and not recipe.merge_labels:
        declared = dict(enumerate(recipe.labels, start=1))
    names = declared or {value: name for one in surveys for value, name in one.names.items()}
    faults = [
        *(fault for one in surveys for fault in one.faults),
        *duplicates(surveys),
        *labels.empty_masks(found, surveys, recipe),
        *labels.stray_values(found, declared, recipe),
        *labels.conflicting_names(surveys),
        *swapped_sides(found, names, recipe),
    ]
    explained = {fault.cases for fault in faults if fault.kind in ("not_hu", "swapped", "names")}
    faults += [fault for fault in labels.unusual_tissue(found) if fault.cases not in explained]
    test = {one.case.name for one in surveys if one.case.split == "test"}
    faults = [replace(fault, stops=False) if test.issuperset(fault.cases) else fault for fault in faults]
    return Check(recipe, surveys, names, sorted(faults, key=lambda fault: not fault.stops))
