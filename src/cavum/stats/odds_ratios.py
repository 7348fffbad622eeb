"""Odds ratios with Wald and profile-likelihood limits. Under separation, Firth's estimate takes over."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtrc, ndtr

from cavum.stats.firth import fit_firth, maximise_penalised
from cavum.stats.inference import Z_95
from cavum.stats.logistic import LogisticFit, fit_logistic, maximise, standardised_design


@dataclass(frozen=True)
class Effect:
    """One coefficient. Limits are 95% limits of the log odds ratio."""

    coefficient: float
    standard_error: float
    profile_limits: tuple[float, float]
    p: float
    """Wald's; with Firth's correction, the penalised likelihood ratio's."""
    firth: bool

    @property
    def wald_limits(self) -> tuple[float, float]:
        return self.coefficient - Z_95 * self.standard_error, self.coefficient + Z_95 * self.standard_error

    @property
    def odds_ratio(self) -> tuple[float, float, float]:
        """The estimate and its profile limits. They may overflow to infinity when the unit is tiny."""
        with np.errstate(over="ignore"):
            estimate, low, high = np.exp([self.coefficient, *self.profile_limits]).tolist()
        return estimate, low, high


def fit_finite(x: np.ndarray, y: np.ndarray) -> tuple[LogisticFit, bool]:
    """The maximum-likelihood fit or, if there is none, Firth's; and whether it is Firth's."""
    fit = fit_logistic(x, y)
    return (fit_firth(x, y), True) if fit.separated else (fit, False)


def effects(x: np.ndarray, y: np.ndarray, intercept: bool = True) -> list[Effect]:
    """An effect for the intercept, unless declined, and for each column."""
    y = np.ascontiguousarray(y, dtype=float)
    fit, firth = fit_finite(x, y)
    found = []
    for index in range(0 if intercept else 1, len(fit.coefficients)):
        estimate, error = float(fit.coefficients[index]), float(fit.standard_errors[index])
        low, high = (_limit(_profile(x, y, fit, firth, index), estimate, side * error) for side in (-1, 1))
        p = chdtrc(1, max(_profile(x, y, fit, firth, index)(0), 0)) if firth else 2 * ndtr(-abs(estimate / error))
        found.append(Effect(estimate, error, (low, high), float(p), firth))
    return found


def _profile(x: np.ndarray, y: np.ndarray, fit: LogisticFit, firth: bool, index: int) -> Callable[[float], float]:
    """The rise in deviance when one coefficient is held at a value and the others are refitted."""
    columns, to_input = standardised_design(x)
    if index == 0:  # Centring would change what the intercept means.
        columns[1:] -= to_input[0, 1:, None]
        to_input[0, 1:] = 0
    best = np.linalg.solve(to_input, fit.coefficients)
    covariance = np.linalg.solve(to_input, fit.covariance[:, index]) / to_input[index, index]
    free = np.delete(np.arange(len(columns)), index)

    def deviance_at(value: float) -> float:
        # The others start where the quadratic approximation puts them.
        beta = best + (value / to_input[index, index] - best[index]) * covariance / covariance[index]
        if firth:
            return maximise_penalised(columns, free, y, beta)
        return maximise(columns, free, y, beta[index] * columns[index], beta[free])[0]

    lowest = deviance_at(fit.coefficients[index])
    return lambda value: deviance_at(value) - lowest


def _limit(rise: Callable[[float], float], estimate: float, error: float) -> float:
    """Where the deviance has risen by the 95% point of chi-square, on the side to which `error` points."""

    def excess(errors: float) -> float:
        return math.sqrt(min(max(rise(estimate + errors * error), 0), 1e6)) - Z_95  # Nearly linear: few steps.

    near, far = 0.0, 2.2
    while excess(far) < 0:
        near, far = far, 1.5 * far
        if far > 1e4:
            return math.copysign(math.inf, error)
    return estimate + error * brentq(excess, near, far, xtol=1e-9)
