"""The built-in sample scan, which `training/average_head.py` makes."""

from dataclasses import replace
from pathlib import Path

from cavum.io.scans import read_scan
from cavum.volume import Scan


def sample_scan() -> Scan:
    return replace(read_scan(Path(__file__).with_name("sample.nii.gz")), source="Average head (from NasalSeg)")
