"""Which label becomes which in a mirror."""

import re
from collections.abc import Sequence


def mirrored_values(names: Sequence[str]) -> list[int]:
    """For 0 and each label, the label that it becomes in a mirror: the one whose name has the other side."""
    other = {"left": "right", "right": "left"}
    lower = [name.lower() for name in names]
    swapped = [re.sub("left|right", lambda side: other[side[0]], name) for name in lower]
    return [0, *(lower.index(twin) + 1 if twin in lower else value for value, twin in enumerate(swapped, start=1))]
