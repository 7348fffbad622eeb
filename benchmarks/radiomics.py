"""Cavum beside pictologics and PyRadiomics, in one run.

    python benchmarks/radiomics.py install --pictologics-python python3.12 --pyradiomics-python python3.9
    python benchmarks/radiomics.py speed        # S, M, M-851 and L, on one thread and on two
    python benchmarks/radiomics.py unusual      # thin, scattered, ten times larger, 500 grey levels
    python benchmarks/radiomics.py process      # fresh processes on M
    python benchmarks/radiomics.py first        # compiling on first use; the memory of S

Every scan is the IBSI CT phantom, repeated where a larger one is needed. Engines take turns, and each one's best
time counts. The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from cavum.io.masks import read_mask
from cavum.io.scans import read_scan
from cavum.io.volumes import write_image
from cavum.volume import Grid, LabelMap, Scan

HERE = Path(__file__).resolve().parent
PEERS = {"pictologics": ["pictologics==0.9.0"], "pyradiomics": ["pyradiomics==3.1.0", "numpy==1.26.4"]}
FEATURES = [sys.executable, "-m", "cavum", "features"]
PYRADIOMICS_SCRIPT = """
import sys
from radiomics import featureextractor
featureextractor.RadiomicsFeatureExtractor(preCrop=True, additionalInfo=False).execute(*sys.argv[1:])
"""
PEAK_MEMORY_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))
"""


def python_of(engine):
    folder = HERE / ".peers" / engine / ("Scripts" if os.name == "nt" else "bin")
    return sys.executable if engine == "cavum" else str(folder / "python")


def install(arguments):
    for peer, packages in PEERS.items():
        subprocess.run([getattr(arguments, f"{peer}_python"), "-m", "venv", HERE / ".peers" / peer], check=True)
        subprocess.run([python_of(peer), "-m", "pip", "install", "--prefer-binary", *packages], check=True)
    print("pictologics now compiles, which takes several minutes.")
    subprocess.run([python_of("pictologics"), "-c", "import pictologics"], check=True)
    return True


class Phantom:
    """Each workload is a scan, a mask, whether wavelets are on, and a bin width."""

    def __init__(self, data):
        self.files = [data / "radiomics" / "ibsi1_ct_phantom" / name for name in ("phantom.nii.gz", "mask.nii.gz")]
        scan = read_scan(self.files[0])
        self.image, self.spacing_mm = scan.array, scan.grid.spacing_mm.tolist()
        self.mask = read_mask(self.files[1], scan).array.astype(np.uint8)
        self.centre = np.argwhere(self.mask).mean(axis=0).round().astype(int)

    def tiled(self, shape):
        padding = [(0, max(n - own, 0)) for n, own in zip(shape, self.image.shape, strict=True)]
        return np.pad(self.image.round().astype(np.int16), padding, "symmetric")[tuple(map(slice, shape))]

    def ellipsoid(self, shape, centre, radii):
        axes = np.ogrid[tuple(map(slice, shape))]
        terms = (((axis - c) / r).astype(np.float32) ** 2 for axis, c, r in zip(axes, centre, radii, strict=True))
        return (sum(terms) <= 1).astype(np.uint8)

    def small(self):
        shape = 200, 512, 512
        return self.tiled(shape), self.ellipsoid(shape, self.centre, (5.2, 13.6, 13.6)), True, 25

    def usual(self):
        yield "S", self.small()
        yield "M", (self.image, self.mask, False, 25)
        yield "M-851", (self.image, self.mask, True, 25)
        image = self.tiled((100, *self.image.shape[1:]))
        box = np.zeros(image.shape, np.uint8)
        box[(slice(10, 90), *(slice(c - 40, c + 40) for c in self.centre[1:]))] = 1
        yield "L", (image, box, False, 25)

    def unusual(self):
        image = self.tiled((120, 204, 201))
        shell = self.ellipsoid(image.shape, (60, 100, 100), (55, 90, 90))
        yield "thin", (image, shell - self.ellipsoid(image.shape, (60, 100, 100), (54, 89, 89)), False, 25)
        scattered = np.random.default_rng(0).random(self.image.shape) < 0.02
        yield "scattered", (self.image, scattered.astype(np.uint8), False, 25)
        yield "10 x M", (image, self.ellipsoid(image.shape, (60, 100, 100), (50, 77, 77)), False, 25)
        yield "500 levels", (self.image, self.mask, False, float(np.ptp(self.image[self.mask > 0])) / 500)


