"""The picture of a heat map: three planes through its warmest point."""

import numpy as np
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from cavum.report.slices import PLANE_AXES, Overlay, Picture, Plane, slice_picture
from cavum.volume import Scan
from cavum.volume.images import Image

_BANDS = ((0.2, "#3b4cc0"), (0.4, "#b5367a"), (0.6, "#fb7d21"), (0.8, "#fcf13f"))
"""The lower end and the colour of each band of heat, brighter as it gets warmer."""

_OUTLINE = "#35e0a1"
_PLANES: tuple[Plane, ...] = ("axial", "coronal", "sagittal")
_SIDE_PX, _GAP_PX, _LEGEND_PX = 440, 6, 34


def heat_picture(scan: Scan, heat: Image, mask: Image, window_hu: tuple[float, float], title: str) -> Picture:
    """The scan with the outline of `mask` above, and with `heat`, from 0 to 1, below."""
    corners = scan.grid.corners_mm
    warmest = heat.grid.to_points(np.unravel_index(heat.array.argmax(), heat.grid.shape))
    through = warmest if heat.array.any() else scan.grid.centre_mm
    band = np.sum([heat.array >= low for low, _ in _BANDS], axis=0, dtype=np.uint8)
    outline = Overlay(mask, _OUTLINE)
    fills = [Overlay(Image(band == n, heat.grid), colour, "fill") for n, (_, colour) in enumerate(_BANDS, start=1)]

    step = _SIDE_PX + _GAP_PX
    sheet = Pillow.new("RGB", (3 * step - _GAP_PX, 2 * step + _LEGEND_PX))
    for column, plane in enumerate(_PLANES):
        in_plane = np.abs(PLANE_AXES[plane]).any(axis=0)
        centre, side_mm = np.where(in_plane, scan.grid.centre_mm, through), np.ptp(corners, axis=0)[in_plane].max()
        for row, overlays in enumerate(([outline], [*fills, outline])):
            picture = slice_picture(
                scan,
                plane,
                centre,
                (side_mm, side_mm),
                window_hu=window_hu,
                overlays=overlays,
                pixel_mm=side_mm / _SIDE_PX,
            )
            sheet.paste(picture, (column * step, row * step))
    _add_legend(sheet, title)
    return sheet


def _add_legend(sheet: Picture, title: str) -> None:
    draw, font, y = ImageDraw.Draw(sheet), ImageFont.load_default(15), sheet.height - (_LEGEND_PX + _GAP_PX) // 2
    x = 10.0
    for text, colour in (("model's mask", _OUTLINE), *((f"heat from {low}", colour) for low, colour in _BANDS)):
        draw.rectangle((x, y - 7, x + 14, y + 7), fill=colour)
        draw.text((x + 20, y), text, "white", font, anchor="lm")
        x += 38 + draw.textlength(text, font)
    draw.text((sheet.width - 10, y), title, "white", font, anchor="rm")
