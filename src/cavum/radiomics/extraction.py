"""Applying one set of options to a scan, or to the lines of a batch table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Literal

from cavum.errors import CavumError, InputError
from cavum.io.options import ScanOptions
from cavum.radiomics.batch import Case
from cavum.radiomics.extract import Measurement, extract
from cavum.radiomics.images import MaskSource, ScanSource, load_mask, load_scan
from cavum.radiomics.readings import AS_DRAWN
from cavum.radiomics.regions import Choice, Labels
from cavum.radiomics.settings import Settings
from cavum.volume import Scan

Measurements = tuple[Measurement, ...]
_Loaded = tuple[Scan, bool]


@dataclass(frozen=True)
class Extraction:
    """`observe` is shown each region that is measured, with its scan."""

    settings: Settings
    labels: Sequence[int | str] | Literal["all"]
    perturbations: Sequence[str]
    options: ScanOptions
    by_index: bool
    threads: int | None = None
    observe: Callable[[Scan, Choice], None] | None = None

    def of_scan(self, scan: ScanSource, mask: MaskSource) -> Measurements:
        wanted = self.labels or ([self.settings.label] if self.settings.label else "all")
        return self._measure(load_scan(scan, self.options), mask, self.settings, wanted)

    def of_lines(self, lines: Sequence[Case]) -> Iterator[Measurements]:
        """Each line's measurements, or its error in their place. Neighbouring lines share what they read and filter."""
        for (image, series), of_scan in groupby(lines, lambda line: (line.image, line.series)):
            loaded: _Loaded | CavumError
            try:
                loaded = load_scan(image, replace(self.options, series=series or self.options.series))
            except CavumError as error:
                loaded = error
            for _, of_mask in groupby(of_scan, lambda line: (line.mask, line.label_channel, line.label is None)):
                yield from self._of_mask(loaded, list(of_mask))

    def _of_mask(self, loaded: _Loaded | CavumError, lines: list[Case]) -> list[Measurements]:
        first, asked = lines[0], [line.labels(self.labels, self.settings.label) for line in lines]
        channel = first.label_channel
        settings = self.settings if channel is None else self.settings.updated(label_channel=channel)
        own = [] if self.labels else list(dict.fromkeys(line.label for line in lines if line.label is not None))
        try:
            if isinstance(loaded, CavumError):
                raise loaded
            if first.mask is None:
                raise InputError(f"No mask was found for {first.image}. Name it after its scan, or use a manifest.")
            found = self._measure(loaded, first.mask, settings, own or asked[0] or "first")
        except CavumError as error:
            failed = partial(Measurement, error=error.with_traceback(None))  # Its frames would keep the scan alive.
            return [(failed(None),) if isinstance(one, str) or not one else tuple(map(failed, one)) for one in asked]
        if not own:
            return [found] * len(lines)
        readings = len({AS_DRAWN, *self.perturbations})
        by_label: dict[object, Measurements] = {
            label: found[n * readings : (n + 1) * readings] for n, label in enumerate(own)
        }
        return [by_label[line.label] for line in lines]

    def _measure(self, loaded: _Loaded, mask: MaskSource, settings: Settings, wanted: Labels) -> Measurements:
        (scan, flat), observe = loaded, self.observe
        regions, settings = load_mask(mask, settings)
        return tuple(
            extract(
                scan,
                regions,
                settings,
                wanted,
                perturbations=self.perturbations,
                threads=self.threads,
                by_index=self.by_index,
                transform=self.options.transform,
                flat=flat,
                observe=(lambda choice, _: observe(scan, choice)) if observe else None,
            )
        )
