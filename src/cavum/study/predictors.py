"""Deciding, from the training rows alone, what each column is and whether it is safe to use."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from cavum.errors import InputError
from cavum.io.tables_cells import NO, YES, Cells, category_key
from cavum.stats.roc import auc
from cavum.study.column_names import bookkeeping_by_name, is_known_only_later
from cavum.study.roles import Group, Parts

GIVEAWAY_AUC = 0.9
MAX_LEVELS = 10
_SPLIT_VALUES = {"train", "training", "test", "testing", "validation", "val", "valid"}


@dataclass(frozen=True)
class Predictor:
    name: str
    group: Group
    levels: tuple[str, ...] = ()
    """Empty for a number."""
    held_out: str = ""
    """Why the column is not used."""
    doubt: Literal["", "giveaway", "later", "sparse", "text", "split", "name"] = ""
    """The kind of reason, where it calls for the user's decision."""
    auc: float = 0.5
    """Of the column alone on the training rows, in whichever direction is higher."""


def judge_column(cells: Cells, y: np.ndarray, parts: Parts) -> Predictor:
    """For a clinical column or a CT sign. `cells` and `y` are the training rows'."""
    name, group = cells.name, parts.candidates[cells.name]
    included = name in parts.included
    spellings = set(cells.texts)
    numeric = cells.share_of_numbers()
    few = len(spellings) <= 4 * MAX_LEVELS
    levels = cells.levels() if few or numeric < 0.7 or name in parts.categorical else ()
    keys = set(map(category_key, levels))
    if (keys and keys <= _SPLIT_VALUES) or len(keys & _SPLIT_VALUES) > 1:
        return Predictor(name, group, held_out="its values mark it as a split", doubt="split")
    if not included and group != "ct" and (part := bookkeeping_by_name(name)):
        return Predictor(name, group, held_out=f"its name marks it as {part}", doubt="name")
    two_codes = few and keys <= {NO, YES, "2"} and len(keys) <= 2
    mostly_numbers = numeric == 1 or (numeric >= 0.7 and not 0 < len(levels) <= 5)
    if mostly_numbers and not two_codes and name not in parts.categorical:
        levels = ()
        try:
            values = cells.numbers()
        except InputError as error:
            raise InputError(f"{error} Or name the column with --categorical or --exclude.") from error
        if not included and _counts_rows(cells, values):
            return Predictor(name, group, held_out="its values look like ids or row numbers", doubt="text")
    elif len(levels) > (3 * MAX_LEVELS if included or name in parts.categorical else MAX_LEVELS):
        reason = f"it is text with {len(levels)} different entries, such as ids, dates, notes or numbers with units"
        return Predictor(name, group, held_out=reason, doubt="text")
    else:
        values = cells.codes(levels)[0]
    return judge_values(name, levels, values, y, parts)


def judge_values(name: str, levels: tuple[str, ...], values: np.ndarray, y: np.ndarray, parts: Parts) -> Predictor:
    group, included = parts.candidates[name], name in parts.included
    known = ~np.isnan(values)
    if known.mean() < 0.5 and not (included and known.any()):
        return Predictor(
            name, group, levels, f"{1 - known.mean():.0%} of it is missing", "sparse" if known.any() else ""
        )
    if np.ptp(values[known]) <= 1e-12 * np.abs(values[known]).max():
        return Predictor(name, group, levels, "it has one value only")
    # Gaps can give the outcome away too, once they are filled.
    alone = max(_auc_alone(values[known], y[known], levels), _auc_alone(filled(values, bool(levels)), y, levels))
    if alone > GIVEAWAY_AUC and group == "clinical" and not included:
        reason = f"alone it gives a training AUC of {alone:.2f}, so it may give the outcome away"
        return Predictor(name, group, levels, reason, "giveaway", alone)
    if group == "clinical" and not included and is_known_only_later(name):
        reason = "its name marks it as a treatment, a diagnosis or a later event, so it may follow from the outcome"
        return Predictor(name, group, levels, reason, "later", alone)
    return Predictor(name, group, levels, auc=alone)


def typical(values: np.ndarray, categorical: bool) -> float:
    """What fills a gap: the median, or the commonest category."""
    known = values[~np.isnan(values)]
    if not len(known):
        return 0.0
    return float(np.bincount(known.astype(int)).argmax() if categorical else np.median(known))


def filled(values: np.ndarray, categorical: bool) -> np.ndarray:
    gaps = np.isnan(values)
    return np.where(gaps, typical(values, categorical), values) if gaps.any() else values


def _auc_alone(values: np.ndarray, y: np.ndarray, levels: tuple[str, ...]) -> float:
    if levels:
        codes = values.astype(int)
        values = np.bincount(codes, y)[codes] / np.bincount(codes)[codes]
    area = auc(y, values)
    return 0.5 if np.isnan(area) else max(area, 1 - area)


def _counts_rows(cells: Cells, values: np.ndarray) -> bool:
    """Whole numbers, all different, that run in order, fill their range, or are written as codes."""
    if len(values) < 20 or not (values == np.round(values)).all() or len(np.unique(values)) < len(values):
        return False
    steps, widths = np.diff(values), set(map(len, cells.texts))
    coded = len(widths) == 1 and (min(widths) >= 6 or any(text.startswith("0") for text in cells.texts))
    return bool((steps > 0).all() or (steps < 0).all() or np.ptp(values) < 2.5 * len(values) or coded)