def race(arguments, workloads, phantom, folder, engines):
    """Prints a row per workload, and gives pictologics' time over Cavum's on one thread and on two."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    workers = {
        name: subprocess.Popen([python_of(name), HERE / "radiomics_worker.py", name], **pipes) for name in engines
    }

    def ask(engine, **workload):
        print(json.dumps(workload), file=workers[engine].stdin, flush=True)
        return json.loads(workers[engine].stdout.readline())

    print("Milliseconds, on 1 thread / on 2")
    print("| Workload | Voxels | Features | Cavum | pictologics | Ratio | PyRadiomics |\n" + "|---" * 7 + "|")
    ratios = []
    for number, (name, (image, mask, wavelets, bin_width)) in enumerate(workloads):
        np.savez(arrays := folder / f"{number}.npz", image=image, mask=mask)
        job = {"arrays": str(arrays), "spacing_mm": phantom.spacing_mm, "wavelets": wavelets, "bin_width": bin_width}
        times, counts = {}, {}
        for _ in range(arguments.rounds):
            for key in ((engine, threads) for threads in (1, 2) for engine in ("cavum", "pictologics")):
                seconds, counts[key[0]] = ask(key[0], **job, threads=key[1], calls=3)
                times[key] = min(times.get(key, np.inf), seconds * 1000)
                time.sleep(0.02)  # A peer's threads go on spinning for a moment.
        if counts["cavum"] != (851 if wavelets else 107) or counts["pictologics"] < 0.9 * counts["cavum"]:
            sys.exit(f"An engine left features out of {name}: {counts}")
        slowest = f"{ask('pyradiomics', **job, threads=1, calls=1)[0] * 1000:.0f}" if "pyradiomics" in engines else ""
        ours, theirs = (np.array([times[engine, 1], times[engine, 2]]) for engine in ("cavum", "pictologics"))
        ratios.append(theirs / ours)
        cells = [f"{one:.1f} / {two:.1f}" for one, two in (ours, theirs, theirs / ours)]
        print("", name, f"{np.count_nonzero(mask):,}", counts["cavum"], *cells, slowest, "", sep=" | ", flush=True)
    for worker in workers.values():
        worker.communicate()
    return np.array(ratios)


def speed(arguments, phantom, folder):
    ratios = race(arguments, phantom.usual(), phantom, folder, ["cavum", *PEERS])
    return bool((ratios >= [1, 2]).all())


def unusual(arguments, phantom, folder):
    race(arguments, phantom.unusual(), phantom, folder, ["cavum", "pictologics"])
    return True


def seconds_of(command, **options):
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, **options)
    return time.perf_counter() - start


def process(arguments, phantom, folder):
    commands = (
        [*FEATURES, "-o", folder / "out.csv", *phantom.files],
        [python_of("pyradiomics"), "-c", PYRADIOMICS_SCRIPT, *phantom.files],
    )
    # Both keep their bytecode, as installed packages do. The first round writes it.
    kept = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    rounds = [[seconds_of(one, cwd=folder, env=kept) for one in commands] for _ in range(1 + arguments.rounds)]
    ours, theirs = np.min(rounds, axis=0)
    print(f"A fresh process on M: Cavum {ours:.2f} s, PyRadiomics {theirs:.2f} s, ratio {theirs / ours:.1f}")
    return theirs / ours >= 2


def first(arguments, phantom, folder):
    image, mask, *_ = phantom.small()
    grid = Grid.build(image.shape, phantom.spacing_mm)
    write_image(Scan(image, grid), folder / "scan.nrrd")
    write_image(LabelMap(mask, grid), folder / "mask.nrrd")
    (folder / "wavelets.yaml").write_text("imageType: {Original: {}, Wavelet: {}}", encoding="utf-8")
    small = [
        *FEATURES,
        "-o",
        folder / "out.csv",
        folder / "scan.nrrd",
        folder / "mask.nrrd",
        "--params",
        folder / "wavelets.yaml",
    ]
    first_s = seconds_of(small, env=os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")})
    seconds_of(small)
    peak_mb = float(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY_SCRIPT, *small]))
    print(f"S from files: {first_s:.1f} s with an empty cache; a peak of {peak_mb:.0f} MB")
    return first_s < 40 and peak_mb < 500


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["install", "speed", "unusual", "process", "first"])
    parser.add_argument("--data", type=Path, default=HERE.parents[1] / "shared" / "data")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--pictologics-python", default="python3.12", help="for install: 3.12 or later")
    parser.add_argument("--pyradiomics-python", default="python3.9", help="for install: 3.9, its last with wheels")
    arguments = parser.parse_args()
    if arguments.part == "install":
        return install(arguments)
    with tempfile.TemporaryDirectory() as folder:
        return globals()[arguments.part](arguments, Phantom(arguments.data.resolve()), Path(folder))


if __name__ == "__main__":
    sys.exit(0 if main() else "A target was missed.")
