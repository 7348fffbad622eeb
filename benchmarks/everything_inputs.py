"""The inputs of `everything.py`. Each is made on first use, and is small or ten times the usual size."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path

import numpy as np
import pandas as pd
import SimpleITK as sitk
from pydicom import uid

from benchmarks import appendix_study
from cavum.io.masks import read_mask
from cavum.io.rows import write_csv
from cavum.io.scans import read_scan
from cavum.io.volumes import write_image
from cavum.volume import Grid, LabelMap, Scan
from cavum.volume.images import bounding_box
from cavum.volume.resample import interpolate
from tests.io.synthetic import save, slices_of

RECIPE = 'format_version = 1\nname = "small"\nchannels = [8, 16]\npatch = [16, 32, 32]\nsteps = 10\n'


def kept(make: Callable[["Inputs", Path], None]) -> property:
    """An input that is a folder of the work folder, and counts as made only once it is complete."""

    @wraps(make)
    def folder(self: "Inputs") -> Path:
        path = self.work / f"{make.__name__}-{'large' if self.large else 'small'}"
        if not path.exists():
            shutil.rmtree(partial := path.with_suffix(".partial"), ignore_errors=True)
            partial.mkdir(parents=True)
            make(self, partial)
            partial.rename(path)
        return path

    return property(folder)


class Inputs:
    def __init__(self, data: Path, work: Path, large: bool) -> None:
        self.data, self.work, self.large = data, work, large
        self.small = Inputs(data, work, False) if large else self
        self.nasalseg = sorted(path.name.removesuffix("_img.nrrd") for path in (data / "nasalseg/images").iterdir())

    def _nasalseg(self, number: int) -> tuple[Scan, LabelMap]:
        case = self.nasalseg[number % len(self.nasalseg)]
        scan = read_scan(self.data / f"nasalseg/images/{case}_img.nrrd")
        return scan, read_mask(self.data / f"nasalseg/labels/{case}_seg.nrrd", scan, by_index=True)

    @kept
    def abdomen(self, folder: Path) -> None:
        source = self.data / "ct/abdomen" / appendix_study.SERIES
        appendix_study.build(source, folder / "dicom", uid.ExplicitVRLittleEndian, 3000 if self.large else 92)

    def _head(self) -> Scan:
        if not self.large:
            return self._nasalseg(1)[0]
        head = read_scan(self.data / "ct/head/visible_human_male_head.nii.gz")
        grid = Grid.build((250, 1024, 1024), (0.7, 0.23, 0.23))
        grid = Grid.build(grid.shape, grid.spacing_mm, head.grid.centre_mm - grid.centre_mm)
        array, noise = interpolate(head, grid, -1000, sitk.sitkLinear), np.random.default_rng(0).normal(0, 15, 2**21)
        for number, plane in enumerate(array):
            plane += noise[997 * number :][: plane.size].reshape(plane.shape).astype(np.int16)
        return Scan(array, grid)

    @kept
    def head(self, folder: Path) -> None:
        write_image(self._head(), folder / "head.nii.gz")

    @kept
    def head_series(self, folder: Path) -> None:
        save(slices_of(read_scan(self.head / "head.nii.gz")), folder)

    @kept
    def masks(self, folder: Path) -> None:
        """The truth, and a prediction that is off by a voxel or two."""
        for number in range(200 if self.large else 1):
            truth = self._nasalseg(number)[1]
            moved = np.roll(truth.array, (1, 1 + number // len(self.nasalseg)), (1, 2))
            write_image(truth, folder / "truth" / f"{number}.nii.gz")
            write_image(replace(truth, array=moved), folder / "predicted" / f"{number}.nii.gz")

    @kept
    def region(self, folder: Path) -> None:
        if not self.large:
            for name, own in (("phantom", "scan"), ("mask", "mask")):
                shutil.copy(self.data / f"radiomics/ibsi1_ct_phantom/{name}.nii.gz", folder / f"{own}.nii.gz")
            return
        scan = read_scan(self.data / "ct/abdomen" / appendix_study.SERIES)
        z, y, x = np.ogrid[tuple(map(slice, scan.grid.shape))]
        inside = ((z - 46) / 33) ** 2 + ((y - 256) / 80) ** 2 + ((x - 256) / 113) ** 2 < 1
        write_image(scan, folder / "scan.nii.gz")
        write_image(LabelMap(inside, scan.grid), folder / "mask.nii.gz")

    @kept
    def table(self, folder: Path) -> None:
        table = pd.read_csv(self.data / "statistics/lung_radiomics.csv")
        if self.large:
            random = np.random.default_rng(1)
            table = table.iloc[random.integers(len(table), size=3000)].assign(row=range(3000))
            table.iloc[:, 5:] = (table.iloc[:, 5:] + 0.3 * random.normal(size=(3000, table.shape[1] - 5))).round(6)
        table.to_csv(folder / "table.csv", index=False)

    @kept
    def risk_model(self, folder: Path) -> None:
        _cavum("study", self.table / "table.csv", "--outcome", "y", "--set", "cv_repeats=1", "-o", folder)

    @kept
    def data_set(self, folder: Path) -> None:
        """The left maxillary sinus and a margin. Where NasalSeg's scans repeat, fresh noise tells them apart."""
        count, random = 300 if self.large else 10, np.random.default_rng(0)
        for first in range(min(count, len(self.nasalseg))):
            scan, labels = self._nasalseg(first)
            box = bounding_box(labels.array == 2, margin=4) or np.s_[:20, :40, :40]
            scan, labels = scan.crop(box), LabelMap(labels.array == 2, labels.grid).crop(box)
            for number in range(first, count, len(self.nasalseg)):
                noisy = (scan.array + random.normal(0, 10, scan.grid.shape)).astype(np.int16)
                write_image(replace(scan, array=noisy), folder / "images" / f"{number}.nii.gz")
                write_image(labels, folder / "labels" / f"{number}.nii.gz")
        (folder / "recipe.toml").write_text(RECIPE, encoding="utf-8")

    @kept
    def manifest(self, folder: Path) -> None:
        scans = sorted((self.data_set / "images").iterdir())
        listed = (scans[number % len(scans)] for number in range(3000 if self.large else 10))
        rows = (
            {"case": n, "Image": scan, "Mask": self.data_set / "labels" / scan.name} for n, scan in enumerate(listed)
        )
        write_csv(folder / "cases.csv", rows)

    @kept
    def model(self, folder: Path) -> None:
        _cavum("train", self.data_set, "--recipe", self.data_set / "recipe.toml", "-o", folder / "model")

    @kept
    def mask_arrays(self, folder: Path) -> None:
        """As `metrics_peers.py` takes them."""
        for path in (self.masks / "truth").iterdir():
            truth, predicted = read_mask(path), read_mask(self.masks / "predicted" / path.name)
            arrays = {"truth": truth.array, "predicted": predicted.array, "spacing": truth.grid.spacing_mm}
            np.savez_compressed(folder / path.name.replace(".nii.gz", ".npz"), **arrays)


def _cavum(*arguments: object) -> None:
    subprocess.run([sys.executable, "-m", "cavum", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
