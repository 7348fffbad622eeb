"""Whether predicted risks match observed frequencies, with the indexes of R's `rms::val.prob`."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logit, ndtr

from cavum.stats.hosmer_lemeshow import HosmerLemeshow, hosmer_lemeshow
from cavum.stats.inference import Finding
from cavum.stats.likelihood import deviance
from cavum.stats.logistic import fit_logistic, maximise
from cavum.stats.lowess import lowess


@dataclass(frozen=True)
class Calibration:
    brier: float
    intercept: float
    """Fitted together with the slope. Both are NaN if the risk is constant or separates the outcomes."""
    slope: float
    intercept_at_slope_one: float
    """Calibration in the large: above 0, the risks are too low."""
    nagelkerke_r2: float
    unreliability: Finding
    """The likelihood-ratio test of intercept 0 and slope 1."""
    spiegelhalter: Finding
    hosmer_lemeshow: HosmerLemeshow
    smooth: tuple[np.ndarray, np.ndarray]
    error_mean: float
    """The distance between risk and smooth: its mean, 90th percentile and maximum over the cases."""
    error_90: float
    error_max: float


def calibration(y: np.ndarray, risk: np.ndarray) -> Calibration:
    y = np.ascontiguousarray(y, dtype=float)
    n = len(y)
    eta = logit(risk.clip(1e-15, 1 - 1e-15))
    intercept = slope = refitted = math.nan
    if np.ptp(eta) > 1e-9 and not (fit := fit_logistic(eta[:, None], y)).separated:
        (intercept, slope), refitted = fit.coefficients.tolist(), fit.deviance
    shift = np.zeros(1)
    maximise(np.ones((1, n)), np.arange(1), y, eta, shift)
    null = deviance(np.full(n, logit(y.mean())), y)
    as_given = deviance(eta, y)
    misfit = as_given - refitted
    variance = float((1 - 2 * risk) ** 2 @ (risk * (1 - risk)))
    z = float((y - risk) @ (1 - 2 * risk)) / math.sqrt(variance) if variance > 1e-20 else math.nan
    smooth = lowess(risk, y)
    error = np.abs(risk - np.interp(risk, *smooth))
    return Calibration(
        brier=float(np.mean((risk - y) ** 2)),
        intercept=intercept,
        slope=slope,
        intercept_at_slope_one=float(shift[0]),
        nagelkerke_r2=math.expm1((as_given - null) / n) / math.expm1(-null / n),
        unreliability=Finding("Unreliability", misfit, math.exp(-max(misfit, 0) / 2), 2),
        spiegelhalter=Finding("Spiegelhalter", z, float(2 * ndtr(-abs(z)))),
        hosmer_lemeshow=hosmer_lemeshow(y, risk),
        smooth=smooth,
        error_mean=float(error.mean()),
        error_90=float(np.quantile(error, 0.9)),
        error_max=float(error.max()),
    )
