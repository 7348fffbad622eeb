"""What every command owes its output: a temporary name first, the mark of completion last, and no input lost."""

import os
import shutil
from pathlib import Path

import pytest

from cavum.io.rows import write_csv
from cavum.io.volumes import write_image
from cavum.sinus.sample import sample_scan
from tests.appendix.phantom import appendix, tube_mask
from tests.cli.commands import refuses, succeeds

STUDY = "study table.csv --outcome ill --set cv_repeats=1 --set bootstraps=100"
WRITERS = {
    "convert": "convert scan.nii.gz {}",
    "segment": "segment head.nii.gz -o {}",
    "evaluate": "evaluate mask.nii.gz mask.nii.gz -o {}",
    "features": "features scan.nii.gz mask.nii.gz -o {}",
    "predict": "predict model.json table.csv -o {}",
    "sinus": "sinus head.nii.gz -o {}",
    "appendix": "appendix scan.nii.gz --mask mask.nii.gz -o {}",
    "study": STUDY + " -o {}",
}
FOLDERS = ("sinus", "appendix", "study")


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    for name, image in {"head": sample_scan(), "scan": appendix(12), "mask": tube_mask(12)}.items():
        write_image(image, folder / f"{name}.nii.gz")
    write_csv(folder / "table.csv", ({"case": n, "wbc": n % 7 + 3 * (n % 2), "ill": n % 2} for n in range(40)))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        succeeds(*STUDY.split(), "-o", ".")
    return folder


@pytest.fixture(autouse=True)
def here(inputs, tmp_path, monkeypatch):
    for name in ("head.nii.gz", "scan.nii.gz", "mask.nii.gz", "table.csv", "model.json"):
        shutil.copy(inputs / name, tmp_path)
    monkeypatch.chdir(tmp_path)


def visible():
    return {path for path in Path("out").rglob("*") if path.is_file() and not path.name.startswith(".")}


@pytest.mark.parametrize("name", WRITERS)
def test_a_run_that_is_killed_at_any_moment_leaves_nothing_that_looks_finished(name, monkeypatch):
    """A file appears only by being renamed, and an earlier run's `result.json` is gone before the first does."""
    Path("out").mkdir()
    if name in FOLDERS:
        Path("out/result.json").write_text("{}", encoding="utf-8")
    renamed, rename = [], os.replace

    def watched(source, target):
        if Path("out") in Path(target).parents:
            assert visible() == set(renamed)
            renamed.append(Path(target))
        rename(source, target)

    monkeypatch.setattr(os, "replace", watched)
    succeeds(*WRITERS[name].format("out" if name in FOLDERS else "out/a.nii.gz").split())
    assert set(renamed) == visible() == {path for path in Path("out").rglob("*") if path.is_file()}
    assert renamed[-1].name == ("result.json" if name in FOLDERS else "a.nii.gz")


@pytest.mark.parametrize(
    ("name", "given", "clashing"),
    [
        ("convert", "scan.nii.gz", None),
        ("segment", "head.nii.gz", None),
        ("evaluate", "mask.nii.gz", None),
        ("features", "scan.nii.gz", None),
        ("features", "mask.nii.gz", None),
        ("predict", "table.csv", None),
        ("predict", "model.json", None),
        ("sinus", "head.nii.gz", "airway.nii.gz"),
        ("appendix", "scan.nii.gz", "appendix.nii.gz"),
        ("appendix", "mask.nii.gz", "appendix.nii.gz"),
        ("study", "table.csv", "tables/table_one.csv"),
    ],
)
def test_an_input_is_never_overwritten(name, given, clashing):
    path = Path(clashing or given)
    path.parent.mkdir(exist_ok=True)
    content = Path(given).rename(path).read_bytes()
    command = WRITERS[name].replace(given, path.as_posix()).format("." if clashing else f"./{given}")
    assert "would be overwritten" in refuses(*command.split())
    assert path.read_bytes() == content


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_in_place_of_a_folder_or_the_reverse_is_refused(name):
    Path("taken.nii.gz").touch() if name in FOLDERS else Path("taken.nii.gz").mkdir()
    assert "taken.nii.gz" in refuses(*WRITERS[name].format("taken.nii.gz").split())


def test_an_output_that_another_program_holds_open_is_kept(monkeypatch):
    def as_on_windows(source, target):
        raise PermissionError(13, "Access is denied")

    Path("risks.csv").write_text("earlier", encoding="utf-8")
    monkeypatch.setattr(os, "replace", as_on_windows)
    assert "Close it" in refuses(*WRITERS["predict"].format("risks.csv").split())
    assert [path.read_text("utf-8") for path in Path().glob("*risks.csv")] == ["earlier"]


def test_a_name_that_the_terminal_cannot_show_is_escaped(cavum):
    done = cavum("convert", "scan.nii.gz", "頭部.nrrd", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, done.stdout.split()[1]) == (0, r"\u982d\u90e8.nrrd")
