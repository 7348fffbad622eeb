import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

LEVELS = {"grade": ["low", "mid", "high"], "Peritonitis": ["no", "local", "generalized"]}


@dataclass
class Reference:
    """One of the two tables, with what R computed from it."""

    folder: Path
    name: str

    def __post_init__(self):
        self.table = self.csv("lung_small" if self.name == "lung" else self.name)
        self.train, self.test = (self.table[self.table.split == side] for side in ("train", "test"))
        self.y = self.train.y.to_numpy(float)

    def csv(self, name):
        """Python's `float` reads the last digit exactly, which decides ties."""
        columns = dict(pd.read_csv(self.folder / f"{name}.csv", dtype=object).items())
        for column, cells in columns.items():
            with suppress(ValueError):
                columns[column] = cells.astype(float)
        return pd.DataFrame(columns)

    def results(self, kind):
        return json.loads((self.folder / f"{self.name}_{kind}.json").read_text())

    def scores(self, side):
        return self.csv(f"{self.name}_scores").query("split == @side")

    def levels(self, column):
        return LEVELS.get(column) or sorted(self.table[column].dropna().unique())

    def terms(self, formula, rows=None):
        """Each term's columns of R's design matrix."""
        rows = self.train if rows is None else rows
        return {
            name: rows[[name]].to_numpy(float)
            if rows[name].dtype.kind in "fi"
            else np.column_stack([rows[name] == level for level in self.levels(name)[1:]]).astype(float)
            for name in formula.split(" ~ ")[1].split(" + ")
        }

    def design(self, formula, rows=None):
        return np.hstack(list(self.terms(formula, rows).values()))

    def lasso_inputs(self):
        if self.name == "lung":
            table = self.csv("lung_radiomics")
            return [table[table.split == side].iloc[:, 5:].to_numpy() for side in ("train", "test")]
        return [self.design(self.results("logistic")["full"]["formula"], rows) for rows in (self.train, self.test)]


@pytest.fixture(scope="session", params=["lung", "appendicitis"])
def r(request, data):
    return Reference(data / "statistics", request.param)


@pytest.fixture(scope="session")
def lung(data):
    return Reference(data / "statistics", "lung")
