"""The trace on three real scans, from the first and last model-labelled point; and on clicks that miss.

python -m benchmarks.appendix_real ../shared/data/ct/abdomen
"""

import argparse
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from cavum.appendix.outline import Outline
from cavum.appendix.trace import trace
from cavum.appendix.width import width_profile
from cavum.errors import SettingsError
from cavum.io.scans import read_scan
from cavum.simulate.appendix_tube import unit
from cavum.volume import Scan
from tests.appendix.real_scans import POINTS


def width_mm(scan: Scan, clicks: np.ndarray) -> float:
    with suppress(SettingsError):
        if isinstance(outline := trace(scan, clicks), Outline):
            return width_profile(outline).width_mm
    return np.nan


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--moves", type=int, default=20)
    parser.add_argument("--misses", type=int, default=20)
    arguments = parser.parse_args()
    rng = np.random.default_rng(2028)
    print("| Scan | Width, mm | Farthest point, mm | Largest change, mm | Trace, s | Misses with a width |")
    print("|---|---|---|---|---|---|")
    for name, points in POINTS.items():
        scan, ends, seconds = read_scan(arguments.folder / name), points[[0, -1]], []
        for _ in range(5):
            started = time.perf_counter()
            outline = trace(scan, ends)
            seconds.append(time.perf_counter() - started)
        width = width_profile(outline).width_mm
        farthest = max(outline.tube.curve.nearest(point)[1] for point in points[1:-1])
        moved = [width_mm(scan, ends + 2 * unit(rng.normal(size=(2, 3)))) for _ in range(arguments.moves)]
        # From the true base to a place in the scan at least 10 mm from the appendix.
        tips = points[0] + unit(rng.normal(size=(500, 3))) * rng.uniform(20, 50, (500, 1))
        indices = scan.grid.to_indices(tips)
        wrong = np.linalg.norm(tips[:, None] - points, axis=2).min(axis=1) > 10
        tips = tips[wrong & ((indices > 0) & (indices < np.array(scan.grid.shape) - 1)).all(axis=1)]
        missed = np.isfinite([width_mm(scan, np.stack([points[0], tip])) for tip in tips[: arguments.misses]])
        change = np.abs(np.array(moved) - width).max(initial=0)
        print(
            f"| {name} | {width:.1f} | {farthest:.1f} | {change:.2f} | {min(seconds):.2f} "
            f"| {missed.sum()} of {len(missed)} |"
        )


if __name__ == "__main__":
    main()
