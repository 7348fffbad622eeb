import math
from dataclasses import replace

import pytest

from cavum import api
from cavum.errors import CavumError, SettingsError, UnsuitableError
from cavum.radiomics.settings import Settings
from cavum.stats.formula import Category, Formula, Number, Score
from cavum.stats.risk_model import RiskModel
from tests.appendix.phantom import BASE, TIP, appendix

ENTROPY = "original_firstorder_Entropy"
PARAMS = {"setting": {"binWidth": 5}, "featureClass": {"firstorder": None}}
TERMS = (
    Score("rad_score", 2.0, Formula(-1.0, (Number(ENTROPY, 0.5, 3, 0, 8),)), False, -1, 3),
    Number("age", 0.05, 40, 20, 80),
    Number("width_mm", 0.1, 9, 5, 15),
    Category("abscess", ("no", "yes"), (0.0, 1.0), 0),
)
PATIENT = {"values": {"age": 60}, "signs": {"abscess": "yes"}}


def model(**features):
    stated = {"convention": "pyradiomics", "settings": Settings.from_document(PARAMS).to_document()}
    stated |= {"region": "appendix box"} | features
    return RiskModel("combined", "type", "<b>severe</b>", "simple", Formula(-7.0, TERMS), 0.5, 0.2, 0.3, "case", stated)


@pytest.fixture(scope="module")
def scan():
    return appendix(10, 45)


def test_the_model_gets_features_made_with_its_own_settings(scan):
    result = api.appendix(scan, points=[BASE, TIP], risk=model(), **PATIENT)
    own = api.appendix(scan, points=[BASE, TIP], region="box", params=PARAMS).features["box"].measurement.features
    assert own[ENTROPY] > result.features["box"].measurement.features[ENTROPY] + 1
    score = -1 + 0.5 * own[ENTROPY]
    log_odds = -7 + 2 * score + 0.05 * 60 + 0.1 * result.width_mm + 1 + math.log(0.2 / 0.8)
    assert result.risk.probability == pytest.approx(1 / (1 + math.exp(-log_odds)))
    # The rad-score spans 8 log odds, which are the 100 points.
    points = [25 * (score + 1), 25, 1.25 * (result.width_mm - 5), 12.5]
    assert [term.points for term in result.risk.terms] == pytest.approx(points)


@pytest.mark.parametrize(
    ("features", "message"),
    [({"region": None}, "region"), ({"settings": None}, "settings"), ({"region": "label 1"}, "--region")],
)
def test_a_radiomics_model_that_does_not_say_how_its_features_were_made_is_refused(features, message):
    with pytest.raises(UnsuitableError, match=message):
        api.appendix("never read", points=[BASE, TIP], risk=model(**features), **PATIENT)


def test_a_clinical_model_needs_no_region(scan):
    clinical = replace(model(region=None, settings=None), formula=Formula(-3.0, TERMS[1:2]), prevalence=0.5)
    assert api.appendix(scan, points=[BASE, TIP], risk=clinical, values={"age": 60}).risk.probability == pytest.approx(
        0.5
    )


def test_a_region_that_is_absent_gives_no_probability(scan):
    risk = api.appendix(scan, points=[BASE, TIP], risk=model(region="luminal fluid"), **PATIENT).risk
    assert risk.probability is None
    assert "none was found" in risk.flags[0]


@pytest.mark.parametrize(
    ("values", "error", "message"),
    [
        ({}, SettingsError, "needs age"),
        ({"aeg": 60}, SettingsError, "needs age"),
        ({"age": "old"}, CavumError, "not a number"),
        ({"age": 60, "width_mm": 3}, SettingsError, "measured"),
    ],
)
def test_wrong_values_are_refused_before_the_scan_is_read(values, error, message):
    with pytest.raises(error, match=message):
        api.appendix("never read", points=[BASE, TIP], risk=model(), values=values, signs={"abscess": "no"})


@pytest.mark.parametrize(("age", "flag"), [(None, "imputed"), (95, "outside the training range")])
def test_a_gap_or_an_unseen_value_is_flagged_and_the_models_text_stays_text(scan, tmp_path, age, flag):
    api.appendix(scan, tmp_path, points=[BASE, TIP], risk=model(), **PATIENT | {"values": {"age": age}})
    page = (tmp_path / "report.html").read_text("utf-8")
    assert flag in page
    assert "&lt;b&gt;severe" in page
    assert "<b>severe" not in page
