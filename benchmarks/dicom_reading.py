"""Time and peak memory of reading a DICOM series: Cavum beside SimpleITK's series reader.

    python benchmarks/dicom_reading.py SERIES WORK

The slices of the 16-bit CT series in the folder SERIES are repeated to make series of 100 and 600 slices in WORK, which
are kept for the next run. Each read has a process of its own and a warm file cache; the best of three is reported.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import imagecodecs
import numpy as np
import pydicom
from pydicom import uid
from pydicom.encaps import encapsulate

from cavum.io.scans import read_scan

SYNTAXES = {"uncompressed": uid.ExplicitVRLittleEndian, "JPEG-LS": uid.JPEGLSLossless}
READERS = {
    "Cavum": (
        "from cavum.io.scans import read_scan; import cavum.io.dicom.choice, cavum.io.dicom.scan",
        "array = read_scan(folder).array",
    ),
    "SimpleITK": (
        "import numpy, SimpleITK as sitk",
        "image = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(folder)); "
        "array = sitk.GetArrayViewFromImage(image)",
    ),
}
TIMED = """
import json, re, sys, time
def peak_mb(): return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
folder, started = sys.argv[1], time.perf_counter()
{imports}
imported, cpu, before = time.perf_counter(), time.process_time(), peak_mb()
{read}
now = time.perf_counter()
print(json.dumps([now - imported, time.process_time() - cpu, now - started, peak_mb() - before, int(array.sum())]))
"""


def build(source: Path, folder: Path, count: int, syntax: uid.UID) -> None:
    template = pydicom.dcmread(min(source.iterdir()))
    stored = (read_scan(source).array - int(template.RescaleIntercept)).astype(np.uint16)
    frames = [
        encapsulate([imagecodecs.jpegls_encode(pixels)]) if syntax.is_compressed else pixels.tobytes()
        for pixels in stored
    ]
    template.file_meta.TransferSyntaxUID = syntax
    folder.mkdir(parents=True)
    for number in range(count):
        template.SOPInstanceUID = uid.generate_uid()
        template.InstanceNumber, template.ImagePositionPatient = number, [0, 0, number]
        template.PixelData = frames[number % len(frames)]
        template["PixelData"].VR = "OB" if syntax.is_compressed else "OW"
        template.save_as(folder / f"{number}.dcm", enforce_file_format=True)


def measure(reader: str, folder: Path) -> list[float]:
    imports, read = READERS[reader]
    command = [sys.executable, "-c", TIMED.format(imports=imports, read=read), str(folder)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("series", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print("| Series | Reader | Read, s | Processor, s | With imports, s | Memory added, MB |")
    print("|---|---|---|---|---|---|")
    for name, syntax in SYNTAXES.items():
        for count in (100, 600):
            folder = arguments.work / f"{name}-{count}"
            if not folder.exists():
                build(arguments.series, folder, count, syntax)
            runs = np.array([[measure(reader, folder) for reader in READERS] for _ in range(arguments.repeats)])
            if np.ptp(runs[..., -1]):
                sys.exit(f"The readers disagree on the voxels of {folder}.")
            for reader, (read, cpu, whole, memory, _) in zip(READERS, runs.min(axis=0), strict=True):
                print(f"| {count} slices, {name} | {reader} | {read:.2f} | {cpu:.2f} | {whole:.2f} | {memory:.0f} |")


if __name__ == "__main__":
    main()
