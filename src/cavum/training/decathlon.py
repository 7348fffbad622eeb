"""The `dataset.json` of nnU-Net, versions 1 and 2, and of the Medical Segmentation Decathlon."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cavum.errors import InputError
from cavum.training.case import Names

_LISTS = {"training": "train", "validation": "validation"}


@dataclass(frozen=True)
class Description:
    """`listed` holds the image, the labels and the split of each case that the file names."""

    names: Names = ()
    listed: tuple[tuple[str, str, str], ...] = ()


def read_description(folder: Path) -> Description:
    path = folder / "dataset.json"
    if not path.is_file():
        return Description()
    try:
        stored = json.loads(path.read_bytes())
        channels = stored.get("channel_names") or stored.get("modality") or {}
        if not isinstance(channels, str) and len(channels) > 1:
            raise InputError(f"{path} lists {len(channels)} channels, and Cavum learns from one CT. Keep only that.")
        listed = [
            (str(e["image"]), str(e["label"]), split) for key, split in _LISTS.items() for e in stored.get(key, ())
        ]
        return Description(_names(path, stored.get("labels", {})), tuple(listed))
    except (OSError, ValueError) as error:
        raise InputError(f"{path} cannot be read as JSON: {error}. Correct it there.") from error
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is not laid out as nnU-Net's or the Decathlon's. Write its labels like {{\"labels\": "
            '{"background": 0, "appendix": 1}}, and give each entry of "training" an "image" and a "label".'
        ) from error


def _names(path: Path, labels: dict[str, Any]) -> Names:
    """The Decathlon and nnU-Net 1 map a value to its name. nnU-Net 2 maps a name to a value, or a region to several."""
    if "ignore" in labels:
        raise InputError(f'{path} has the label "ignore", for partly labelled scans. Cavum needs them fully labelled.')
    if all(key.strip().isdecimal() and isinstance(name, str) for key, name in labels.items()):
        labels = {key: [(int(key), name)] for key, name in labels.items()}
    else:
        regions = {name: values if isinstance(values, list) else [values] for name, values in labels.items()}
        labels = {
            name: [(_value(path, value), name if len(values) == 1 else f"label_{value}") for value in values]
            for name, values in sorted(regions.items(), key=lambda region: -len(region[1]))
        }
    names = {value: name.strip() for pairs in labels.values() for value, name in pairs if value}
    return ((1, names[255]),) if names.keys() == {255} else tuple(sorted(names.items()))


def _value(path: Path, written: object) -> int:
    if not (digits := str(written).strip().removesuffix(".0")).isdecimal():
        raise InputError(f"{path} gives a label the value {written!r}. Use whole numbers from 0.")
    return int(digits)
