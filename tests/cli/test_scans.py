"""Every form of scan, through every command that reads one. The right result is that of a plain NIfTI file."""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk

from cavum.io.rows import write_csv
from cavum.io.tables import read_table
from cavum.io.volumes import write_image
from cavum.sinus.sample import sample_scan
from cavum.volume import Grid, LabelMap
from cavum.volume.itk import grid_of
from tests.appendix import phantom
from tests.cli.brought_scans import NOT_HOUNSFIELD, READ, REFUSED, plain, second_of_two_phases
from tests.cli.commands import assert_remedies_exist, cavum, refuses, succeeds


def at_the_corner(image):
    """With the top front right voxel at 0, 0, 0, where that of coronal pictures lies."""
    shift = np.eye(4)
    shift[:3, 3] = -image.grid.to_points([image.grid.shape[0] - 1, 0, 0])
    return image.moved(shift)


@cache
def head():
    return at_the_corner(sample_scan())


@cache
def abdomen():
    return at_the_corner(phantom.appendix(12))


TUBE = at_the_corner(phantom.tube_mask(12))
POINTS = [
    "--point={:.2f},{:.2f},{:.2f}".format(*(TUBE.grid.origin_mm - phantom.GRID.origin_mm + point))
    for point in (phantom.BASE, phantom.TIP)
]


def read(path):
    image = sitk.ReadImage(path)
    return LabelMap(sitk.GetArrayFromImage(image), grid_of(image))


def extent(inside, grid):
    """The cube root of the volume and the centre, all in mm."""
    return [np.cbrt(1000 * grid.voxel_ml * inside.sum()), *grid.to_points(np.argwhere(inside).mean(axis=0))]


def of_convert(folder):
    image = read(folder / "out.nii.gz")
    return extent((image.array > -40) & (image.array < 200), image.grid)


def of_mask(path):
    image = read(path)
    return [*extent(image.array == 1, image.grid), *extent(image.array == 2, image.grid)]


def of_sinus(folder):
    regions = json.loads((folder / "out/result.json").read_bytes())["regions"]
    shares = [regions[f"maxillary_{side}"]["opacification_pct"] / 10 for side in ("right", "left")]
    return [*shares, *of_mask(folder / "out/airway.nii.gz"), *of_mask(folder / "out/sinuses.nii.gz")]


def of_appendix(folder):
    result, mask = json.loads((folder / "out/result.json").read_bytes()), read(folder / "out/appendix.nii.gz")
    return [result["width_mm"], result["length_mm"], *extent(mask.array > 0, mask.grid)]


def of_features(folder):
    return of_row(*read_table(folder / "out.csv").records())


def of_row(row):
    return [np.cbrt(float(row["original_shape_VoxelVolume"])), float(row["original_firstorder_Mean"]) / 8]


@dataclass(frozen=True)
class Command:
    """`figures` reads what was written, scaled so that a difference of 1 is what resampling may cause."""

    scan: object
    arguments: tuple[str, ...]
    figures: object = None
    mask: str | None = None
    needs_hounsfield: bool = False


COMMANDS = {
    "info": Command(abdomen, ()),
    "convert": Command(abdomen, ("out.nii.gz",), of_convert),
    "segment": Command(head, ("-o", "out.nrrd"), lambda folder: of_mask(folder / "out.nrrd"), "out.nrrd", True),
    "sinus": Command(head, ("-o", "out"), of_sinus, "out/airway.nii.gz", True),
    "appendix": Command(abdomen, (*POINTS, "-o", "out"), of_appendix, "out/appendix.nii.gz", True),
    "features": Command(abdomen, ("../tube.nii.gz", "-o", "out.csv"), of_features),
}
# It reads as `segment` does, and is slow, so it is tried on what it must refuse.
WITH_EXPLAIN = COMMANDS | {"explain": Command(head, ("-o", "out"), needs_hounsfield=True)}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("scans")
    write_image(TUBE.crop(np.s_[10:-10, 10:-10, :]), root / "tube.nii.gz")
    return root


@pytest.fixture(scope="module")
def bring(root):
    """Each form of each scan is written once."""

    @cache
    def bring(form, scan):
        folder = root / f"input {len(list(root.iterdir()))}"
        folder.mkdir()
        return form(scan(), folder)

    return bring


@pytest.fixture
def here(root, request, monkeypatch):
    (folder := root / request.node.name).mkdir()
    monkeypatch.chdir(folder)
    return folder


def line(name, brought):
    if name == "explain":
        pytest.importorskip("torch")
    return name, brought.path, *WITH_EXPLAIN[name].arguments, *brought.options.split()


