"""What the reviews of both jobs share: the scan, and the strokes on its mask."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from cavum.api.review.edits import Edits
from cavum.io.hounsfield import require_hounsfield
from cavum.io.scans import ScanOptions, read_scan
from cavum.volume import LabelMap, Scan
from cavum.volume.brush import Stroke, painted

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Reviewed(Generic[Result]):
    """`mask` is `outline` with the strokes on it; both lie on the scan's grid. `document` is `result.json`."""

    result: Result | None
    document: dict[str, Any] | None
    outline: LabelMap
    mask: LabelMap


class Review(ABC, Generic[Result]):
    """Keeps what is slow to find, so that each further edit is quick. One thread may use it at a time."""

    job: ClassVar[str]

    def __init__(self, scan: str | Path | Scan, options: ScanOptions | None = None) -> None:
        self.scan = read_scan(scan, options, job=self.job)
        require_hounsfield(self.scan)
        self._last: tuple[LabelMap, tuple[Stroke, ...], LabelMap] | None = None

    @abstractmethod
    def apply(self, edits: Edits, outline: LabelMap | None = None) -> Reviewed[Result]:
        """The result with the edits. The strokes go on `outline`, or else on the automatic one.

        Pass the outline that they were drawn on, and a later model or tracer leaves the corrected mask as it was.
        """

    @abstractmethod
    def write(self, result: Result, folder: str | Path) -> None:
        """The same files as the job's command writes."""

    def _painted(self, outline: LabelMap, strokes: tuple[Stroke, ...]) -> LabelMap:
        mask, new = outline, strokes
        if self._last and self._last[0] is outline and strokes[: len(self._last[1])] == self._last[1]:
            mask, new = self._last[2], strokes[len(self._last[1]) :]
        mask = painted(mask, new, self.scan) if new else mask
        self._last = outline, strokes, mask
        return mask


def outline_warnings(outline: LabelMap, automatic: LabelMap) -> tuple[str, ...]:
    if outline is automatic or np.array_equal(outline.array, automatic.array):
        return ()
    return (
        "The mask was corrected on another automatic outline than Cavum finds now, and is kept as it was left. "
        "All that differs from the present one counts as corrected.",
    )
