"""Reading the outcome column, and deciding which of its values is the event."""

import re
from dataclasses import dataclass

import numpy as np

from cavum.errors import InputError
from cavum.io.tables_cells import NO, YES, Cells, category_key, listing

_EVENT_WORDS = {YES, "positive", "pos", "present", "malignant", "case", "event", "dead", "+"}
_NON_EVENT_WORDS = {
    "simple", "benign", "normal", "negative", "healthy", "control", "stable", "favourable", "favorable", "alive",
}  # fmt: skip


@dataclass(frozen=True)
class Outcome:
    column: str
    event: str
    non_events: tuple[str, ...]
    guessed: bool
    """The event was taken by the alphabet alone."""

    @property
    def non_event(self) -> str:
        return " or ".join(self.non_events)


def read_outcome(cells: Cells, event: str | None) -> tuple[Outcome, np.ndarray]:
    """The outcome, and 1, 0 or NaN for each row. With `event` named, every other value is a non-event."""
    levels = cells.levels()
    keys = [category_key(level) for level in levels]
    where = f"{cells.table.source}, column '{cells.name}'"
    if len(levels) < 2 or len(levels) > (10 if event is not None else 2):
        remedy = "Correct the odd ones, or name the event with --event" if 2 < len(levels) <= 10 else "Choose another"
        raise InputError(
            f"{where}: an outcome needs two values, and this has {listing(map(repr, levels)) or 'none'}. {remedy}."
        )
    if event is not None and category_key(event) not in keys:
        raise InputError(f"{where} never says '{event}'. Give --event one of {listing(map(repr, levels))}.")
    chosen = keys.index(category_key(event)) if event is not None else _evident_event(keys)
    index = 1 if chosen is None else chosen
    codes = cells.codes(levels)[0]
    others = tuple(level for level in levels if level != levels[index])
    return Outcome(cells.name, levels[index], others, chosen is None), np.where(np.isnan(codes), np.nan, codes == index)


def _evident_event(keys: list[str]) -> int | None:
    # First, because non-simple is the event where non-perforated is not.
    if len(harmless := [index for index, key in enumerate(keys) if key in _NON_EVENT_WORDS]) == 1 and NO not in keys:
        return 1 - harmless[0]
    for index, (key, other) in enumerate((keys, keys[::-1])):
        negated = re.fullmatch(rf"(un|no|non|not)[- _]?{re.escape(key)}", other)
        if negated or (key in _EVENT_WORDS and not (key == YES and other == "2")):
            return index
    return None
