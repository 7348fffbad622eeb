"""The folder that `cavum study` writes, and its report in a browser."""

import json
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from PIL import Image

from cavum import api
from cavum.errors import CavumError
from cavum.io.tables import read_table
from tests.browser import browser_page  # noqa: F401
from tests.study.cohort import QUICK, cohort, with_second_reading

ODD_NAME = '=age </script><u title="odd">$x^$'
FIGURES = {
    "nomogram", "roc", "nested_auc", "precision_recall", "confusion", "calibration", "decision_curve", "lasso_cv",
    "lasso_path", "spearman", "waterfall", "rad_score_boxes", "odds_ratios", "selection_frequency",
}  # fmt: skip


@pytest.fixture(scope="module")
def folder(cavum, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    table = cohort(300, 12).rename(columns={"age": ODD_NAME}).drop(columns="split")
    table.loc[::10, "temperature"], table.loc[7, "pathology"] = None, None
    with_second_reading(table, noisy=()).to_csv(folder / "table.csv", index=False)
    options = "--outcome pathology --ct stranding,wall --balanced --set cv_repeats=2 --set rad_score=probability"
    done = cavum("study", folder / "table.csv", *options.split(), "-o", folder / "out")
    assert done.returncode == 0, done.stderr
    assert "Event: pathology = complicated" in done.stdout and "P0007" in done.stdout
    return folder / "out"


def test_result_json_holds_the_models_and_no_id(folder):
    text = (folder / "result.json").read_text(encoding="utf-8")
    result = json.loads(text)
    assert list(result["models"]) == ["clinical", "radiomics", "combined"] and not re.search(r"P0\d\d\d", text)
    for model in result["models"].values():
        assert model["features"] and 0.65 < model["auc_cv"] < model["auc_train"] and model["auc_test"] > 0.65
    assert result["rows_left_out"] == {"outcome is missing": 1} and result["missing"] == {"temperature": 30}
    assert result["columns"]["ct"] == ["stranding", "wall"]


def test_every_figure_is_svg_and_300_dpi_png(folder):
    assert {path.stem for path in (folder / "figures").iterdir()} == FIGURES
    for name in FIGURES:
        assert ElementTree.parse(folder / f"figures/{name}.svg").getroot().tag.endswith("svg")
        with Image.open(folder / f"figures/{name}.png") as picture:
            assert round(picture.info["dpi"][0]) == 300 and 1000 < picture.width < 2200
            ink = np.asarray(picture.convert("L")) < 200
        assert ink.any() and not (ink[[0, -1]].any() or ink[:, [0, -1]].any()), f"{name} runs off its edge"


def test_tables_are_csv_and_xlsx_and_a_users_text_stays_text(folder):
    book = openpyxl.load_workbook(folder / "tables.xlsx")
    assert set(book.sheetnames) == {path.stem for path in (folder / "tables").iterdir()} >= {"table1", "icc", "delong"}
    assert (book["table1"]["A2"].value, book["table1"]["A2"].data_type) == (ODD_NAME, "s")
    assert "\n\"'=age" in (folder / "tables/table1.csv").read_text(encoding="utf-8")
    result = json.loads((folder / "result.json").read_text(encoding="utf-8"))
    assert (
        float(read_table(folder / "tables/auc.csv").column("Test AUC")[2]) == result["models"]["combined"]["auc_test"]
    )


def read_off(svg, title, levels):
    """The labels on one of the drawn nomogram's scales, each with its place."""
    texts = [(node.text, node.get("x"), node.get("y")) for node in svg.iter("{http://www.w3.org/2000/svg}text")]
    start = next(
        index for index, (text, _, _) in enumerate(texts) if text and title.startswith(text.strip()) and len(text) > 3
    )
    marks = []
    for text, x, _ in texts[start + 1 :]:
        if text in levels or re.fullmatch(r"-?[\d.]+", text):
            marks.append((text, float(x)))
        elif marks:
            break
    return dict(marks)


def test_calculator_nomogram_and_predict_agree(folder, browser_page):  # noqa: F811
    table = read_table(folder.parent / "table.csv")
    predicted = api.predict(folder / "model.json", table)
    saved = read_table(folder / "tables/predictions.csv")
    in_study = dict(zip(saved.column("Id"), map(float, saved.column("Risk, combined")), strict=True))
    svg = ElementTree.parse(folder / "figures/nomogram.svg").getroot()

    def scale(title):
        marks = sorted((float(text), x) for text, x in read_off(svg, title, ()).items())
        return np.array(marks).T

    browser_page.goto((folder / "report.html").as_uri())
    assert browser_page.inner_text("#probability") == "\N{EN DASH}"
    for row in (0, 1, 2, 3):  # The first lacks a temperature.
        record, risk, total = table.records()[row], predicted.risks.probability[row], 0
        for term in predicted.model.formula.inputs():
            field = browser_page.get_by_label(term.name, exact=True)
            (field.select_option if hasattr(term, "levels") else field.fill)(record[term.name])
        assert float(browser_page.get_attribute("#probability", "data-probability")) == pytest.approx(risk, rel=1e-12)
        assert browser_page.inner_text("#probability") == f"{risk:.1%}" and in_study[record["case"]] == pytest.approx(
            risk
        )
        assert ("Imputed: temperature" in browser_page.inner_text("#flags")) == (row == 0)

        # A ruler on the picture: only the labels' places are used.
        for term in predicted.model.formula.terms:
            if hasattr(term, "levels"):
                place = read_off(svg, term.name, term.levels)[record[term.name]]
            else:
                score = predicted.risks.scores.get(term.name)
                value = float(record[term.name] or term.fill) if score is None else score[row]
                place = np.polyval(np.polyfit(*scale(term.name), 1), value)
            total += np.interp(place, *scale("Points")[::-1])
        assert total == pytest.approx(float(browser_page.inner_text("#total")), abs=0.1)
        risks, places = scale("Risk of complicated")
        place = np.polyval(np.polyfit(*scale("Total points"), 1), total)
        log_odds = np.polyval(np.polyfit(places, np.log(risks / (1 - risks)), 1), place)
        assert 1 / (1 + np.exp(-log_odds)) == pytest.approx(risk, abs=1e-3)


def test_the_report_shows_everything_offline_and_a_users_text_as_text(folder, browser_page):  # noqa: F811
    browser_page.goto((folder / "report.html").as_uri())
    assert browser_page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == len(FIGURES)
    text = browser_page.inner_text("body")
    assert browser_page.locator("u").count() == 0 and ODD_NAME in text
    assert text.count("not a medical device") == 1
    for phrase in ("Training AUC (optimistic)", "as many with the other", "2 x 5 folds", "its predicted probability"):
        assert phrase in text
    browser_page.get_by_label("temperature").fill("99")
    assert "Enter the Rad-score" in browser_page.inner_text("#flags")
    browser_page.get_by_label("Rad-score").fill("0.5")
    assert "temperature is outside the training range" in browser_page.inner_text("#flags")


def test_a_second_study_leaves_nothing_of_the_first_and_a_refused_one_loses_nothing(folder, tmp_path):
    out = shutil.copytree(folder, tmp_path / "out")
    (out / "figures/mine.png").write_text("the user's own")
    with pytest.raises(CavumError, match="would be overwritten"):
        api.study(out / "tables/predictions.csv", "Event", out)
    with pytest.raises(CavumError, match="no column"):
        api.study(cohort(), "nothing", out)
    assert (out / "result.json").read_bytes() == (folder / "result.json").read_bytes()
    study = api.study(cohort()[["pathology", "sex"]], "pathology", out, settings=QUICK | {"screen_p": 1e-9})
    assert study.models["clinical"].auc_test == 0.5 and any("No predictor" in w for w in study.warnings)
    assert not (out / "figures/nomogram.svg").exists() and not (out / "tables/rad_score.csv").exists()
    assert (out / "figures/mine.png").exists()
    assert api.predict(out / "model.json", cohort(3)).risks.probability == pytest.approx(study.model.prevalence)
