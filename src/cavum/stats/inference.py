"""What every statistical test returns, and the constants of two-sided 95% limits."""

import math
from dataclasses import dataclass
from statistics import NormalDist

Z_95 = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True)
class Finding:
    """The outcome of a two-sided test. What does not apply, or cannot be computed, is NaN."""

    test: str
    statistic: float
    p: float
    df: float = math.nan
