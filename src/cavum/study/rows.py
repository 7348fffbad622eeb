"""Choosing the rows of a study and the cohort of each. Nothing is left out without being listed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from cavum.errors import InputError, UnsuitableError
from cavum.io.tables_cells import Cells, category_key, listing, take_rows
from cavum.io.tables_join import Joined
from cavum.stats.folds import random_training_rows
from cavum.study.outcome import Outcome, read_outcome
from cavum.study.patients import find_patient_column
from cavum.study.protocol import Protocol
from cavum.study.roles import EXCLUDED, Parts, Roles

TRAIN, TEST = "train", "test"
FEWEST_PER_OUTCOME = 6
"""Training patients. Three levels of cross-validation each take some away."""


@dataclass(frozen=True)
class Rows:
    """The rows that take part. Arrays have an entry for each."""

    positions: np.ndarray
    """In the joined table."""
    ids: np.ndarray
    outcome: Outcome
    y: np.ndarray
    patients: np.ndarray
    cohorts: np.ndarray
    folds: np.ndarray | None
    rereads: dict[str, np.ndarray]
    """For each repeated reading, the position of each row's partner, or -1."""
    left_out: dict[str, list[str]]
    """Ids, by reason."""
    shared_ids: list[str]
    patient_column: str | None
    warnings: list[str]


def choose_rows(joined: Joined, features: np.ndarray, parts: Parts, roles: Roles, protocol: Protocol) -> Rows:
    """`features` are the radiomics values of every row of the joined table."""
    columns, ids = joined.columns, joined.ids()
    source = columns[roles.outcome].table.source
    wanted = _with_label(columns.get(parts.label or ""), roles.label, ids, source)
    first, rereads = _readings(joined, parts.reading, wanted)
    rows = np.flatnonzero(first)
    left_out = dict(joined.unmatched)

    def leave_out(dropped: np.ndarray, reason: str) -> np.ndarray:
        if dropped.any():
            left_out[reason] = ids[rows[dropped]].tolist()
        return rows[~dropped]

    if orphans := sorted(set(ids[wanted]) - set(ids[first])):
        left_out["only a repeated reading"] = orphans
    if features.shape[1]:
        rows = leave_out(np.isnan(features[rows]).all(axis=1), "no radiomics features")
    if parts.status:
        rows = leave_out(np.isin(columns[parts.status].take(rows).texts, ("failed", "unsuitable")), "no result")
    cohorts = np.full(len(ids), TRAIN, dtype=object)
    if roles.split:
        cohorts = _named_cohorts(columns[roles.split], roles.external)
        rows = leave_out(cohorts[rows] == "", f"'{roles.split}' is neither train, test nor an external cohort")
    y = np.full(len(ids), np.nan)
    outcome, y[rows] = read_outcome(columns[roles.outcome].take(rows), roles.event)
    rows = leave_out(np.isnan(y[rows]), "outcome is missing")
    folds = None
    if roles.folds:
        folds = np.full(len(ids), np.nan)
        numbered = rows[cohorts[rows] == TRAIN]
        folds[numbered] = columns[roles.folds].take(numbered).numbers()
        rows = leave_out(np.isnan(folds[rows]) & (cohorts[rows] == TRAIN), f"no fold in '{roles.folds}'")
        folds = folds[rows]
    if not len(rows):
        raise UnsuitableError(f"{source}: no row is left ({'; '.join(left_out)}). Check those columns.")

    ids, y, cohorts = ids[rows], y[rows], cohorts[rows]
    patient = parts.patient or _unnamed_patient_column(joined, parts, rows[cohorts == TRAIN], y[cohorts == TRAIN])
    names = [ids, *([_patient_names(columns[patient].take(rows))] if patient else [])]
    warnings = []
    if patient != parts.patient:
        # Such a column may hold real names, so each patient goes by the id of their first row.
        first_ids = dict(zip(names[1][::-1], ids[::-1], strict=True))
        names[1] = np.array([first_ids[name] for name in names[1]], dtype=object)
        warnings.append(
            f"'{patient}' was taken to name the patient, as rows that share it share the outcome. "
            "--patient names another column."
        )
    _refuse_divided(dict(zip((joined.id_column, patient), names, strict=False)), cohorts, folds, roles, source)
    # A copied row would be as good as seen in training, whatever its id says.
    copies = [np.array([row.tobytes() for row in features[rows]], dtype=object)] if features.shape[1] >= 10 else []
    if not roles.split and not roles.folds:
        random = np.random.default_rng(protocol.seed)
        trains = random_training_rows(y, _linked(names + copies), protocol.test_fraction, protocol.balanced, random)
        cohorts[~trains] = TEST
    patients = _linked([list(zip(cohorts, key, strict=True)) for key in names + copies])
    train = cohorts == TRAIN
    _refuse_too_few(y[train], patients[train], None if folds is None else folds[train], source)
    if copies and (repeated := len(rows) - len(set(copies[0]))):
        apart = roles.split or roles.folds
        warnings.append(
            f"{repeated} rows repeat another row's radiomics features exactly. "
            + (
                "If your split or folds separate such copies, the AUCs are too high."
                if apart
                else "Copies stay together."
            )
        )
    # The training rows alone decide how the model spells the outcome.
    spelled = {category_key(level): level for level in columns[roles.outcome].take(rows[train]).levels()}
    event = spelled.pop(category_key(outcome.event))
    outcome = Outcome(outcome.column, event, tuple(spelled.values()), outcome.guessed)
    shared = list(dict.fromkeys(name for column in names for name, count in Counter(column).items() if count > 1))
    partners = {reading: partner[rows] for reading, partner in rereads.items()}
    return Rows(rows, ids, outcome, y, patients, cohorts, folds, partners, left_out, shared, patient, warnings)


