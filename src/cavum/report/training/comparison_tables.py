"""The tables of a comparison."""

import math
from functools import partial
from statistics import median

from cavum.metrics.summary import Spread, Summary
from cavum.report.numbers import number
from cavum.report.sheet import Row, Sheet, Shown, shown_p
from cavum.training.comparison import Comparison

TITLES = {
    "dice": "Dice",
    "jaccard": "Jaccard",
    "voe": "VOE",
    "precision": "Precision",
    "recall": "Recall",
    "surface_dice": "Surface Dice",
    "assd_mm": "ASSD (mm)",
    "hd95_mm": "HD95 (mm)",
}
_BY_LABEL = "dice", "surface_dice", "assd_mm", "hd95_mm"
_SDS = tuple(f"{title} SD" for title in (*TITLES.values(), "Mean"))


def tables(result: Comparison) -> dict[str, Sheet]:
    sheets = {make.__name__[1:]: make(result) for make in (_scores, _labels, _folds, _tests, _detection, _time)}
    return {name: sheet for name, sheet in sheets.items() if sheet.rows}


def _cells(title: str, spread: Spread) -> Row:
    """Shown as one cell, and saved as two."""
    if spread.mean is None:
        return {title: Shown(math.nan)}
    written = partial(number, decimals=2 if "(mm)" in title else 3)
    if spread.sd is None:
        return {title: Shown(spread.mean, written=written)}
    both = f"{written(spread.mean)} \N{PLUS-MINUS SIGN}\N{NO-BREAK SPACE}{written(spread.sd)}"
    return {title: Shown(spread.mean, written=lambda _: both), f"{title} SD": Shown(spread.sd)}


def _shown(value: float | None) -> Shown:
    return Shown(math.nan if value is None else value)


def _counts(summary: Summary) -> Row:
    counts = summary.counts
    return {"Compared": counts["compared"], "Missed": counts["missed"], "Spurious": counts["spurious"]}


def _scores(result: Comparison) -> Sheet:
    rows: list[Row] = []
    for entry in result.entries:
        cells = (_cells(title, entry.over_cases(metric)) for metric, title in TITLES.items())
        counts = _counts(entry.summary)
        del counts["Compared"]
        rows.append({"Recipe": entry.name, **{key: cell for one in cells for key, cell in one.items()}, **counts})
    note = (
        f"A case's {'labels and slices' if result.scoring.per_slice else 'labels'} are averaged first. A structure "
        "that was missed, or found where there is none (spurious), has Dice 0 and no distances, so a recipe that "
        "misses the hard ones can have the better ASSD and HD95. "
        f"Surface Dice has a tolerance of {result.scoring.tolerance_mm:g} mm."
    )
    return Sheet("Mean \N{PLUS-MINUS SIGN} SD over the held-out cases", rows, note, _SDS)


def _labels(result: Comparison) -> Sheet:
    by_label = {entry.name: entry.summary.by_label() for entry in result.entries}
    labels, rows = sorted({label for own in by_label.values() for label in own}), []
    for label in labels:
        for name, own in by_label.items():
            summary = own.get(label, Summary([]))
            row: Row = {"Label": result.label_names.get(label, str(label)), "Recipe": name}
            for metric in _BY_LABEL:
                row |= _cells(TITLES[metric], Spread.of(summary.by_case(metric).values()))
            rows.append(row | _counts(summary))
    return Sheet("By label", rows if len(labels) > 1 else [], files_only=_SDS)


def _folds(result: Comparison) -> Sheet:
    rows: list[Row] = []
    for entry in result.entries:
        dice = result.fold_dice(entry)
        folds: Row = {f"Fold {fold}": Shown(value) for fold, value in enumerate(dice, start=1)}
        rows.append({"Recipe": entry.name, **folds, **_cells("Mean", Spread.of(dice))})
    return Sheet("Dice by fold", rows, "This SD is between the folds' means.", _SDS)


def _tests(result: Comparison) -> Sheet:
    rows: list[Row] = [
        {
            "Metric": TITLES.get(test.metric, "Box F1"),
            "First": test.first,
            "Second": test.second,
            "Patients": test.difference.pairs,
            "Difference": Shown(test.difference.mean, test.difference.limits),
            "p": shown_p(test.difference.p),
            "p (Holm)": shown_p(test.p_holm),
        }
        for test in result.tests
    ]
    note = (
        "First minus second: the mean over patients with a true label, and its 95% limits. Wilcoxon's signed-rank "
        "test, adjusted for each metric over the pairs of recipes. Folds share training cases and each model was "
        "trained once, so the tests leave out how much another training run would differ."
    )
    return Sheet("Paired differences", rows, note)


def _detection(result: Comparison) -> Sheet:
    rows: list[Row] = []
    for entry in result.entries:
        if detection := entry.summary.detection:
            boxes = detection.boxes
            counts = {"Found": boxes.shared, "Missed": detection.missed, "Spurious": detection.spurious}
            shares = {"Precision": boxes.precision, "Recall": boxes.recall, "F1": boxes.dice, "IoU": detection.iou}
            rows.append({"Recipe": entry.name, **counts, **{name: _shown(share) for name, share in shares.items()}})
    note = (
        f"A box is found from an intersection over union (IoU) of {result.scoring.iou:g}. The truth has no outlines, "
        "so the other tables compare filled boxes."
    )
    return Sheet("Boxes on axial slices", rows, note)


def _time(result: Comparison) -> Sheet:
    rows: list[Row] = [
        {
            "Recipe": entry.name,
            "Steps": round(median(len(fold.losses) for fold in entry.folds)),
            "Training (min)": Shown(
                median(f.train_seconds for f in entry.folds) / 60, written=partial(number, decimals=1)
            ),
            "Segmenting (s)": Shown(
                median(s for fold in entry.folds for s in fold.scan_seconds), written=partial(number, decimals=2)
            ),
        }
        for entry in result.entries
    ]
    note = "Medians, per fold and per scan, by the clock. Reading, preparing and writing files are not counted."
    return Sheet("Time", rows, note)
