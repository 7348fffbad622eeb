"""Small labelled scans for the tests of data sets."""

import numpy as np

from cavum.io.volumes import write_image
from cavum.volume import Grid, LabelMap, Scan
from cavum.volume.transforms import coordinates


def body(seed, shape=(12, 32, 40)):
    """Noisy tissue under air, with a dense ball on the patient's right (1) and a fatty one on the left (2)."""
    rng, grid = np.random.default_rng(seed), Grid.build(shape, (2, 1, 1))
    x, y, z = coordinates(grid)
    labels = np.zeros(shape, np.uint8)
    for value, centre in enumerate(rng.uniform(-2, 2, (2, 3)) + np.array([(10, 16, 11), (29, 16, 11)]), start=1):
        labels[(x - centre[0]) ** 2 + (y - centre[1]) ** 2 + (z - centre[2]) ** 2 < 36] = value
    hu = np.where(y < 4, -1000, np.array([40, 450, -110])[labels]) + rng.normal(0, 15, shape)
    return Scan(hu.astype(np.int16), grid), LabelMap(labels, grid)


def put(folder, name, scan=None, labels=None):
    for part, image in (("images", scan), ("labels", labels)):
        if image is not None:
            write_image(image, folder / part / f"{name}.nii")


def bodies(folder, count=6):
    """The cases c0, c1 and so on, each from the seed of its number."""
    for number in range(count):
        put(folder, f"c{number}", *body(number))
    return folder
