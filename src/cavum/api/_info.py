"""`cavum info`."""

from pathlib import Path

from cavum.io.inventory import Inventory, take_inventory
from cavum.io.options import ScanOptions
from cavum.volume import Scan


def info(scan: str | Path | Scan, options: ScanOptions | None = None) -> Inventory:
    """The series found, their geometry, and which one would be used and why."""
    return take_inventory(scan, options or ScanOptions())
