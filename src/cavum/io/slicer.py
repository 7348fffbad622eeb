"""Writing a 3D Slicer segmentation, and telling whether a person has saved it since."""

from collections.abc import Mapping
from pathlib import Path

from cavum import __version__
from cavum.io.label_names import slicer_fields
from cavum.io.nrrd import write_nrrd
from cavum.io.output import writing
from cavum.volume import LabelMap

_MARK = "Cavum_Version"
_HEADER_BYTES = 65536


def write_slicer(labels: LabelMap, colours: Mapping[int, str], path: Path) -> None:
    """A 3D Slicer segmentation, with a segment for each named value. Colours are written as `#rrggbb`."""
    fields = slicer_fields(labels) | {_MARK: __version__}
    for number, value in enumerate(sorted(labels.names)):
        fields[f"Segment{number}_Color"] = " ".join(f"{part / 255:.6g}" for part in bytes.fromhex(colours[value][1:]))
    with writing(path) as partial, partial.open("wb") as file:
        write_nrrd(file, labels.array, labels.grid, fields)


def is_untouched(path: Path) -> bool:
    """Whether `write_slicer` wrote the file. Slicer writes a header of its own when it saves, without the mark."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return f"\n{_MARK}:=".encode() in file.read(_HEADER_BYTES)
