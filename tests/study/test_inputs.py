"""The ways in which a study's tables arrive give the clean table's result, or a message that names the cause."""

import numpy as np
import pandas as pd
import pytest

from cavum import api
from cavum.errors import CavumError
from cavum.radiomics.catalogue import CLASSES, default_features
from tests.study.cohort import QUICK, cohort


def run(table, **options):
    return api.study(table, options.pop("outcome", "pathology"), **{"settings": QUICK, **options})


@pytest.fixture(scope="module")
def table():
    table = cohort(120, 12).assign(case=[f"{index:03}" for index in range(120)])
    table.loc[::11, ["crp", "stranding"]] = None
    return table


@pytest.fixture(scope="module")
def clean(table):
    return run(table)


def german(table, path):
    path.write_text("Studie;;\n\n" + table.to_csv(index=False, sep=";", decimal=",", na_rep="n/a"), "utf-8-sig")


def mixed_spellings(table, path):
    spellings = {"yes": ["Yes", "1", "TRUE"], "no": ["NO ", "0", "n"], None: ["NA", "", "?"]}
    stranding = [spellings[None if pd.isna(text) else text][row % 3] for row, text in enumerate(table.stranding)]
    table.assign(stranding=stranding, pathology=table.pathology.str.title()).to_csv(path, sep="\t")


def workbook(table, path):
    table.to_excel(path, index=False, startrow=2, startcol=1)


@pytest.mark.parametrize(("save", "name"), [(german, "t.csv"), (mixed_spellings, "t.tsv"), (workbook, "t.xlsx")])
def test_a_hospitals_file_gives_the_clean_result(table, clean, tmp_path, save, name):
    save(table, tmp_path / name)
    study = run(tmp_path / name)
    assert study.cohorts["test"].ids.tolist() == clean.cohorts["test"].ids.tolist()
    assert study.cohorts["test"].risks["combined"].tolist() == clean.cohorts["test"].risks["combined"].tolist()
    assert study.missing == clean.missing and clean.missing["crp"] == 11


def test_a_feature_table_and_a_clinical_one_join_to_the_clean_result(table, clean):
    features = table.filter(regex="case|original").assign(
        label=1, status="ok", diagnostics_settings='{"binWidth": 25}', diagnostics_region="mask"
    )
    failed = pd.DataFrame({"case": ["500", "501"], "label": 1, "status": "empty"})
    clinical = table.drop(columns=features.columns[1:13]).sample(frac=1, random_state=0)
    clinical = pd.concat([clinical, clinical.head(2).assign(case=["500", "502"])])
    both_labels = pd.concat([features, failed, features.assign(label=2)])
    study = run(both_labels, clinical=clinical, label=1)
    assert study.model.formula == clean.model.formula
    assert sorted(study.dataset.rows.left_out.values()) == [["500"], ["501"], ["502"]]
    assert study.model.features == {"convention": None, "settings": {"binWidth": 25}, "region": "mask"}
    with pytest.raises(CavumError, match=r"mask labels 1, 2\. Choose one with --label"):
        run(both_labels, clinical=clinical)
    assert run(features.assign(label=[1, 255] * 60), clinical=clinical).model.formula == clean.model.formula
    with pytest.raises(CavumError, match="differ in 'diagnostics_settings'"):
        run(features.assign(diagnostics_settings=['{"binWidth": 25}', '{"binWidth": 5}'] * 60), clinical=clinical)


def test_every_class_of_features_is_radiomics_and_a_clinical_status_stays_clinical(table):
    names = [f"original_{family}_{default_features(family, 'ibsi')[0]}" for family in CLASSES]
    features = table.filter(like="original_").set_axis(names, axis=1).assign(case=table.case, status="ok")
    cases = run(features, clinical=table[["case", "pathology"]].assign(Status=table.sex)).dataset.cases
    assert (cases.names("radiomics"), cases.names("clinical")) == (names, ["Status"])


