#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Measures how true and how cheap samples are, and that very many do a program no harm.

The cost is the median of many pairs of short runs, since a run's noise is greater than its target.
"""
import argparse
import json
import math
import os
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from running import DEV_BUILD, figures_in, in_turns, interval_of_median, output_of
from targets import Target, check

AN_HOUR_OF_SAMPLES = 3600 * 250


def sampled(build: Path, flags: list[str], *arguments: object) -> tuple[list[str], Any]:
    """What the program printed, and the report."""
    quern, program = build / "bin/quern", build / "tests/sampled"
    printed = output_of(quern, "run", "--force", "-o", "run", *flags, "--", program, *arguments)
    return printed.splitlines()[:-1], json.loads(output_of(quern, "report", "run", "--json"))


def shares(build: Path) -> list[Target]:
    lines, report = sampled(build, ["--sample"], "split", 20_000)
    truth = {name: float(seconds) for name, seconds in map(str.split, lines)}
    (outside,) = report["hot_spots"]
    found = {each["function"]: each["cpu_s"] for each in outside["functions"]}
    errors = []
    for name, seconds in truth.items():
        real, share = 100 * seconds / sum(truth.values()), 100 * found[name] / outside["cpu_s"]
        print(f"{name}: {real:.1f}% by its own clock, {share:.1f}% of the samples")
        errors.append(abs(real - share))
    return [("the greatest error in a share, points", max(errors), 3)]


def cost(build: Path, pairs: int) -> list[Target]:
    program = [build / "tests/sedov_without_mpi", "-s", 20, "-i", 30]
    prefixes: list[list[object]] = [
        [],
        [build / "bin/quern", "run", "--force", "-q", "-o", "run", "--sample", "--"],
    ]

    def seconds_under(prefix: list[object]) -> float:
        return figures_in(output_of(*prefix, *program))[0]

    times = (in_turns(seconds_under, prefixes, turn) for turn in range(pairs))
    ratios = [with_samples / alone for alone, with_samples in times]
    low, high = interval_of_median(ratios)
    print(f"The steps of quern-sedov, sampled over alone: {low:.4f} to {high:.4f}")
    return [("quern-sedov, over alone", statistics.median(ratios), 1.015)]


def cost_of_explaining(build: Path, pairs: int) -> list[Target]:
    """The whole command counts, with the measuring of the bandwidth and the summary."""
    program = [build / "tests/sedov_without_mpi", "-s", 30]
    prefixes: list[list[object]] = [
        [],
        [build / "bin/quern", "run", "--force", "-o", "run", "--explain", "--"],
    ]
    results = set()

    def seconds_under(prefix: list[object]) -> float:
        began = time.monotonic()
        output = output_of(*prefix, *program)
        results.add(tuple(line for line in output.splitlines() if re.search("Energy|Diff", line)))
        return time.monotonic() - began

    times = (in_turns(seconds_under, prefixes, turn) for turn in range(pairs))
    ratios = [explained / alone for alone, explained in times]
    print("All of quern-sedov, explained over alone:", *(f"{each:.3f}" for each in sorted(ratios)))
    return [
        ("quern-sedov with --explain, over alone", statistics.median(ratios), 1.1),
        ("its different results", len(results) if all(results) else math.inf, 1),
    ]


def stress(build: Path, flags: list[str], mode: str) -> list[Target]:
    samples, seconds, failures = 0, 0, []
    while samples < AN_HOUR_OF_SAMPLES:
        lines, report = sampled(build, ["--sample-hz=10000", *flags], mode, 30)
        samples, seconds = samples + report["sampling"]["samples"], seconds + 30
        failures += lines
    print(f"{samples:,} samples in {seconds} s of stress", *sorted(set(failures)), sep="\n")
    return [(f"calls that failed in {mode}", len(failures), 0)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--pairs", type=int, default=800)
    parser.add_argument("--explain", action="store_true", help="measure that, and not --sample")
    arguments = parser.parse_args()

    build = arguments.build.resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if arguments.explain:
            harm = stress(build, ["--explain"], "stress-kernels")
            return check(harm + cost_of_explaining(build, 11))
        harm = stress(build, [], "stress")
        return check(shares(build) + harm + cost(build, max(arguments.pairs, 9)))


if __name__ == "__main__":
    sys.exit(main())
