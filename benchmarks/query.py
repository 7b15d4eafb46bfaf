#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Measures how long quern query takes on a trace of a million events, and of a tenth as many.

Each figure is the best of its rounds, which are interleaved.
"""
import argparse
import math
import sys
import tempfile
from pathlib import Path

from running import DEV_BUILD, cost_of, find_recorder
from targets import Target, check
from tracing import KERNELS_IN_A_PASS, record

STATEMENTS = {
    "totals by name": "SELECT name, count(*), sum(duration_ns) FROM events GROUP BY name",
    "the gap before each call": "SELECT max(gap) FROM (SELECT start_ns - "
    "lag(start_ns + duration_ns) OVER (ORDER BY start_ns) AS gap FROM events)",
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    build = arguments.build.resolve()
    quern = str(build / "bin/quern")
    program = [str(build / "benchmarks/direct_calls"), "memory", find_recorder(build)]
    targets: list[Target] = []
    with tempfile.TemporaryDirectory() as folder:
        small, large = (
            record(quern, Path(folder, passes), [*program, passes])
            for passes in (str(kernels // KERNELS_IN_A_PASS) for kernels in (100_000, 1_000_000))
        )
        for name, statement in STATEMENTS.items():
            best = {small.run: math.inf, large.run: math.inf}
            for run in [*best] * max(arguments.rounds, 1):
                best[run] = min(best[run], cost_of(quern, "query", run, statement).seconds)
            targets += [
                (f"{name}: seconds for {large.kernels:,} events", best[large.run], 5),
                (f"{name}: that over a tenth of the events", best[large.run] / best[small.run], 15),
            ]
    return check(targets)


if __name__ == "__main__":
    sys.exit(main())
