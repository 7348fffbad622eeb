"""Reading a mask, whatever its format, onto a scan's grid."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cavum.errors import InputError
from cavum.io.alignment import align, misfit, values_outside
from cavum.io.label_names import read_label_file, slicer_names
from cavum.io.options import Transform
from cavum.io.segments import Segment, label_values, only_label
from cavum.io.shear import is_sheared, orthogonal_cover
from cavum.io.sources import is_volume_file, readable
from cavum.io.volumes import read_volume
from cavum.volume import Grid, LabelMap, Scan
from cavum.volume.resample import resample_labels

__all__ = ["Segment", "label_values", "only_label", "read_mask", "read_segments"]

_WHOLE_WITHIN = 1e-3


@dataclass(frozen=True)
class _Layer:
    """Structures that do not overlap, and which of them reach beyond the grid."""

    labels: LabelMap
    cut_off: frozenset[int] = frozenset()


def read_mask(
    source: str | Path | LabelMap,
    like: Scan | Grid | None = None,
    *,
    by_index: bool = False,
    transform: Transform | None = None,
    label_file: str | Path | None = None,
) -> LabelMap:
    """A NIfTI, NRRD or MHA file, a DICOM SEG or an RTSTRUCT, with its stored values, on the grid of `like`.

    It is aligned in patient space or, with `by_index`, voxel for voxel. `transform` is as in `ScanOptions`. Names come
    from the file, or from an ITK-SNAP `label_file`: by default the one beside the mask that has its name and ends in
    `.label`. Segments that overlap do not fit in one array and are refused: `read_segments` reads them.
    """
    layers = _read_layers(source, like, by_index, transform, label_file)
    return layers[0].labels if len(layers) == 1 else _merged(source, [layer.labels for layer in layers])


def read_segments(
    source: str | Path | LabelMap,
    like: Scan | Grid | None = None,
    *,
    by_index: bool = False,
    transform: Transform | None = None,
    label_file: str | Path | None = None,
) -> list[Segment]:
    """Like `read_mask`, but one segment per structure, so that overlaps lose nothing.

    A structure that the mask's own file names, or that lies outside the grid, is listed even if it is empty.
    """
    layers = _read_layers(source, like, by_index, transform, label_file)
    segments = [
        Segment(layer.labels.names.get(value), value, layer.labels, value in layer.cut_off)
        for layer in layers
        for value in sorted({*label_values(layer.labels), *layer.labels.names, *layer.cut_off})
    ]
    values = {segment.value for segment in segments}
    return sorted(segments, key=lambda segment: segment.value) if len(values) == len(segments) else segments


def _read_layers(
    source: str | Path | LabelMap,
    like: Scan | Grid | None,
    by_index: bool,
    transform: Transform | None,
    label_file: str | Path | None,
) -> list[_Layer]:
    grid = like if like is None or isinstance(like, Grid) else like.grid
    if isinstance(source, LabelMap):
        return _placed("The mask", [_named(source, label_file)], grid, by_index)
    path = readable(source)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the file of one mask.")
    if is_volume_file(path):
        beside = path.with_name(path.name.removesuffix(".gz")).with_suffix(".label")
        label_file = label_file or (beside if beside.is_file() else None)
        # Aligning by index ignores the header, so a contradiction in it does not matter.
        stored = _volume_layers(path, transform or ("sform" if by_index and grid else None))
        return _placed(path, [_named(labels, label_file) for labels in stored], grid, by_index)
    uids = like.uids if isinstance(like, Scan) and not by_index else frozenset()
    layers = _dicom_layers(path, None if by_index else grid, uids)
    if by_index:
        return _placed(path, [layer.labels for layer in layers], grid, by_index)
    _refuse_elsewhere(path, layers, None)
    return layers


def _volume_layers(path: Path, transform: Transform | None) -> list[LabelMap]:
    volume = read_volume(path, transform)
    names = slicer_names(volume.fields)
    return [
        LabelMap(_whole(path, array), volume.grid, {value: name for (at, value), name in names.items() if at == layer})
        for layer, array in enumerate(volume.layers)
    ]


def _dicom_layers(path: Path, grid: Grid | None, uids: frozenset[str]) -> list[_Layer]:
    from cavum.io.dicom.mask import read_dicom_segments

    segments = read_dicom_segments(path, grid, uids)
    if not segments:
        raise InputError(f"{path} holds no segments. Export it again.")
    cut_off = frozenset(segment.value for segment in segments if segment.cut_off)
    layers = {id(segment.layer.array): segment.layer for segment in segments}
    return [
        _Layer(layer, cut_off & {segment.value for segment in segments if segment.layer.array is layer.array})
        for layer in layers.values()
    ]


def _whole(path: Path, array: np.ndarray) -> np.ndarray:
    if array.dtype.kind != "f":
        return np.ascontiguousarray(array)
    whole = np.rint(array)
    with np.errstate(invalid="ignore"):
        if not (np.abs(array - whole) <= _WHOLE_WITHIN).all() or max(whole.max(), -whole.min()) >= 2**31:
            raise InputError(
                f"{path} holds values that are not whole numbers, like probabilities or a scan. "
                "Threshold it, and resample masks only with nearest neighbour."
            )
    return whole.astype(np.int32 if whole.min() < 0 else np.min_scalar_type(int(whole.max())))


def _named(labels: LabelMap, label_file: str | Path | None) -> LabelMap:
    if label_file is None:
        return labels
    listed = read_label_file(Path(label_file))
    names = {value: listed[value] for value in label_values(labels) if value in listed}
    return replace(labels, names={**labels.names, **names})


def _placed(name: object, stored: list[LabelMap], grid: Grid | None, by_index: bool) -> list[_Layer]:
    own = stored[0].grid
    if grid is None:
        if is_sheared(own):
            stored = [resample_labels(labels, orthogonal_cover(name, own)) for labels in stored]
        return [_Layer(labels) for labels in stored]
    layers = [
        _Layer(
            align(name, labels, grid, by_index=by_index), frozenset(() if by_index else values_outside(labels, grid))
        )
        for labels in stored
    ]
    _refuse_elsewhere(name, layers, own)
    return layers


def _refuse_elsewhere(name: object, layers: list[_Layer], own: Grid | None) -> None:
    if any(layer.cut_off for layer in layers) and not any(layer.labels.array.any() for layer in layers):
        raise misfit(name, own, layers[0].labels.grid, "lies outside the scan", "Check that the two belong together.")


def _merged(name: object, layers: list[LabelMap]) -> LabelMap:
    """One array from several. A value that an earlier layer uses too moves to the first free one."""
    own_values = [sorted({*label_values(layer), *layer.names}) for layer in layers]
    spare = max((value for values in own_values for value in values), default=0)
    array = np.zeros(layers[0].grid.shape, np.min_scalar_type(spare + sum(map(len, own_values))))
    names: dict[int, str] = {}
    used = set()
    for layer, values in zip(layers, own_values, strict=True):
        for value in values:
            inside = layer.array == value
            if below := int(array[inside].max(initial=0)):
                raise InputError(
                    f"{name} has segments that overlap, such as {_title(names, below)} and "
                    f"{_title(layer.names, value)}, and here each voxel can have one label. "
                    "Export the ones you need as a label map."
                )
            new = (spare := spare + 1) if value in used else value
            used.add(new)
            array[inside] = new
            if value in layer.names:
                names[new] = layer.names[value]
    return LabelMap(array, layers[0].grid, names)


def _title(names: Mapping[int, str], value: int) -> str:
    return f'"{names[value]}"' if value in names else f"label {value}"


def with_255_as_1(labels: LabelMap) -> LabelMap:
    """For comparing masks from different programs, some of which write their one label as 255."""
    if labels.array.max(initial=0) != 255 or only_label(labels) != 255:
        return labels
    names = {1: labels.names[255]} if 255 in labels.names else {}
    return LabelMap((labels.array > 0).view(np.uint8), labels.grid, names)
