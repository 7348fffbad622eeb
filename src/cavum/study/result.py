"""All that a study found. The report, the tables, the figures and `result.json` are views of it."""

from dataclasses import dataclass

from cavum.stats.inference import Finding
from cavum.stats.nomogram import Nomogram
from cavum.stats.risk_model import RiskModel
from cavum.study.baseline import Baselines
from cavum.study.dataset import Dataset
from cavum.study.effects import EffectRow
from cavum.study.evaluation import CohortResult
from cavum.study.models import Fit
from cavum.study.nested import Nested
from cavum.study.protocol import Protocol
from cavum.study.rad_score import RadiomicsFit
from cavum.study.roles import Roles
from cavum.study.signature import Signature


@dataclass(frozen=True)
class ModelResult:
    name: str
    label: str
    fit: Fit
    threshold: float | None
    auc_train: float
    """Optimistic: the model was chosen and fitted on these cases."""
    auc_test: float | None
    nested: Nested
    effects: tuple[EffectRow, ...]
    against_training: dict[str, Finding]
    """By cohort, the unpaired DeLong test of the training AUC against that cohort's."""

    @property
    def auc_cv(self) -> float:
        return self.nested.auc

    @property
    def features(self) -> list[str]:
        """The table's columns that the model reads."""
        return [term.name for term in self.fit.formula.inputs()]


@dataclass(frozen=True)
class StudyResult:
    protocol: Protocol
    roles: Roles
    dataset: Dataset
    missing: dict[str, int]
    """Missing values in each predictor, over all rows that take part."""
    models: dict[str, ModelResult]
    contest: dict[str, float]
    cohorts: dict[str, CohortResult]
    baselines: Baselines | None
    signature: Signature | None
    model: RiskModel
    """The final model, as in `model.json`."""
    nomogram: Nomogram | None
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """Steps that were skipped, and parts of the files that were passed over."""

    @property
    def radiomics(self) -> RadiomicsFit | None:
        return next((model.fit for model in self.models.values() if isinstance(model.fit, RadiomicsFit)), None)
