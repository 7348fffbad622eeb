"""Tables of what went into a study: cohorts, columns, and Table 1."""

import math
from collections.abc import Iterator

from cavum.report.numbers import ABSENT, number
from cavum.report.sheet import Row, Sheet, Shown, shown_p
from cavum.report.study.wording import cohort_title, outcome_titles
from cavum.stats.table_one import Comparison, Summary
from cavum.study.baseline import Baseline
from cavum.study.evaluation import OUT_OF_FOLD
from cavum.study.result import StudyResult

GROUP_TITLES = {"clinical": "Clinical", "ct": "CT signs", "radiomics": "Radiomics"}


def data_tables(study: StudyResult) -> Iterator[tuple[str, Sheet]]:
    dataset = study.dataset
    cohorts: list[Row] = [
        {"Cohort": cohort_title(c.name), "Cases": len(c.y), "Events": c.events, "Prevalence": Shown(c.prevalence)}
        for c in study.cohorts.values()
        if c.name != OUT_OF_FOLD
    ]
    yield "cohorts", Sheet("Cohorts", cohorts)
    left_out: list[Row] = [{"Id": i, "Reason": why} for why, ids in dataset.rows.left_out.items() for i in ids]
    yield "left_out", Sheet("Rows left out", left_out)
    yield "shared_ids", Sheet("Ids with several rows", [{"Id": text} for text in dataset.rows.shared_ids])
    columns: list[Row] = [
        {
            "Column": column.name,
            "Group": GROUP_TITLES[column.group],
            "Use": f"held out: {column.held_out}" if column.held_out else "candidate",
            "Categories": "; ".join(column.levels),
            "Missing": study.missing.get(column.name),
        }
        for column in dataset.columns
    ]
    columns += [{"Column": name, "Group": "", "Use": part} for name, part in dataset.bookkeeping.items()]
    yield "columns", Sheet("Columns", columns)
    if not study.baselines:
        return
    outcomes = outcome_titles(study)
    yield "table1", _table_one("Table 1. All cases, by outcome", study.baselines.by_outcome, outcomes)
    for position, baseline in enumerate(study.baselines.within_cohorts):
        name = baseline.name if baseline.name.isalpha() else f"external_{position}"
        yield f"table1_{name}", _table_one(f"{cohort_title(baseline.name)} cohort, by outcome", baseline, outcomes)
    if between := study.baselines.by_cohort:
        yield "table1_cohorts", _table_one("The cohorts compared", between, tuple(map(cohort_title, between.groups)))


def _table_one(title: str, baseline: Baseline, groups: tuple[str, ...]) -> Sheet:
    sizes = zip(("All", *groups), (sum(baseline.sizes), *baseline.sizes), strict=True)
    headers = [f"{group} (n = {size})" for group, size in sizes]
    rows: list[Row] = []
    for row in baseline.rows:
        summaries = dict(zip(headers, (row.overall, *row.groups), strict=True))
        rest: Row = {"Missing": row.overall.missing, "p": shown_p(row.finding.p), "Test": row.finding.test}
        if not row.levels:
            rows.append({"Variable": row.name, "Summary": "mean ± SD" if row.normal else "median [Q1, Q3]"})
            rows[-1] |= {header: _numbers(summary, row) for header, summary in summaries.items()} | rest
        for index, level in enumerate(row.levels):
            rows.append({"Variable": "" if index else row.name, "Summary": level})
            for header, summary in summaries.items():
                rows[-1][header] = f"{summary.counts[index]} ({number(summary.percentages[index], 1)}%)"
            rows[-1] |= {} if index else rest
    return Sheet(title, rows, "Values are as recorded, before imputation. Categories show n (% of the known values).")


def _numbers(summary: Summary, row: Comparison) -> str:
    if not summary.n:
        return ABSENT
    low, _, high = row.overall.quartiles
    decimals = min(max(1 - math.floor(math.log10(high - low or row.overall.sd or 1)), 0), 12)
    decimals = max(decimals, int(high < 1000))
    if row.normal:
        return f"{number(summary.mean, decimals)} ± {number(summary.sd, decimals)}"
    return "{1} [{0}, {2}]".format(*(number(quartile, decimals) for quartile in summary.quartiles))
