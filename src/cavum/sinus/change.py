"""The change per region between two scans of one patient."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cavum.errors import InputError
from cavum.sinus.drainage import THICKEST_SLICE_MM
from cavum.sinus.regions import title
from cavum.sinus.result import FORMAT_VERSION, Change, Findings, Region

_SAME_VOLUME = 0.25
"""Bony cavities hardly change in an adult, so a larger difference points to another patient or a bad outline."""


@dataclass(frozen=True)
class Earlier:
    """What a comparison needs of the earlier result."""

    regions: Mapping[str, Region]
    model: Mapping[str, str]
    slice_mm: float

    @classmethod
    def of(cls, document: Mapping[str, Any]) -> "Earlier":
        regions = {name: Region(**region) for name, region in document["regions"].items()}
        return cls(regions, document["model"], float(document["scan"]["slice_mm"]))

    @classmethod
    def read(cls, path: Path) -> "Earlier":
        try:
            stored = json.loads(path.read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path} was written by a newer Cavum. Upgrade Cavum to compare with it.")
            return cls.of(stored)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"{path} is not a result.json from `cavum sinus`. Name that, or the earlier scan."
            ) from error


def with_change(findings: Findings, earlier: Earlier) -> Findings:
    change, warnings = {}, list(findings.warnings)
    if earlier.model != findings.model:
        warnings.append(
            "The earlier result is from another model. Name the earlier scan itself to compare like with like."
        )
    if (earlier.slice_mm > THICKEST_SLICE_MM) != (findings.scan["slice_mm"] > THICKEST_SLICE_MM):
        warnings.append(f"The earlier scan had slices of {earlier.slice_mm:g} mm. Small changes may come from that.")
    for name, now in findings.regions.items():
        then = earlier.regions.get(name)
        if then is None or not now.status == then.status == "measured":
            change[name] = Change(None, None, None)
            continue
        score = _difference(now.lund_mackay, then.lund_mackay)
        change[name] = Change(
            _difference(now.opacification_pct, then.opacification_pct),
            _difference(now.air_volume_ml, then.air_volume_ml),
            None if score is None else int(score),
        )
        if name.startswith("maxillary") and abs((now.volume_ml or 1) / (then.volume_ml or 1) - 1) > _SAME_VOLUME:
            warnings.append(
                f"{title(name)}: the cavity was {then.volume_ml:.1f} mL and is now {now.volume_ml:.1f} mL. "
                "Check that both scans are of one patient, and check the outlines."
            )
    return replace(findings, change=change, warnings=tuple(warnings))


def _difference(now: float | None, then: float | None) -> float | None:
    return None if now is None or then is None else round(now - then, 2)
