"""Recording that a reader repainted the appendix. The measurements themselves are those of any other mask."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from cavum.appendix.result import AppendixResult, Corrections
from cavum.volume.changes import MaskChange


def as_corrected(
    measured: AppendixResult, change: MaskChange, points_mm: ArrayLike, traced: AppendixResult | None
) -> AppendixResult:
    """`measured` is of the repainted mask, and `traced` of the points alone, if there were enough of them."""
    points = np.reshape(points_mm, (-1, 3)).tolist()
    if traced is None or traced.status == "not_found":
        notes = ["No trace lies under the strokes, so only what was painted is measured."]
    else:
        # One stroke does not settle the doubts about a trace.
        notes = [f"Before the correction: {text}" for text in traced.warnings if text not in measured.warnings]
    return replace(
        measured,
        warnings=(*measured.warnings, *notes),
        settings={**measured.settings, "method": "corrected", "points_mm": points or None},
        corrections=Corrections(change, traced.width_mm if traced else None),
    )
