import csv

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial.distance import cdist

from cavum import api
from cavum.errors import InputError
from cavum.io.masks import read_mask
from cavum.io.volumes import write_image
from cavum.metrics.distances import Distances
from cavum.volume import Grid, LabelMap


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
