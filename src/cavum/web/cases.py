"""The scans in the workspace: their records, and the few that are open in memory."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from cavum import api
from cavum.api.review.appendix import AppendixReview, patient_inputs
from cavum.api.review.base import Review, Reviewed
from cavum.api.review.edits import Edits
from cavum.errors import SettingsError
from cavum.io.folders import files_in
from cavum.io.masks import read_mask
from cavum.io.output import remove, write_json
from cavum.io.scans import ScanOptions, read_scan
from cavum.io.volumes import write_image
from cavum.stats.risk_model import RiskModel, read_risk_model
from cavum.volume import LabelMap, Scan
from cavum.volume.images import bounding_box
from cavum.web.jobs import JOBS
from cavum.web.refusals import Conflict
from cavum.web.shelf import Record, Shelf
from cavum.web.workspace import Workspace

JobName = Literal["sinus", "appendix"]
_KEPT_OPEN = 2


class Case(Record):
    """`revision` counts the saved edits. `outline` is the revision whose file holds the mask under the strokes."""

    job: JobName | None = None
    series: str | None = None
    simulated: bool = False
    revision: int = 0
    edits: Edits = Edits()
    outline: int | None = None
    has_mask: bool = False
    corrected: bool = False


@dataclass
class OpenCase:
    case: Case
    review: Review[Any]
    reviewed: Reviewed[Any]
    is_written: bool = False

    @property
    def result(self) -> Any:
        if self.reviewed.result is None:
            raise SettingsError("There is no result yet. Click the base and the tip of the appendix.")
        return self.reviewed.result


class Cases(Shelf[Case]):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "cases", "case", Case)
        self.stages: dict[str, str] = {}
        """What is being done to each case that a request is waiting for."""
        self._open: dict[str, OpenCase] = {}
        self._last_read: tuple[str, str | None, Scan] | None = None
        self._memory = threading.Lock()

    def create(self, upload: Path, case: Case) -> str:
        """Nothing is kept of an upload that holds no scan."""
        with self.workspace.attempt(upload):
            write_json(upload / "series.json", api.info(_scan_in(upload)).to_json())
            return self.add(upload, case)

    def inventory(self, id: str) -> dict[str, Any]:
        return json.loads((self.folder(id) / "series.json").read_bytes())

    def scan(self, id: str, series: str | None) -> Scan:
        with self.held(id):
            last = self._last_read
            if last is None or last[:2] != (id, series):
                with self._stage(id, "Reading the scan"):
                    scan = read_scan(_scan_in(self.folder(id)), ScanOptions(series=series))
                last = self._last_read = id, series, scan
            return last[2]

    def start(self, id: str, job: JobName, series: str) -> None:
        """Earlier edits are dropped only if the job or the series is another, and the new one can be run."""
        with self.held(id) as old:
            if (old.job, old.series) != (job, series):
                kept = old.model_dump(include={"title", "created", "simulated"})
                opened = self._load(id, Case(**kept, job=job, series=series, revision=old.revision))
                self._commit(id, opened, opened.case.edits, opened.reviewed)
                self._keep(id, opened)

    @contextmanager
    def opened(self, id: str) -> Iterator[OpenCase]:
        with self.held(id) as case:
            opened = self._open.get(id) or self._load(id, case)
            # After an upgrade, the result may be another than the list remembers.
            if (summary := JOBS[opened.review.job].summary(opened.reviewed.result)) != case.summary:
                self.save(id, case := case.model_copy(update={"summary": summary}))
            opened.case = case
            self._keep(id, opened)
            yield opened

    def edit(self, id: str, revision: int, edits: Edits) -> None:
        """Edits that are refused change nothing."""
        with self.opened(id) as opened:
            case = opened.case
            if revision != case.revision:
                raise Conflict("This case was changed in another window. Reload the page to see that.")
            stays = case.outline is not None and edits.strokes and edits.points_mm == case.edits.points_mm
            self._commit(id, opened, edits, opened.review.apply(edits, opened.reviewed.outline if stays else None))

    def set_risk_model(self, id: str, model: RiskModel) -> None:
        """The case keeps a copy, so that it outlives the study. Values that were for another model are dropped."""
        with self.opened(id) as opened:
            if not isinstance(opened.review, AppendixReview):
                raise SettingsError("A risk model applies to the appendix only.")
            patient_inputs(model)
            self.edit(id, opened.case.revision, replace(opened.case.edits, values=None))
            write_json(self.folder(id) / "model.json", model.to_json())
            opened.review.risk = model

    @contextmanager
    def output(self, id: str) -> Iterator[Path]:
        """The folder of the report and the other files, which are written when they are first asked for."""
        with self.opened(id) as opened:
            folder = self.folder(id) / "output"
            if not opened.is_written:
                self.workspace.delete(folder)
                opened.review.write(opened.result, folder)
                opened.is_written = True
            yield folder

    def write_dicom(self, id: str, folder: Path) -> None:
        with self.opened(id) as opened:
            options = ScanOptions(series=opened.case.series)
            api.export(opened.result, _scan_in(self.folder(id)), folder, options=options)

    def delete(self, id: str) -> None:
        super().delete(id)
        with self._memory:
            self._open.pop(id, None)
            self._last_read = None

    def _load(self, id: str, case: Case) -> OpenCase:
        if case.job is None:
            raise SettingsError("Choose a series, and whether it shows the sinuses or the appendix.")
        folder, job, scan = self.folder(id), JOBS[case.job], self.scan(id, case.series)
        risk = read_risk_model(folder / "model.json") if (folder / "model.json").exists() else None
        with self._stage(id, job.STAGE):
            review = job.open_review(scan, case=id, simulated=case.simulated, risk=risk)
            outline = None
            if case.outline is not None:
                outline = replace(read_mask(folder / _outline_name(case.outline), scan), names=job.LABELS)
            return OpenCase(case, review, review.apply(case.edits, outline))

    def _commit(self, id: str, opened: OpenCase, edits: Edits, reviewed: Reviewed[Any]) -> None:
        """The record is renamed into place last, so an interruption leaves the revision before."""
        folder, case = self.folder(id), opened.case
        revision, outline = case.revision + 1, case.outline if edits.strokes else None
        if edits.strokes and (outline is None or reviewed.outline is not opened.reviewed.outline):
            outline = revision
            write_image(_cropped(reviewed.outline), folder / _outline_name(outline))
        changed = {
            "revision": revision,
            "edits": edits,
            "outline": outline,
            "summary": JOBS[str(case.job)].summary(reviewed.result),
            "has_mask": bool(reviewed.mask.array.any()),
            "corrected": bool(reviewed.document and reviewed.document["corrections"]),
        }
        self.workspace.delete(folder / "output")
        opened.is_written = False
        self.save(id, case := case.model_copy(update=changed))
        opened.case, opened.reviewed = case, reviewed
        for path in folder.glob(_outline_name("*")):
            if path.name != _outline_name(outline):
                remove(path)

    def _keep(self, id: str, opened: OpenCase) -> None:
        with self._memory:
            self._open.pop(id, None)
            self._open = dict([*self._open.items(), (id, opened)][-_KEPT_OPEN:])

    @contextmanager
    def _stage(self, id: str, stage: str) -> Iterator[None]:
        self.stages[id] = stage
        try:
            yield
        finally:
            del self.stages[id]


def _scan_in(folder: Path) -> Path:
    """A lone file stands for itself, as a zip or a NIfTI file must."""
    with files_in(folder / "source") as files:
        return files[0].path if len(files) == 1 else folder / "source"


def _outline_name(revision: object) -> str:
    return f"outline-{revision}.nii.gz"


def _cropped(mask: LabelMap) -> LabelMap:
    return mask.crop(bounding_box(mask.array, margin=1) or (slice(0, 2),) * 3)
