"""A data set as a table with a row per case: `image` and `mask`, and optionally `case`, `patient` and `split`."""

import re
from collections import Counter
from pathlib import Path

from cavum.errors import InputError
from cavum.io.cases import case_name
from cavum.io.tables import no_such_column, read_table
from cavum.io.tables_cells import listing
from cavum.io.tables_join import column_named
from cavum.training.case import Case
from cavum.training.splits import CASE_NAMES, assigned, assignments

_COLUMNS = {"image": "(image|scan|ct)s?(path|file)?", "mask": "(mask|label|seg(mentation)?)s?(path|file)?"}
_NOT_IN_A_FILE_NAME = re.compile(r'[\\/:*?"<>|\x00-\x1f]|^\.')


def manifest_cases(path: Path) -> list[Case]:
    """Paths are absolute, or start from the table's folder."""
    table = read_table(path)
    cells = []
    for name, pattern in _COLUMNS.items():
        if (column := column_named(table.header, (name, pattern))) is None:
            raise no_such_column(table.source, name, table.header)
        cells.append([cell.strip('"').replace("\\", "/") for cell in table.column(column)])
    column = column_named(table.header, CASE_NAMES)
    names = table.column(column) if column else _names_from(cells[0])
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{path} lists {listing(twice)} twice. Give each row its own name in a column `case`.")
    given, cases = assignments(table, names), []
    for name, image, mask, line in zip(names, *cells, table.lines, strict=True):
        if not name or _NOT_IN_A_FILE_NAME.search(name):
            raise InputError(f"{path}, line {line}: the case {name!r} needs a name that a file could have.")
        if absent := [cell for cell in (image, mask) if not cell or not (path.parent / cell).exists()]:
            if given[name][0] in ("test", "exclude"):
                continue
            problem = f"{path.parent / absent[0]} does not exist" if absent[0] else "the image or the mask is blank"
            raise InputError(f"{path}, line {line}: {problem}. Paths start from the table's folder.")
        cases.append(Case(name, path.parent / image, path.parent / mask))
    return assigned(cases, given)


def _names_from(images: list[str]) -> list[str]:
    """The files' names or, where those repeat, their folders' names too."""
    names = [case_name(Path(image)) for image in images]
    if len(set(names)) == len(names):
        return names
    return [f"{Path(image).parent.name}-{name}" for image, name in zip(images, names, strict=True)]
