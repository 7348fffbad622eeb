"""A label's colour in other programs: that of the HTML report, where it has one."""

from cavum.report.appendix.palette import WALL
from cavum.report.sinus.palette import air_colour
from cavum.sinus.regions import SINUSES

_OTHERS = ("#e6704b", "#56b4e9", "#33b08a", "#f0e442", "#cc79a7", "#8f9bff")


def colour_of(value: int, name: str) -> str:
    if name.startswith((*SINUSES, "nasal_cavity", "nasopharynx")):
        return air_colour(name)
    return WALL if name == "appendix" else _OTHERS[(value - 1) % len(_OTHERS)]
