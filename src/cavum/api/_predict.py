"""`cavum predict`."""

import os
from dataclasses import dataclass
from pathlib import Path

from cavum.io.output import refuse_overwrite
from cavum.io.rows import write_csv
from cavum.io.tables import TableLike, as_table
from cavum.io.tables_join import join
from cavum.stats.prediction import Risks, apply_model
from cavum.stats.risk_model import RiskModel, read_risk_model


@dataclass(frozen=True)
class Predictions:
    model: RiskModel
    ids: dict[str, list[str]]
    """The columns that say whose row each is."""
    risks: Risks
    unmatched: dict[str, list[str]]
    """Ids that are in one of two tables only, by reason."""


def predict(
    model: str | os.PathLike[str] | RiskModel,
    table: TableLike,
    output: str | os.PathLike[str] | None = None,
    *,
    clinical: "TableLike | None" = None,
    id: str | None = None,
    unseen_as_missing: bool = False,
) -> Predictions:
    """Give each row of `table` the model's probability of the event and, with `output`, write them as CSV."""
    fitted = model if isinstance(model, RiskModel) else read_risk_model(model)
    first, second = as_table(table), None if clinical is None else as_table(clinical)
    joined = join(first, second, id or (fitted.id_column if fitted.id_column in first.header else None))
    risks = apply_model(fitted, joined.columns, unseen_as_missing)
    ids = {joined.id_column or "id": joined.ids().tolist()}
    ids |= {name: joined.columns[name].texts.tolist() for name in ("label", "reading") if name in joined.columns}
    if output is not None:
        refuse_overwrite([Path(output)], [model, first.source, second and second.source])
        columns = {
            **ids,
            "probability": risks.probability.tolist(),
            "predicted": risks.calls,
            **{name: values.tolist() for name, values in risks.scores.items()},
            "flags": ["; ".join(flags) for flags in risks.flags],
        }
        write_csv(Path(output), (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)))
    return Predictions(fitted, ids, risks, joined.unmatched)
