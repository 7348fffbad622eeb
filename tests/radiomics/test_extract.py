import multiprocessing
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import ndimage

from cavum.errors import InputError, SettingsError, UnsuitableError
from cavum.radiomics import Settings, filters, read_settings
from cavum.radiomics.extract import extract
from cavum.radiomics.readings import PERTURBATIONS
from cavum.volume import Grid, LabelMap
from tests.radiomics.phantoms import SPACING_MM, blob, images, measure, tissue

LOCAL_FILTERS = {"Original": {}, "Wavelet": {}, "Gradient": {}, "LoG": {"sigma": [0.5]}}
WAVELETS = read_settings({"imageType": {"Original": {}, "Wavelet": {}}})


@pytest.mark.parametrize("seed", range(3))
def test_results_do_not_depend_on_the_number_of_threads(seed):
    image, mask = tissue(seed, (24, 60, 70)), blob(seed, (24, 60, 70), share=0.7)
    convention = ("pyradiomics", "ibsi")[seed % 2]
    one, *others = (measure(image, mask, LOCAL_FILTERS, threads=n, convention=convention) for n in (1, 2, 5))
    np.testing.assert_equal(others, [one, one])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("setting", "reach"), [({}, 18), ({"convention": "ibsi"}, 18), ({"resampledPixelSpacing": [1.1] * 3}, 48)]
)
def test_results_do_not_depend_on_the_scan_beyond_the_filters_reach(seed, setting, reach):
    image, mask = tissue(seed, (14, 30, 160)), np.pad(blob(seed), ((0, 0), (0, 0), (64, 64)))
    changed = np.random.default_rng(seed).integers(-3000, 3000, image.shape, np.int16)
    near = np.s_[:, :, 67 - reach : 93 + reach]
    changed[near] = image[near]
    np.testing.assert_equal(*(measure(scan, mask, LOCAL_FILTERS, **setting) for scan in (image, changed)))


def test_results_do_not_depend_on_what_was_computed_before_or_meanwhile():
    def run(seed):
        setting = [{}, {"binCount": 300}, {"distances": [1, 2]}, {"convention": "ibsi"}, {"force2D": True}][seed % 5]
        return measure(tissue(seed), blob(seed, share=0.1 + seed / 12), {"Wavelet": {}}, **setting)

    first = {seed: run(seed) for seed in range(10)}
    order = np.random.default_rng(0).permutation(10).tolist()
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_equal(dict(zip(order, pool.map(run, order), strict=True)), first)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_gets_the_same_results():
    arguments = tissue(0, (24, 60, 70)), blob(0, (24, 60, 70)), None, None, 2
    expected = measure(*arguments)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(measure, arguments).get(60) == expected


def test_inputs_are_left_as_they_are_and_their_memory_layout_does_not_matter():
    image, mask = tissue(0), blob(0)
    turned = np.asfortranarray(image), np.asfortranarray(mask > 0)
    for array in turned:
        array.flags.writeable = False
    assert measure(*turned, LOCAL_FILTERS) == measure(image, mask, LOCAL_FILTERS)


def test_neighbouring_labels_are_filtered_once_and_get_the_values_that_they_get_alone(monkeypatch):
    image, mask = tissue(0), blob(0) * np.where(np.arange(32) < 16, 1, 7).astype(np.uint8)
    calls, bands = [], filters.wavelet_bands
    monkeypatch.setattr(filters, "wavelet_bands", lambda *arguments: calls.append(1) or bands(*arguments))
    together = extract(*images(image, mask), WAVELETS)
    assert (len(calls), [one.label for one in together]) == (1, [1, 7])
    assert together == [extract(*images(image, mask), WAVELETS, [label])[0] for label in (1, 7)]


