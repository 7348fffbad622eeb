import json

import numpy as np
import pytest

from cavum import api
from cavum.errors import SettingsError
from cavum.stats.formula import Score
from cavum.study.nested import cross_validate
from cavum.study.protocol import protocol_text, read_protocol
from tests.study.cohort import QUICK, SIGNS, cohort, with_second_reading


def run(table, protocol=None, **options):
    settings = QUICK | options.pop("settings", {})
    return api.study(table, "pathology", protocol=protocol, settings=settings, **options)


@pytest.mark.parametrize(
    ("protocol", "settings", "folds", "case", "rule"),
    [
        ("mucinous", {}, "fold10", "mrmr_then_lasso", "1se"),
        ("appendicitis", {"feature_pattern": ""}, "fold5", "filter_then_lasso", "min"),
    ],
)
def test_a_protocol_gives_rs_risks_for_the_test_rows(data, protocol, settings, folds, case, rule):
    expected = json.loads((data / "statistics/lung_selection.json").read_text())[case]["tight"]
    options = {"split": "split", "folds": folds, "protocol": protocol, "settings": settings}
    study = api.study(data / "statistics/lung_radiomics.csv", "y", **options)
    found, chosen = (
        " ".join(names) for names in (study.models["radiomics"].features, expected[f"coef_{rule}"]["name"])
    )
    assert found.replace("TotalEnergy", "Energy") == chosen.replace("TotalEnergy", "Energy")  # These two are equal.
    risk = study.cohorts["test"].risks["radiomics"]
    assert np.log(risk / (1 - risk)) == pytest.approx(expected[f"test_link_{rule}"], abs=1e-3)


def test_the_appendicitis_protocol_uses_the_papers_102_features(data):
    study = api.study(data / "statistics/lung_radiomics.csv", "y", protocol="appendicitis", settings=QUICK)
    assert study.radiomics.remaining["start"] == 102


@pytest.mark.parametrize(("signals", "winner"), [((2, 0), "Rad-score"), ((0, 2), "CT score")])
def test_the_better_of_ct_and_radiomics_joins_the_clinical_columns(signals, winner):
    study = run(cohort(300, 12, 0, *signals), "appendicitis", ct=SIGNS)
    assert list(study.models) == ["ct", "radiomics", "combined"]
    score, *others = study.models["combined"].fit.candidates
    assert isinstance(score, Score) and score.name == winner and score.as_probability
    assert [term.name for term in others] == ["age", "temperature", "crp", "sex"]


def test_the_mucinous_protocol_pools_signs_and_only_reports_iccs():
    table = with_second_reading(cohort(300, 60))
    study = run(table, "mucinous", ct=SIGNS)
    assert [model.label for model in study.models.values()] == ["Clinical-CT", "Radiomics", "Combined"]
    assert {"age", "stranding"} <= set(study.models["clinical"].features) & set(study.models["combined"].features)
    assert list(study.radiomics.remaining.items())[:2] == [("start", 60), ("mrmr", 50)]
    assert any("ICC is not above 0.75: original_shape_Feature0" in warning for warning in study.warnings)
    filtered = run(table)
    assert filtered.radiomics.remaining["icc"] == 59 and len(filtered.dataset.rows.y) == 300
    assert "original_shape_Feature0" not in filtered.models["radiomics"].nested.frequency


def test_a_step_without_its_columns_is_skipped_and_named():
    study = run(cohort(features=0), "appendicitis")
    assert list(study.models) == ["clinical"]
    assert all(f"{step} " in " ".join(study.notes) for step in ("radiomics model", "CT model", "combined model"))
    assert list(run(cohort(features=0), "appendicitis", ct=SIGNS).models) == ["ct", "combined"]


def test_risks_after_balanced_sampling_are_those_of_the_cohort():
    table = cohort(2500, 0).drop(columns="split")
    table = table[(table.pathology == "uncomplicated") | (table.index % 4 == 0)]
    study, share = run(table, settings={"balanced": True}), (table.pathology == "complicated").mean()
    assert (study.model.training_prevalence, study.model.prevalence) == (0.5, share)
    assert api.predict(study.model, table).risks.probability.mean() == pytest.approx(share, abs=0.015)
    stated = run(table, settings={"balanced": True, "prevalence": 0.01})
    before, after = (s.cohorts["test"] for s in (study, stated))
    odds = [cohort.risks["clinical"] / (1 - cohort.risks["clinical"]) for cohort in (before, after)]
    assert odds[1] / odds[0] == pytest.approx((1 / 99) / (share / (1 - share)))
    assert before.performance["clinical"].confusion == after.performance["clinical"].confusion


def test_external_cohorts_are_evaluated_and_other_rows_counted():
    table = cohort(300)
    table.loc[200:279, "split"], table.loc[280:, "split"] = "Oslo", "pilot"
    study = run(table, split="split", external=["Oslo"])
    assert {name: len(c.y) for name, c in study.cohorts.items()} == {"train": 140, "test": 60, "external Oslo": 80}
    assert study.cohorts["external Oslo"].performance["combined"].auc.value > 0.7
    assert any(warning.startswith("20 rows were left out") for warning in study.warnings)


def test_without_a_test_cohort_the_nested_auc_stands_alone():
    study = run(cohort().assign(k=np.arange(200) % 4), folds="k")
    model = study.models["combined"]
    assert model.auc_test is None and len(model.nested.fold_aucs) == 4
    assert study.cohorts["out-of-fold"].performance["combined"].auc.value < model.auc_train


def test_threads_do_not_change_the_nested_result():
    study = run(cohort())
    one, many = (cross_validate(study.dataset.cohort("train"), study.protocol, threads) for threads in (1, 4))
    assert one["combined"].fold_aucs == many["combined"].fold_aucs == study.models["combined"].nested.fold_aucs


def test_few_events_and_separation_are_warned_of():
    table = cohort(60, 0)
    table["abscess"] = np.where((table.pathology == "complicated") & (table.index % 2 == 0), "yes", "no")
    study = run(table)
    assert study.models["clinical"].fit.firth
    assert all(cause in " ".join(study.warnings) for cause in ("Too few events", "Firth"))


def test_a_copied_protocol_can_be_changed(tmp_path):
    (tmp_path / "mine.yaml").write_text(protocol_text("mucinous").replace("1se", "min"))
    mine = read_protocol(tmp_path / "mine.yaml")
    assert mine == read_protocol("mucinous", {"lasso_rule": "min"}) != read_protocol("mucinous")
    (tmp_path / "saved.yaml").write_text(mine.to_yaml())
    assert read_protocol(tmp_path / "saved.yaml") == mine


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lasso_rules: min", "Try lasso_rule"),
        ("lasso_rule: best", "one of min, 1se"),
        ("screen_p: 0,05", "a number from"),
        ("cv_folds: 2.5", "whole number"),
        ("seed: 1\nseed: 2", "'seed' is set twice"),
        ("feature_pattern: (", "regular expression"),
        ("seed: [", "not valid YAML"),
        ("format_version: 2", "format_version 2"),
        ("", "holds no settings"),
    ],
)
def test_a_wrong_protocol_is_refused_with_file_and_cause(tmp_path, text, cause):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(SettingsError, match=f"mine.yaml.*{cause}"):
        read_protocol(tmp_path / "mine.yaml")
