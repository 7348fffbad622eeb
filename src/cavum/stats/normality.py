"""Tests of normality, as R's `shapiro.test`, `nortest::lillie.test` and `ks.test` against the fitted normal."""

import math
import warnings
from typing import Literal

import numpy as np
from scipy import special, stats

from cavum.stats.inference import Finding

Normality = Literal["shapiro", "lilliefors", "ks"]
NAMES = {"shapiro": "Shapiro-Wilk", "lilliefors": "Lilliefors", "ks": "Kolmogorov-Smirnov"}

# Stephens' (1974) p values, as polynomials in the modified statistic up to each bound.
_STEPHENS = (
    (0.302, (1.0,)),
    (0.5, (2.76773, -19.828315, 80.709644, -138.55152, 81.218052)),
    (0.9, (-4.901232, 40.662806, -97.490286, 94.029866, -32.355711)),
    (1.31, (6.198765, -19.558097, 23.186922, -12.234627, 2.423045)),
    (math.inf, (0.0,)),
)


def normality(values: np.ndarray, method: Normality) -> Finding:
    """NaN for fewer than five values, or a constant."""
    n = len(values)
    if n < 5 or np.ptp(values) == 0:
        return Finding(NAMES[method], math.nan, math.nan)
    z = np.sort(values - values.mean()) / values.std(ddof=1)
    if method == "shapiro":
        with warnings.catch_warnings(action="ignore"):  # Past 5,000 values p is rough, which a verdict can bear.
            statistic, p = stats.shapiro(z)
        return Finding(NAMES[method], float(statistic), float(p))
    gap = np.arange(1, n + 1) / n - special.ndtr(z)
    distance = float(max(gap.max(), 1 / n - gap.min()))
    if method == "lilliefors":
        p = _lilliefors_p(distance, n)
    elif n < 100 and len(np.unique(values)) == n:
        p = stats.kstwo.sf(distance, n)
    elif (scaled := math.sqrt(n) * distance) < 1:  # R stops at the series' first term here, which is within 4e-5.
        p = 1 - math.sqrt(2 * math.pi) / scaled * math.exp(-(math.pi**2) / (8 * scaled**2))
    else:
        p = special.kolmogorov(scaled)
    return Finding(NAMES[method], distance, float(p))


def _lilliefors_p(distance: float, n: int) -> float:
    """Dallal and Wilkinson's (1986) formula up to 0.1, and Stephens' above."""
    d, m = (distance, n) if n <= 100 else (distance * (n / 100) ** 0.49, 100)
    p = math.exp(
        -7.01256 * d**2 * (m + 2.78019) + 2.99587 * d * math.sqrt(m + 2.78019)
        - 0.122119 + 0.974598 / math.sqrt(m) + 1.67997 / m
    )  # fmt: skip
    if p <= 0.1:
        return p
    modified = (math.sqrt(n) - 0.01 + 0.85 / math.sqrt(n)) * distance
    coefficients = next(polynomial for bound, polynomial in _STEPHENS if modified <= bound)
    return float(np.polynomial.polynomial.polyval(modified, coefficients))