def test_memory_follows_the_region_and_not_the_scan():
    image, mask = np.zeros((100, 400, 400), np.int16), np.zeros((100, 400, 400), np.uint8)
    image[:14, :30, :32], mask[:14, :30, :32] = tissue(0), blob(0, margin=0)
    measure(image, mask, LOCAL_FILTERS)
    tracemalloc.start()
    measure(image, mask, LOCAL_FILTERS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mask.nbytes / 4


def test_perturbed_readings_are_the_features_of_the_perturbed_masks():
    image, mask = tissue(0), blob(0, share=0.7)
    found = {one.reading: one.features for one in extract(*images(image, mask), WAVELETS, perturbations=PERTURBATIONS)}
    assert list(found) == ["as_drawn", *PERTURBATIONS]
    expected = {
        "as_drawn": mask,
        "shift_x_plus": np.roll(mask, 1, axis=2),
        "shift_z_minus": np.roll(mask, -1, axis=0),
        "eroded": ndimage.binary_erosion(mask),
        "dilated": ndimage.binary_dilation(mask),
    }
    for reading, region in expected.items():
        assert found[reading] == measure(image, region, WAVELETS.image_types), reading


def test_a_region_in_one_slice_stays_in_it_and_one_that_erodes_away_gets_an_error():
    mask = np.zeros((14, 30, 32), np.uint8)
    mask[0, :2, :9] = 1
    found = extract(*images(tissue(0), mask), Settings(), perturbations=["dilated", "eroded", "shift_z_minus"])
    assert [one.voxels for one in found] == [18, 18 + 9 + 2, None, None]
    assert "Nothing is left" in str(found[2].error)


@pytest.mark.parametrize(
    ("filled", "setting", "error", "message"),
    [
        (np.s_[:0], {}, UnsuitableError, "mask is empty"),
        (np.s_[3, 3, 3], {}, UnsuitableError, "single voxel"),
        (np.s_[3, 3, :], {}, UnsuitableError, "minimumROIDimensions"),
        (np.s_[3, :2, :2], {"minimumROISize": 4}, UnsuitableError, "minimumROISize"),
        (np.s_[:], {"resegmentRange": [5000]}, UnsuitableError, "re-segmentation range"),
        (np.s_[3, :2, :2], {"resampledPixelSpacing": [9, 9, 9]}, UnsuitableError, "after resampling"),
        (np.s_[:], {"binWidth": 1e-9}, SettingsError, "grey levels"),
        (np.s_[:], {"resampledPixelSpacing": [1e-3] * 3}, SettingsError, "coarser"),
    ],
)
def test_what_cannot_be_measured_is_refused_with_the_reason(filled, setting, error, message):
    mask = np.zeros((14, 30, 32), np.uint8)
    mask[filled] = 1
    with pytest.raises(error, match=message):
        measure(tissue(0), mask, **setting)


def test_nan_in_the_region_is_refused():
    with pytest.raises(UnsuitableError, match="NaN"):
        measure(np.where(blob(1), np.nan, tissue(0)), blob(0))


@pytest.mark.parametrize("setting", [{}, {"resampledPixelSpacing": SPACING_MM[::-1]}])
def test_a_cropped_and_flipped_mask_is_aligned_in_patient_space(setting):
    scan, mask = images(tissue(0), blob(0))
    settings = Settings().updated(**setting)
    assert extract(scan, mask.crop(np.s_[2:12, 27:1:-1, 1:30]), settings) == extract(scan, mask, settings)


def test_a_misplaced_mask_is_refused_unless_it_is_aligned_by_index_or_within_the_tolerance():
    scan, mask = images(tissue(0), blob(0))
    moved = LabelMap(mask.array, Grid.build(mask.grid.shape, SPACING_MM, (0.8, 0, 0)))
    with pytest.raises(InputError, match="--align-by-index"):
        extract(scan, moved, Settings())
    expected = extract(scan, mask, Settings())
    assert extract(scan, moved, Settings(), by_index=True) == expected
    assert extract(scan, moved, Settings().updated(geometryTolerance=1)) == expected


def test_a_region_that_reaches_beyond_the_scan_is_refused():
    scan, mask = images(tissue(0), blob(0))
    (found,) = extract(scan.crop(np.s_[:, :, :16]), mask, Settings())
    assert "outside the scan" in str(found.error)
