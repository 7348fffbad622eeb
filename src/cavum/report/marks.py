"""What is drawn on top of a picture: side letters, a scale bar and lines."""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

MARGIN_PX = 5
LINE_PX = 2
BAR_LENGTHS_MM = (1, 2, 5, 10, 20, 50, 100, 200)


def side_letters(rightwards: np.ndarray) -> tuple[str, str]:
    """The patient's sides at the left and right edge of a picture whose rows run along this LPS vector."""
    axis = int(np.abs(rightwards).argmax())
    low, high = "RAI"[axis], "LPS"[axis]
    return (low, high) if rightwards[axis] > 0 else (high, low)


def add_marks(picture: Image.Image, letters: tuple[str, str], pixel_mm: float, *, on_white: bool = False) -> None:
    """Write a letter at the left and the right edge, and draw a scale bar in the lower left corner."""
    ink, rim = ("#1c2430", "white") if on_white else ("white", "black")
    size = int(np.clip(picture.width / 24, 11, 26))
    left, right = (_text(letter, size, ink, rim) for letter in letters)
    picture.paste(left, (MARGIN_PX, (picture.height - left.height) // 2), left)
    picture.paste(right, (picture.width - MARGIN_PX - right.width, (picture.height - right.height) // 2), right)

    bar_mm = max((mm for mm in BAR_LENGTHS_MM if mm <= picture.width * pixel_mm / 4), default=BAR_LENGTHS_MM[0])
    x, y = MARGIN_PX + 2, picture.height - MARGIN_PX - 3
    ImageDraw.Draw(picture).rectangle((x - 1, y - 1, x + round(bar_mm / pixel_mm), y + 2), fill=ink, outline=rim)
    caption = _text(f"{bar_mm} mm", max(10, size * 3 // 4), ink, rim)
    picture.paste(caption, (x - 1, y - 3 - caption.height), caption)


def draw_line(picture: Image.Image, rows_columns_px: np.ndarray, colour: str) -> None:
    """A smooth line with a dot at each end. Pillow draws hard edges, so it is drawn larger and shrunk."""
    if not len(rows_columns_px):
        return
    fine = 3
    points = rows_columns_px[:, ::-1]
    low = np.maximum(np.floor(points.min(axis=0)) - 3 * LINE_PX, 0).astype(int)
    high = np.minimum(np.ceil(points.max(axis=0)) + 3 * LINE_PX, picture.size).astype(int)
    if (high <= low).any():
        return
    stencil = Image.new("L", tuple(((high - low) * fine).tolist()))
    points = (points - low) * fine - 0.5
    draw = ImageDraw.Draw(stencil)
    draw.line(points.ravel().tolist(), fill=255, width=LINE_PX * fine)
    for end in points[[0, -1]]:
        draw.circle(end.tolist(), 1.2 * LINE_PX * fine, fill=255)
    picture.paste(colour, tuple(low.tolist()), stencil.reduce(fine))


@cache
def _text(text: str, size: int, ink: str, rim: str) -> Image.Image:
    font = ImageFont.load_default(size)
    left, top, right, bottom = (int(edge) for edge in font.getbbox(text, stroke_width=1))
    sprite = Image.new("RGBA", (right - left, bottom - top))
    ImageDraw.Draw(sprite).text((-left, -top), text, fill=ink, font=font, stroke_width=1, stroke_fill=rim)
    return sprite
