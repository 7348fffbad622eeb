"""All that a person has said about one scan."""

from dataclasses import dataclass, field

from cavum.errors import SettingsError
from cavum.volume.brush import Stroke

MAX_STROKES = 5_000
MAX_POINTS = 50


@dataclass(frozen=True)
class Edits:
    """`strokes` repaint either job's mask, and `scores` overrule Lund-Mackay scores by region.

    The rest is the appendix's, as in `cavum.api.appendix`. While `values` is None, no risk is given.
    """

    strokes: tuple[Stroke, ...] = ()
    scores: dict[str, int] = field(default_factory=dict)
    points_mm: tuple[tuple[float, float, float], ...] = ()
    signs: dict[str, bool] = field(default_factory=dict)
    values: dict[str, str] | None = None
    mucinous: bool = False
    unenhanced: bool = False
    age: str = ""
    """In years, for the mucinous score. An `age` among the values takes its place."""

    def __post_init__(self) -> None:
        if len(self.strokes) > MAX_STROKES or len(self.points_mm) > MAX_POINTS:
            raise SettingsError(f"A case holds at most {MAX_STROKES:,} strokes and {MAX_POINTS} points.")
