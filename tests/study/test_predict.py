import math
from pathlib import Path

import pytest

from cavum import api
from cavum.errors import CavumError
from cavum.io.tables import read_table

MODEL = Path(__file__).with_name("model_v1.json")
HEADER = "case,original_glcm_Idm,age,stranding"


@pytest.fixture
def table(tmp_path):
    def write(*lines):
        (tmp_path / "new.csv").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / "new.csv"

    return write


def test_a_model_of_the_first_format_still_gives_its_risks(cavum, table, tmp_path):
    new = table(HEADER, "007,0.5,40,no", "=8,0.5,,YES", "009,0.5,100,0", "010,,40,no")
    done = cavum("predict", MODEL, new, "-o", tmp_path / "out.csv")
    assert done.returncode == 0 and "pathology = complicated" in done.stdout and "3 rows have flags" in done.stderr
    out = read_table(tmp_path / "out.csv")
    assert out.column("case") == ["007", "=8", "009", "010"] and "'=8" in (tmp_path / "out.csv").read_text()
    # The first row's log odds are 0 at the training prevalence, and so its risk is the stated prevalence.
    assert list(map(float, out.column("probability")[:3])) == pytest.approx(
        [1 / (1 + 4 * math.exp(-k)) for k in (0, 1, 3)]
    )
    assert out.column("predicted") == ["uncomplicated", "complicated", "complicated", ""]
    assert out.column("probability")[3] == "" and out.column("Rad-score")[0] == "0.5"
    assert out.column("flags") == [
        "",
        "age is missing and was imputed",
        "age = 100 is outside the training range 18 to 90",
        "no probability: every input of the Rad-score is missing",
    ]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (("case,Age,stranding", "1,40,no"), "lacks columns that the model needs: original_glcm_Idm, age"),
        ((HEADER, "1,0.5,40,no", "2,0.5,40,maybe"), "line 3, column 'stranding': the model has not seen 'maybe'"),
        ((HEADER, "1,0.5,forty,no"), "column 'age': 'forty' is not a number"),
        ((HEADER + ",diagnostics_settings", '1,0.5,40,no,"{""binWidth"": 10}"'), "made with the settings"),
    ],
)
def test_what_the_model_cannot_know_is_refused_by_name(table, tmp_path, lines, cause):
    with pytest.raises(CavumError, match=cause):
        api.predict(MODEL, table(*lines), tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()


def test_features_of_another_region_are_flagged(table):
    risks = api.predict(MODEL, table(HEADER + ",diagnostics_region", "1,0.5,40,no,mask", "1,0.5,40,no,box")).risks
    assert risks.flags == ((), ("the region is 'box', and the model's was 'mask'",))


def test_an_unseen_category_is_imputed_on_request(table):
    risks = api.predict(MODEL, table(HEADER, "1,0.5,40,maybe"), unseen_as_missing=True).risks
    assert risks.probability == pytest.approx([0.2]) and risks.flags == (("stranding is 'maybe' and was imputed",),)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format_version": 1', '"format_version": 2', "newer than this Cavum"),
        ('"format": "cavum-risk-model",', "", "lacks 'format'"),
        ("0.05", "NaN", "nan stands where a number should"),
        ("[0.0, 1.0]", "[0.0]", "'stranding' do not fit"),
        ("}\n", "", "is not a risk model"),
    ],
)
def test_a_damaged_model_is_refused(table, tmp_path, old, new, cause):
    (tmp_path / "model.json").write_text(MODEL.read_text().replace(old, new))
    with pytest.raises(CavumError, match=f"model.json.*{cause}"):
        api.predict(tmp_path / "model.json", table(HEADER, "1,0.5,40,no"))


def test_the_table_is_never_overwritten(table):
    new = table(HEADER, "1,0.5,40,no")
    with pytest.raises(CavumError, match="would be overwritten"):
        api.predict(MODEL, new, new)
