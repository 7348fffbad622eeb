import csv
import itertools

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist

from cavum import api
from cavum.errors import InputError, SettingsError
from cavum.io.masks import read_mask
from cavum.io.volumes import write_image
from cavum.metrics.distances import Distances
from cavum.volume import Grid, LabelMap
from tests.training.labelled import bodies, body


def label_map(array):
    return LabelMap(array.astype(np.uint8), Grid.build(array.shape))


def test_two_lines_tell_the_definitions_of_hd95_apart():
    truth = np.zeros((1, 21, 100), bool)
    truth[0, 0] = True
    predicted = truth.copy()
    predicted[0, 20, :8] = True
    (score,) = api.evaluate(label_map(predicted), label_map(truth))
    assert score.overlap.dice == pytest.approx(200 / 208)
    assert score.distances == Distances(pytest.approx(160 / 208), 20, 0, 20)


def test_distances_equal_a_search_of_all_pairs():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        masks, spacing = (
            ndimage.gaussian_filter(rng.normal(size=(2, 9, 10, 11)), (0, 1, 1, 1)) > 0,
            rng.uniform(0.4, 3, 3),
        )
        pairs = cdist(*(np.argwhere(mask & ~ndimage.binary_erosion(mask)) * spacing for mask in masks))
        pooled, found = np.concatenate([pairs.min(axis=0), pairs.min(axis=1)]), Distances.of(*masks, spacing)
        assert (found.assd_mm, found.hd_mm, found.hd95_mm) == pytest.approx(
            (pooled.mean(), pooled.max(), np.percentile(pooled, 95))
        )


def test_assd_equals_medpy_on_a_real_mask(data):
    truth = read_mask(data / "nasalseg/labels/P002_seg.nrrd")
    scores = api.evaluate(LabelMap(np.roll(truth.array, 1, axis=2), truth.grid), truth)
    expected = [0.285740, 0.245582, 0.355195, 0.359874, 0.207543]
    assert [score.distances.assd_mm for score in scores] == pytest.approx(expected, abs=1e-6)


def test_a_prediction_outside_a_cropped_truth_still_counts_against_it():
    predicted = np.zeros((4, 4, 12))
    predicted[1:3, 1:3, 1:3] = predicted[1:3, 1:3, 9:11] = 1
    truth = label_map(predicted).crop((slice(None), slice(None), slice(0, 6)))
    assert api.evaluate(label_map(predicted), truth)[0].overlap.precision == 0.5


def test_folders_are_paired_by_case_and_missed_labels_get_a_row(tmp_path):
    array = np.zeros((4, 4, 4))
    array[0], array[3] = 1, 2
    write_image(label_map(array), tmp_path / "truth" / "007_seg.nrrd")
    write_image(label_map(np.where(array == 2, 3, array)), tmp_path / "found" / "007.nii.gz")
    api.evaluate(tmp_path / "found", tmp_path / "truth", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open() as file:
        rows = [(row["case"], row["label"], row["dice"], row["hd95_mm"], row["status"]) for row in csv.DictReader(file)]
    assert rows == [
        ("007", "1", "1.0", "0.0", "compared"),
        ("007", "2", "0.0", "", "missed"),
        ("007", "3", "0.0", "", "spurious"),
    ]

    write_image(label_map(array), tmp_path / "truth" / "008_seg.nrrd")
    with pytest.raises(InputError, match="008"):
        api.evaluate(tmp_path / "found", tmp_path / "truth")


def test_a_mask_of_255_equals_the_same_mask_of_1():
    (score,) = api.evaluate(label_map(np.eye(3)[None] * 255), label_map(np.eye(3)[None]))
    assert (score.label, score.overlap.dice) == (1, 1)


def test_scoring_labelled_slices_passes_over_the_others_in_any_axis_order():
    truth = np.zeros((6, 8, 9))
    truth[1:3, 2:6, 2:6] = 1
    predicted = truth.copy()
    predicted[2, 2:6, 4:6], predicted[4:, 2:6, 2:5] = 0, 1
    for order in itertools.permutations(range(3)):
        pair = [label_map(array).transpose(order) for array in (predicted, truth)]
        assert api.evaluate(*pair)[0].overlap.dice == pytest.approx(48 / 80)
        assert api.evaluate(*pair, labelled_slices=True)[0].overlap.dice == pytest.approx(48 / 56)
        slices = [(s.slice, s.overlap.dice, s.distances.hd_mm) for s in api.evaluate(*pair, per_slice=True)]
        assert slices == [(1, 1, 0), (2, pytest.approx(2 / 3), 2)]


def test_a_data_set_is_scored_by_split_with_a_recipes_corrections(tmp_path):
    bodies(tmp_path, 2)
    (tmp_path / "split.csv").write_text("case,split\nc0,train\nc1,test\n")
    (tmp_path / "r.toml").write_text('format_version = 1\nname = "r"\ncorrections.relabel.c1 = [0, 2, 1]')
    write_image(body(1)[1], tmp_path / "found" / "c1.nii")
    for recipe, dice in ((None, 1), (tmp_path / "r.toml", 0)):
        scores = api.evaluate(tmp_path / "found", tmp_path, split="test", recipe=recipe)
        assert [score.overlap.dice for score in scores] == [dice, dice]
    with pytest.raises(InputError, match="no mask for c0"):
        api.evaluate(tmp_path / "found", tmp_path, split="all")
    with pytest.raises(SettingsError, match="overwritten"):
        api.evaluate(tmp_path / "found", tmp_path, tmp_path / "split.csv", split="test")
    with pytest.raises(InputError, match="not the scan"):
        api.evaluate(tmp_path / "images" / "c1.nii", tmp_path / "labels" / "c1.nii")


def test_the_command_counts_what_has_no_distance(tmp_path, cavum):
    labels = body(0)[1]
    write_image(labels, tmp_path / "truth.nii")
    write_image(LabelMap(np.uint8([0, 1, 3])[labels.array], labels.grid), tmp_path / "found.nii")
    run = cavum("evaluate", tmp_path / "found.nii", tmp_path / "truth.nii", "-o", tmp_path / "out.csv", "--boxes")
    assert "Mean Dice 0.333 over 3 rows; 1 missed, 1 spurious." in run.stdout
    with (tmp_path / "out.csv").open() as file:
        assert [(row["surface_dice"], row["box_f1"]) for row in csv.DictReader(file)] == [
            ("1.0", "1.0"),
            *[("0.0", "0.0")] * 2,
        ]
