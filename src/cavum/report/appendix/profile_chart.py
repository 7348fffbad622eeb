"""The width along the length, laid out in the pixels of an SVG picture."""

from dataclasses import dataclass

import numpy as np

from cavum.appendix.width import WidthProfile
from cavum.stats.nomogram import round_ticks

_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 880, 22, 210


@dataclass(frozen=True)
class Chart:
    """Lines are SVG paths. Ticks are a label and its place."""

    x_ticks: list[tuple[float, float]]
    y_ticks: list[tuple[float, float]]
    band: str
    whole: str
    counted: str
    flare_x: float
    widest: tuple[float, float]
    frame: tuple[int, int, int, int] = (_LEFT, _RIGHT, _TOP, _BOTTOM)


def profile_chart(profile: WidthProfile, uncertainty_mm: float) -> Chart:
    short = np.array(profile.short_axis_mm)
    x_ticks, y_ticks = round_ticks(0, profile.along_mm[-1]), round_ticks(0, short.max() + uncertainty_mm, 5)

    def x(along_mm: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * along_mm / x_ticks[-1], 1)

    def y(width_mm: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * max(width_mm, 0) / y_ticks[-1], 1)

    def places(widths_mm: np.ndarray) -> list[str]:
        return [f"{x(along)},{y(width)}" for along, width in zip(profile.along_mm, widths_mm, strict=True)]

    steps = zip(places(short), profile.counted, (False, *profile.counted), strict=False)
    return Chart(
        x_ticks=[(tick, x(tick)) for tick in x_ticks],
        y_ticks=[(tick, y(tick)) for tick in y_ticks],
        band="M" + "L".join(places(short + uncertainty_mm) + places(short - uncertainty_mm)[::-1]),
        whole="M" + "L".join(places(short)),
        counted="".join(("L" if joined else "M") + place for place, counted, joined in steps if counted),
        flare_x=x(profile.flare_mm),
        widest=(x(profile.along_mm[profile.widest]), y(profile.width_mm)),
    )
