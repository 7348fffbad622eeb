"""The order in which a person should look at the cases: those without a result, then the doubtful ones."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from statistics import median

from cavum.cohort.folder import CASES
from cavum.cohort.record import Record
from cavum.cohort.task import Task
from cavum.report.cohort.index import Entry

_FEWEST = 12
_OUTLIER_DEVIATIONS = 5
_MAD_TO_DEVIATION = 1.4826


def review(cases: Iterable[tuple[Task, Record]]) -> tuple[list[Entry], dict[str, int]]:
    """The entries in order, and the doubts that most cases share, with their counts.

    A shared doubt describes the cohort, such as its field of view. It is said once and singles nobody out.
    """
    entries, uncertainty = [], {}
    for task, record in cases:
        found = record.findings
        folder = f"{CASES}/{task.folder}"
        doubts = tuple(dict.fromkeys(found.doubts))
        shown = tuple(name for name in record.files if "/" not in name)
        entries.append(Entry(task.case, folder, found.status, found.message, found.figures, doubts, shown))
        uncertainty[folder] = found.uncertainty
    measured = [entry for entry in entries if entry.status == "ok"]
    counts = Counter(doubt for entry in measured for doubt in entry.doubts)
    shared = {doubt: count for doubt, count in counts.items() if count >= max(_FEWEST, len(measured) / 2)}
    usual = _usual_ranges(measured)
    entries = [
        replace(entry, doubts=(*_outlying(entry, usual), *(doubt for doubt in entry.doubts if doubt not in shared)))
        for entry in entries
    ]
    rank = {"failed": 0, "unsuitable": 1, "ok": 2}
    entries.sort(key=lambda entry: (rank[entry.status], -len(entry.doubts), -uncertainty[entry.folder]))
    return entries, shared


def _usual_ranges(entries: list[Entry]) -> dict[str, tuple[float, float]]:
    """Each figure's median, and how far from it a value is an outlier: five deviations, estimated from the MAD."""
    values = defaultdict(list)
    for entry in entries:
        for name, value in entry.figures.items():
            if not isinstance(value, str):
                values[name].append(value)
    ranges = {}
    for name, found in values.items():
        middle = median(found)
        spread = _MAD_TO_DEVIATION * median(abs(value - middle) for value in found)
        if len(found) >= _FEWEST and spread:
            ranges[name] = middle, _OUTLIER_DEVIATIONS * spread
    return ranges


def _outlying(entry: Entry, usual: dict[str, tuple[float, float]]) -> list[str]:
    return [
        f"{name} is far from the cohort's median of {usual[name][0]:.1f}."
        for name, value in entry.figures.items()
        if name in usual and not isinstance(value, str) and abs(value - usual[name][0]) > usual[name][1]
    ]
