"""Air is drawn in cool colours, one per pair of regions; only opacified tissue is warm."""

OPACIFIED = "#f0532d"
NOSE = "#9fb2c4"
PATENCY = {"open": "#3df56b", "blocked": "#ff2d8a", "indeterminate": "#ffd633"}

_SINUSES = {
    "maxillary": "#38a3ff",
    "anterior_ethmoid": "#2fd6c3",
    "posterior_ethmoid": "#a4d94e",
    "sphenoid": "#b48cff",
    "frontal": "#7fe0ff",
}


def air_colour(region: str) -> str:
    return next((colour for sinus, colour in _SINUSES.items() if region.startswith(sinus)), NOSE)
