"""Reading how a table's features were made, from the columns that `cavum features` adds."""

import json
from typing import Any

from cavum.io.tables_cells import Columns
from cavum.stats.risk_model import PROVENANCE


def provenance(columns: Columns) -> dict[str, list[Any]]:
    """For each of `PROVENANCE`, the different values that the rows state. The settings are JSON."""
    found: dict[str, list[Any]] = {}
    for name in PROVENANCE:
        cells = columns.get(f"diagnostics_{name}")
        found[name] = []
        for text in dict.fromkeys(cells.texts if cells else []):
            if text and (value := _decoded(text)) not in found[name]:
                found[name].append(value)
    return found


def _decoded(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str) if text.startswith("{") else text
    except ValueError:
        return text
