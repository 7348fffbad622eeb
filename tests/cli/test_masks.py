"""Every form of mask, through every command that reads one."""

import json
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk

from cavum.io.rows import write_csv
from cavum.io.tables import read_table
from cavum.io.volumes import write_image
from cavum.volume import Grid, LabelMap
from cavum.volume.itk import to_itk
from tests.appendix.phantom import GRID, appendix, tube_mask
from tests.cli.commands import assert_remedies_exist, cavum, refuses, succeeds
from tests.io.synthetic import save, slices_of, write_nifti
from tests.io.test_dicom_masks import STUDY, outline, write_rtstruct, write_seg

TUBE = tube_mask(12)
OTHER = np.zeros(GRID.shape, np.uint8)
OTHER[20:30, 30:60, 40:50] = 1


def written(name, array, grid=GRID):
    write_image(LabelMap(array, grid), name)
    return name


def cropped_and_flipped(_):
    part = TUBE.crop(np.s_[45:10:-1, 10:70, :]).transpose((2, 0, 1))
    return written("mask.nrrd", part.array, part.grid), None


def finer(_):
    grid = Grid.build(np.multiply(GRID.shape, (3, 1, 1)), GRID.spacing_mm / (3, 1, 1), GRID.to_points([-1 / 3, 0, 0]))
    return written("mask.mha", TUBE.array.repeat(3, axis=0), grid), None


def of_255(_):
    return written("mask.nii.gz", TUBE.array * 255), None


def of_floats(_):
    return written("mask.nii.gz", TUBE.array.astype(np.float32)), None


def itk_snap(_):
    Path("mask.label").write_text('0 0 0 0 0 0 0 "Clear Label"\n1 255 0 0 1 1 1 "appendix"\n', encoding="utf-8")
    return written("mask.nii.gz", TUBE.array), "appendix"


def slicer_layers(_):
    image = sitk.Compose([to_itk(layer, GRID) for layer in (OTHER, TUBE.array)])
    for number, name in enumerate(["Fettgewebe", "appendix"]):
        for key, value in {"Name": name, "Layer": str(number), "LabelValue": "1"}.items():
            image.SetMetaData(f"Segment{number}_{key}", value)
    sitk.WriteImage(image, "mask.seg.nrrd")
    return "mask.seg.nrrd", "appendix"


def dicom_seg(slices):
    return write_seg(Path("mask.dcm"), slices, np.stack([TUBE.array, OTHER], -1)), "first"


def rtstruct(_):
    rows = [(z, y, np.flatnonzero(TUBE.array[z, y])) for z, y in np.argwhere(TUBE.array.any(axis=2))]
    contours = [outline(z, (y, y + 1), (x[0], x[-1] + 1), GRID) for z, y, x in rows]
    return write_rtstruct(Path(), {"appendix": contours, "fat": [outline(25, (30, 60), (40, 50), GRID)]}), "appendix"


ONE_LABEL = [cropped_and_flipped, finer, of_255, of_floats, itk_snap]
OVERLAPPING = [slicer_layers, dicom_seg, rtstruct]
VOLUME_ML = TUBE.array.sum() * GRID.voxel_ml


@pytest.fixture(scope="module")
def slices():
    return slices_of(appendix(12), SliceThickness=1.25, **STUDY)


@pytest.fixture(scope="module")
def scan(slices, tmp_path_factory):
    return save(slices, tmp_path_factory.mktemp("ct"))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    written("tube.nii.gz", TUBE.array)


def line(name, scan, mask):
    return {
        "features": ("features", scan, mask, "-o", "out.csv"),
        "appendix": ("appendix", scan, "--mask", mask, "-o", "out"),
        "evaluate": ("evaluate", "tube.nii.gz", mask, "-o", "out.csv"),
    }[name]


