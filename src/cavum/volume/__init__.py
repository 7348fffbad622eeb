"""Arrays in patient space.

Patient coordinates are DICOM's, in millimetres: x grows to the patient's left, y to the back, z to the head (LPS).
A point is always (x, y, z). An array is indexed [slice, row, column] as stored, and everything that a `Grid` says
per axis (shape, spacing, index) is in that array order. On an *axial* grid the three array axes run along +z, +y, +x.
"""

from cavum.volume.grid import Box, Grid
from cavum.volume.images import PADDING_BELOW_HU, PADDING_HU, LabelMap, Scan

__all__ = ["PADDING_BELOW_HU", "PADDING_HU", "Box", "Grid", "LabelMap", "Scan"]
