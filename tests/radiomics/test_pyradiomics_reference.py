import csv
import json
from collections import defaultdict

import numpy as np
import pytest

from cavum.errors import UnsuitableError
from cavum.radiomics import RadiomicsFeatureExtractor
from cavum.radiomics.shape.features import shape_features


@pytest.fixture(scope="module")
def folder(data):
    return data / "radiomics" / "pyradiomics_reference"


def rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.reader(file))[1:]


def execute(folder, case, settings):
    cases = {one["case"]: one for one in json.loads((folder / "cases.json").read_text(encoding="utf-8"))}
    extractor = RadiomicsFeatureExtractor(folder / "settings" / f"{settings}.json")
    found = extractor.execute(folder / cases[case]["image"], folder / cases[case]["mask"])
    return {name: value for name, value in found.items() if not name.startswith("diagnostics_")}


def test_all_37967_values_are_matched_under_the_same_keys_in_the_same_order(folder):
    expected = defaultdict(dict)
    for case, settings, name, value in rows(folder / "values.csv"):
        expected[case, settings][name] = float(value)
    assert sum(map(len, expected.values())) == 37_967
    for (case, settings), values in expected.items():
        found = execute(folder, case, settings)
        assert list(found) == list(values), (case, settings)
        assert found == pytest.approx(values, rel=1e-6, abs=1e-9, nan_ok=True), (case, settings)


@pytest.mark.parametrize(
    ("case", "settings", "message"),
    [
        ("mixed", "shape2d", "within one slice"),
        ("one_voxel", "default", "single voxel"),
        ("line", "default", "minimumROIDimensions"),
        ("empty", "default", "mask is empty"),
    ],
)
def test_what_pyradiomics_refuses_is_refused(folder, case, settings, message):
    with pytest.raises(UnsuitableError, match=message):
        execute(folder, case, settings)


def test_a_mask_on_its_own_tight_grid_is_aligned_where_pyradiomics_refuses_it(folder):
    assert execute(folder, "slicer_P002", "default") == execute(folder, "sinus_P002", "default")


def test_every_2x2x2_pattern_has_pyradiomics_mesh(folder):
    for pattern, *numbers in rows(folder / "mesh_2x2x2_patterns.csv"):
        x, y, z, *expected = map(float, numbers)
        if int(pattern).bit_count() > 1:
            inside = np.array([int(pattern) >> bit & 1 for bit in range(8)], bool).reshape(2, 2, 2)
            found = shape_features(inside, np.array([z, y, x]), standard=False)
            names = "MeshVolume", "SurfaceArea", "Maximum3DDiameter"
            assert [found[name] for name in names] == pytest.approx(expected, abs=1e-12), pattern
