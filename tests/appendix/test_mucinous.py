import pytest

from cavum import api
from cavum.appendix.fluid import Fluid
from cavum.appendix.mucinous import mucinous_score, nomogram_points, rad_score, unmet_criteria
from cavum.appendix.signs import TITLES, Sign
from tests.appendix.phantom import BASE, TIP, appendix, ball

FEATURES = {
    "original_shape_SurfaceVolumeRatio": 0.5,
    "wavelet-LHL_glcm_Imc2": 0.2,
    "wavelet-LHL_glrlm_LongRunLowGrayLevelEmphasis": 2.0,
    "wavelet-LHL_glrlm_RunPercentage": 0.6,
    "wavelet-LHL_glrlm_ShortRunEmphasis": 0.7,
    "wavelet-HLL_firstorder_90Percentile": 10.0,
    "wavelet-HLL_glrlm_LongRunEmphasis": 4.0,
    "wavelet-HLH_glrlm_LongRunEmphasis": 3.0,
}


def test_the_formula_gives_what_was_worked_out_from_the_paper():
    # 5.6925 - 0.2015 - 0.18462 + 0.021 - 2.26512 - 2.31539 - 0.334 + 0.3712 + 0.3105
    assert rad_score(FEATURES) == pytest.approx(1.09457, abs=1e-9)


@pytest.mark.parametrize(("score", "age", "total"), [(-0.089, 64, 63), (-0.54, 28, 41)])
def test_the_papers_two_patients_get_their_points(score, age, total):
    assert sum(nomogram_points(score, age, False).values()) == pytest.approx(total)


def test_calcification_counts_as_much_as_its_odds_ratio_in_years():
    # 1.062 to the power 25.59 is 4.661.
    older, calcified = (sum(nomogram_points(0, *patient).values()) for patient in ((65.59, False), (40, True)))
    assert calcified == pytest.approx(older, abs=0.01)


def test_there_is_no_total_without_the_age_and_no_points_off_the_scale():
    assert mucinous_score(FEATURES, None, False).total_points is None
    assert mucinous_score(FEATURES | {"wavelet-HLH_glrlm_LongRunEmphasis": 90}, 50, False).points is None


@pytest.mark.parametrize(("across_mm", "met"), [(9.9, False), (10, True), (15, True), (15.1, False)])
def test_the_fluid_must_be_10_to_15_mm_across(across_mm, met):
    signs = dict.fromkeys(TITLES, Sign(False, "measured"))
    assert (not unmet_criteria(True, Fluid(across_mm, 15, 5, 1.6, False), signs, False)) == met


def scored(scan, **changes):
    options = {"mucinous": True, "unenhanced": True, "values": {"age": 64}} | changes
    return api.appendix(scan, points=[BASE, TIP], **options)


def test_a_patient_within_the_criteria_gets_an_unvalidated_score_and_no_probability():
    result = scored(appendix(15))
    document = result.to_json()["mucinous"]
    assert result.mucinous.rad_score == rad_score(result.features["fluid"].measurement.features)
    assert (document["validated"], document["points"]["age"]) == (False, 21)
    assert "probability" not in str(document)


def test_other_feature_settings_do_not_reach_the_published_score():
    other = scored(appendix(15), region="fluid", params={"setting": {"binWidth": 5}})
    assert other.mucinous.rad_score == scored(appendix(15)).mucinous.rad_score


@pytest.mark.parametrize(
    ("anatomy", "changes", "reason"),
    [
        ((15,), {"unenhanced": False}, "unenhanced"),
        ((11,), {}, "across"),
        ((21,), {}, "across"),
        ((15, 50), {}, "No fluid"),
        ((15, 15, (ball((-12, 0, 0), 3), 500)), {}, "Stone"),
        ((15, 15, (ball((-12, -3, 0), 2), -1000)), {}, "Gas"),
        ((15,), {"signs": {"luminal_fat": "yes"}}, "Fat"),
    ],
)
def test_each_criterion_alone_withholds_the_score(anatomy, changes, reason):
    score = scored(appendix(*anatomy), **changes).mucinous
    assert (score.rad_score, score.points, score.total_points) == (None, None, None)
    assert [reason in text for text in score.withheld] == [True]
