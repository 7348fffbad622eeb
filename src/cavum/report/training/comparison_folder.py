"""Writing a comparison's views. `result.json` goes last, so an interrupted run does not look finished."""

import math
from dataclasses import asdict
from pathlib import Path

from cavum import __version__
from cavum.io.output import remove, write_json, write_text
from cavum.io.rows import write_csv
from cavum.metrics.summary import Spread
from cavum.report.canvas import pictures_of, write_pictures
from cavum.report.page import render
from cavum.report.training import comparison_overlays as overlays
from cavum.report.training.comparison_figures import boxes, curves
from cavum.report.training.comparison_tables import TITLES, tables
from cavum.training.comparison import Comparison, Entry, PairedTest

FORMAT_VERSION = 1
_OPTIONAL_TABLES = "labels", "tests", "detection"


def write_folder(result: Comparison, folder: Path) -> None:
    sheets = tables(result)
    pictures = pictures_of(result, (boxes, curves))
    page = render(
        "comparison.html",
        result=result,
        patients=len({case.group for case in result.cases}),
        sheets=sheets,
        pictures=pictures,
        examples=[(example, overlays.tiles(example, result)) for example in result.examples],
        colours=(overlays.TRUTH_COLOUR, overlays.PREDICTED_COLOUR),
    )
    for name in ("result.json", *(f"tables/{name}.csv" for name in _OPTIONAL_TABLES)):
        remove(folder / name)
    write_pictures(pictures, folder / "figures")
    for name, sheet in sheets.items():
        write_csv(folder / f"tables/{name}.csv", sheet.saved())
    fold_of = result.fold_of
    write_csv(
        folder / "folds.csv", ({"case": c.name, "patient": c.group, "fold": fold_of[c.name]} for c in result.cases)
    )
    write_csv(
        folder / "scores.csv",
        ({"recipe": e.name, "fold": fold_of[s.case], **s.row()} for e in result.entries for s in e.scores),
    )
    write_text(folder / "report.html", page)
    write_json(folder / "result.json", _document(result))


def _document(result: Comparison) -> dict[str, object]:
    """It names no case, so the warnings, which do, are in the report alone."""
    settings = {"folds": result.fold_count, "seed": result.seed, "minutes": result.minutes}
    return {
        "format_version": FORMAT_VERSION,
        "software": {"name": "cavum", "version": __version__},
        "settings": settings | asdict(result.scoring),
        "cases": len(result.cases),
        "warnings": [f"report.html lists {len(result.warnings)} warnings about cases."] if result.warnings else [],
        "recipes": {entry.name: _entry(entry, result) for entry in result.entries},
        "tests": [_test(test) for test in result.tests],
    }


def _entry(entry: Entry, result: Comparison) -> dict[str, object]:
    summary, fold_dice = entry.summary, result.fold_dice(entry)
    return {
        **{metric: asdict(entry.over_cases(metric)) for metric in TITLES},
        **{status: summary.counts[status] for status in ("compared", "missed", "spurious")},
        "fold_dice": {"values": fold_dice, **asdict(Spread.of(fold_dice))},
        "detection": summary.detection and summary.detection.row(),
        "train_seconds": [fold.train_seconds for fold in entry.folds],
        "scan_seconds": [seconds for fold in entry.folds for seconds in fold.scan_seconds],
    }


def _test(test: PairedTest) -> dict[str, object]:
    found = test.difference
    numbers = {"difference": found.mean, "low": found.limits[0], "high": found.limits[1], "p": found.p}
    known = {name: None if math.isnan(value) else value for name, value in (numbers | {"p_holm": test.p_holm}).items()}
    return {"metric": test.metric, "first": test.first, "second": test.second, "patients": found.pairs, **known}
