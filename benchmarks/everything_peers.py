"""The peers of `everything.py`, on the same inputs. Each is the program that the peer's own benchmark runs.

A peer gives its cell of the table, which is empty for an input that would take it too long.
"""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.dicom_reading import READERS
from benchmarks.everything_inputs import Inputs
from benchmarks.radiomics import HERE, PYRADIOMICS_SCRIPT, python_of
from benchmarks.stopwatch import Cost, measured


def _simpleitk(inputs: Inputs, *then: str) -> Cost:
    code = "; ".join([f"folder = {str(inputs.abdomen / 'dicom')!r}", *READERS["SimpleITK"], *then])
    return measured([sys.executable, "-c", code])


def convert(inputs: Inputs, out: Path) -> str:
    written = f"sitk.WriteImage(image, {str(out.with_suffix('.nii.gz'))!r}, True, 1)"
    return f"SimpleITK: {_simpleitk(inputs, written)}"


def appendix(inputs: Inputs, out: Path) -> str:
    return f"SimpleITK, reading alone: {_simpleitk(inputs)}"


def segment(inputs: Inputs, out: Path) -> str:
    if inputs.large:
        return ""
    peer, model = [python_of("nnunet"), HERE / "nnunet_peer.py"], HERE / ".peers/nnunet-model"
    if not (model / "fold_0").exists():
        measured([*peer, "plan", inputs.data / "nasalseg", model])
    scan = inputs.data / f"nasalseg/images/{inputs.nasalseg[1]}_img.nrrd"
    return f"nnU-Net: {measured([*peer, 'predict', model, scan, out])}"


def evaluate(inputs: Inputs, out: Path) -> str:
    asked = "".join(json.dumps([str(path), "surface-distance", False]) + "\n" for path in inputs.mask_arrays.iterdir())
    out.write_text(asked, encoding="utf-8")
    with out.open("rb") as lines:
        return f"surface-distance: {measured([python_of('metrics'), '-P', HERE / 'metrics_peers.py'], stdin=lines)}"


def features(inputs: Inputs, out: Path) -> str:
    files = inputs.region / "scan.nii.gz", inputs.region / "mask.nii.gz"
    return f"PyRadiomics: {measured([python_of('pyradiomics'), '-c', PYRADIOMICS_SCRIPT, *files], cwd=out.parent)}"


def study(inputs: Inputs, out: Path) -> str:
    if inputs.large:
        return ""
    command = ["Rscript", HERE / "statistics_beside_r.R", inputs.table / "table.csv", "230"]
    seconds = subprocess.run(command, capture_output=True, check=True).stdout.split()[-2]
    return f"R, cross-validation alone: {float(seconds):.1f} s"


PEERS = {peer.__name__: peer for peer in (convert, appendix, segment, evaluate, features, study)}
