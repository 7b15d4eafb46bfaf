# SPDX-License-Identifier: Apache-2.0
"""A run whose attributes are its tables."""
from __future__ import annotations

import json
import os
from typing import Iterable, Union

import pandas

from quern.command import Parameter, ask

PathName = Union[str, "os.PathLike[str]"]


def of_unit(values: pandas.Series, unit: str) -> pandas.Series:
    """Whole numbers and flags get pandas' nullable types only where some are null."""
    if unit == "list":
        return values.map(json.loads, na_action="ignore")
    if unit == "text":
        return values.infer_objects()
    if unit in ("seconds", "share", "number"):
        return values.astype("float64")
    whole = values.astype("Int64" if values.isna().any() else "int64")
    if unit == "flag":
        return whole.astype("boolean" if values.isna().any() else "bool")
    return whole


def with_types(frame: pandas.DataFrame) -> pandas.DataFrame:
    """An answer's columns declare no unit, so their values decide. One with none holds floats."""
    for place in range(frame.shape[1]):
        values = frame.iloc[:, place]
        kinds = set(map(type, values)) - {type(None)}
        unit = "text" if str in kinds else "count" if kinds == {int} else "number"
        frame.isetitem(place, of_unit(values, unit))
    return frame


class Run:
    """Each table is an attribute, such as `kernels` or `events`, and is read on first use.

    `columns` gives the unit and the meaning of every column.
    """

    def __init__(self, path: PathName | None = None, ranks: Iterable[int] | None = None) -> None:
        self._ranks = None if ranks is None else ",".join(map(str, ranks))
        if path is None:
            path = ask("SELECT run FROM executions", [], None, {}).at[0, "run"]
        self.path = os.path.abspath(path)
        self.columns = self.query("SELECT * FROM columns")

    @property
    def tables(self) -> list[str]:
        return list(self.columns["table_name"].unique())

    def query(self, sql: str, /, **parameters: Parameter) -> pandas.DataFrame:
        """Answers one SELECT. Each `:name` in it takes the value of the argument of that name."""
        return with_types(ask(sql, [self.path], self._ranks, parameters))

    def __getattr__(self, table: str) -> pandas.DataFrame:
        if "columns" not in vars(self) or table not in self.tables:
            raise AttributeError(f"a run has no table {table!r}; its attribute tables lists them")
        declared = self.columns[self.columns["table_name"] == table]
        names = ", ".join(f'"{name}"' for name in declared["name"])
        frame = ask(f"SELECT {names} FROM {table}", [self.path], self._ranks, {})
        for name, unit in zip(declared["name"], declared["unit"]):
            frame[name] = of_unit(frame[name], unit)
        setattr(self, table, frame)
        return frame

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.tables})

    def __repr__(self) -> str:
        return f"quern.open({self.path!r})"


def open(path: PathName | None = None, ranks: Iterable[int] | None = None) -> Run:
    """Opens a run's folder or a pack, or else the newest run here. `ranks` keeps only those."""
    return Run(path, ranks)


def query(sql: str, /, *runs: PathName, **parameters: Parameter) -> pandas.DataFrame:
    """Answers one SELECT from several runs. Each table's column `run` has the path as given."""
    return with_types(ask(sql, [os.fspath(run) for run in runs], None, parameters))
