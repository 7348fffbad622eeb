from pathlib import Path
from typing import Annotated

import typer

from cavum import api
from cavum.cli.datasets import LabelledSlices, PerSlice, Tolerance, shown_warnings
from cavum.cli.scan_options import TransformOption

_SHOWN = {"dice": "Dice", "surface_dice": "surface Dice", "hd95_mm": "HD95", "assd_mm": "ASSD"}


def evaluate(
    predicted: Annotated[Path, typer.Argument(help="A mask, or a folder of masks.")],
    truth: Annotated[Path, typer.Argument(help="The true mask, a folder of them, or with --split a data set.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The CSV file to write.")],
    align_by_index: Annotated[
        bool, typer.Option("--align-by-index", help="Pair voxels by index, on the prediction's geometry.")
    ] = False,
    transform: TransformOption = None,
    tolerance: Tolerance = 1.0,
    labelled_slices: LabelledSlices = False,
    per_slice: PerSlice = False,
    boxes: Annotated[bool, typer.Option("--boxes", help="Also score detection, by boxes on axial slices.")] = False,
    iou: Annotated[float, typer.Option(help="The intersection over union from which a box counts as found.")] = 0.5,
    split: Annotated[str | None, typer.Option(help="The data set's cases: test, train,validation, all.")] = None,
    recipe: Annotated[str | None, typer.Option(help="With --split: the recipe whose corrections apply.")] = None,
) -> None:
    """Score masks against the truth: Dice, Jaccard, precision, recall, surface distances and surface Dice."""
    from cavum.metrics.summary import Summary

    with shown_warnings():
        scores = api.evaluate(
            predicted,
            truth,
            output,
            align_by_index=align_by_index,
            transform=transform,
            tolerance_mm=tolerance,
            labelled_slices=labelled_slices,
            per_slice=per_slice,
            boxes=boxes,
            iou=iou,
            split=split,
            recipe=recipe,
        )
    whole = Summary([score for score in scores if score.status != "empty"])
    for label, summary in whole.by_label().items():
        means = [
            f"{title} {spread.mean:.3f}" + ("" if spread.sd is None else f" (SD {spread.sd:.3f})") + unit
            for metric, title in _SHOWN.items()
            for spread, unit in [(summary.spread(metric), " mm" * metric.endswith("_mm"))]
            if spread.mean is not None
        ]
        counts = summary.counts
        typer.echo(f"Label {label}: {', '.join(means)}; {counts['missed']} missed, {counts['spurious']} spurious.")
    if detection := whole.detection:
        row = detection.row()
        found = ", ".join(f"{row[f'boxes_{kind}']} {kind}" for kind in ("found", "missed", "spurious"))
        typer.echo(f"Boxes: {found}; F1 {row['box_f1']:.3f}.")
    counts, dice = whole.counts, whole.spread("dice").mean
    typer.echo(
        f"Mean Dice {dice:.3f} over {len(whole.scores)} rows; {counts['missed']} missed, {counts['spurious']} spurious."
    )
    if counts["missed"] or counts["spurious"]:
        typer.echo("Those count as Dice 0. They have no distances, so the mean distances leave them out.")
