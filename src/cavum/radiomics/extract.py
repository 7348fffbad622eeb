"""Measuring several regions of one scan, each in one or more readings."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import numpy as np

from cavum.errors import CavumError, SettingsError
from cavum.io.options import Transform
from cavum.io.threads import usable_cores
from cavum.radiomics import catalogue
from cavum.radiomics.canvas import Canvas, box_shape, enclosing
from cavum.radiomics.filters import derived_images
from cavum.radiomics.measure import Measurer
from cavum.radiomics.prepare import Prepared, prepare
from cavum.radiomics.readings import AS_DRAWN, PERTURBATIONS, perturbed
from cavum.radiomics.regions import Choice, Labels, Region, choose_regions
from cavum.radiomics.settings import Settings
from cavum.radiomics.workers import Workers
from cavum.volume import LabelMap, Scan

T = TypeVar("T")
Observer = Callable[[Choice, Prepared], None]
_THREADS_ABOVE_VOXELS = 8_000  # Below, kernels are so short that threads mostly wait for the GIL.
_GROUP = 16  # Regions that are held in memory at once.


@dataclass(frozen=True)
class Measurement:
    """The features of one label in one reading, or the `error` that says why there are none.

    `name` is the segment's, where the mask's file gives one. `voxels` were measured, after any resampling and
    re-segmentation.
    """

    label: int | str | None
    name: str | None = None
    reading: str = AS_DRAWN
    features: Mapping[str, float] = field(default_factory=dict)
    voxels: int | None = None
    warnings: tuple[str, ...] = ()
    error: CavumError | None = None

    @property
    def region(self) -> str | None:
        return self.name or (f"label {self.label}" if isinstance(self.label, int) else self.label)


def extract(
    scan: Scan,
    mask: str | os.PathLike[str] | LabelMap,
    settings: Settings,
    labels: Labels = "all",
    *,
    perturbations: Sequence[str] = (),
    threads: int | None = None,
    by_index: bool = False,
    transform: Transform | None = None,
    flat: bool = False,
    observe: Observer | None = None,
) -> list[Measurement]:
    """One measurement per label and reading. A region that cannot be measured does not stop the others.

    `flat` says that the scan was stored with two dimensions. `observe` is shown each region once it is prepared.
    """
    check_request(perturbations, threads)
    canvas = Canvas(scan.array, scan.grid, flat)
    results = []
    workers = Workers(threads or usable_cores())
    choices = choose_regions(mask, scan, settings, labels, workers, by_index, transform)
    if settings.normalize:
        canvas = canvas.normalised(settings)
    wanted = [(choice, reading) for choice in choices for reading in dict.fromkeys((AS_DRAWN, *perturbations))]
    # Regions with a canvas of their own have nothing to share.
    size = 1 if settings.spacing_mm or settings.pre_crop else _GROUP
    for start in range(0, len(wanted), size):
        batch = wanted[start : start + size]
        ready = [_attempt(_measurer, canvas, choice, reading, settings, observe) for choice, reading in batch]
        found: dict[Measurer, dict[str, float] | CavumError] = {}
        for group in _neighbours([one for one in ready if isinstance(one, Measurer)]):
            found |= zip(group, _measure(group, settings, workers), strict=True)
        for (choice, reading), one in zip(batch, ready, strict=True):
            outcome = found[one] if isinstance(one, Measurer) else one
            result = partial(Measurement, choice.label, choice.name, reading)
            if isinstance(one, Measurer) and isinstance(outcome, dict):
                results.append(result(outcome, len(one.layout.voxels), (*scan.warnings, *one.warnings)))
            elif isinstance(outcome, CavumError):
                results.append(result(warnings=scan.warnings, error=outcome))
    return results


def check_request(perturbations: Sequence[str], threads: int | None) -> None:
    if unknown := [name for name in perturbations if name not in (AS_DRAWN, *PERTURBATIONS)]:
        raise SettingsError(f"'{unknown[0]}' is not a known reading. Choose among {', '.join(PERTURBATIONS)}.")
    if threads is not None and not 1 <= threads <= 1024:
        raise SettingsError(f"{threads} threads were asked for. Give a number from 1 to 1024.")


def _attempt(function: Callable[..., T], *arguments: object) -> T | CavumError:
    try:
        return function(*arguments)
    except CavumError as error:
        return error


def _measurer(canvas: Canvas, choice: Choice, reading: str, settings: Settings, observe: Observer | None) -> Measurer:
    if not isinstance(choice.region, Region):
        raise choice.region
    prepared = prepare(canvas, perturbed(choice.region, reading), settings)
    if observe:
        observe(choice, prepared)
    return Measurer(prepared, settings)


def _neighbours(measurers: list[Measurer]) -> list[list[Measurer]]:
    """Groups to be filtered as one block. A region joins a group unless that would mostly filter the gap between."""
    groups: list[list[Measurer]] = []
    for measurer in measurers:
        for group in groups:
            boxes = [one.box for one in (*group, measurer)]
            if math.prod(box_shape(enclosing(boxes))) <= 3 * sum(math.prod(box_shape(box)) for box in boxes):
                group.append(measurer)
                break
        else:
            groups.append([measurer])
    return groups


def _measure(group: list[Measurer], settings: Settings, workers: Workers) -> list[dict[str, float] | CavumError]:
    canvas, box = group[0].prepared.canvas, enclosing(one.box for one in group)
    worthwhile = max(len(one.layout.voxels) for one in group) > _THREADS_ABOVE_VOXELS
    Outcomes = list[dict[str, float] | CavumError]

    def warn(text: str) -> None:
        for one in group:
            one.warnings.append(text)

    def of_image(prefix: str, compute: Callable[[], np.ndarray], own: Settings) -> Outcomes:
        image = compute()
        each = [partial(_attempt, one.image, prefix, image, box, own, workers) for one in group]
        return workers.gather(each, worthwhile)

    tasks: list[Callable[[], Outcomes]] = []
    if settings.features.keys() - catalogue.SHAPE_CLASSES:
        for kind, own in settings.by_image_type.items():
            images = derived_images(kind, canvas, box, own, workers, warn)
            tasks += [partial(of_image, prefix, compute, own) for prefix, compute in images.items()]
    *images_done, shapes = workers.gather([*tasks, lambda: [_attempt(one.shape) for one in group]], worthwhile)
    merged: Outcomes = []
    for parts in zip(shapes, *images_done, strict=True):
        features: dict[str, float] = {}
        for part in parts:
            features |= part if isinstance(part, dict) else {}
        merged.append(next((part for part in parts if isinstance(part, CavumError)), features))
    return merged
