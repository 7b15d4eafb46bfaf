# SPDX-License-Identifier: Apache-2.0
"""Calls `quern query`, and passes on what it complains of."""
from __future__ import annotations

import json
import os
import shutil
import subprocess
import warnings
from typing import Any, Mapping, Sequence, Union

import pandas

Parameter = Union[str, int, float, None]


class QuernError(Exception):
    """The command is missing, or it refused a run or a statement."""


class QuernWarning(UserWarning):
    """The answer may be partial, as when a run is incomplete or has no trace."""


def find_command() -> str:
    name = os.environ.get("QUERN_COMMAND") or "quern"
    found = shutil.which(name)
    if found is None:
        raise QuernError(
            f"there is no command {name}. Put quern's bin folder on PATH, "
            "or set QUERN_COMMAND to the command's path."
        )
    return found


def plain(number: Any) -> Any:
    """NumPy's numbers, which come out of frames, as Python's own."""
    if not hasattr(number, "item"):
        raise TypeError(f"a parameter must be a text or a number, not {number!r}")
    return number.item()


def ask(
    sql: str, runs: Sequence[str], ranks: str | None, parameters: Mapping[str, Parameter]
) -> pandas.DataFrame:
    flags = ["--json", f"--params={json.dumps(parameters, default=plain, allow_nan=False)}"]
    if ranks is not None:
        flags += ["--rank", ranks]
    result = subprocess.run(
        [find_command(), "query", *flags, "--", *runs, sql],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    complaints = [line.removeprefix("quern: ") for line in result.stderr.splitlines()]
    if result.returncode != 0:
        raise QuernError("\n".join(complaints) or f"quern ended with status {result.returncode}")
    for complaint in complaints:
        warnings.warn(complaint, QuernWarning, stacklevel=3)
    answer = json.loads(result.stdout)
    # As objects, since a column with nulls would otherwise round its whole numbers to floats.
    return pandas.DataFrame(answer["rows"], columns=answer["columns"], dtype=object)
