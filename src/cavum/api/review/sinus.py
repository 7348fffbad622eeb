"""Correcting a sinus result."""

from dataclasses import replace
from pathlib import Path

from cavum.api._sinus import write_views
from cavum.api.review.base import Review, Reviewed, outline_warnings
from cavum.api.review.edits import Edits
from cavum.io.scans import ScanOptions
from cavum.segment.model import Model
from cavum.segment.prepare import prepared
from cavum.sinus.anatomy import find_anatomy
from cavum.sinus.assess import assess_anatomy
from cavum.sinus.correction import with_cavities, with_scores
from cavum.sinus.result import SinusResult
from cavum.volume import LabelMap, Scan


class SinusReview(Review[SinusResult]):
    """Strokes paint with the values of `sinuses.nii.gz`."""

    job = "sinus"

    def __init__(
        self,
        scan: str | Path | Scan,
        options: ScanOptions | None = None,
        *,
        model: str | Path | Model = "sinus",
        simulated: bool = False,
    ) -> None:
        super().__init__(scan, options)
        self._model, self._simulated = Model.load(model), simulated
        self._anatomy = find_anatomy(prepared(self.scan), self._model)
        self.automatic = assess_anatomy(self.scan, self._anatomy, self._model)
        self._measured = self.automatic.sinuses, self.automatic

    def apply(self, edits: Edits, outline: LabelMap | None = None) -> Reviewed[SinusResult]:
        outline = outline or self.automatic.sinuses
        mask = self._painted(outline, edits.strokes)
        if mask is not self._measured[0]:
            self._measured = mask, with_cavities(self.automatic, self._anatomy, self._model, mask)
        measured = self._measured[1]
        warnings = (*outline_warnings(outline, self.automatic.sinuses), *measured.findings.warnings)
        findings = replace(with_scores(measured.findings, edits.scores), simulated=self._simulated, warnings=warnings)
        return Reviewed(replace(measured, findings=findings), findings.document(), outline, mask)

    def write(self, result: SinusResult, folder: str | Path) -> None:
        write_views(result, Path(folder), slicer=True)
