"""The steps of feature selection as scikit-learn estimators. They fit its `Pipeline`, and do not need it."""

from dataclasses import dataclass, fields
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from cavum.errors import SettingsError, UnsuitableError
from cavum.stats.correlation import uncorrelated_features
from cavum.stats.folds import stratified_folds
from cavum.stats.icc import Form, icc
from cavum.stats.lasso import Measure, cross_validate_lasso
from cavum.stats.mrmr import Relevance, mrmr
from cavum.stats.zscore import standardised_columns

FEWEST_REREAD = 3
"""Cases that a repeated reading must cover for its ICC to count."""


@dataclass(eq=False)
class _Estimator:
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **parameters: Any) -> Self:
        if unknown := parameters.keys() - self.get_params().keys():
            raise SettingsError(f"{type(self).__name__} has no parameter {', '.join(sorted(unknown))}.")
        vars(self).update(parameters)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags, TransformerTags  # Only scikit-learn calls this.

        if hasattr(self, "predict"):
            classifier = ClassifierTags(multi_class=False)
            return Tags("classifier", TargetTags(required=True), TransformerTags(), classifier)
        return Tags(None, TargetTags(required=False), TransformerTags())

    def _matrix(self, x: ArrayLike, fitting: bool = False) -> np.ndarray:
        matrix = np.asarray(x, dtype=float)
        if matrix.ndim != 2 or not np.isfinite(matrix).all():
            raise UnsuitableError(f"{type(self).__name__} needs a matrix of finite numbers. Impute missing values.")
        if fitting:
            self.n_features_in_ = matrix.shape[1]
        elif matrix.shape[1] != self.n_features_in_:
            raise UnsuitableError(f"{self} was fitted on {self.n_features_in_} features, not {matrix.shape[1]}.")
        return matrix

    def _outcome(self, y: ArrayLike) -> np.ndarray:
        self.classes_, outcome = np.unique(np.asarray(y), return_inverse=True)
        if len(self.classes_) != 2:
            raise UnsuitableError(f"{type(self).__name__} needs two outcomes, not {len(self.classes_)}.")
        return outcome.astype(float)

    def fit_transform(self: Any, x: ArrayLike, y: ArrayLike | None = None, **parameters: Any) -> np.ndarray:
        return self.fit(x, y, **parameters).transform(x)


class _Selector(_Estimator):
    selected_: np.ndarray

    def transform(self, x: ArrayLike) -> np.ndarray:
        return self._matrix(x)[:, self.selected_]

    def get_support(self, indices: bool = False) -> np.ndarray:
        return self.selected_ if indices else np.isin(np.arange(self.n_features_in_), self.selected_)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        names = [f"x{index}" for index in range(self.n_features_in_)] if input_features is None else input_features
        return np.asarray(names, dtype=object)[self.selected_]


@dataclass(eq=False)
class ZScore(_Estimator):
    """Subtracts the training mean and divides by the training SD (divisor n - 1, as in R)."""

    def fit(self, x: ArrayLike, y: ArrayLike | None = None) -> Self:
        matrix = self._matrix(x, fitting=True)
        _, self.mean_, sd = standardised_columns(matrix)
        self.scale_ = sd * np.sqrt(len(matrix) / (len(matrix) - 1))
        return self

    def transform(self, x: ArrayLike) -> np.ndarray:
        return (self._matrix(x) - self.mean_) / self.scale_

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        names = [f"x{index}" for index in range(self.n_features_in_)] if input_features is None else input_features
        return np.asarray(names, dtype=object)


@dataclass(eq=False)
class IccFilter(_Selector):
    """Keeps the features whose ICC between the first reading and each repeated one is above `limit`."""

    limit: float = 0.75
    form: Form = "ICC2"

    def fit(self, x: ArrayLike, y: ArrayLike | None = None, *, repeats: ArrayLike) -> Self:
        """`repeats` is cases x repeated readings x features, and NaN where a case was not read again."""
        first = self._matrix(x, fitting=True)
        self.agreement_ = {}
        for reading, again in enumerate(np.asarray(repeats, dtype=float).transpose(1, 0, 2)):
            known = ~np.isnan(again)
            rows = known.any(axis=1)
            if rows.sum() >= FEWEST_REREAD:
                pairs, known = np.stack([first[rows], again[rows]], axis=1), known[rows]
                result = icc(pairs, self.form)
                table = np.stack([result.value, result.low, result.high])
                for gappy in np.flatnonzero(~known.all(axis=0) & (known.sum(axis=0) >= FEWEST_REREAD)):
                    result = icc(pairs[known[:, gappy], :, gappy], self.form)
                    table[:, gappy] = result.value, result.low, result.high
                self.agreement_[reading] = table
        reliable = np.ones(first.shape[1], bool)
        for table in self.agreement_.values():
            reliable &= (table[0] > self.limit) & (table[0] <= 1 + 1e-9)  # The k forms pass 1 for opposed readers.
        self.selected_ = np.flatnonzero(reliable)
        return self


@dataclass(eq=False)
class CorrelationFilter(_Selector):
    """Drops each feature whose Pearson correlation with a kept one on its left is above `limit`."""

    limit: float = 0.9

    def fit(self, x: ArrayLike, y: ArrayLike | None = None) -> Self:
        self.selected_ = uncorrelated_features(self._matrix(x, fitting=True), self.limit)
        return self


@dataclass(eq=False)
class Mrmr(_Selector):
    """Keeps `count` features by minimum redundancy and maximum relevance, in the order chosen."""

    count: int = 50
    relevance: Relevance = "pearson"

    def fit(self, x: ArrayLike, y: ArrayLike) -> Self:
        self.selected_, self.scores_ = mrmr(self._matrix(x, fitting=True), self._outcome(y), self.count, self.relevance)
        return self


@dataclass(eq=False)
class LassoCV(_Selector):
    """A logistic LASSO at the cross-validated lambda.min or lambda.1se. It both selects and classifies."""

    rule: Literal["min", "1se"] = "min"
    cv: int = 10
    measure: Measure = "deviance"
    max_features: int | None = None
    random_state: int = 0

    def fit(self, x: ArrayLike, y: ArrayLike, folds: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """Without `folds`, a number per row, they are drawn by outcome, and each of `groups` stays in one."""
        matrix, outcome = self._matrix(x, fitting=True), self._outcome(y)
        if folds is None:
            patients = np.arange(len(outcome)) if groups is None else np.asarray(groups)
            folds = stratified_folds(outcome, patients, self.cv, np.random.default_rng(self.random_state))
        self.folds_ = np.asarray(folds)
        self.curve_ = cross_validate_lasso(matrix, outcome, self.folds_, self.measure, None, self.max_features)
        self.index_ = {"min": self.curve_.index_min, "1se": self.curve_.index_1se}[self.rule]
        path = self.curve_.path
        self.lambda_, self.intercept_ = float(path.lambdas[self.index_]), float(path.intercepts[self.index_])
        self.coef_ = path.coefficients[self.index_]
        self.selected_ = np.flatnonzero(self.coef_)
        return self

    def decision_function(self, x: ArrayLike) -> np.ndarray:
        return self._matrix(x) @ self.coef_ + self.intercept_

    def predict_proba(self, x: ArrayLike) -> np.ndarray:
        return expit(self.decision_function(x)[:, None] * [-1, 1])

    def predict(self, x: ArrayLike) -> np.ndarray:
        return self.classes_[(self.decision_function(x) > 0).astype(int)]

    def score(self, x: ArrayLike, y: ArrayLike) -> float:
        return float(np.mean(self.predict(x) == np.asarray(y)))
