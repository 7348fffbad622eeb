"""Scores from opacification: Lund and Mackay's (1993) of 0 to 2, and the finer grade of Kennedy and others, 0 to 5."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

CLEAR_BELOW_PCT = 3.0
FULL_ABOVE_PCT = 97.0
KENNEDY_CUTS_PCT = (25.0, 50.0, 75.0, FULL_ABOVE_PCT)

Status = Literal["measured", "cut_off", "not_in_view", "absent", "indeterminate"]


@dataclass(frozen=True)
class Range:
    """The ends are equal unless a region could not be scored."""

    min: int
    max: int


def lund_mackay(opacification_pct: float) -> int:
    return int(opacification_pct >= CLEAR_BELOW_PCT) + int(opacification_pct > FULL_ABOVE_PCT)


def kennedy(opacification_pct: float) -> int:
    return 0 if opacification_pct < CLEAR_BELOW_PCT else 1 + bisect_left(KENNEDY_CUTS_PCT, opacification_pct)


def total(scores: Iterable[tuple[Status, int | None]], highest: int) -> Range:
    """A region without a score may have any. One that is cut off may be half the scale from its visible part's."""
    low = high = 0
    for status, score in scores:
        if score is None:
            high += 0 if status == "absent" else highest
        else:
            doubt = (highest + 1) // 2 if status == "cut_off" else 0
            low, high = low + max(score - doubt, 0), high + min(score + doubt, highest)
    return Range(low, high)
