#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Holds the verdicts of `quern run --explain` against kernels whose limits are known.

Each program is one of those that include tests/explain/cases.hpp. A verdict is right if it has the
limit and the View that the program states. Mending the fault, without quern, must gain no more than
the verdict says it could.
"""
import argparse
import json
import math
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from running import DEV_BUILD
from targets import check

ROUNDS = 2


def output_of(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def fastest(program: Path, variant: str, names: list[str], seconds: float) -> dict[str, float]:
    times: dict[str, float] = {}
    for _ in range(ROUNDS):
        for line in output_of(program, variant, min(seconds / 4, 0.1), *names).splitlines():
            name, *_, time = line.split()
            times[name] = min(float(time), times.get(name, math.inf))
    return times


def explain(quern: Path, program: Path, names: list[str], seconds: float) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder) / "run"
        command = [program, "faulty", seconds, *names]
        output_of(quern, "run", "-q", "--explain", "-o", run, "--", *command)
        kernels = json.loads(output_of(quern, "report", "--json", run))["kernels"]
    unexplained = {"limit": "unknown", "views": [], "most_gain": None, "reason": ""}
    return {each["label"]: each["explain"] or unexplained for each in kernels}


def judge(quern: Path, program: Path, seconds: float, together: bool) -> Counter[str]:
    cases = [line.split()[:3] for line in output_of(program, "faulty", 0).splitlines()]
    names = [name for name, _, _ in cases]
    explained: dict[str, Any] = {}
    mended: dict[str, float] = {}
    faulty: dict[str, float] = {}
    for some in [names] if together else [[name] for name in names]:
        explained |= explain(quern, program, some, seconds)
        mended |= fastest(program, "mended", some, seconds)
        faulty |= fastest(program, "faulty", some, seconds)

    outcomes: Counter[str] = Counter()
    for name, limit, view in cases:
        found = explained[name]
        blamed = found["views"][0]["label"] if found["views"] and view != "-" else "-"
        outcome = "unknown" if found["limit"] == "unknown" else "wrong"
        if (found["limit"], blamed) == (limit, view):
            outcome = "right"
        gain, bound = 1 - mended[name] / faulty[name], found["most_gain"]
        is_over = bound is not None and gain > bound
        outcomes.update([outcome, "all", *(["over"] if is_over else [])])
        print(
            f"{program.name:<24} {name:<14} {outcome:<8} {found['limit']:<13} gain {gain:6.1%} of",
            "-" if bound is None else f"{bound:6.1%}",
            "OVER" if is_over else "",
            "" if outcome == "right" else found["reason"],
            flush=True,
        )
    return outcomes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, nargs="+")
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--seconds", type=float, default=0.4, help="for which a kernel is sampled")
    parser.add_argument("--right", type=float, default=90, help="the percentage that must be")
    parser.add_argument("--together", action="store_true", help="in one process, as suits a GPU")
    arguments = parser.parse_args()
    outcomes: Counter[str] = Counter()
    for program in arguments.programs:
        outcomes += judge(
            arguments.build / "bin/quern", program.resolve(), arguments.seconds, arguments.together
        )
    print(f"{outcomes['right']} of {outcomes['all']} are right")
    return check(
        [
            (
                "not right, of 100",
                100 - 100 * outcomes["right"] / outcomes["all"],
                100 - arguments.right,
            ),
            ("wrong", outcomes["wrong"], 0),
            ("gains over their bound", outcomes["over"], 0),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
