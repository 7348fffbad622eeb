"""Sorting a heap of files into series that can each become one volume."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from cavum.errors import InputError
from cavum.io.dicom.elements import DamagedError, damaged, integer, number, parsing, text
from cavum.io.dicom.headers import Frame, Header, frames_of, is_dicom, read_header
from cavum.io.dicom.phases import split_phases
from cavum.io.folders import File
from cavum.io.limits import check_voxels
from cavum.io.stacking import Stack

_NOT_SCANS = {
    "SEG": "a segmentation",
    "RTSTRUCT": "a structure set",
    "RTDOSE": "a dose map",
    "SR": "a report",
}


@dataclass(frozen=True, eq=False)
class Series:
    """Frames that form one volume, ordered along their normal, unless `unusable` says what they are instead.

    `id` is the series number, with .1, .2 and so on where several share one. `parts` counts the volumes that the
    DICOM series was split into. `chosen_because` is set if other series could have been used and none was asked for.
    """

    header: Header
    frames: list[Frame]
    unusable: str | None = None
    id: str = ""
    parts: int = 1
    chosen_because: str | None = None

    @property
    def uid(self) -> str:
        return self.header.code("SeriesInstanceUID")

    @property
    def modality(self) -> str | None:
        return self.header.code("Modality") or None

    def text(self, *keywords: str) -> str:
        return " ".join(text(self.header.dataset, keyword) for keyword in keywords).strip()

    @property
    def description(self) -> str:
        """The series description, unless someone typed the patient's name or id into it."""
        description = self.text("SeriesDescription")
        private = {word for word in _words(self.text("PatientName", "PatientID")) if len(word) > 1}
        return "" if private & _words(description) else description

    @property
    def title(self) -> str:
        return f"series {self.id} ({self.description})" if self.description else f"series {self.id}"

    @property
    def warnings(self) -> tuple[str, ...]:
        found = []
        if self.chosen_because:
            found.append(f"Of several scans, {self.title} was used: {self.chosen_because}. --series chooses.")
        if self.parts > 1:
            held = f"The DICOM series holds {self.parts} phases or geometries"
            found.append(f"{held}, of which {self.id} is one. --series chooses.")
        if any(frame.header.code("LossyImageCompression") == "01" for frame in self.frames):
            found.append("The slices were compressed with loss, which changes their texture and finest detail.")
        return (*found, *self.stack.warnings)

    @cached_property
    def stack(self) -> Stack:
        first = self.frames[0]
        positions = np.array([frame.position_mm for frame in self.frames])
        thickness = np.array([frame.thickness_mm for frame in self.frames])
        return Stack(self.header.shape, (first.pixel_mm[0], first.pixel_mm[1]), first.direction, positions, thickness)


@dataclass(frozen=True)
class Contents:
    """`broken` holds the files that may be slices but cannot be read, each with its series' UID if it got that far."""

    series: list[Series]
    broken: dict[File, str]

    def check_readable(self, path: Path, series: Series) -> None:
        """Raise if the series is too large, or if a broken file belongs to it or is named like the files that do."""
        check_voxels(f"{path}, {series.title},", series.stack.grid.shape)
        patterns = {_name_pattern(frame.header.file) for frame in series.frames} if self.broken else set()
        for file, uid in self.broken.items():
            if series.uid.startswith(uid) if uid else _name_pattern(file) in patterns:
                raise InputError(f"{damaged(file)} Or remove it, and the series is read with a gap.")


def find_series(files: Iterable[File]) -> Contents:
    groups: dict[tuple[str, ...], list[tuple[Header, list[Frame]]]] = defaultdict(list)
    broken = {}
    for file in files:
        try:
            with parsing(file), file.open() as stream:
                if not is_dicom(stream):
                    if len(stream.read(132)) < 132 and _could_be_slice(file):
                        broken[file] = ""
                    continue
                header = read_header(file, stream)
                frames = frames_of(header) if header.pixels_at is not None else []
        except DamagedError:
            broken[file] = ""
            continue
        if header.lacks_its_pixels:
            broken[file] = header.code("SeriesInstanceUID")
        elif header.code("Modality") or frames:
            key = ("StudyDate", "StudyInstanceUID", "SeriesInstanceUID", "SeriesNumber", "PatientID", "PatientName")
            groups[tuple(map(header.code, key))].append((header, frames))
    return Contents(_numbered([part for key in sorted(groups) for part in _parts(groups[key])]), broken)


def _words(phrase: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", phrase.lower()))


def _name_pattern(file: File) -> tuple[object, str]:
    return file.path.parent, re.sub(r"[\d.]*\d", "0", file.path.name)


def _could_be_slice(file: File) -> bool:
    return bool(re.fullmatch(r"|\.dcm|\.dicom|\.ima|\.\d+", file.path.suffix.lower()))


def _parts(files: list[tuple[Header, list[Frame]]]) -> list[Series]:
    """One DICOM series as its volumes, followed by whatever else it holds."""
    alike: list[list[Frame]] = []
    others: dict[str, list[Frame]] = defaultdict(list)
    for frame in _without_copies(frame for _, frames in files for frame in frames):
        if reason := _why_no_slice(frame):
            others[reason].append(frame)
        elif group := next((group for group in reversed(alike) if _are_parallel(group[0], frame)), None):
            group.append(frame)
        else:
            alike.append([frame])
    volumes = [phase for group in alike for phase in split_phases(group)]
    for frames in volumes[:]:
        if len(frames) < 3 and "Secondary Capture" in frames[0].header.sop_class.name:
            others["a secondary capture"] += frames
        elif len(frames) == 1 and len(volumes) + len(others) > 1:
            others["single images"] += frames
        else:
            continue
        volumes.remove(frames)
    parts = [Series(frames[0].header, frames, parts=len(volumes)) for frames in volumes]
    parts += [Series(frames[0].header, frames, reason) for reason, frames in others.items()]
    return parts or [Series(files[0][0], [], _NOT_SCANS.get(files[0][0].code("Modality"), "not an image"))]


def _without_copies(frames: Iterable[Frame]) -> list[Frame]:
    unique: dict[tuple[object, ...], Frame] = {}
    for frame in frames:
        instance = frame.header.code("SOPInstanceUID") or frame.header.file
        unique.setdefault((instance, frame.index, frame.position_mm, frame.phase), frame)
    return list(unique.values())


def _why_no_slice(frame: Frame) -> str | None:
    header = frame.header
    if reason := _NOT_SCANS.get(header.code("Modality")):
        return reason
    if "LOCALIZER" in header.code("ImageType"):
        return "a scout view"
    if (integer(header.dataset, "SamplesPerPixel") or 1) > 1 or "PALETTE" in header.code("PhotometricInterpretation"):
        return "colour pictures"
    if not frame.is_placed:
        return "a secondary capture" if "Secondary Capture" in header.sop_class.name else "images without a position"
    return None


def _are_parallel(first: Frame, second: Frame) -> bool:
    pairs = zip(first.orientation + first.pixel_mm, second.orientation + second.pixel_mm, strict=True)
    return first.header.shape == second.header.shape and all(abs(a - b) < 1e-3 for a, b in pairs)


def _numbered(found: list[Series]) -> list[Series]:
    numbers = [int(number(series.header.dataset, "SeriesNumber", 0)) for series in found]
    totals, seen = Counter(numbers), Counter[int]()
    numbered = []
    for value, series in sorted(zip(numbers, found, strict=True), key=lambda pair: pair[0]):
        seen[value] += 1
        numbered.append(replace(series, id=f"{value}.{seen[value]}" if totals[value] > 1 else str(value)))
    return numbered
