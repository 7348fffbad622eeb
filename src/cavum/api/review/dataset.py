"""Scans and their masks as a data set for `cavum train`."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from cavum.errors import SettingsError
from cavum.io.output import write_json
from cavum.io.volumes import write_image
from cavum.volume import LabelMap, Scan


def export_dataset(cases: Iterable[tuple[str, Scan, LabelMap]], folder: str | Path) -> None:
    """Write each name's scan to `images/` and its mask to `labels/`, one case in memory at a time.

    `dataset.json` names the labels as the Medical Segmentation Decathlon does. It is written last.
    """
    folder, training = Path(folder), []
    names: Mapping[int, str] | None = None
    for name, scan, mask in cases:
        if names is not None and mask.names != names:
            raise SettingsError("A data set holds one kind of mask. Export the sinuses and the appendices apart.")
        names = mask.names
        training.append({"image": f"./images/{name}.nii.gz", "label": f"./labels/{name}.nii.gz"})
        write_image(scan, folder / training[-1]["image"])
        write_image(mask, folder / training[-1]["label"])
    if names is None:
        raise SettingsError("A data set needs at least one case.")
    description = {
        "name": folder.name,
        "tensorImageSize": "3D",
        "modality": {"0": "CT"},
        "labels": {"0": "background"} | {str(value): name for value, name in names.items()},
        "numTraining": len(training),
        "training": training,
    }
    write_json(folder / "dataset.json", description)
