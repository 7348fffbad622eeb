"""How cohorts and outcomes are named, the same in every figure, table and sentence."""

from cavum.study.evaluation import OUT_OF_FOLD
from cavum.study.result import StudyResult
from cavum.study.rows import TEST, TRAIN


def cohort_title(name: str) -> str:
    return {TRAIN: "Training", TEST: "Test", OUT_OF_FOLD: "Out-of-fold"}.get(name, name[0].upper() + name[1:])


def judged_title(name: str) -> str:
    """Above a measure of performance."""
    return cohort_title(name) + (" (optimistic)" if name == TRAIN else "")


def outcome_titles(study: StudyResult) -> tuple[str, str]:
    """The non-event and the event. A short code such as 1 means little without its column's name."""
    model = study.model
    if len(model.event) > 4:
        return model.non_event, model.event
    return f"{model.outcome} = {model.non_event}", f"{model.outcome} = {model.event}"
