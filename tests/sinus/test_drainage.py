import numpy as np
import pytest

from cavum.simulate.fields import blur
from cavum.sinus.drainage import _ROUTES, _infundibulum, _judged
from cavum.sinus.regions import MAXILLARY
from cavum.volume.transforms import coordinates

GRID = _ROUTES["maxillary"][0]


def patency(opening_y, wall_hu):
    """A sinus whose front, upper, inner corner is at y = -17, 4.5 mm of wall with one opening, and the meatus."""
    x, y, z = np.broadcast_arrays(*coordinates(GRID))
    sinus, nose = (x >= 14) & (y >= -17) & (z <= 14), x < 9.5
    hu = np.where(sinus | nose, -1000, wall_hu)
    if opening_y is not None:
        hu[(x < 16) & (np.hypot(y - opening_y, z - 12.5) < 1.3)] = -1000
    corridor = _infundibulum(sinus * MAXILLARY, nose, GRID)
    return _judged(blur(hu, GRID, 0.35), np.ones(GRID.shape, bool), corridor, GRID)[0]


@pytest.mark.parametrize(
    ("opening_y", "wall_hu", "expected"),
    [
        (-15.5, 40, "open"),
        (None, 400, "blocked"),
        (-10, 400, "indeterminate"),
        (-10, 40, "blocked"),
        (-5, 400, "blocked"),
    ],
    ids=["natural ostium", "no opening", "opening close by", "close by, but swollen", "accessory ostium"],
)
def test_only_the_natural_ostium_opens_the_complex(opening_y, wall_hu, expected):
    assert patency(opening_y, wall_hu) == expected
