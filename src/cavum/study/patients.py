"""Finding the column that says which rows are one patient's, where its name does not give it away."""

import numpy as np
from scipy.special import bdtrc

from cavum.io.tables_cells import Cells, Columns
from cavum.study.column_names import may_be_an_id
from cavum.study.predictors import MAX_LEVELS

_LARGEST_SHARE = 0.1
"""An entry that more of the rows have is a category."""

_SAME_OUTCOME = 0.9
_BY_CHANCE = 0.01


def find_patient_column(columns: Columns, y: np.ndarray) -> str | None:
    """The column of codes whose repeats share their outcome beyond chance, as a surgeon's or a date's do not.

    A model would recognise those rows across a split. `columns` and `y` hold one row for each id.
    """
    chances = {name: _chance_of_repeats(cells, y) for name, cells in columns.items()}
    return min((name for name in chances if chances[name] < _BY_CHANCE), key=chances.__getitem__, default=None)


def _chance_of_repeats(cells: Cells, y: np.ndarray) -> float:
    """How likely so many rows have the outcome of their entry's first row by chance. 1 unless the entries are codes."""
    if len(set(cells.texts)) <= MAX_LEVELS or not (may_be_an_id(cells.name) or cells.share_of_numbers() < 0.5):
        return 1.0
    known = ~cells.missing()
    _, first, entry, sizes = np.unique(cells.texts[known], return_index=True, return_inverse=True, return_counts=True)
    repeats = int(known.sum()) - len(first)
    agreeing = int((y[known] == y[known][first[entry]]).sum()) - len(first)
    if not repeats or sizes.max() > _LARGEST_SHARE * len(y) or agreeing < _SAME_OUTCOME * repeats:
        return 1.0
    share = y[known].mean()
    return float(bdtrc(agreeing - 1, repeats, share**2 + (1 - share) ** 2))
