"""The names of labels: in the header of a 3D Slicer segmentation, or in an ITK-SNAP label file."""

import re
from collections.abc import Mapping
from pathlib import Path

from cavum.errors import InputError
from cavum.volume import LabelMap

_SNAP_LINE = re.compile(r'\s*(\d+)(?:\s+[\d.]+){6}\s+"(.*)"\s*')


def read_label_file(path: Path) -> dict[int, str]:
    """Lines of ITK-SNAP's `IDX R G B A VIS MSH "LABEL"`."""
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    names = {}
    for number, line in enumerate(lines, 1):
        if found := _SNAP_LINE.fullmatch(line):
            names[int(found[1])] = found[2]
        elif line.strip() and not line.lstrip().startswith("#"):
            raise InputError(f"{path}, line {number}, is not an ITK-SNAP label. Export the label descriptions again.")
    names.pop(0, None)
    return names


def slicer_names(fields: Mapping[str, str]) -> dict[tuple[int, int], str]:
    """Names by layer and value. Files from before Slicer 4.11 have a layer per segment and state neither."""
    names = {}
    for key, name in fields.items():
        if found := re.fullmatch(r"Segment(\d+)_Name", key):
            layer = fields.get(f"Segment{found[1]}_Layer", found[1])
            value = fields.get(f"Segment{found[1]}_LabelValue", "1")
            if layer.isdecimal() and value.isdecimal():
                names[int(layer), int(value)] = name
    return names


def slicer_fields(labels: LabelMap) -> dict[str, str]:
    extent = " ".join(f"0 {size - 1}" for size in labels.grid.shape[::-1])
    fields: dict[str, str] = {}
    for number, (value, name) in enumerate(sorted(labels.names.items())):
        segment = {"ID": f"Segment_{value}", "Name": name, "LabelValue": str(value), "Layer": "0", "Extent": extent}
        fields |= {f"Segment{number}_{key}": text for key, text in segment.items()}
    return fields
