"""The names of the regions, and their values in `sinuses.nii.gz` and `airway.nii.gz`."""

SIDES = ("right", "left")
SINUSES = ("maxillary", "anterior_ethmoid", "posterior_ethmoid", "sphenoid", "frontal")
COMPLEX = "ostiomeatal_complex"

CAVITIES = dict(enumerate((f"{sinus}_{side}" for sinus in SINUSES for side in SIDES), start=1))
MAXILLARY, ANTERIOR_ETHMOID, POSTERIOR_ETHMOID, SPHENOID, FRONTAL = range(1, 11, 2)
"""The right side's values; the left side's are one more."""

NASAL_AIR, NASOPHARYNX_AIR = 3, 5


def title(name: str) -> str:
    """`anterior_ethmoid_left` as "Left anterior ethmoid"."""
    words = name.split("_")
    return " ".join([words[-1], *words[:-1]] if words[-1] in SIDES else words).capitalize()
