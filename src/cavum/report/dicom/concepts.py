"""Coded concepts. Standard ones come from pydicom's dictionaries; what those lack is in Cavum's private scheme.

A private code's value is a stored format: once released, it keeps its meaning.
"""

from dataclasses import dataclass

from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

SCHEME = "99CAVUM"


def private(value: str, meaning: str) -> Code:
    return Code(value, SCHEME, meaning)


def of_visible_part(concept: Code) -> Code:
    """Another concept, so that no program takes the figure of a region that is cut off for the whole region's."""
    return private(f"{concept.value}.V", f"{concept.meaning} of the visible part")


MM = codes.UCUM.Millimeter
ML = codes.UCUM.CubicCentimeter
PERCENT = codes.UCUM.Percent
HU = codes.UCUM.HounsfieldUnit
NO_UNITS = codes.UCUM.NoUnits


def scale(highest: int) -> Code:
    """The unit of a score, as DICOM writes it: a UCUM annotation."""
    return Code(f"{{0:{highest}}}", "UCUM", f"range: 0:{highest}")


EVALUATIONS = Code("C0034375", "UMLS", "Qualitative Evaluations")
"""The heading that TID 1500 itself prescribes. pydicom's dictionaries lack it."""

STATUS = private("STATUS", "Status")
STATUSES = {
    "measured": private("MEASURED", "Measured"),
    "found": private("MEASURED", "Measured"),
    "cut_off": private("CUT_OFF", "Cut off by the edge of the scan"),
    "not_in_view": private("NOT_IN_VIEW", "Not in view"),
    "not_found": private("NOT_FOUND", "Not found"),
    "absent": codes.SCT.Absent,
    "indeterminate": codes.SCT.Indeterminate,
}

SIDES = {"right": codes.SCT.Right, "left": codes.SCT.Left}
_PLACES = {
    "maxillary": codes.SCT.MaxillarySinus,
    "anterior_ethmoid": private("ANT_ETHMOID", "Anterior ethmoid sinus"),
    "posterior_ethmoid": private("POST_ETHMOID", "Posterior ethmoid sinus"),
    "sphenoid": private("SPHENOID", "Sphenoid sinus"),
    "frontal": codes.SCT.FrontalSinus,
    "ostiomeatal_complex": private("OMC", "Ostiomeatal complex"),
    "nasal_cavity": codes.SCT.NasalCavity,
    "nasopharynx": codes.SCT.Nasopharynx,
    "appendix": codes.SCT.Appendix,
}


@dataclass(frozen=True)
class Site:
    """The side is the patient's."""

    place: Code
    side: Code | None = None

    @property
    def title(self) -> str:
        return f"{self.side.meaning if self.side else ''} {self.place.meaning}".strip().capitalize()


def site_of(name: str) -> Site | None:
    """For a label's name such as `sphenoid_left`. None for a name that Cavum does not know."""
    stem, _, side = name.rpartition("_")
    place = _PLACES.get(stem if side in SIDES else name)
    return None if place is None else Site(place, SIDES.get(side))
