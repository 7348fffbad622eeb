"""A clinician cannot leak by accident."""

import numpy as np
import pandas as pd
import pytest

from cavum import api
from cavum.errors import UnsuitableError
from cavum.study import models
from tests.study.cohort import QUICK, SIGNS, cohort, with_second_reading


def noise(seed, names):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(80, len(names))).round(4), columns=names)
    return table.assign(y=random.permutation(80) % 2)


def test_pure_noise_has_a_nested_auc_of_a_half():
    """mRMR on all cases first would look excellent here."""
    names = [f"original_glcm_F{index}" for index in range(1000)]
    found = [
        api.study(noise(s, names), "y", protocol="mucinous", settings=QUICK).models["radiomics"] for s in range(20)
    ]
    assert 0.42 < np.mean([model.auc_cv for model in found]) < 0.58
    assert max(model.auc_train for model in found) > 0.9


def test_noise_in_clinical_columns_is_not_rewarded_either():
    found = [api.study(noise(seed, [f"x{j}" for j in range(60)]), "y", settings=QUICK) for seed in range(8)]
    assert 0.4 < np.mean([study.models["clinical"].auc_cv for study in found]) < 0.6
    assert np.mean([study.models["clinical"].auc_train for study in found]) > 0.75


@pytest.mark.parametrize("protocol", [None, "appendicitis", "mucinous"])
def test_changing_the_test_rows_changes_nothing_in_the_model(protocol):
    table = with_second_reading(cohort())
    table.loc[::9, ["age", "wall", "original_glcm_Feature2"]] = None
    changed, test = table.copy(), table.split == "test"
    numbers = table.select_dtypes("number").columns
    changed.loc[test, numbers] = 1000 * np.random.default_rng(0).normal(size=(test.sum(), len(numbers)))
    changed.loc[test, ["wall", "stranding", "crp"]] = ["unheard of", "YES", None]
    changed.loc[test, "pathology"] = np.where(np.arange(test.sum()) % 5, "COMPLICATED", "Uncomplicated")
    changed = pd.concat([changed[test].iloc[5:], changed[~test]])
    options = {"split": "split", "ct": SIGNS, "protocol": protocol, "settings": QUICK}
    before, after = (api.study(rows, "pathology", **options) for rows in (table, changed))
    assert before.model.to_json() == after.model.to_json()
    assert before.models["combined"].auc_cv == after.models["combined"].auc_cv
    assert before.models["combined"].auc_test != after.models["combined"].auc_test


def test_no_step_of_a_fold_sees_its_patients(monkeypatch):
    """The CT-or-radiomics contest is a selection step too, and so is run again inside each fold."""
    table, seen, fit = cohort(120), [], models.fit_radiomics
    table = pd.concat([table, table.head(40).assign(original_shape_Feature4=lambda rows: rows.age)], ignore_index=True)

    def watching(cases, *arguments):
        folds = cases.fold_numbers(5, 0)
        assert len(set(zip(cases.patients, folds, strict=True))) == len(set(cases.patients))
        seen.append(np.unique(cases.patients, return_counts=True))
        return fit(cases, *arguments)

    monkeypatch.setattr(models, "fit_radiomics", watching)
    study = api.study(table.drop(columns="split"), "pathology", ct=SIGNS, protocol="appendicitis", settings=QUICK)
    assert not set(study.cohorts["train"].ids) & set(study.cohorts["test"].ids)
    assert len(seen) == (1 + 5) * (1 + 5)
    whole = dict(zip(*seen[0], strict=True))
    assert all(len(who) < len(whole) and [whole[p] for p in who] == rows.tolist() for who, rows in seen[1:])


def test_a_split_that_divides_a_patient_is_refused():
    table = cohort().assign(patient=lambda rows: rows.case)
    table.loc[8, "patient"] = "P0001"
    with pytest.raises(UnsuitableError, match="rows of one patient on different sides, for P0001"):
        api.study(table, "pathology", split="split")


