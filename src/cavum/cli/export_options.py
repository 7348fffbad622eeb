"""The options that the sinus and the appendix command share, for results that other programs read."""

from typing import Annotated

from typer import Option

Dicom = Annotated[bool, Option("--dicom", help="Also write DICOM SEG and SR. They hold the patient's name.")]
Slicer = Annotated[bool, Option("--slicer", help="Also write 3D Slicer segmentations, with names and colours.")]
