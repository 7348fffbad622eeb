"""The features of one prepared region: its shape, and everything else for one image at a time."""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache

import numpy as np

from cavum.errors import SettingsError, UnsuitableError
from cavum.radiomics import catalogue
from cavum.radiomics.canvas import widened, within
from cavum.radiomics.intensity.firstorder import first_order, histogram
from cavum.radiomics.intensity.ivh import ivh_features
from cavum.radiomics.intensity.peaks import peak_features, sphere_reach
from cavum.radiomics.levels import Layout, discretise, edges_by_count, edges_by_width
from cavum.radiomics.prepare import Prepared, absolute_range
from cavum.radiomics.settings import Settings
from cavum.radiomics.shape.features import shape_features, slice_features
from cavum.radiomics.texture.directions import Directions
from cavum.radiomics.texture.neighbourhood import neighbourhood_features
from cavum.radiomics.texture.zones import edge_distances, zone_features
from cavum.radiomics.workers import Workers
from cavum.volume import Box

Families = Mapping[str, Mapping[str, float]]
_SPLIT_ABOVE_VOXELS = 20_000


class Measurer:
    """Holds what all images of a region share. `box` is the block of each image that it needs."""

    def __init__(self, prepared: Prepared, settings: Settings) -> None:
        self.prepared, self.settings = prepared, settings
        self.region, self.spacing_mm = prepared.measured, prepared.canvas.grid.spacing_mm
        self.box = self.region.box
        if settings.wants("peak"):
            self.box = widened(self.box, sphere_reach(self.spacing_mm), prepared.canvas.grid.shape)
        self.layout = Layout(
            self.region.inside, max(max(own.distances) for own in (settings, *settings.by_image_type.values()))
        )
        self.warnings: list[str] = []

    def shape(self) -> dict[str, float]:
        settings, form = self.settings, self.prepared.form
        found = {}
        if settings.wants("shape") and not self.prepared.canvas.flat:
            found["shape"] = shape_features(form, self.spacing_mm, settings.convention == "ibsi")
        elif settings.wants("shape"):
            self._leave_out("shape", "the image has two dimensions. Ask for shape2D")
        if settings.wants("shape2D") and (axis := self._slice_axis()) is not None:
            found["shape2D"] = slice_features(form, self.spacing_mm, axis, settings.convention == "ibsi")
        return _named("original", found, settings)

    def image(self, prefix: str, image: np.ndarray, box: Box, settings: Settings, workers: Workers) -> dict[str, float]:
        """`image` covers `box`, which holds `self.box`."""
        stored = image[within(self.region.box, box)][self.region.inside]
        low, high = float(stored.min()), float(stored.max())
        if not math.isfinite(high - low):
            raise UnsuitableError(f"The {prefix} image is NaN or infinite within the region. Replace those values.")
        # The range is in the scan's units, so it says nothing about a filtered image.
        bounds = absolute_range(settings) if prefix == "original" else (None, None)
        try:
            edges = _edges(low, high, stored.dtype, bounds[0], settings)
        except SettingsError as error:
            raise SettingsError(f"In the {prefix} image: {error}") from None
        values = stored.astype(np.float64, copy=False)
        levels = discretise(values, edges, self.layout)
        flat_axis = self.prepared.canvas.flat_axis(settings)
        large = len(stored) > _SPLIT_ABOVE_VOXELS

        def zones() -> Families:
            return zone_features(levels, flat_axis, self._depths(flat_axis) if settings.wants("gldzm") else None)

        def peaks() -> Families:
            voxels = np.argwhere(self.region.inside) + [part.start for part in within(self.region.box, self.box)]
            return {"peak": peak_features(image[within(self.box, box)], voxels, self.spacing_mm)}

        voxel_mm3 = math.prod(self.spacing_mm[int(self.prepared.canvas.flat) :].tolist())
        offered: dict[tuple[str, ...], Callable[[], Families | None]] = {
            ("peak",): peaks,
            ("glszm", "gldzm"): zones,
            ("firstorder",): lambda: {
                "firstorder": first_order(values, (low, high), levels.counts, voxel_mm3, settings)
            },
            ("gldm", "ngtdm"): lambda: neighbourhood_features(levels, settings, flat_axis),
            ("histogram",): lambda: {"histogram": histogram(levels.counts)},
            ("ivh",): lambda: {"ivh": ivh_features(stored, bounds, settings)},
        }
        tasks = [task for classes, task in offered.items() if settings.wants(*classes)]
        directions = (
            Directions(levels, settings, self.spacing_mm, flat_axis) if settings.wants("glcm", "glrlm") else None
        )
        if directions:
            tasks += directions.tasks(min(2 * workers.threads, 13) if large and workers.threads > 1 else 1)
        found = {family: own for part in workers.gather(tasks, large) for family, own in (part or {}).items()}
        return _named(prefix, found | (directions.features() if directions else {}), settings)

    def _depths(self, flat_axis: int | None) -> np.ndarray:
        outline = self.prepared.outline
        return edge_distances(outline.inside, flat_axis)[within(self.region.box, outline.box)][self.region.inside]

    def _slice_axis(self) -> int | None:
        """The axis across the region's one slice, or None where shape2D does not apply."""
        settings, extent = self.settings, self.prepared.form.shape
        axis = settings.force_2d_axis
        if self.prepared.canvas.flat:
            return 0
        if not settings.force_2d:
            self._leave_out("shape2D", "it needs force2D")
        elif settings.convention == "pyradiomics" and extent[2 - axis] == 1:
            self._leave_out("shape2D", "PyRadiomics does so for a region in this plane")
        elif extent[axis] == 1:
            return axis
        elif settings.feature_classes is not None:
            raise UnsuitableError(
                f"shape2D needs a region within one slice, and this one spans {extent[axis]} along force2Ddimension "
                f"{axis}. Ask for shape instead, or change force2Ddimension."
            )
        return None

    def _leave_out(self, family: str, reason: str) -> None:
        if self.settings.feature_classes is not None:
            self.warnings.append(f"{family} was left out: {reason}.")


def _edges(low: float, high: float, dtype: np.dtype, lower_bound: float | None, settings: Settings) -> np.ndarray:
    if settings.convention == "ibsi":
        if settings.bin_count:
            count = settings.bin_count if high > low else 1
            return np.append(low + np.arange(count) * (high - low) / count, math.inf)
        return edges_by_width(low, high, settings.bin_width, low if lower_bound is None else lower_bound)
    if settings.bin_count:
        spare = 0.5 * (low == high)
        return edges_by_count(
            low - spare, high + spare, settings.bin_count, np.float32 if dtype == np.float32 else float
        )
    return edges_by_width(low, high, settings.bin_width, None)


def _named(prefix: str, found: Families, settings: Settings) -> dict[str, float]:
    named: dict[str, float] = {}
    for family, names in settings.features.items():
        if family in found:
            columns, sources = _columns(prefix, family, names)
            named.update(zip(columns, map(found[family].__getitem__, sources), strict=True))
    return named


@lru_cache(maxsize=1024)
def _columns(prefix: str, family: str, names: tuple[str, ...]) -> tuple[list[str], list[str]]:
    return [f"{prefix}_{family}_{name}" for name in names], [catalogue.GLCM_SYNONYMS.get(name, name) for name in names]
