"""Whole processes, side by side: `cavum sinus`, report included, and nnU-Net's predictor.

    python -m venv benchmarks/.peers/nnunet && benchmarks/.peers/nnunet/bin/pip install nnunetv2
    python benchmarks/sinus_speed.py DATA [small head large] [--nnunet PYTHON]

"large" is the head at 0.45 mm, eleven times the voxels, for Cavum alone. Memory is read as Linux reports it.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
ENLARGE = """
import sys
from cavum.io.scans import read_scan
from cavum.io.volumes import write_image
from cavum.segment.work_grid import with_spacing
from cavum.volume import Scan
from cavum.volume.resample import resample_scan
head = read_scan(sys.argv[1])
large = resample_scan(head, with_spacing(head.grid, [0.45] * 3))
write_image(Scan(large.array.astype("int16"), large.grid), sys.argv[2])
"""


def timed(*command):
    """Seconds and peak megabytes."""
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(log.read().decode())
    return seconds, usage.ru_maxrss / 1024


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("scans", nargs="*", default=["small", "head", "large"])
    parser.add_argument("--nnunet", type=Path, default=HERE / ".peers/nnunet/bin/python")
    arguments = parser.parse_args()
    peer, model = (arguments.nnunet, HERE / "nnunet_peer.py"), HERE / ".peers/nnunet-model"
    if not (model / "fold_0").exists():
        timed(*peer, "plan", arguments.data / "nasalseg", model)

    head = arguments.data / "ct/head/visible_human_male_head.nii.gz"
    small = [arguments.data / f"nasalseg/images/{case}_img.nrrd" for case in ("P014", "P070", "P120")]
    with tempfile.TemporaryDirectory() as scratch:
        large = Path(scratch, "large.nii.gz")
        if "large" in arguments.scans:
            timed(sys.executable, "-c", ENLARGE, head, large)
        for scan in (
            scan for name in arguments.scans for scan in {"small": small, "head": [head], "large": [large]}[name]
        ):
            runs = sorted(
                timed(sys.executable, "-m", "cavum", "sinus", scan, "-o", Path(scratch, "out")) for _ in range(3)
            )
            line = f"{scan.name}: Cavum {runs[1][0]:.2f} s (median of 3), {max(run[1] for run in runs):.0f} MB"
            if scan != large:
                seconds, megabytes = timed(*peer, "predict", model, scan, Path(scratch, "peer"))
                line += f"; nnU-Net {seconds:.1f} s, {megabytes:.0f} MB; {seconds / runs[1][0]:.1f}x"
            print(line, flush=True)
