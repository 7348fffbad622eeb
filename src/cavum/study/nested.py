"""Nested cross-validation: every step, from imputation to the choice of lambda, is redone without the fold."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from cavum.io.threads import usable_cores
from cavum.stats.folds import stratified_folds
from cavum.stats.roc import auc
from cavum.study.cases import Cases
from cavum.study.models import fit_models
from cavum.study.protocol import Protocol

_MAX_THREADS = 4  # The compiled solvers run in parallel; the Python between them does not.


@dataclass(frozen=True)
class Nested:
    """One model's results."""

    fold_aucs: tuple[float, ...]
    """Of the folds that hold both outcomes."""
    folds: int
    repeats: int
    frequency: dict[str, float]
    """The share of the folds in which each term was selected, the commonest first."""
    log_odds: np.ndarray
    """Of each training case when it was held out, in the first repeat."""

    @property
    def auc(self) -> float:
        """The mean over the folds. Pooling their scores instead would mix differently scaled models."""
        return float(np.mean(self.fold_aucs))

    @property
    def sd(self) -> float:
        return float(np.std(self.fold_aucs, ddof=1)) if len(self.fold_aucs) > 1 else float("nan")


def cross_validate(training: Cases, protocol: Protocol, threads: int | None = None) -> dict[str, Nested]:
    """The user's folds are run once; drawn ones `cv_repeats` times. The result does not depend on `threads`."""
    random = np.random.default_rng([protocol.seed, 1])
    if training.folds is None:
        draw = (training.y, training.patients, protocol.cv_folds, random)
        repeats = [stratified_folds(*draw) for _ in range(protocol.cv_repeats)]
    else:
        repeats = [training.folds]
    held_out = [folds == fold for folds in repeats for fold in np.unique(folds)]
    count = len(held_out) // len(repeats)

    def without(rows: np.ndarray, seed: int) -> dict[str, tuple[np.ndarray, list[str]]]:
        fits, unseen = fit_models(training.take(~rows), protocol, seed).fits, training.take(rows)
        return {
            name: (fit.formula.log_odds(unseen), [term.name for term in fit.formula.terms])
            for name, fit in fits.items()
        }

    with ThreadPoolExecutor(threads or min(usable_cores(), _MAX_THREADS)) as pool:
        results = list(pool.map(without, held_out, random.integers(2**32, size=len(held_out)).tolist()))
    nested = {}
    for name in results[0]:
        scores = [result[name][0] for result in results]
        areas = [auc(training.y[rows], score) for rows, score in zip(held_out, scores, strict=True)]
        chosen = Counter(term for result in results for term in result[name][1])
        log_odds = np.empty(len(training.y))
        for rows, score in zip(held_out[:count], scores, strict=False):
            log_odds[rows] = score
        frequency = {term: times / len(results) for term, times in chosen.most_common()}
        nested[name] = Nested(tuple(a for a in areas if not np.isnan(a)), count, len(repeats), frequency, log_odds)
    return nested
