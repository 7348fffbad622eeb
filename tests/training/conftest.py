import numpy as np
import pytest

from cavum.io.volumes import write_image
from cavum.volume import Grid, LabelMap, Scan
from cavum.volume.transforms import coordinates

TINY = """
format_version = 1
name = "tiny"
channels = [8, 16]
patch = [8, 24, 24]
learning_rate = 0.08
validation_share = 0.25
"""


@pytest.fixture
def dataset(tmp_path):
    return write_balls(tmp_path)


def write_balls(folder):
    """Eight bodies in air, each with a dense ball (1) and a fatty one (2). `tiny.toml` is a recipe that suits them."""
    rng, grid = np.random.default_rng(0), Grid.build((22, 50, 46), (2, 1, 1))
    x, y, z = coordinates(grid)
    for case in range(8):
        labels = np.zeros(grid.shape, np.uint8)
        for value, centre in enumerate(
            rng.permutation([(15, 18, 14), (31, 32, 28)]) + rng.uniform(-2, 2, (2, 3)), start=1
        ):
            labels[(x - centre[0]) ** 2 + (y - centre[1]) ** 2 + (z - centre[2]) ** 2 < 49] = value
        hu = np.where(y < 4, -1000, np.array([40, 250, -110])[labels]) + rng.normal(0, 15, grid.shape)
        write_image(Scan(hu.astype(np.int16), grid), folder / "images" / f"c{case}_0000.nii.gz")
        write_image(LabelMap(labels, grid), folder / "labels" / f"c{case}.nii.gz")
    (folder / "tiny.toml").write_text(TINY)
    return folder
