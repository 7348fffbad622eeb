"""Cleveland's locally weighted line (1979), as R's `lowess(x, y, iter = 0)`."""

import numpy as np


def lowess(x: np.ndarray, y: np.ndarray, span: float = 2 / 3) -> tuple[np.ndarray, np.ndarray]:
    """Points of the smooth, about 1% of the range of `x` apart. Between them it is a straight line."""
    values = np.unique(x)
    extent = values[-1] - values[0]
    neighbours = min(max(2, int(span * len(x) + 1e-7)), len(x))
    knots = [0]
    while knots[-1] < len(values) - 1:
        knots.append(max(knots[-1] + 1, int(values.searchsorted(values[knots[-1]] + 0.01 * extent, "right")) - 1))
    smooth = []
    for knot in values[knots]:
        distance = np.abs(x - knot)
        reach = np.partition(distance, neighbours - 1)[neighbours - 1]
        tricube = (1 - (distance / (reach or 1)).clip(max=1) ** 3) ** 3
        weights = np.where(distance <= 0.001 * reach, 1, np.where(distance <= 0.999 * reach, tricube, 0))
        weights /= weights.sum()
        centred = x - weights @ x
        spread = weights @ centred**2
        if reach > 0 and np.sqrt(spread) > 0.001 * extent:
            weights *= 1 + (knot - weights @ x) * centred / spread
        smooth.append(weights @ y)
    return values[knots], np.array(smooth)
