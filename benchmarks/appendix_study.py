"""From a DICOM study of 600 slices to the report, beside SimpleITK's series reader alone.

    python -m benchmarks.appendix_study ../shared/data/ct/abdomen WORK

The unenhanced abdomen is interpolated to 600 slices, uncompressed and as JPEG-LS, and kept in WORK. Each run is a
whole process with a warm file cache; the best of three is reported.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
from pydicom import uid
from pydicom.encaps import encapsulate

from benchmarks.dicom_reading import READERS, SYNTAXES
from cavum.io.scans import read_scan
from tests.appendix.real_scans import POINTS

SERIES = "kits00000_noncontrast_dicom"


def build(source: Path, folder: Path, syntax: uid.UID, count: int = 600) -> None:
    scan, template = read_scan(source), pydicom.dcmread(min(source.iterdir()))
    template.file_meta.TransferSyntaxUID = syntax
    folder.mkdir(parents=True)
    for number, place in enumerate(np.linspace(0, len(scan.array) - 1, count, endpoint=False)):
        below, above = scan.array[int(place) : int(place) + 2]
        pixels = np.rint(below + place % 1 * (above - below) - int(template.RescaleIntercept)).astype(np.uint16)
        template.SOPInstanceUID, template.InstanceNumber = uid.generate_uid(), number
        template.ImagePositionPatient = scan.grid.to_points([place, 0, 0]).round(4).tolist()
        template.PixelData = (
            encapsulate([imagecodecs.jpegls_encode(pixels)]) if syntax.is_compressed else pixels.tobytes()
        )
        template["PixelData"].VR = "OB" if syntax.is_compressed else "OW"
        template.save_as(folder / f"{number}.dcm", enforce_file_format=True)


def run(*arguments: object) -> tuple[float, float, float]:
    """Seconds, processor seconds and peak megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed.")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    points = [f"--point={x},{y},{z}" for x, y, z in POINTS[SERIES][[0, -1]]]
    print("| Study | Program | Seconds | Processor, s | Peak memory, MB |\n|---|---|---|---|---|")
    for name, syntax in SYNTAXES.items():
        study = arguments.work / name
        if not study.exists():
            build(arguments.folder / SERIES, study, syntax)
        commands = {
            "cavum appendix": ("-m", "cavum", "appendix", study, *points, "-o", arguments.work / "report"),
            "SimpleITK, reading": ("-c", "; ".join([f"folder = {str(study)!r}", *READERS["SimpleITK"]])),
        }
        runs = np.array([[run(*command) for command in commands.values()] for _ in range(arguments.repeats)])
        for program, (seconds, processor, memory) in zip(commands, runs.min(axis=0), strict=True):
            print(f"| {name} | {program} | {seconds:.2f} | {processor:.2f} | {memory:.0f} |")


if __name__ == "__main__":
    main()
