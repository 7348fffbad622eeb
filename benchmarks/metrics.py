"""Values and speed of `cavum evaluate`'s metrics beside MedPy and surface-distance.

    python -m venv PEERS && PEERS/bin/pip install medpy surface-distance absl-py
    python benchmarks/metrics.py PEERS/bin/python NASALSEG

The peers are handed each label already cropped, and are timed for Dice, HD95 and ASSD under their own definition.
Cavum is handed label maps cropped to the box around all labels, and is timed for every column under both definitions.
The last column is Cavum on the whole scan, with the search for that box. One thread; masks in memory; best of five.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import ndimage

from cavum.io.masks import read_mask
from cavum.metrics.scores import Scoring, score_case
from cavum.volume import Grid, LabelMap
from cavum.volume.images import bounding_box

PEERS = "MedPy", "surface-distance"
Pair = tuple[np.ndarray, np.ndarray, np.ndarray]


def workloads(nasalseg: Path) -> Iterator[tuple[str, Pair]]:
    spacing = np.array([1.0, 0.75, 0.75])
    z, y, x = np.ogrid[:88, :64, :64]
    tube = np.zeros((300, 512, 512), np.uint8)
    bent = ((y - 32 - 12 * np.sin(z / 14)) ** 2 + (x - 32 - 8 * np.cos(z / 14)) ** 2) * 0.75**2 < 6**2
    tube[100:188, 200:264, 150:214] = bent
    moved = np.roll(tube, (1, 2), (1, 2))
    yield f"A {tube.sum() * spacing.prod() / 1000:.0f} mL tube in 512 x 512 x 300", (moved, tube, spacing)
    moved[200:206, 300:310, 300:310] = 1
    yield "The tube, and a false blob 10 cm away", (moved, tube, spacing)
    first, other = (read_mask(nasalseg / "labels" / f"{name}_seg.nrrd") for name in ("P002", "P001"))
    truth, spacing = first.array, first.grid.spacing_mm
    yield "NasalSeg P002, moved one voxel", (np.roll(truth, 1, axis=2), truth, spacing)
    shared = tuple(map(slice, np.minimum(truth.shape, other.array.shape)))
    yield "P002 against another patient", (other.array[shared], truth[shared], spacing)
    squared = sum(axis**2 for axis in np.ogrid[-62:63, -62:63, -62:63])
    yield "A ball inside one twice as wide", ((squared < 30**2).view("u1"), (squared < 60**2).view("u1"), np.ones(3))


def random_pairs(count: int) -> Iterator[Pair]:
    """Rough and smooth shapes that touch the edge, on uneven spacings. Every fourth is a 2D picture."""
    for seed in range(count):
        rng = np.random.default_rng(seed)
        noise = rng.normal(size=(2, 1 if seed % 4 == 0 else rng.integers(5, 30), *rng.integers(8, 40, 2)))
        smooth = ndimage.gaussian_filter(noise, [0, *[rng.uniform(0, 3)] * 3])
        a, b = ((field > np.quantile(field, rng.uniform(0.3, 0.98))).view("u1") for field in smooth)
        yield a, b, rng.uniform(0.3, 3, 3)


def own(pair: Pair) -> tuple[list[dict], tuple[float, float]]:
    grid = Grid.build(pair[0].shape, pair[2])
    wall, cpu = time.perf_counter(), time.process_time()
    scores = score_case("", LabelMap(pair[0], grid), LabelMap(pair[1], grid), Scoring(per_slice=len(pair[0]) == 1))
    return [score.row() for score in scores], (time.perf_counter() - wall, time.process_time() - cpu)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("nasalseg", type=Path)
    arguments = parser.parse_args()
    command = [arguments.python, "-P", str(Path(__file__).with_name("metrics_peers.py"))]
    differences: dict[str, float] = {}
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as worker,
    ):
        path = Path(folder, "pair.npz")

        def ask(peer: str, everything: bool) -> dict:
            print(json.dumps([str(path), peer, everything]), file=worker.stdin, flush=True)
            return json.loads(worker.stdout.readline())

        def check(pair: Pair) -> None:
            np.savez(path, predicted=pair[0], truth=pair[1], spacing=pair[2])
            for peer in PEERS:
                for row, values in zip(own(pair)[0], ask(peer, True)["values"], strict=True):
                    for name, value in values.items():
                        differences[name] = max(differences.get(name, 0), abs(row[name] - value))

        print("| CPU ms (wall ms) | MedPy | surface-distance | Cavum | Times faster | Cavum, whole scan |")
        for title, whole in workloads(arguments.nasalseg):
            box = bounding_box(whole[0] | whole[1])
            pair = whole[0][box].copy(), whole[1][box].copy(), whole[2]
            check(pair)
            rounds = [[*(ask(peer, False)["seconds"] for peer in PEERS), own(pair)[1], own(whole)[1]] for _ in range(5)]
            best = 1000 * np.min(rounds, axis=0)
            cells = [f"{cpu:.1f} ({wall:.1f})" for wall, cpu in best]
            wall, cpu = best[:2].min(axis=0) / best[2]
            print(f"| {title} | {' | '.join(cells[:3])} | {cpu:.1f} ({wall:.1f}) | {cells[3]} |", flush=True)
        for pair in random_pairs(200):
            check(pair)
    print("Largest difference from the peer, over these and 200 random pairs:")
    for name, difference in differences.items():
        print(f"  {name}: {difference:.1e}")


if __name__ == "__main__":
    main()
