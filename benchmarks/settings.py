#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Counts how often `quern diff --vary` is wrong about four settings of a Kokkos program.

The variable is the program's number of steps. Among equal settings it differs only in its leading
zeros. A planted setting, at a random place, makes the whole command about a tenth faster.
"""
import argparse
import json
import random
import shlex
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Optional

from running import DEV_BUILD, output_of
from targets import check

SETTINGS = 4


def winner_of(arguments: argparse.Namespace, planted: Optional[int]) -> tuple[Optional[int], float]:
    """Its place, and the seconds that it took to find."""
    values = ["0" * place + ("8" if place == planted else "9") for place in range(SETTINGS)]
    program = shlex.quote(str(arguments.build / "benchmarks/twenty_kernels"))
    command = [arguments.build / "bin/quern", "diff", "--json", "--budget", arguments.budget]
    command += ["--run", f"{program} computing $STEPS", "--vary", "STEPS=" + ",".join(values)]
    start = time.monotonic()
    return json.loads(output_of(*command))["best"], time.monotonic() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--tries", type=int, default=100, help="of each kind")
    parser.add_argument("--budget", default="60s")
    parser.add_argument("--jobs", type=int, default=1, help="tries at once")
    arguments = parser.parse_args()

    places = [random.randrange(SETTINGS) for _ in range(arguments.tries)]
    with ThreadPoolExecutor(arguments.jobs) as pool:
        found = list(pool.map(lambda place: winner_of(arguments, place), places))
        equal = list(pool.map(lambda _: winner_of(arguments, None), places))
    for kind, tries in ("with a planted best", found), ("among equals", equal):
        print(f"The median try {kind} took {statistics.median(each[1] for each in tries):.1f} s")
    missed = sum(best != place for (best, _), place in zip(found, places))
    named = sum(best is not None for best, _ in equal)
    return check(
        [
            ("planted settings that were not named, of 100", 100 * missed / len(places), 5),
            ("winners among equal settings, of 100", 100 * named / len(places), 1),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