def _with_label(cells: Cells | None, label: str | None, ids: np.ndarray, source: str) -> np.ndarray:
    if cells is None:
        if label is not None:
            raise InputError(f"{source} has no column 'label' for --label to choose from. Leave the option out.")
        return np.ones(len(ids), bool)
    labels = cells.levels()
    if label is None and len(set(zip(ids, cells.texts, strict=True))) == len(set(ids)):  # One label for each case.
        return np.ones(len(ids), bool)
    if label is None or category_key(label) not in map(category_key, labels):
        raise InputError(
            f"{cells.table.source} has the mask labels {listing(labels)}. Choose one with --label, "
            "or rename the column 'label' if it means something else."
        )
    chosen = cells.codes([label])[0] == 0
    # A case that failed before its labels were known is wanted too, so that it is listed as left out.
    return chosen | (cells.missing() & ~np.isin(ids, ids[~cells.missing()]))


def _readings(joined: Joined, column: str | None, wanted: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The rows of the first reading, and each row's partner in every other one.

    The first is `as_drawn`, `original` or unnamed; otherwise the one that most cases have, or that comes first.
    """
    if column is None:
        return wanted, {}
    cells, ids = joined.columns[column], joined.ids()
    names = np.array([category_key(text) for text in cells.texts], dtype=object)
    counts = Counter(names[wanted])
    order = sorted(counts, key=lambda name: (name not in ("as_drawn", "original", ""), -counts[name]))
    if len(order) > 1 and joined.id_column is None:
        raise InputError(f"{cells.table.source} has repeated readings and no ids. Name those with --id.")
    partners = {}
    for name in order if len(order) > 1 else []:
        rows = np.flatnonzero(wanted & (names == name))
        if twice := [text for text, count in Counter(ids[rows]).items() if count > 1]:
            raise InputError(f"{cells.table.source}: reading '{name}' has several rows for {listing(twice)}. Keep one.")
        position = dict(zip(ids[rows], rows, strict=True))
        partners[cells.texts[rows[0]]] = np.array([position.get(text, -1) for text in ids])
    return wanted & (names == order[0]), dict(list(partners.items())[1:])


def _named_cohorts(cells: Cells, external: tuple[str, ...]) -> np.ndarray:
    names = {category_key(value): f"external {value}" for value in external} | {TRAIN: TRAIN, TEST: TEST}
    keys = [category_key(text) for text in cells.texts]
    for needed in (TRAIN, *external):
        if category_key(needed) not in keys:
            raise InputError(
                f"{cells.table.source}, column '{cells.name}' never says '{needed}', only {listing(cells.levels())}. "
                "Write train or test in it, and name each external cohort with --external."
            )
    return np.array([names.get(key, "") for key in keys], dtype=object)


def _unnamed_patient_column(joined: Joined, parts: Parts, training: np.ndarray, y: np.ndarray) -> str | None:
    passed_over = {name for name, group in parts.candidates.items() if group != "clinical"} | parts.included
    passed_over |= parts.categorical | {name for name, part in parts.bookkeeping.items() if part != EXCLUDED}
    columns = {name: cells for name, cells in joined.columns.items() if name not in passed_over}
    one_per_id = np.sort(np.unique(joined.ids()[training], return_index=True)[1])
    return find_patient_column(take_rows(columns, training[one_per_id]), y[one_per_id])


def _patient_names(cells: Cells) -> np.ndarray:
    """A row without a name is a patient of its own."""
    unnamed = cells.missing()
    return np.where(unnamed, [f"row {row + 1}" for row in range(len(unnamed))], cells.texts)


def _linked(keys: Sequence[np.ndarray | list[tuple[str, object]]]) -> np.ndarray:
    """A number per row, in order of appearance, that is shared by rows with any key in common."""
    count = len(keys[0])
    firsts = []
    for column in keys:
        first: dict[object, int] = {}
        firsts += [first.setdefault(key, row) for row, key in enumerate(column)]
    links = coo_array((np.ones(len(firsts)), (np.tile(np.arange(count), len(keys)), firsts)), shape=(count, count))
    return connected_components(links, directed=False)[1]


def _refuse_divided(
    names: dict[str | None, np.ndarray], cohorts: np.ndarray, folds: np.ndarray | None, roles: Roles, source: str
) -> None:
    sides = [(roles.split, cohorts)] + ([] if folds is None else [(roles.folds, folds.astype(str))])
    for column, side in sides:
        for named_by, who in names.items():
            places = Counter(name for name, _ in dict.fromkeys(zip(who, side, strict=True)))
            if divided := [name for name, count in places.items() if count > 1]:
                raise UnsuitableError(
                    f"{source}: '{column}' puts rows of one patient on different sides, for {listing(divided)}. "
                    f"Give all rows of a patient the same value or, if '{named_by}' does not name the patient, "
                    "name the right columns with --id and --patient."
                )


def _refuse_too_few(y: np.ndarray, patients: np.ndarray, folds: np.ndarray | None, source: str) -> None:
    others, events = (len(np.unique(patients[y == outcome])) for outcome in (0, 1))
    if min(others, events) < FEWEST_PER_OUTCOME:
        raise UnsuitableError(
            f"{source}: the training cohort has {events} patients with the event and {others} without. "
            f"A study needs at least {FEWEST_PER_OUTCOME} of each. Add cases, or hold fewer out for testing."
        )
    if folds is not None:
        each = [folds == fold for fold in np.unique(folds)]
        remaining = min((y[~rows] == outcome).sum() for rows in each for outcome in (0, 1))
        if remaining < 4 or not any(np.ptp(y[rows]) for rows in each):
            raise UnsuitableError(
                f"{source}: the folds cannot be used. Each must leave four cases of both outcomes to train on, and "
                "one at least must hold both outcomes. Number them anew, or leave --folds out."
            )
