"""The published rad-score for mucinous neoplasm against appendicitis with fluid, and its nomogram's points.

Neither is validated. The paper does not state its extraction settings, and its nomogram is rebuilt from two odds
ratios and two worked examples, which is too rough to give a probability.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from cavum.appendix.fluid import Fluid
from cavum.appendix.signs import TITLES, Sign

INTERCEPT = 5.6925
WEIGHTS = {
    "original_shape_SurfaceVolumeRatio": -0.4030,
    "wavelet-LHL_glcm_Imc2": -0.9231,
    "wavelet-LHL_glrlm_LongRunLowGrayLevelEmphasis": 0.0105,
    "wavelet-LHL_glrlm_RunPercentage": -3.7752,
    "wavelet-LHL_glrlm_ShortRunEmphasis": -3.3077,
    "wavelet-HLL_firstorder_90Percentile": -0.0334,
    "wavelet-HLL_glrlm_LongRunEmphasis": 0.0928,
    "wavelet-HLH_glrlm_LongRunEmphasis": 0.1035,
}
FLUID_ACROSS_MM = (10.0, 15.0)
_ODDS_PER_YEAR, _ODDS_OF_CALCIFICATION = 1.062, 4.661


@dataclass(frozen=True)
class Example:
    age: float
    age_points: float
    rad_score: float
    rad_score_points: float
    total_points: float
    outcome: str


EXAMPLES = (
    Example(28, 6, -0.54, 35, 41, "suppurative appendicitis"),
    Example(64, 21, -0.089, 42, 63, "mucinous neoplasm"),
)


@dataclass(frozen=True)
class MucinousScore:
    """With any reason in `withheld` there is no number. Without the age there is no total."""

    withheld: tuple[str, ...]
    rad_score: float | None = None
    points: Mapping[str, float] | None = None
    total_points: float | None = None
    validated: bool = False
    examples: tuple[Example, ...] = EXAMPLES


def rad_score(features: Mapping[str, float]) -> float:
    return INTERCEPT + sum(weight * features[name] for name, weight in WEIGHTS.items())


def nomogram_points(score: float, age: float | None, calcified: bool) -> dict[str, float]:
    """Each axis is the line through the two examples. The odds ratios carry age's scale over to calcification."""
    first, second = EXAMPLES
    per_year = (second.age_points - first.age_points) / (second.age - first.age)
    per_score = (second.rad_score_points - first.rad_score_points) / (second.rad_score - first.rad_score)
    return {
        "rad_score": first.rad_score_points + per_score * (score - first.rad_score),
        "wall_calcification": calcified * per_year * math.log(_ODDS_OF_CALCIFICATION) / math.log(_ODDS_PER_YEAR),
    } | ({} if age is None else {"age": first.age_points + per_year * (age - first.age)})


def unmet_criteria(unenhanced: bool, fluid: Fluid | None, signs: Mapping[str, Sign], cut_off: bool) -> tuple[str, ...]:
    """Why the paper would not have enrolled this patient."""
    reasons = []
    if not unenhanced:
        reasons.append("The CT is not known to be unenhanced. If it is, say so with --unenhanced.")
    low, high = FLUID_ACROSS_MM
    if fluid is None:
        reasons.append("No fluid was found in the lumen.")
    elif not low <= round(fluid.short_axis_mm, 1) <= high:
        reasons.append(f"The fluid is {fluid.short_axis_mm:.1f} mm across, and must be {low:g} to {high:g} mm.")
    reasons += [f"{TITLES[name]} is present." for name in ("stone", "gas", "luminal_fat") if signs[name].present]
    if cut_off:
        reasons.append("Part of the appendix lies outside the scan.")
    return tuple(reasons)


def mucinous_score(features: Mapping[str, float], age: float | None, calcified: bool) -> MucinousScore:
    """A rad-score beyond the ends of a nomogram's axis, 0 and 100 points, gets no points."""
    score = rad_score(features)
    if not math.isfinite(score):
        return MucinousScore(("A feature of the formula is undefined in this fluid.",))
    points = nomogram_points(score, age, calcified)
    if not 0 <= points["rad_score"] <= 100:
        return MucinousScore((), score)
    return MucinousScore((), score, points, None if age is None else sum(points.values()))
