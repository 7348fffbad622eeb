"""Choosing terms for a logistic model: a univariable screen, and stepwise AIC as R's `stepAIC(direction = "both")`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from cavum.stats.logistic import maximise
from cavum.stats.zscore import standardised_columns


@dataclass(frozen=True)
class Step:
    change: str
    """'- term' or '+ term'; empty for the starting model."""
    terms: tuple[str, ...]
    deviance: float
    aic: float


class Candidates:
    """Terms that may enter a model, each with its columns of the design. A factor enters and leaves whole."""

    def __init__(self, terms: Mapping[str, np.ndarray], y: np.ndarray) -> None:
        self._y = np.ascontiguousarray(y, dtype=float)
        self._columns = standardised_columns(np.column_stack([np.empty((len(y), 0)), *terms.values()]))[0]
        self._rows, start = {}, 1
        for name, block in terms.items():
            self._rows[name] = list(range(start, start + block.shape[1]))
            start += block.shape[1]
        self._no_offset = np.zeros(len(y))

    def parameters(self, terms: Sequence[str]) -> int:
        """The intercept is not counted."""
        return sum(len(self._rows[name]) for name in terms)

    def univariable_p(self) -> dict[str, float]:
        """The likelihood-ratio test of each term alone. Unlike Wald's, it works for factors and under separation."""
        null, beta = self._fit((), np.zeros(len(self._columns)))
        return {
            name: float(chdtrc(len(rows), max(null - self._fit((name,), beta)[0], 0)))
            for name, rows in self._rows.items()
        }

    def independent(self, terms: Sequence[str]) -> list[str]:
        """From left to right, the terms that do not repeat what earlier ones hold."""
        kept: list[str] = []
        for name in terms:
            if self._full_rank([*kept, name]):
                kept.append(name)
        return kept

    def stepwise(self, start: Sequence[str], scope: Sequence[str], max_parameters: int | None = None) -> list[Step]:
        """Make the one change that lowers the AIC most, until none does. `start` must be independent."""
        value, beta = self._fit(start, np.zeros(len(self._columns)))
        steps = [self._step("", tuple(start), value)]
        while True:
            terms = steps[-1].terms
            moves = {f"- {name}": tuple(term for term in terms if term != name) for name in terms}
            for name in scope:
                fits = max_parameters is None or self.parameters([*terms, name]) <= max_parameters
                if name not in terms and fits and self._full_rank([*terms, name]):
                    moves[f"+ {name}"] = (*terms, name)
            best, best_beta = steps[-1], beta
            for change, changed in moves.items():
                value, trial_beta = self._fit(changed, beta)
                if (step := self._step(change, changed, value)).aic < best.aic - 1e-7:
                    best, best_beta = step, trial_beta
            if best is steps[-1]:
                return steps
            steps.append(best)
            beta = best_beta

    def _step(self, change: str, terms: tuple[str, ...], value: float) -> Step:
        return Step(change, terms, value, value + 2 * (1 + self.parameters(terms)))

    def _active(self, terms: Sequence[str]) -> np.ndarray:
        return np.array([0, *(row for name in terms for row in self._rows[name])], dtype=np.int64)

    def _full_rank(self, terms: Sequence[str]) -> bool:
        columns = self._columns[self._active(terms)]
        return bool(np.linalg.eigvalsh(columns @ columns.T)[0] > 1e-9 * len(self._y))

    def _fit(self, terms: Sequence[str], near: np.ndarray) -> tuple[float, np.ndarray]:
        active = self._active(terms)
        start = near[active]
        value, _ = maximise(self._columns, active, self._y, self._no_offset, start)
        beta = np.zeros(len(near))
        beta[active] = start
        return value, beta
