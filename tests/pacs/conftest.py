from dataclasses import replace

import numpy as np
import pytest

from cavum import api
from cavum.sinus.sample import sample_scan
from tests.io.synthetic import save, slices_of


@pytest.fixture(scope="session")
def head(tmp_path_factory):
    """The sample head as a folder of DICOM slices."""
    scan = sample_scan()
    scan = replace(scan, array=np.rint(scan.array).astype(np.int16))
    return save(slices_of(scan, SliceThickness=f"{scan.grid.spacing_mm[0]:.3f}"), tmp_path_factory.mktemp("head"))


@pytest.fixture(scope="session")
def head_output(tmp_path_factory):
    return tmp_path_factory.mktemp("output")


@pytest.fixture(scope="session")
def head_result(head, head_output):
    return api.sinus(head, head_output, dicom=True, slicer=True)
