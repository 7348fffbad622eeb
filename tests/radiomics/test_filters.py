"""A filtered block against the same block of the whole filtered image."""

import numpy as np
import pytest
import pywt
import SimpleITK as sitk
from scipy import ndimage

from cavum.radiomics import Settings
from cavum.radiomics.canvas import Canvas
from cavum.radiomics.filters import derived_images
from cavum.radiomics.workers import Workers
from cavum.volume import Grid
from cavum.volume.itk import to_itk
from tests.radiomics.phantoms import SPACING_MM, blob, family, measure, tissue

IMAGE = tissue(0, (13, 40, 91))
BOXES = [np.s_[4:8, 10:25, 40:50], np.s_[0:3, 30:40, 80:91], np.s_[0:13, 0:40, 0:91]]


def derive(kind, box, image=IMAGE, warn=pytest.fail, **setting):
    canvas = Canvas(image, Grid.build(image.shape, SPACING_MM))
    found = derived_images(kind, canvas, box, Settings().updated(**setting), Workers(), warn)
    return {name: compute() for name, compute in found.items()}


@pytest.mark.parametrize("box", BOXES)
@pytest.mark.parametrize(("wavelet", "dtype"), [("coif1", np.int16), ("coif1", np.float32), ("db2", np.float64)])
def test_wavelet_bands_are_those_of_the_whole_periodic_image(box, wavelet, dtype):
    image = IMAGE.astype(dtype)
    smooth, expected = np.pad(image, [(0, n % 2) for n in image.shape], "wrap"), {}
    for prefix in ("wavelet-", "wavelet2-"):
        bands = pywt.swtn(smooth, wavelet, level=1, axes=(2, 1, 0))[0]
        smooth = bands.pop("aaa")
        expected |= {prefix + name.replace("a", "L").replace("d", "H"): band for name, band in bands.items()}
    expected["wavelet2-LLL"] = smooth
    found = derive("Wavelet", box, image, wavelet=wavelet, level=2)
    assert list(found) == list(expected)
    for name, band in found.items():
        np.testing.assert_allclose(band, expected[name][box], rtol=0, atol=1e4 * np.finfo(band.dtype).eps, strict=True)


@pytest.mark.parametrize("box", BOXES)
def test_log_and_gradient_are_itks_on_the_whole_image(box):
    whole = to_itk(IMAGE, Grid.build(IMAGE.shape, SPACING_MM))
    found = derive("LoG", box, sigma=[1]) | derive("Gradient", box)
    expected = sitk.LaplacianRecursiveGaussian(whole, 1.0, True), sitk.GradientMagnitude(whole)
    for name, image in zip(("log-sigma-1-mm-3D", "gradient"), expected, strict=True):
        np.testing.assert_allclose(found[name], sitk.GetArrayFromImage(image)[box], rtol=0, atol=1e-4)


def test_log_is_left_out_with_a_warning_where_the_image_is_too_thin():
    warnings = []
    assert list(derive("LoG", BOXES[0], warn=warnings.append, sigma=[1.5, 30])) == ["log-sigma-1-5-mm-3D"]
    assert "sigma 30" in warnings[0]


def test_maps_are_scaled_by_the_peak_of_the_whole_image():
    image = IMAGE.copy()
    image[0, 0, 0] = -3000
    x = image[BOXES[0]].astype(float)
    expected = {
        "Square": x**2 / 3000,
        "SquareRoot": np.sign(x) * np.sqrt(np.abs(x) * 3000),
        "Logarithm": np.sign(x) * np.log1p(np.abs(x)) * 3000 / np.log(3001),
        "Exponential": 3000 ** (x / 3000),
    }
    for kind, values in expected.items():
        np.testing.assert_allclose(derive(kind, BOXES[0], image)[kind.lower()], values)


def test_normalising_uses_the_whole_image_and_clips_before_it_scales():
    image, mask = tissue(0), blob(0)
    expected = np.clip((image - image.mean()) / image.std(ddof=1), -1, 1)[mask > 0] * 100
    found = family(measure(image, mask, normalize=True, normalizeScale=100, removeOutliers=1), "firstorder")
    assert [found["Mean"], found["Maximum"]] == pytest.approx([expected.mean(), 100])


@pytest.mark.parametrize("convention", ["pyradiomics", "ibsi"])
def test_resampling_lays_the_grid_by_corners_or_by_centres(convention):
    image, mask = tissue(0).astype(float) + 0.25, blob(0)
    step = 1.13 / np.array(SPACING_MM)
    shape = np.ceil(image.shape / step).astype(int)
    first = (step - 1) / 2 if convention == "pyradiomics" else (np.array(image.shape) - 1 - step * (shape - 1)) / 2
    mode, order = ("mirror", 0) if convention == "pyradiomics" else ("nearest", 1)
    inside = ndimage.affine_transform(mask.astype(float), step, first, shape, order=order) >= 0.5
    values = ndimage.affine_transform(image, step, first, shape, order=3, mode=mode)[inside]
    found = measure(image, mask, convention=convention, resampledPixelSpacing=[1.13] * 3)
    assert found["original_shape_VoxelVolume"] == pytest.approx(inside.sum() * 1.13**3)
    assert found["original_firstorder_Variance"] == pytest.approx(values.var())


@pytest.mark.parametrize(
    ("setting", "kept"),
    [
        ({"resegmentRange": [60, 20]}, (20, 60)),
        ({"resegmentRange": [90]}, (90, 100)),
        ({"resegmentRange": [0.5, 0.75], "resegmentMode": "relative"}, (50, 75)),
        ({"resegmentRange": [-1, 1], "resegmentMode": "sigma"}, (22, 79)),
        ({"resegmentRange": [51, float("inf")], "resegmentSigma": 1}, (62, 89)),
    ],
)
def test_resegmentation_keeps_both_ends(setting, kept):
    image = np.arange(1, 101, dtype=np.int16).reshape(4, 5, 5)
    found = measure(image, np.ones_like(image), convention="ibsi", **setting)
    assert (found["original_firstorder_Minimum"], found["original_firstorder_Maximum"]) == kept
    assert found["original_shape_VoxelVolume"] == pytest.approx(100 * np.prod(SPACING_MM))
