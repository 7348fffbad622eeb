"""One scan under two names."""

from collections.abc import Iterator, Sequence

from cavum.training.faults.fault import Fault
from cavum.training.faults.fingerprint import copies
from cavum.training.faults.survey import Survey


def duplicates(surveys: Sequence[Survey]) -> Iterator[Fault]:
    """Across a split they flatter the scores, and so stop training. On one side they only count twice."""
    for pair in copies([survey.fingerprint for survey in surveys]):
        first, second = (surveys[index].case for index in pair)
        leaks = first.split != second.split
        problem = "These are the same scan, or one is cut from the other."
        if leaks:
            problem += f" One is used for {first.split} and one for {second.split}, which would flatter the scores."
        remedy = "Leave one out with the split exclude, or give both the same patient and split."
        if leaks or first.group != second.group:
            yield Fault("duplicate", (first.name, second.name), leaks, problem, remedy)
