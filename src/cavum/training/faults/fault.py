"""What the check reports."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["unreadable", "misaligned", "not_hu", "empty", "stray", "names", "swapped", "duplicate", "unusual"]


@dataclass(frozen=True)
class Fault:
    """`stops` says that training on it would go wrong; the others may be as intended.

    `corrections` holds the settings of a recipe's table of that name that would mend it.
    """

    kind: Kind
    cases: tuple[str, ...]
    stops: bool
    problem: str
    remedy: str
    corrections: dict[str, list[str] | dict[str, list[int]]] = field(default_factory=dict)
