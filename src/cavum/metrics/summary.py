"""Scores over many cases. Distances exist only where both masks have the label, so the others are counted."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import cast

from cavum.metrics.detection import Detection
from cavum.metrics.scores import Score


@dataclass(frozen=True)
class Spread:
    """The mean and the sample standard deviation, None where there are too few values."""

    mean: float | None
    sd: float | None

    @classmethod
    def of(cls, values: Iterable[float]) -> "Spread":
        values = list(values)
        return cls(fmean(values) if values else None, stdev(values) if len(values) > 1 else None)


@dataclass(frozen=True)
class Summary:
    scores: Sequence[Score]

    @property
    def counts(self) -> Counter[str]:
        """By status."""
        return Counter(score.status for score in self.scores)

    @property
    def detection(self) -> Detection | None:
        parts = [score.detection for score in self.scores if score.detection]
        return Detection.total(parts) if parts else None

    def values(self, metric: str) -> list[float]:
        """A column of the rows, without its empty cells."""
        return [cast(float, value) for score in self.scores if (value := score.row()[metric]) is not None]

    def spread(self, metric: str) -> Spread:
        return Spread.of(self.values(metric))

    def by_case(self, metric: str) -> dict[str, float]:
        """Each case's mean over its labels, if it has a value."""
        cases: dict[str, list[Score]] = {}
        for score in self.scores:
            cases.setdefault(score.case, []).append(score)
        return {case: fmean(values) for case, scores in cases.items() if (values := Summary(scores).values(metric))}

    def by_label(self) -> dict[int, "Summary"]:
        labels = sorted({score.label for score in self.scores if score.label is not None})
        return {label: Summary([score for score in self.scores if score.label == label]) for label in labels}
