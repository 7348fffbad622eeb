import pickle

import numpy as np
import pytest
import SimpleITK as sitk

from cavum.errors import InputError, SettingsError, UnsuitableError
from cavum.radiomics import RadiomicsFeatureExtractor, featureextractor
from cavum.volume.itk import to_itk
from tests.radiomics.phantoms import blob, images, measure, tissue

SCAN, MASK = (to_itk(one.array, one.grid) for one in images(tissue(0), blob(0)))


def features(result):
    return {name: value for name, value in result.items() if not name.startswith("diagnostics_")}


def test_22_diagnostics_come_before_107_features():
    result = featureextractor.RadiomicsFeatureExtractor().execute(SCAN, MASK)
    assert list(result.items())[22:] == list(measure(tissue(0), blob(0)).items())
    assert len(result) == 22 + 107
    assert result["diagnostics_Mask-original_VoxelNum"] == blob(0).sum()
    assert result["diagnostics_Mask-original_BoundingBox"] == (3, 3, 3, 26, 24, 8)
    assert result["diagnostics_Configuration_Settings"]["convention"] == "pyradiomics"


def test_additional_info_adds_what_needs_the_whole_scan_or_drops_all_diagnostics():
    full = RadiomicsFeatureExtractor(additionalInfo=True).execute(SCAN, MASK)
    assert full["diagnostics_Image-original_Hash"] == sitk.Hash(SCAN)
    assert full["diagnostics_Image-original_Mean"] == pytest.approx(tissue(0).mean())
    assert RadiomicsFeatureExtractor(additionalInfo=False).execute(SCAN, MASK) == features(full)


def test_switches_and_settings_can_be_changed_and_sent_to_another_process():
    extractor = RadiomicsFeatureExtractor({"setting": {"binWidth": 5}}, binWidth=10)
    extractor.disableAllFeatures()
    extractor.enableFeaturesByName(firstorder=["Entropy"])
    extractor.enableImageTypeByName("Square", customArgs={"binCount": 1})
    assert features(pickle.loads(pickle.dumps(extractor)).execute(SCAN, MASK)) == {
        "original_firstorder_Entropy": measure(tissue(0), blob(0), binWidth=10)["original_firstorder_Entropy"],
        "square_firstorder_Entropy": 0,
    }
    extractor.settings["binwidth"] = 3
    with pytest.raises(SettingsError, match="binWidth"):
        extractor.execute(SCAN, MASK)


def test_the_only_label_is_taken_unless_another_is_asked_for():
    extractor = RadiomicsFeatureExtractor()
    expected = features(extractor.execute(SCAN, MASK))
    assert features(extractor.execute(SCAN, MASK * 255)) == expected
    assert features(extractor.execute(SCAN, sitk.Cast(MASK, sitk.sitkFloat32))) == expected
    assert features(extractor.execute(SCAN, sitk.Compose(MASK * 0, MASK), label_channel=1)) == expected
    with pytest.raises(UnsuitableError, match=r"no label 1\. Choose one of 255"):
        extractor.execute(SCAN, MASK * 255, label=1)


@pytest.mark.parametrize("ending", [None, "nrrd", "nii.gz"])
def test_an_image_of_two_dimensions_gets_shape2d_and_four_wavelet_bands(tmp_path, ending):
    inputs = [SCAN[:, :, 7], MASK[:, :, 7]]
    for n in range(2 if ending else 0):
        sitk.WriteImage(inputs[n], tmp_path / f"{n}.{ending}")
        inputs[n] = tmp_path / f"{n}.{ending}"
    found = features(RadiomicsFeatureExtractor({"imageType": {"Wavelet": {}}}).execute(*inputs))
    assert len(found) == 9 + 4 * 93
    assert found["original_shape2D_PixelSurface"] == pytest.approx(blob(0)[7].sum() * 0.7 * 0.9)


def test_feature_maps_and_bare_arrays_are_refused():
    with pytest.raises(SettingsError, match="not built"):
        RadiomicsFeatureExtractor().execute(SCAN, MASK, voxelBased=True)
    with pytest.raises(InputError, match="no grid"):
        RadiomicsFeatureExtractor().execute(np.zeros((4, 4, 4)), MASK)
