import numpy as np
import pytest

from cavum.errors import UnsuitableError
from cavum.io.hounsfield import require_hounsfield
from cavum.io.scans import read_scan
from cavum.volume import Grid, Scan
from tests.io.synthetic import head, save, slices_of

HU = head()
RANDOM = np.random.default_rng(0)
BODY = HU > -500


def scan_of(array):
    return Scan(array, Grid.build(array.shape))


@pytest.mark.parametrize(
    "array",
    [HU, HU.astype(np.float32), np.where(BODY, HU, -3024), np.clip(HU, -1000, 400), HU[10:14, 3:16, 14:18]],
    ids=["head", "floats", "padded", "clipped at air", "crop without air"],
)
def test_hounsfield_units_are_accepted(array):
    require_hounsfield(scan_of(array))


@pytest.mark.parametrize(
    ("array", "reason"),
    [
        ((HU + 1024) / 2100, "rescaled"),
        ((HU - HU.mean()) / HU.std(), "normalised"),
        (HU + 1024, "offset by 1024"),
        (np.where(np.arange(32) < 3, -2000, HU) + 1024, "offset by 1024"),
        (np.where(BODY, HU + 1024, -2000), "offset by 1024"),
        (RANDOM.rayleigh(8, HU.shape) + BODY * RANDOM.uniform(200, 700, HU.shape), "MRI"),
        (BODY * RANDOM.gamma(2, 2500, HU.shape), "PET"),
        (BODY * RANDOM.uniform(0, 90, HU.shape), "perfusion map"),
        (np.clip(HU, -160, 240), "clipped at -160"),
        (np.where(BODY, HU + 450, HU), "cone-beam"),
        (np.full(HU.shape, -1000), "blank"),
        (np.full(HU.shape, -2000), "blank"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_values_are_refused_without_any_header(array, reason):
    with pytest.raises(UnsuitableError, match=reason):
        require_hounsfield(scan_of(array))


@pytest.mark.parametrize(
    ("tags", "reason"),
    [
        ({"Modality": "MR"}, "an MRI"),
        ({"Modality": "PT"}, "a PET scan"),
        ({"Modality": "XA"}, "XA, not CT"),
        ({"ImageType": ["DERIVED", "SECONDARY"], "SeriesDescription": "Head CBF 5mm"}, "perfusion map"),
        ({"RescaleType": "MGML"}, "MGML"),
        ({"RescaleType": "HU_MOD"}, "HU_MOD"),
        ({"Manufacturer": "Xoran Technologies"}, "cone-beam CT, whose grey values are not HU"),
        ({"SeriesDescription": "CBCT pelvis"}, "cone-beam"),
        ({"SOPClassUID": "1.2.840.10008.5.1.4.1.1.13.1.2", "Modality": "DX"}, "cone-beam"),
        ({"RescaleIntercept": 1024}, "offset by 1024"),
    ],
)
def test_dicom_that_is_not_in_hu_is_read_but_refused(tmp_path, tags, reason):
    scan = read_scan(save(slices_of(scan_of(HU[10:13]), **tags), tmp_path))
    with pytest.raises(UnsuitableError, match=reason):
        require_hounsfield(scan)


@pytest.mark.parametrize(
    "tags", [{"RescaleType": "US"}, {"SeriesDescription": "Perfusion"}, {"Manufacturer": "SIEMENS"}]
)
def test_ordinary_ct_headers_are_accepted(tmp_path, tags):
    require_hounsfield(read_scan(save(slices_of(scan_of(HU[10:13]), **tags), tmp_path)))
