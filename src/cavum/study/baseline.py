"""Table 1: the clinical columns and CT signs by outcome, overall and in each cohort, and from cohort to cohort."""

from dataclasses import dataclass

import numpy as np

from cavum.stats.table_one import Comparison, compare_categories, compare_numbers
from cavum.study.dataset import Dataset
from cavum.study.protocol import Protocol


@dataclass(frozen=True)
class Baseline:
    name: str
    groups: tuple[str, ...]
    sizes: tuple[int, ...]
    rows: tuple[Comparison, ...]


@dataclass(frozen=True)
class Baselines:
    by_outcome: Baseline
    within_cohorts: tuple[Baseline, ...]
    by_cohort: Baseline | None


def baselines(dataset: Dataset, protocol: Protocol) -> Baselines | None:
    """None without clinical columns or CT signs. Values are as recorded, not imputed."""
    cases, outcome = dataset.cases, dataset.rows.outcome
    predictors = [cases.predictors[name] for group in ("clinical", "ct") for name in cases.names(group)]
    if not predictors:
        return None

    def table(name: str, groups: dict[str, np.ndarray]) -> Baseline:
        rows = []
        for predictor in predictors:
            values = [cases[predictor.name][mask] for mask in groups.values()]
            if predictor.levels:
                rows.append(compare_categories(predictor.name, predictor.levels, values))
            else:
                rows.append(compare_numbers(predictor.name, values, protocol.normality, protocol.t_test == "student"))
        return Baseline(name, tuple(groups), tuple(int(mask.sum()) for mask in groups.values()), tuple(rows))

    def by_outcome(name: str, among: np.ndarray | bool) -> Baseline:
        return table(name, {outcome.non_event: among & (cases.y == 0), outcome.event: among & (cases.y == 1)})

    cohorts = {name: dataset.rows.cohorts == name for name in dataset.cohort_names}
    if len(cohorts) == 1:
        return Baselines(by_outcome("all", True), (), None)
    within = tuple(by_outcome(name, mask) for name, mask in cohorts.items())
    return Baselines(by_outcome("all", True), within, table("cohorts", cohorts))