@pytest.mark.parametrize(("column", "prefix"), [("Pat-Nr", ""), ("Name", "Doe "), ("Hospital number", "")])
def test_a_patients_lesions_stay_together_whatever_the_column_is_called(column, prefix):
    """Divided, these rows of noise give a test AUC of 1."""
    random, features = np.random.default_rng(0), [f"original_glcm_F{index}" for index in range(100)]
    table = noise(0, features).assign(**{column: [f"{prefix}{n}" for n in random.choice(9999, 80, replace=False)]})
    table = pd.concat([table] * 3, ignore_index=True).assign(case=lambda rows: "L" + rows.index.astype(str))
    table.loc[:, features] += 0.1 * random.normal(size=(240, 100))
    table = table.copy()
    study = api.study(table, "y", settings=QUICK)
    assert study.dataset.bookkeeping[column] == "patient id" and len(study.dataset.rows.shared_ids) == 80
    assert max(study.models["radiomics"].auc_test, study.models["radiomics"].auc_cv) < 0.7
    assert "Doe" not in " ".join(study.dataset.rows.shared_ids)
    with pytest.raises(UnsuitableError, match=f"different sides.*'{column}'"):
        api.study(table.assign(split=np.where(table.index % 7 < 5, "train", "test")), "y", split="split")


def test_surgeons_and_days_are_not_taken_for_patients():
    random = np.random.default_rng(0)
    table = cohort(features=0).assign(
        surgeon_id=random.integers(30, size=200), day=[f"{day} May" for day in random.integers(1, 32, 200)]
    )
    assert api.study(table, "pathology", split="split", settings=QUICK).dataset.rows.patient_column is None


def test_what_is_named_as_coming_later_is_held_out_until_included():
    table = cohort(features=0).rename(
        columns={"stranding": "Treatment", "crp": "postop_CRP", "age": "age_at_diagnosis", "sex": "prior therapy"}
    )
    study = api.study(table, "pathology", settings=QUICK)
    assert [c.name for c in study.dataset.columns if c.doubt == "later"] == ["postop_CRP", "Treatment"]
    assert "'Treatment' was held out" in " ".join(study.warnings)
    assert "Treatment" in api.study(table, "pathology", include=["Treatment"], settings=QUICK).dataset.cases


def test_copied_rows_stay_together_whatever_their_ids():
    table = cohort(60).drop(columns="split")
    study = api.study(pd.concat([table, table.assign(case=table.case + "b")]), "pathology", settings=QUICK)
    assert not {name[:5] for name in study.cohorts["train"].ids} & {name[:5] for name in study.cohorts["test"].ids}


def test_giveaways_ids_and_splits_are_held_out_and_named():
    table = cohort(features=0).sort_values("pathology")
    event, random = table.pathology == "complicated", np.random.default_rng(0)
    table = table.assign(
        stay=3 + 4 * event + random.normal(size=200),
        drain=np.where(event, "placed", "none"),
        drain_ml=np.where(event, 5.0, random.normal(size=200)),
        rarely=np.where(random.random(200) < 0.3, table.age, None),
        ticket=np.arange(200) * 7,
        fold3=np.arange(200) % 3,
        operated=pd.date_range("2020-01-01", periods=200).astype(str),
    )
    study = api.study(table, "pathology", settings=QUICK)
    held = ["split", "stay", "drain", "drain_ml", "rarely", "ticket", "fold3", "operated"]
    assert [column.name for column in study.dataset.columns if column.held_out] == held
    assert all(name in " ".join(study.warnings) for name in held if name != "fold3")
    assert "stay" in api.study(table, "pathology", include=["stay"], settings=QUICK).models["clinical"].features


def test_severity_and_length_of_stay_are_caught(data):
    study = api.study(data / "statistics/appendicitis.csv", "y", split="split", settings=QUICK)
    assert [c.name for c in study.dataset.columns if c.doubt == "giveaway"] == ["Length_of_Stay", "Severity"]
    assert not {"row", "split", "fold5", "fold10", "Severity", "Length_of_Stay"} & set(study.dataset.cases)
    assert [c.name for c in study.dataset.columns if c.doubt == "later"] == ["Management", "Diagnosis"]
    assert len(api.predict(study.model, data / "statistics/appendicitis.csv").risks.probability) == 782
    assert study.models["clinical"].auc_test < 0.97
    assert len(study.dataset.rows.left_out.popitem()[1]) == 133
