"""`cavum appendix`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from cavum.api._export import export, export_slicer, exported_names, remove_exports, source_for
from cavum.api._features import CaseFeatures, FeatureTable
from cavum.appendix.box import checked_corners
from cavum.appendix.clicks import check_points
from cavum.appendix.features import PAPER_SETTINGS, REGIONS
from cavum.appendix.labels import appendix_label
from cavum.appendix.measure import measure
from cavum.appendix.outline import NotFound, Outline
from cavum.appendix.request import Request
from cavum.appendix.result import AppendixResult
from cavum.appendix.risk import RiskPlan
from cavum.appendix.signs import checked_signs
from cavum.appendix.trace import trace
from cavum.errors import SettingsError
from cavum.io.hounsfield import require_hounsfield
from cavum.io.masks import read_segments
from cavum.io.output import refuse_file, refuse_overwrite, remove, write_json, write_text
from cavum.io.rows import write_csv
from cavum.io.scans import ScanOptions, read_scan
from cavum.io.volumes import write_image
from cavum.radiomics.parameter_file import SettingsSource, read_settings
from cavum.simulate.appendix import SIMULATED
from cavum.stats.risk_model import RiskModel, read_risk_model
from cavum.volume import LabelMap, Scan

if TYPE_CHECKING:
    from cavum.io.dicom.source import Source
    from cavum.segment.model import Model

_FILES = ("result.json", "report.html", "appendix.nii.gz", *(f"features_{region}.csv" for region in REGIONS))
_TRUSTED_DICE = 0.8


def appendix(
    scan: str | Path | Scan,
    output: str | Path | None = None,
    *,
    points: ArrayLike | None = None,
    mask: str | Path | LabelMap | None = None,
    model: str | Path | Model | None = None,
    label: int | str | None = None,
    align_by_index: bool = False,
    box: Sequence[float] | None = None,
    signs: Mapping[str, bool | str] | None = None,
    region: str | None = None,
    params: SettingsSource = None,
    risk: str | Path | RiskModel | None = None,
    values: Mapping[str, object] | None = None,
    mucinous: bool = False,
    unenhanced: bool = False,
    simulated: bool = False,
    case: str = "scan",
    dicom: bool = False,
    slicer: bool = False,
    options: ScanOptions | None = None,
) -> AppendixResult:
    """Measure the appendix from `points` (LPS mm, base first), a `mask` or a `model`, and write to the folder `output`.

    With a mask or a model, one point may mark the base. `box` is x, y and z of two corners. The features of the box and
    the fluid are extracted with their papers' settings; `region` (box, fluid or appendix) and `params` add to or
    change that. `risk` is a `model.json`, and `values` are the patient's for it. `case` names the feature tables' row.
    `dicom` also writes the result as SEG and SR, and `slicer` the mask as a 3D Slicer segmentation.
    """
    clicks = _clicks(points, mask, model, label)
    if params is not None and region is None:
        raise SettingsError(f"--params needs --region, to say what it applies to: {', '.join(REGIONS)}.")
    own = read_settings(params) if params is not None else PAPER_SETTINGS.get(region or "") or read_settings()
    fitted = risk if risk is None or isinstance(risk, RiskModel) else read_risk_model(risk)
    request = Request(
        box_mm=None if box is None else checked_corners(box),
        features=PAPER_SETTINGS | ({region: own} if region else {}),
        signs=checked_signs(signs or {}),
        values={name: "" if value is None else str(value).strip() for name, value in (values or {}).items()},
        risk=RiskPlan.of(fitted, "The risk model" if fitted is risk else str(risk), region) if fitted else None,
        mucinous=mucinous,
        unenhanced=unenhanced,
    )
    if output is not None:
        _check_folder(Path(output), [scan, mask, risk])
    source = source_for(scan, output, options, "appendix") if dicom else None
    wanted = None if label is None else str(label)
    network = None if model is None else load_model(model, wanted)

    image = read_scan(scan, options, job="appendix")
    require_hounsfield(image)
    if simulated:
        image = replace(image, source=f"{SIMULATED} {image.source}")
    settings: dict[str, Any] = {"method": "points", "points_mm": None, "model": None, "unenhanced": unenhanced}
    if clicks is not None:
        clicks = check_points(image, clicks)
        settings["points_mm"] = clicks.tolist()
    if network:
        settings |= {"method": "model", "model": {"name": network[0].card.name, "version": network[0].card.version}}
        outline = _outline_of_model(image, *network, clicks)
    elif mask is not None:
        settings["method"] = "mask"
        outline = _outline_of_mask(image, mask, wanted, clicks, align_by_index, options or ScanOptions())
    else:
        outline = trace(image, np.asarray(clicks))
    result = measure(image, outline, request, settings)
    if output is not None:
        write_views(result, image, Path(output), case, source=source, slicer=slicer)
    return result


def _clicks(points: Any, mask: object, model: object, label: object) -> Any:
    count = 0 if points is None else len(points)
    if mask is not None and model is not None:
        raise SettingsError("Both a mask and a model were given. Choose one.")
    if mask is None and model is None:
        if count < 2:
            raise SettingsError(
                "Say where the appendix is: --point twice or more (the base first, the tip last), --mask or --model."
            )
        if label is not None:
            raise SettingsError("--label picks a label of a mask or a model. Leave it out with points.")
    elif count > 1:
        raise SettingsError("With a mask or a model, give at most one point: the base.")
    return points if count else None


def load_model(source: str | Path | Model, wanted: str | None) -> tuple[Model, int]:
    from cavum.segment.model import Model

    model = Model.load(source)
    name = f"The model {model.card.name}"
    value = appendix_label(name, dict(enumerate(model.card.outputs["labels"], start=1)), wanted)
    if value is None:
        raise SettingsError(f"{name} has no label for the appendix. Train one on masks of the appendix.")
    return model, value


def _outline_of_model(scan: Scan, model: Model, value: int, base: np.ndarray | None) -> Outline | NotFound:
    from cavum.appendix.from_mask import outline_of_mask
    from cavum.segment.predict import predict

    labels = predict(scan, model).labels("labels", scan.grid)
    outline = outline_of_mask(scan, LabelMap((labels.array == value).view(np.uint8), scan.grid), base)
    dice = model.card.training.get("validation_dice", {}).get(labels.names[value])
    if isinstance(outline, NotFound) or (dice or 0) >= _TRUSTED_DICE:
        return outline
    record = "was never validated" if dice is None else f"reached a Dice of only {dice:.2f} in its validation"
    return replace(outline, warnings=(f"The model {record}, so its outline may be far off.", *outline.warnings))


def _outline_of_mask(
    scan: Scan,
    mask: str | Path | LabelMap,
    wanted: str | None,
    base: np.ndarray | None,
    by_index: bool,
    options: ScanOptions,
) -> Outline | NotFound:
    from cavum.appendix.from_mask import outline_of_mask

    segments = read_segments(mask, scan, by_index=by_index, transform=options.transform)
    # In a file of several layers, a value may come twice.
    distinct = len({segment.value for segment in segments}) == len(segments)
    numbered = {segment.value if distinct else n: segment for n, segment in enumerate(segments, start=1)}
    source = "The mask" if isinstance(mask, LabelMap) else str(mask)
    value = appendix_label(source, {n: segment.name for n, segment in numbered.items()}, wanted)
    if value is None:
        return NotFound("No voxel is labelled as appendix.")
    return outline_of_mask(scan, numbered[value].mask, base)


def _check_folder(folder: Path, inputs: list[object]) -> None:
    refuse_overwrite([folder / name for name in (*_FILES, *exported_names("appendix"))], inputs)
    refuse_file(folder)


def write_views(
    result: AppendixResult, scan: Scan, folder: Path, case: str, *, source: Source | None = None, slicer: bool = False
) -> None:
    from cavum.report.appendix.document import appendix_report

    page = appendix_report(result)
    for name in _FILES:  # Nothing of an earlier patient may stay beside this one's results.
        remove(folder / name)
    remove_exports(folder, "appendix")
    mask = result.images.mask if result.images else LabelMap(np.zeros(scan.grid.shape, np.uint8), scan.grid)
    write_image(mask, folder / "appendix.nii.gz")
    columns = {name: "" if value is None else str(value) for name, value in result.columns().items()}
    for region, features in result.features.items():
        table = FeatureTable((CaseFeatures(case, (features.measurement,), columns),), features.settings)
        write_csv(folder / f"features_{region}.csv", table.rows())
    write_text(folder / "report.html", page)
    if slicer:
        export_slicer({"appendix": replace(mask, names={1: "appendix"})}, folder)
    if source is not None:
        export(result, source, folder)
    write_json(folder / "result.json", result.to_json())
