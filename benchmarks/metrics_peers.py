"""The peers' half of `metrics.py`. It runs in their environment: a pair's file per line in, JSON per line out."""

import json
import sys
import time
import warnings

import numpy as np
import surface_distance
from medpy.metric import binary


def cropped(predicted: np.ndarray, truth: np.ndarray, label: int) -> tuple[np.ndarray, np.ndarray]:
    a, b = predicted == label, truth == label
    either = a | b
    slices = np.flatnonzero(either.any(axis=(1, 2)))
    plane = either[slices[0] : slices[-1] + 1].any(axis=0)
    filled = slices, np.flatnonzero(plane.any(axis=1)), np.flatnonzero(plane.any(axis=0))
    box = tuple(slice(found[0], found[-1] + 1) for found in filled)
    return (a[box][0], b[box][0]) if len(a) == 1 else (a[box].copy(), b[box].copy())


def medpy(a: np.ndarray, b: np.ndarray, spacing: np.ndarray, everything: bool) -> dict[str, float]:
    values = {"dice": binary.dc(a, b), "hd95_mm": binary.hd95(a, b, spacing), "assd_mm": binary.assd(a, b, spacing)}
    if everything:
        values |= {"jaccard": binary.jc(a, b), "precision": binary.precision(a, b), "recall": binary.recall(a, b)}
        values["hd_mm"] = binary.hd(a, b, spacing)
    return values


def by_area(a: np.ndarray, b: np.ndarray, spacing: np.ndarray, everything: bool) -> dict[str, float]:
    found = surface_distance.compute_surface_distances(b, a, spacing)
    areas = found["surfel_areas_gt"].sum(), found["surfel_areas_pred"].sum()
    values = {
        "dice": surface_distance.compute_dice_coefficient(b, a),
        "hd95_area_mm": surface_distance.compute_robust_hausdorff(found, 95),
        "assd_area_mm": np.average(surface_distance.compute_average_surface_distance(found), weights=areas),
    }
    if everything:
        values["surface_dice"] = surface_distance.compute_surface_dice_at_tolerance(found, 1.0)
    return values


def main() -> None:
    warnings.simplefilter("ignore", DeprecationWarning)
    for line in sys.stdin:
        path, peer, everything = json.loads(line)
        with np.load(path) as file:
            predicted, truth, spacing = file["predicted"], file["truth"], file["spacing"]
        pairs = [cropped(predicted, truth, label) for label in range(1, truth.max() + 1)]
        score = {"MedPy": medpy, "surface-distance": by_area}[peer]
        wall, cpu = time.perf_counter(), time.process_time()
        values = [score(a, b, spacing[-a.ndim :], everything) for a, b in pairs]
        seconds = time.perf_counter() - wall, time.process_time() - cpu
        print(json.dumps({"seconds": seconds, "values": values}), flush=True)


if __name__ == "__main__":
    main()
