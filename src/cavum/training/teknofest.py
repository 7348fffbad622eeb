"""TEKNOFEST-2022's abdominal emergencies: a DICOM folder per case, and a workbook of boxes. Appendicitis is read."""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from unicodedata import normalize

from cavum.errors import InputError
from cavum.io.tables import MAX_BYTES
from cavum.io.tables_cells import listing
from cavum.training.case import Case
from cavum.training.slice_boxes import SliceBox

_WORKBOOK = re.compile(r"(bilgi|information|data|training set-extra.*)\.xlsx", re.IGNORECASE)
_HEADERS = (
    ("case number", "image id", "type", "class", "data"),
    ("olgu numarası", "kesit numarası", "tip", "sınıf", "veri"),  # noqa: RUF001
)
_APPENDICITIS = {("bounding box", "compatible with acute appendicitis"), ("bb", "akut apandisit ile uyumlu")}
_BOX = re.compile(r"(\d+),(\d+)-(\d+),(\d+)")
_PARTS = {"TRAIININGDATA": "training", "TRAININGDATA": "training", "COMPETITIONDATA": "competition"}
_FOLDER_NAMES = {"training": r"train|itim", "competition": r"compet|test|^yar"}
_LEAST_SHARE = 0.9


@dataclass(frozen=True, eq=False)
class _Sheet:
    """`slices` and `boxes` are by the case's folder, such as 20001 or 10238/Seri4."""

    workbook: Path
    part: str
    slices: dict[str, set[str]]
    boxes: dict[str, dict[SliceBox, None]]


def teknofest_cases(folder: Path) -> list[Case]:
    """From the whole download, or from the folder of one part with the workbook above it. Empty for any other folder.

    The parts use the same numbers for different patients, so a case is named like `training-20001`. One without a box
    of appendicitis is a negative.
    """
    workbooks = _workbooks(folder, "*", "*/*") or _workbooks(folder.resolve().parent, "*")
    sheets = [sheet for workbook in workbooks for sheet in _sheets(workbook)]
    if not sheets:
        return []
    numbers = {case.partition("/")[0] for sheet in sheets for case in sheet.slices}
    homes = {p.parent for depth in range(4) for p in folder.glob("*/" * depth + "[0-9]*/") if p.name in numbers}
    found: dict[_Sheet, dict[str, Path]] = defaultdict(dict)
    for home in sorted(homes):
        for sheet in _sheets_of(home, sheets):
            for case in (case for case in sheet.slices if (home / case).is_dir()):
                if (first := found[sheet].setdefault(case, home / case)) != home / case:
                    raise InputError(f"{first} and {home / case} are the same case. Remove one.")
    if not found:
        raise InputError(f"{folder} holds no slice that {listing(workbooks)} lists. Unpack the scans there.")
    for sheet, folders in found.items():
        if absent := sorted(sheet.slices.keys() - folders.keys()):
            message = f"{len(absent)} cases of the {sheet.part} part have no folder, and are left out"
            warnings.warn(f"{message}: {listing(absent, 3)}.", stacklevel=2)
    return [_case(sheet, case, path) for sheet, folders in found.items() for case, path in folders.items()]


def _case(sheet: _Sheet, case: str, folder: Path) -> Case:
    number, *series = case.split("/")
    patient = f"{sheet.part}-{number}" if sheet.part in _FOLDER_NAMES else number
    name, boxes = "-".join([sheet.part, number, *series]), tuple(sheet.boxes.get(case, ()))
    return Case(name, folder, sheet.workbook, "train", True, patient, ((1, "appendicitis"),), boxes)


def _workbooks(folder: Path, *patterns: str) -> list[Path]:
    return sorted(path for pattern in patterns for path in folder.glob(pattern) if _WORKBOOK.fullmatch(path.name))


def _sheets_of(home: Path, sheets: list[_Sheet]) -> list[_Sheet]:
    """The sheets whose slices lie in a folder of cases. Its name decides only where both parts' slices do."""
    fitting = []
    for sheet in sheets:
        present = [case for case in sheet.slices if (home / case).is_dir()]
        shares = [len(sheet.slices[c] & {p.stem for p in (home / c).iterdir()}) / len(sheet.slices[c]) for c in present]
        if shares and sum(shares) / len(shares) >= _LEAST_SHARE:
            fitting.append(sheet)
    if {sheet.part for sheet in fitting} >= _FOLDER_NAMES.keys():
        name = home.resolve().name
        fitting = [s for s in fitting if re.search(_FOLDER_NAMES.get(s.part, "$^"), name, re.IGNORECASE)]
        if len({sheet.part for sheet in fitting}) != 1:
            raise InputError(f"The cases in {home} fit both sheets. Rename the folder to training or to competition.")
    if not fitting:
        warnings.warn(f"{home} is left out: no sheet lists the slices that it holds.", stacklevel=2)
    return list({sheet.part: sheet for sheet in fitting}.values())  # Bilgi.xlsx and Information.xlsx are one table.


def _sheets(workbook: Path) -> Iterator[_Sheet]:
    for title, rows in _cells(workbook).items():
        lowered = ([cell.lower() for cell in row] for row in rows[:20])
        header = next(
            (
                (n, [row.index(c) for c in names])
                for n, row in enumerate(lowered)
                for names in _HEADERS
                if {*names} <= {*row}
            ),
            None,
        )
        if header is None:
            continue
        part = _PARTS.get(title.strip().upper()) or re.sub(r"\W+", "-", f"{workbook.stem} {title}".lower()).strip("-")
        sheet = _Sheet(workbook, part, defaultdict(set), defaultdict(dict))
        for line, row in enumerate(rows[header[0] + 1 :], start=header[0] + 2):
            case, file, kind, finding, corners = (row[n] if n < len(row) else "" for n in header[1])
            where = f"{workbook}, sheet {title}, row {line}"
            if case or file:
                path = PurePosixPath(case.replace("\\", "/"))
                if not (case and file) or path.is_absolute() or ".." in path.parts:
                    raise InputError(f"{where} names no case folder or no slice. Complete or delete it.")
                sheet.slices[str(path)].add(file)
                if (kind.lower(), finding.lower()) in _APPENDICITIS:
                    sheet.boxes[str(path)][_box(where, file, corners)] = None
        yield sheet


def _cells(workbook: Path) -> dict[str, list[list[str]]]:
    from cavum.io.tables_workbook import read_sheets

    return {title: [list(map(_plain, row)) for row in rows] for title, rows in read_sheets(workbook, MAX_BYTES).items()}


def _plain(text: str) -> str:
    return " ".join(normalize("NFKC", text).split()).removesuffix(".0")


def _box(where: str, file: str, corners: str) -> SliceBox:
    if not (match := _BOX.fullmatch("".join(corners.split()))):
        raise InputError(f"{where} has the box {corners!r}. Write it as x1,y1-x2,y2.")
    x1, y1, x2, y2 = map(int, match.groups())
    return SliceBox(file, (min(y1, y2), min(x1, x2)), (max(y1, y2), max(x1, x2)))
