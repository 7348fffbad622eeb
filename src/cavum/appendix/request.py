"""What is asked for beyond the outline, and what the reader knows of the patient. It is checked before any work."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from cavum.appendix.features import PAPER_SETTINGS, REGIONS
from cavum.appendix.result import MEASURED
from cavum.appendix.risk import RiskPlan
from cavum.errors import SettingsError
from cavum.radiomics.settings import Settings


@dataclass(frozen=True, eq=False)
class Request:
    """`features` has the settings of each region whose features are wanted."""

    box_mm: np.ndarray | None = None
    features: Mapping[str, Settings] = field(default_factory=lambda: PAPER_SETTINGS)
    signs: Mapping[str, bool] = field(default_factory=dict)
    values: Mapping[str, str] = field(default_factory=dict)
    risk: RiskPlan | None = None
    mucinous: bool = False
    unenhanced: bool = False

    def __post_init__(self) -> None:
        if unknown := [region for region in self.features if region not in REGIONS]:
            raise SettingsError(f"There is no region called {unknown[0]!r}. Use one of {', '.join(REGIONS)}.")
        for name in self.values:
            if name in MEASURED or name in self.signs:
                raise SettingsError(f"{name} is measured, or is a sign, and cannot be given with --value.")
        if self.risk:
            entered = {name: "yes" if present else "no" for name, present in self.signs.items()}
            self.risk.check_values({**self.values, **entered}, MEASURED)
        if self.mucinous:
            self.age_years()

    @property
    def unused_values(self) -> list[str]:
        needed = {*(self.risk.clinical if self.risk else ()), *(["age"] if self.mucinous else [])}
        return [name for name in self.values if name not in needed]

    def age_years(self) -> float | None:
        if not (text := self.values.get("age")):
            return None
        try:
            if 0 <= (age := float(text)) <= 120:
                return age
        except ValueError:
            pass
        raise SettingsError(f"The age is given as {text!r}. Write it in years, from 0 to 120.")
