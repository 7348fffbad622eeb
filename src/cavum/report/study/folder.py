"""Writing a study's folder. `result.json` and the report go last, so an interrupted run does not look finished."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from cavum.io.output import refuse_file, refuse_overwrite, write_json, write_text
from cavum.io.rows import write_csv
from cavum.io.tables_workbook import write_workbook
from cavum.report.canvas import Picture, pictures_of, write_pictures
from cavum.report.page import render
from cavum.report.sheet import Sheet
from cavum.report.study import figure_nomogram, figures_performance, figures_radiomics, figures_terms
from cavum.report.study.document import result_document
from cavum.report.study.methods import methods
from cavum.report.study.tables_data import GROUP_TITLES, data_tables
from cavum.report.study.tables_models import model_tables
from cavum.report.study.tables_performance import performance_tables
from cavum.report.study.wording import outcome_titles
from cavum.stats.risk_model import formula_to_json
from cavum.study.result import StudyResult

_FIGURES = (
    figure_nomogram.nomogram,
    figures_performance.roc,
    figures_performance.nested_auc,
    figures_performance.precision_recall,
    figures_performance.confusion,
    figures_performance.calibration,
    figures_performance.decision_curve,
    figures_radiomics.lasso_cv,
    figures_radiomics.lasso_path,
    figures_radiomics.spearman,
    figures_radiomics.waterfall,
    figures_radiomics.rad_score_boxes,
    figures_terms.odds_ratios,
    figures_terms.selection_frequency,
)
_TOP_FILES = "result.json", "report.html", "model.json", "protocol.yaml", "tables.xlsx"


def check_folder(folder: Path, inputs: Iterable[object]) -> None:
    """Refuse, before any work, a folder that is a file or in which an input would be overwritten."""
    refuse_file(folder)
    refuse_overwrite([*(folder / name for name in _TOP_FILES), *folder.glob("tables/*.csv")], inputs)


def write_folder(study: StudyResult, folder: Path) -> None:
    parts = data_tables, performance_tables, model_tables
    sheets = {name: sheet for part in parts for name, sheet in part(study) if sheet.rows}
    pictures = pictures_of(study, _FIGURES)
    page = _page(study, sheets, pictures)
    saved = {name: sheet.saved() for name, sheet in sheets.items()}
    _remove_earlier_run(folder)
    write_pictures(pictures, folder / "figures")
    for name, rows in saved.items():
        write_csv(folder / f"tables/{name}.csv", rows)
    write_workbook(folder / "tables.xlsx", saved)
    write_text(folder / "protocol.yaml", study.protocol.to_yaml())
    write_json(folder / "model.json", study.model.to_json())
    write_text(folder / "report.html", page)
    files = [f"figures/{name}.{kind}" for name in pictures for kind in ("svg", "png")]
    write_json(folder / "result.json", result_document(study, files + [f"tables/{name}.csv" for name in saved]))


def _page(study: StudyResult, sheets: dict[str, Sheet], pictures: dict[str, Picture]) -> str:
    return render(
        "study.html",
        study=study,
        sheets=sheets,
        pictures=pictures,
        event=outcome_titles(study)[1],
        groups=GROUP_TITLES,
        methods=methods(study),
        calculator={
            "formula": formula_to_json(study.model.corrected_formula),
            "nomogram": study.nomogram and asdict(study.nomogram),
        },
    )


def _remove_earlier_run(folder: Path) -> None:
    """Only what that run listed as its own: a figure of an older model must not pass for this one's."""
    earlier = []
    with suppress(OSError, ValueError, KeyError, TypeError):
        listed = json.loads((folder / "result.json").read_text(encoding="utf-8"))["files"]
        earlier = [name for name in listed if re.fullmatch(r"(figures|tables)/\w+\.(svg|png|csv)", name)]
    for name in (*_TOP_FILES, *earlier):
        with suppress(OSError):  # If it cannot be removed it cannot be written either, and that is reported.
            (folder / name).unlink()
