import csv
import json
import shutil

import numpy as np
import pytest

from cavum import api
from cavum.errors import InputError, SettingsError
from tests.browser import browser_page  # noqa: F401
from tests.training.labelled import bodies, body, put

pytest.importorskip("torch")

from cavum.training import run

RECIPE = "format_version = 1\nchannels = [8, 16]\npatch = [8, 24, 24]\nlearning_rate = 0.08\nvalidation_share = 0.25\n"
PATIENTS = {f"c{n}": patient for n, patient in enumerate("aabcdefg")}
UNTRAINED = "=<b>untrained"


class Interrupted(Exception):
    pass


def compare(folder, **options):
    recipes = [folder / "trained.toml", folder / "untrained.toml"]
    return api.compare(folder, folder / "out", **{"recipes": recipes, "folds": 2, **options})


def rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """A comparison that was interrupted after two of its four models, with the cases that each model was given."""
    folder = bodies(tmp_path_factory.mktemp("compare"), 8)
    for part in ("images", "labels"):
        (folder / part / "c8.nii").write_text("a test case is never opened")
    listed = "".join(f"{case},{patient},train\n" for case, patient in PATIENTS.items())
    (folder / "split.csv").write_text(f"case,patient,split\n{listed}c8,z,test\n")
    (folder / "trained.toml").write_text(f'{RECIPE}name = "trained"\nsteps = 60')
    (folder / "untrained.toml").write_text(f'{RECIPE}name = "{UNTRAINED}"\nsteps = 1')
    given, train_cases, calls = [], run.train_cases, iter([True, True, False, True, True])

    def recorded(cases, recipe, model, *rest):
        if not next(calls):
            raise Interrupted
        given.append((int(model.name[-1]), cases))
        return train_cases(cases, recipe, model, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run, "train_cases", recorded)
        with pytest.raises(Interrupted):
            compare(folder)
        assert not (folder / "out" / "report.html").exists()
        return folder, compare(folder), given


def test_each_model_is_trained_once_and_never_meets_its_own_patients(compared):
    _, result, given = compared
    assert [fold for fold, _ in given] == [1, 1, 2, 2]
    for fold, cases in given:
        held_out = {PATIENTS[case] for case, number in result.fold_of.items() if number == fold}
        assert {case.patient for case in cases} == set(PATIENTS.values()) - held_out
        assert {case.split for case in cases} == {"train", "validation"}


def test_the_tables_agree_with_evaluate_on_the_saved_masks(compared):
    folder, result, _ = compared
    out = folder / "out"
    dice = [
        score.overlap.dice for score in api.evaluate(out / "recipe-trained/masks", folder, split="train,validation")
    ]
    trained, untrained = rows(out / "tables/scores.csv")
    assert float(trained["Dice"]) == pytest.approx(np.mean(dice))
    assert float(trained["Dice SD"]) == pytest.approx(np.reshape(dice, (8, 2)).mean(axis=1).std(ddof=1))
    assert float(trained["Dice"]) > float(untrained["Dice"]) + 0.3
    assert untrained["Recipe"] == f"'{UNTRAINED}"
    test = json.loads((out / "result.json").read_bytes())["tests"][0]
    assert (test["metric"], test["patients"], test["p"]) == ("dice", 7, pytest.approx(2 / 2**7))
    assert test["low"] > 0
    assert [example.rank for example in result.examples] == ["best", "median", "worst"]


def test_the_report_stands_alone_and_shows_a_name_as_text(compared, browser_page):  # noqa: F811
    browser_page.goto((compared[0] / "out" / "report.html").as_uri())
    assert UNTRAINED in browser_page.inner_text("#table-scores")
    assert browser_page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 2 + 3 * 3


def test_other_folds_settings_or_data_are_refused_in_a_used_folder(compared, tmp_path):
    folder = shutil.copytree(compared[0], tmp_path / "copy")
    with pytest.raises(SettingsError, match="its folds"):
        compare(folder, folds=3)
    with pytest.raises(SettingsError, match="its settings"):
        compare(folder, steps=2)
    put(folder, "c3", *body(99))
    with pytest.raises(SettingsError, match="its data"):
        compare(folder)
    put(folder, "c3", *body(4))
    with pytest.raises(InputError, match="c3 and c4"):
        compare(folder)


def test_a_folder_with_other_files_is_left_alone(compared):
    folder = compared[0]
    with pytest.raises(SettingsError, match="other files"):
        api.compare(folder, folder, recipes=[folder / "trained.toml"], folds=2)
