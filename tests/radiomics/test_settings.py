import json
import re

import pytest

from cavum.errors import CavumError
from cavum.radiomics import read_settings

PARAMETER_FILE = """\
# As PyRadiomics' users write them
imageType:
  Original: {}
  LoG:
    sigma: [1, 2.0]
  Wavelet: {binWidth: 10}
featureClass:
  shape:
  firstorder: []
  glcm: ['Contrast', 'Dissimilarity']
setting:
  binWidth: 25.0
  geometryTolerance: 1e-4
  interpolator: 'sitkBSpline'
  resampledPixelSpacing:
  weightingNorm:
  resegmentRange: [-500, .inf]
  normalize: True
"""


def read(tmp_path, text, **options):
    path = tmp_path / "params.yaml"
    path.write_text(text, **{"encoding": "utf-8"} | options)
    return read_settings(path)


def test_a_parameter_file_is_read_as_it_is(tmp_path):
    settings = read(tmp_path, PARAMETER_FILE, encoding="utf-8-sig", newline="\r\n")
    assert (settings.geometry_tolerance, settings.spacing_mm, settings.normalize) == (1e-4, None, True)
    assert [own.bin_width for own in settings.by_image_type.values()] == [25, 25, 10]
    assert [len(names) for names in settings.features.values()] == [14, 18, 2]


def test_stored_settings_are_strict_json_that_reads_back_and_keeps_sigma_as_typed(tmp_path):
    settings = read(tmp_path, PARAMETER_FILE)
    text = json.dumps(settings.to_document(), allow_nan=False, indent="\t")
    assert read_settings(text) == read(tmp_path, text) == settings
    assert repr(read_settings(text).by_image_type["LoG"].sigmas_mm) == "(1, 2.0)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("setting: {binwidth: 5}", "Did you mean 'binWidth'"),
        ("settings: {binWidth: 5}", "Did you mean 'setting'"),
        ("binWidth: 5", "Indent it under 'setting:'"),
        ("setting: {binWidth: 0}", "above 0"),
        ("setting: {binWidth: .nan}", "above 0"),
        ("setting: {binWidth: true}", "above 0"),
        ("setting: {binWidth: '7,5'}", "above 0"),
        ("setting: {binCount: 1000000}", "up to 8192"),
        ("setting: {distances: 1}", "a list"),
        ("setting: {force2D: 'maybe'}", "true or false"),
        ("setting: {interpolator: cubic}", "sitkBSpline"),
        ("setting: {wavelet: morl}", "discrete wavelet"),
        ("setting: {binWidth: 5, binWidth: 10}", "given twice"),
        ('{"setting": {"binWidth": 5, "binWidth": 10}}', "given twice"),
        ("setting: [binWidth]", "name: value"),
        ("imageType: {LBP3D: {}}", "not built"),
        ("voxelSetting: {kernelRadius: 2}", "not built"),
        ("imageType: {LoG: {}}", "no sigma"),
        ("imageType: {Wavelet: {normalize: true}}", "Move it to 'setting'"),
        ("featureClass: {glcm: [Contrst]}", "Did you mean 'Contrast'"),
        ("featureClass: {}", "Nothing is enabled"),
        ("format_version: 2", "Update Cavum"),
        ("setting:\n\tbinWidth: 5", "Not valid YAML"),
        ("setting: !!python/name:os.getcwd", "Not valid YAML"),
        ('{"setting": {"binWidth": 5,}}', "Not valid JSON"),
        ("", "empty"),
    ],
)
def test_what_is_unknown_or_wrong_is_an_error_that_names_the_file(tmp_path, text, message):
    with pytest.raises(CavumError, match=f"params.yaml: .*{re.escape(message)}"):
        read(tmp_path, text)
