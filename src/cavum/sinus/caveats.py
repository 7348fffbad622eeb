"""What a reader must know beside the numbers."""

from collections.abc import Iterator, Mapping

from cavum.sinus.anatomy import Anatomy
from cavum.sinus.drainage import THICKEST_SLICE_MM
from cavum.sinus.regions import title
from cavum.sinus.result import Region

CHECKED_AGAINST = {
    "airway": "people's labels",
    "maxillary": "people's labels for the air, simulation for the cavity",
    "anterior_ethmoid": "model labels and simulation",
    "posterior_ethmoid": "model labels and simulation",
    "sphenoid": "model labels and simulation",
    "frontal": "model-labelled points and simulation, on one head",
    "ostiomeatal_complex": "model labels of healthy scans, and simulation",
    "other_paths_and_findings": "pictures only, judged by a model",
}

NOT_ASSESSED = (
    "skull-base depth",
    "lamina papyracea",
    "Onodi and Haller cells",
    "dehiscences",
    "polyps",
    "cysts",
    "bone thinning",
)

_UNSCORED = {
    "cut_off": "Cut off by the edge of the scan, so only the visible part is measured",
    "not_in_view": "Not in view",
    "absent": "Taken as never formed, because bone lies in its place",
    "indeterminate": "Could not be judged",
}


def warnings_for(anatomy: Anatomy, regions: Mapping[str, Region]) -> Iterator[str]:
    if anatomy.resolution_mm.max() > THICKEST_SLICE_MM:
        yield (
            f"Slices thicker than {THICKEST_SLICE_MM} mm: the drainage paths cannot be judged, "
            "and thin mucosal swelling may be missed."
        )
    for status, text in _UNSCORED.items():
        if names := [title(name).lower() for name, region in regions.items() if region.status == status]:
            yield f"{text}: {', '.join(names)}."