def test_the_original_reading_is_the_one_that_is_modelled(table, clean):
    eroded = table.assign(reading="eroded", **(table.filter(like="original_") * 1.001))
    study = run(pd.concat([eroded, table.assign(reading="as_drawn")]))
    assert study.model.formula == clean.model.formula and study.radiomics.remaining["icc"] == 12


@pytest.mark.parametrize(
    ("values", "event", "guessed"),
    [
        (("no", "yes"), "yes", False),
        (("benign", "adenocarcinoma"), "adenocarcinoma", False),
        (("simple", "non-simple"), "non-simple", False),
        (("non-perforated", "perforated"), "perforated", False),
        (("AMN", "AWIF"), "AWIF", True),
    ],
)
def test_the_event_is_evident_or_said_to_be_a_guess(table, values, event, guessed):
    study = run(table.assign(pathology=np.array(values)[(table.pathology == "complicated").astype(int)]))
    assert (study.model.event, any("--event" in warning for warning in study.warnings)) == (event, guessed)


def test_naming_the_other_event_mirrors_the_risks(table):
    one, other = (run(table.iloc[:, :10], split="split", event=e) for e in ("complicated", "uncomplicated"))
    assert one.cohorts["test"].risks["clinical"] == pytest.approx(1 - other.cohorts["test"].risks["clinical"])


def test_slips_that_would_pass_for_data_are_pointed_out(table):
    study = run(with_cell(with_cell(table, "sex", "femal"), "age", -999), split="split")
    assert all(slip in " ".join(study.warnings) for slip in ("'sex' says 'femal' only once", "'age' has values such"))


def with_cell(table, column, text):
    return table.assign(**{column: [text if row == 3 else cell for row, cell in enumerate(table[column])]})


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda t: t, {"outcome": "Pathology"}, "no column 'Pathology'. Similar columns: pathology"),
        (lambda t: t, {"outcome": "age"}, "needs two values"),
        (lambda t: t, {"event": "bad"}, "never says 'bad'"),
        (lambda t: t, {"split": "sex"}, "never says 'train'"),
        (lambda t: t, {"split": "split", "external": ["Oslo"]}, "never says 'Oslo'"),
        (lambda t: t, {"ct": ["strand"]}, "Similar columns: stranding"),
        (lambda t: t, {"include": ["case"]}, "can never be a predictor"),
        (lambda t: t.assign(k=range(120)), {"folds": "k"}, "folds cannot be used"),
        (lambda t: t.head(12), {}, "at least 6 of each"),
        (lambda t: t[["case", "pathology"]], {}, "no usable predictor"),
        (lambda t: with_cell(t, "pathology", "complicatd"), {}, "'complicatd'"),
        (lambda t: with_cell(t, "crp", "<5"), {}, "line 5, column 'crp': '<5' is not a number"),
        (lambda t: with_cell(t, "original_glcm_Feature2", "x"), {}, "line 5, column 'original_glcm_Feature2'"),
    ],
)
def test_a_table_that_cannot_be_studied_is_refused_with_the_cause(table, change, options, cause):
    with pytest.raises(CavumError, match=cause):
        run(change(table), **options)


def test_small_and_awkward_cohorts_end_in_a_result_or_a_message():
    finished = 0
    for seed in range(15):
        random = np.random.default_rng(seed)
        table = cohort(random.integers(18, 45), random.integers(0, 30), seed, random.choice([0, 5]), 1)
        cells = table.columns[3:]
        table[cells] = table[cells].mask(random.random(table[cells].shape) < random.choice([0, 0.35]))
        table = table.assign(twin=table.age, constant=1, rare=np.arange(len(table)) == 0)
        try:
            study = run(table, protocol=[None, "appendicitis", "mucinous"][seed % 3], ct=["wall", "stranding"])
        except CavumError as error:
            assert "at least 6 of each" in str(error)
        else:
            finished += 1
            assert all(0 <= model.auc_cv <= 1 for model in study.models.values())
    assert finished > 8
