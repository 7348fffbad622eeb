"""What a paper shows of its rad-score: the features' weights and correlations, and the score in each cohort."""

from dataclasses import dataclass

import numpy as np

from cavum.stats.correlation import spearman
from cavum.stats.group_tests import mann_whitney
from cavum.stats.inference import Finding
from cavum.study.dataset import Dataset
from cavum.study.models import as_score
from cavum.study.protocol import Protocol
from cavum.study.rad_score import RadiomicsFit
from cavum.study.rows import TRAIN


@dataclass(frozen=True)
class ScoreInCohort:
    cohort: str
    y: np.ndarray
    scores: np.ndarray
    finding: Finding | None


@dataclass(frozen=True)
class Signature:
    """Entries are in the order of the radiomics formula's terms."""

    weights_per_sd: np.ndarray
    spearman: np.ndarray
    lowest_icc: np.ndarray | None
    """Over the repeated readings."""
    cohorts: tuple[ScoreInCohort, ...]


def signature(fit: RadiomicsFit, dataset: Dataset, protocol: Protocol) -> Signature | None:
    """None if the LASSO selected nothing."""
    if fit.lasso is None or not fit.formula.terms:
        return None
    training = dataset.cohort(TRAIN)
    score = as_score("radiomics", fit.formula, training, protocol.rad_score == "probability")
    cohorts = []
    for name in dataset.cohort_names:
        cases = dataset.cohort(name)
        scores = score.value(cases)
        finding = mann_whitney(scores[cases.y == 0], scores[cases.y == 1]) if np.ptp(cases.y) else None
        cohorts.append(ScoreInCohort(name, cases.y, scores, finding))
    positions = [training.index[term.name] for term in fit.formula.terms]
    iccs = [table[0, positions] for table in fit.agreement.values()]
    rho = spearman(np.column_stack([term.value(training) for term in fit.formula.terms]))[0]
    return Signature(fit.lasso.coef_[fit.lasso.selected_], rho, np.min(iccs, axis=0) if iccs else None, tuple(cohorts))