def assert_it_was_the_tube(name):
    if name == "appendix":
        assert json.loads(Path("out/result.json").read_bytes())["volume_ml"] == pytest.approx(VOLUME_ML, rel=1e-4)
        return
    (row,) = read_table("out.csv").records()
    if name == "evaluate":
        assert float(row["dice"]) == pytest.approx(1, abs=1e-4)
    else:
        assert float(row["original_shape_VoxelVolume"]) == pytest.approx(1000 * VOLUME_ML, rel=1e-4)
        assert float(row["original_firstorder_Mean"]) == pytest.approx(appendix(12).array[TUBE.array > 0].mean())


@pytest.mark.parametrize("name", ["features", "appendix", "evaluate"])
@pytest.mark.parametrize("form", ONE_LABEL + OVERLAPPING)
def test_every_form_gives_the_same_region(name, form, scan, slices):
    mask, label = form(slices)
    if name == "evaluate" and form in OVERLAPPING:
        assert ("in a data set" if form is rtstruct else "segments that overlap") in refuses(*line(name, scan, mask))
        return
    succeeds(*line(name, scan, mask), *(("--label", label) if label and name != "evaluate" else ()))
    assert_it_was_the_tube(name)


def misplaced():
    return written("mask.nii.gz", TUBE.array, Grid.build(GRID.shape, GRID.spacing_mm, GRID.origin_mm + 9))


def contradicting():
    return write_nifti("mask.nii.gz", TUBE.array, sform=GRID.crop(np.s_[:, :, ::-1]), qform=GRID)


@pytest.mark.parametrize("name", ["features", "appendix", "evaluate"])
@pytest.mark.parametrize(("form", "remedy"), [(misplaced, "--align-by-index"), (contradicting, "--transform qform")])
def test_a_header_in_doubt_is_refused_and_the_remedy_works(name, form, remedy, scan):
    printed = refuses(*line(name, scan, form()))
    assert remedy in printed
    assert printed.count("first voxel at") == 2
    succeeds(*line(name, scan, "mask.nii.gz"), *remedy.split())
    assert_it_was_the_tube(name)


def degenerate():
    single = np.zeros(GRID.shape, np.uint8)
    single[28, 40, 55] = 1
    return {"empty": written("empty.nii.gz", single * 0), "single": written("single.nii.gz", single)}


@pytest.mark.parametrize(
    ("command", "table"),
    [
        ("features cases.csv -o out.csv", "out.csv"),
        ("batch features cases.csv -o out --workers 1", "out/results.csv"),
    ],
    ids=["features", "batch"],
)
def test_an_empty_mask_or_a_single_voxel_gets_a_status_and_the_others_go_on(command, table, scan):
    masks = degenerate() | {"misplaced": misplaced(), "tube": "tube.nii.gz"}
    write_csv(Path("cases.csv"), ({"case": case, "Image": scan, "Mask": mask} for case, mask in masks.items()))
    succeeds(*command.split())
    rows = read_table(table).records()
    assert [row["status"] for row in rows] == ["unsuitable", "unsuitable", "failed", "ok"]
    assert_remedies_exist(command.split()[0], rows[2]["message"])


def test_an_empty_mask_or_a_single_voxel_is_no_appendix_and_scores_no_dice(scan):
    for mask in degenerate().values():
        assert "Status: not_found" in succeeds(*line("appendix", scan, mask))
        succeeds(*line("evaluate", scan, mask))
        assert float(read_table("out.csv").records()[0]["dice"]) < 0.001


@pytest.mark.parametrize("form", [*ONE_LABEL, misplaced, contradicting])
def test_a_data_set_reads_masks_alike(form, scan, slices):
    mask = form(slices)[0] if form in ONE_LABEL else form()
    write_csv(Path("cases.csv"), [{"case": "a", "image": scan, "mask": mask}])
    done = cavum("check", "cases.csv")
    assert done.status == (form not in ONE_LABEL), done.printed
    assert ": in 1 of 1" in done.printed
    assert_remedies_exist("check", done.printed)
