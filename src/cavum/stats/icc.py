"""The six intraclass correlations of Shrout and Fleiss (1979), from the analysis of variance."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import fdtrc, fdtri

Form = Literal["ICC1", "ICC2", "ICC3", "ICC1k", "ICC2k", "ICC3k"]


@dataclass(frozen=True)
class Icc:
    """A value per feature. It is NaN for a feature that never varies."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray
    f: np.ndarray
    df: tuple[int, int]
    p: np.ndarray


def icc(ratings: np.ndarray, form: Form = "ICC2") -> Icc:
    """`ratings` is subjects x readers, or subjects x readers x features.

    1 is the one-way model, 2 two-way random with absolute agreement, 3 two-way mixed with consistency. The forms
    ending in k describe the mean of the k readers.
    """
    n, k = ratings.shape[:2]
    centred = ratings - ratings[0, 0]  # Exact for a constant, which its mean may not be.
    centred = centred - centred.mean(axis=(0, 1))
    subjects, readers = centred.mean(axis=1, keepdims=True), centred.mean(axis=0, keepdims=True)
    between = k * (subjects**2).sum(axis=(0, 1)) / (n - 1)
    one_way = form.startswith("ICC1")
    df = n - 1, (n if one_way else n - 1) * (k - 1)
    error = ((centred - subjects - (0 if one_way else readers)) ** 2).sum(axis=(0, 1)) / df[1]
    with np.errstate(divide="ignore", invalid="ignore"):
        f = between / error
        if form.startswith("ICC2"):
            estimates = _absolute_agreement(between, n * (readers**2).sum(axis=(0, 1)) / (k - 1), error, n, k)
        else:
            estimates = [1 - k / (r + k - 1) for r in (f, f / fdtri(*df, 0.975), f * fdtri(df[1], df[0], 0.975))]
        if form.endswith("k"):
            estimates = [k * single / (1 + (k - 1) * single) for single in estimates]
    value, low, high = estimates
    return Icc(value, low, high, f, df, fdtrc(*df, f))


def _absolute_agreement(between: np.ndarray, judges: np.ndarray, error: np.ndarray, n: int, k: int) -> list[np.ndarray]:
    """ICC2 and its limits, with Satterthwaite's degrees of freedom."""
    value = (between - error) / (between + (k - 1) * error + k * (judges - error) / n)
    a, b = k * value * judges, (n * (1 + (k - 1) * value) - k * value) * error
    df = (k - 1) * (n - 1) * (a + b) ** 2 / ((n - 1) * a**2 + b**2)
    df = np.where(np.isfinite(df), df, 1.0)  # Readers who agree exactly: the limits are 1 whatever it is.
    upper, lower = fdtri(n - 1, df, 0.975), fdtri(df, n - 1, 0.975)
    noise = k * judges + (k * n - k - n) * error
    low = n * (between - upper * error) / (upper * noise + n * between)
    return [value, low, n * (lower * between - error) / (noise + n * lower * between)]