@pytest.fixture(scope="module")
def right_figures(root, bring):
    @cache
    def figures(name):
        (folder := root / name).mkdir()
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            succeeds(*line(name, bring(plain, COMMANDS[name].scan)))
        return COMMANDS[name].figures(folder)

    return figures


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("form", READ)
def test_every_form_gives_the_same_result_in_patient_space(name, form, bring, right_figures, here):
    command = COMMANDS[name]
    brought = bring(form, command.scan)
    printed = succeeds(*line(name, brought))
    if command.figures:
        assert command.figures(here) == pytest.approx(right_figures(name), abs=0.02 if brought.exact else 1)
    if command.mask:
        found = json.loads(succeeds("info", brought.path, "--json", *brought.options.split()))
        [grid] = [series["grid"] for series in found["series"] if series["id"] == found["chosen"]["series"]]
        axes = np.reshape(grid["direction"], (3, 3))[:, ::-1]
        own = Grid.build(grid["size"][::-1], grid["spacing_mm"][::-1], grid["origin_mm"], axes)
        assert read(command.mask).grid.matches(own)
    kept = [path.read_text("utf-8") for pattern in ("out.csv", "out/result.json") for path in here.glob(pattern)]
    for text in (printed, *kept):
        assert all(words in text for words in brought.says), text
    assert_remedies_exist(name, printed)


@pytest.mark.parametrize("name", WITH_EXPLAIN)
@pytest.mark.parametrize("form", REFUSED)
def test_what_cannot_be_read_is_refused_with_its_remedy(name, form, bring, here):
    brought = bring(form, abdomen)
    printed = refuses(*line(name, brought))
    assert all(words in printed for words in brought.says)
    assert not any(here.iterdir())


@pytest.mark.parametrize("name", WITH_EXPLAIN)
@pytest.mark.parametrize("form", NOT_HOUNSFIELD)
def test_values_that_are_not_hounsfield_units_never_get_a_score(name, form, bring, here):
    brought = bring(NOT_HOUNSFIELD[form], abdomen)
    printed = (refuses if WITH_EXPLAIN[name].needs_hounsfield else succeeds)(*line(name, brought))
    assert name == "features" or all(words in printed for words in brought.says)
    assert not (WITH_EXPLAIN[name].needs_hounsfield and any(here.iterdir()))


@pytest.mark.parametrize("name", ["segment", "sinus"])
def test_an_abdomen_is_no_head(name, bring, here):
    assert "nose" in refuses(*line(name, bring(plain, abdomen)))
    assert not any(here.iterdir())


def test_a_head_has_no_appendix(here):
    scan = head()
    write_image(scan, "head.nii")
    cheek = scan.grid.to_points([(30, 100, 12), (30, 135, 20)])
    done = cavum("appendix", "head.nii", *(f"--point={x},{y},{z}" for x, y, z in cheek), "-o", "out")
    assert "not_found" in done.printed
    assert "Width" not in done.printed


def manifest(bring, forms):
    """Of the forms that need no option, or none but the series. Returns them by case name."""
    cases = {getattr(form, "__name__", form): bring(NOT_HOUNSFIELD.get(form, form), abdomen) for form in forms}
    cases = {name: one for name, one in cases.items() if not one.options or one.options.startswith("--series")}
    rows = (
        {"case": name, "Image": one.path, "Mask": "../tube.nii.gz", "series": one.options.removeprefix("--series ")}
        for name, one in cases.items()
    )
    write_csv(Path("cases.csv"), rows)
    return cases


@pytest.mark.parametrize(
    ("command", "table"),
    [("features cases.csv -o out.csv", "out.csv"), ("batch features cases.csv -o out --workers 1", "out/results.csv")],
    ids=["features", "batch"],
)
def test_in_a_table_of_cases_each_form_has_its_result_or_its_reason(command, table, bring, right_figures, here):
    cases = manifest(bring, [*READ, *REFUSED])
    succeeds(*command.split())
    rows = {row["case"]: row for row in read_table(table).records()}
    assert rows.keys() == cases.keys()
    for name, row in rows.items():
        brought, text = cases[name], " ".join(row.values())
        assert all(words in text for words in brought.says), row
        assert_remedies_exist(command.split()[0], row["message"])
        if name in [form.__name__ for form in REFUSED]:
            assert row["status"] == "failed"
        else:
            assert of_row(row) == pytest.approx(right_figures("features"), abs=0.02 if brought.exact else 1)


@pytest.mark.parametrize(
    "command",
    ["check", "train -o out", "tune -o out", "compare --recipe auto --recipe auto+flip --folds 2 -o out"],
    ids=lambda command: command.split()[0],
)
def test_a_data_set_is_refused_for_the_scans_that_cannot_be_learned_from_and_for_no_other(command, bring, here):
    name, *options = command.split()
    if name != "check":
        pytest.importorskip("torch")
    learned = [form for form in READ if form is not second_of_two_phases]
    cases = manifest(bring, [*learned, *REFUSED, *NOT_HOUNSFIELD])
    # They are all one scan. Folds need a second patient, who has a case that cannot be read.
    rows = read_table("cases.csv").records()
    write_csv(Path("cases.csv"), (row | {"patient": row["case"] == "empty_file"} for row in rows))
    printed = refuses(name, "cases.csv", *options)
    for case, brought in cases.items():
        stops = re.search(rf"(?m)^(Error: |- ){case}: ", printed) is not None
        assert stops != (case in [form.__name__ for form in learned]), printed
        assert all(words in printed for words in brought.says), printed
