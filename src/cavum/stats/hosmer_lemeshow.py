"""The Hosmer-Lemeshow test (1980), with the groups of R's `ResourceSelection::hoslem.test`."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from cavum.stats.inference import Finding


@dataclass(frozen=True)
class HosmerLemeshow:
    """Counts are for the occupied groups of risk, from low to high."""

    cases: np.ndarray
    observed: np.ndarray
    expected: np.ndarray
    finding: Finding


def hosmer_lemeshow(y: np.ndarray, risk: np.ndarray, groups: int = 10) -> HosmerLemeshow:
    """Groups end at the distinct quantiles, closed on the right. An empty group is passed over; R returns NaN."""
    # R's arithmetic, step by step: its rounding decides on which side of a break tied risks fall.
    ordered = np.sort(risk)
    position = 1 + (len(risk) - 1) * np.minimum(np.arange(groups + 1) * (1 / groups), 1)
    below, above = ordered[np.floor(position).astype(int) - 1], ordered[np.ceil(position).astype(int) - 1]
    share = position - np.floor(position)
    breaks = np.unique(np.where(below == above, below, (1 - share) * below + share * above))
    group = np.unique(breaks[1:].searchsorted(risk), return_inverse=True)[1]
    cases, observed, expected = np.bincount(group), np.bincount(group, y), np.bincount(group, risk)
    df = len(cases) - 2
    spread = np.maximum(expected * (1 - expected / cases), 1e-300)
    statistic = float(((observed - expected) ** 2 / spread).sum()) if df > 0 else math.nan
    return HosmerLemeshow(
        cases, observed, expected, Finding("Hosmer-Lemeshow", statistic, float(chdtrc(df, statistic)), df)
    )
