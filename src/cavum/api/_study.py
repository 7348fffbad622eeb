"""`cavum study`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from cavum.io.tables import TableLike, as_table
from cavum.study.protocol import read_protocol
from cavum.study.result import StudyResult
from cavum.study.roles import Roles
from cavum.study.run import run_study


def study(
    table: TableLike,
    outcome: str,
    output: str | os.PathLike[str] | None = None,
    *,
    clinical: "TableLike | None" = None,
    protocol: str | os.PathLike[str] | None = None,
    settings: Mapping[str, object] | None = None,
    event: str | None = None,
    id: str | None = None,
    patient: str | None = None,
    split: str | None = None,
    folds: str | None = None,
    external: Sequence[str] = (),
    label: str | None = None,
    ct: Sequence[str] = (),
    radiomics: Sequence[str] = (),
    categorical: Sequence[str] = (),
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
) -> StudyResult:
    """Fit and evaluate a study's models and, with `output`, write its report, figures, tables and `model.json` there.

    A table is a path, a `Table` or a pandas `DataFrame`. `settings` change single entries of the protocol. The other
    arguments are the command's options of the same names.
    """
    roles = Roles(
        outcome=outcome,
        event=None if event is None else str(event),
        id=id,
        patient=patient,
        split=split,
        folds=folds,
        external=_names(external),
        label=None if label is None else str(label),
        ct=_names(ct),
        radiomics=_names(radiomics),
        categorical=_names(categorical),
        include=_names(include),
        exclude=_names(exclude),
    )
    chosen = read_protocol(protocol, settings)
    tables = as_table(table), None if clinical is None else as_table(clinical)
    if output is None:
        return run_study(*tables, roles, chosen)
    from cavum.report.study.folder import check_folder, write_folder

    check_folder(Path(output), [protocol, *(read.source for read in tables if read)])
    result = run_study(*tables, roles, chosen)
    write_folder(result, Path(output))
    return result


def _names(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(map(str, names))
