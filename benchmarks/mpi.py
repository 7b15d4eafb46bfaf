#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Measures what timing MPI costs, and how long a report on 10,000 ranks takes.

The rounds are interleaved, and a report's figure is the best of its rounds. Those of recording are
medians of many pairs of runs, since one run's noise is greater than their targets. The generated
runs take about 8 GiB in $TMPDIR.
"""
import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from running import (
    AS_ROOT,
    DEV_BUILD,
    ONE_THREAD,
    cost_of,
    figures_of,
    find_recorder,
    in_turns,
    interval_of_median,
)
from targets import Target, check


def alone_and_recorded(
    build: Path, family: str, program: list[str], rounds: int
) -> list[list[float]]:
    """Both figures for each round."""
    mpiexec = [f"mpiexec.{family}", "-n", "2", "--bind-to", "core"]
    prefixes: list[list[str]] = [[], [str(build / "bin/quern"), "run", "--quiet", "--"]]
    commands = [mpiexec + prefix + program for prefix in prefixes]
    environment = {**ONE_THREAD, **AS_ROOT, **os.environ}
    return [
        in_turns(lambda command: figures_of(command, environment)[0], commands, turn)
        for turn in range(rounds)
    ]


def recording(build: Path, rounds: int) -> list[Target]:
    targets: list[Target] = []
    for family in "openmpi", "mpich":
        program = [str(build / f"tests/mpi/app_{family}"), "ping-pong", "20000"]
        pairs = alone_and_recorded(build, family, program, 3 * rounds)
        alone, recorded = (statistics.median(pair[side] for pair in pairs) for side in (0, 1))
        print(
            f"One way of a ping-pong under {family}: {alone:.0f} ns alone, {recorded:.0f} recorded"
        )
        # Each way is a send and a receive.
        targets.append((f"added to a call under {family}, ns", (recorded - alone) / 2, 50))
    program = [str(build / "tests/mpi/sedov_openmpi"), "--edge", "30", "-i", "20"]
    pairs = alone_and_recorded(build, "openmpi", program, 30 * rounds)
    ratios = [recorded / alone for alone, recorded in pairs]
    low, high = interval_of_median(ratios)
    print(f"The steps of quern-sedov on 2 ranks, recorded over alone: {low:.4f} to {high:.4f}")
    return [*targets, ("quern-sedov, over alone", statistics.median(ratios), 1.01)]


def reporting(build: Path, folder: Path, rounds: int) -> list[Target]:
    direct = [str(build / "benchmarks/direct_calls"), "kernel", find_recorder(build)]
    variables = {**os.environ, "QUERN_OUTPUT": str(folder / "hundred")}
    for _ in range(100):
        subprocess.run(
            [*direct, "500", "20", "20", "1"], env=variables, capture_output=True, check=True
        )
    one = min((folder / "hundred").iterdir())
    # The ranks of a host compress better if they are copies of one profile than real ones would.
    runs: dict[str, list[object]] = {
        "1,000 ranks on 10 hosts": [one, 1000, 10],
        "10,000 ranks on 100 hosts": [one, 10_000, 100],
        "the same with a file for each rank": [one, 10_000],
        "the same merged from 100 different recordings": [folder / "hundred", 10_000, 100],
    }
    for name, (source, *size) in runs.items():
        words = [build / "benchmarks/clone_ranks", source, folder / name, *size]
        subprocess.run(list(map(str, words)), check=True)
    os.sync()
    quern = str(build / "bin/quern")
    figures = [
        [cost_of(quern, "report", folder / name, "--all") for name in runs] for _ in range(rounds)
    ]
    best = [min(column) for column in zip(*figures)]
    sizes = [[file.stat().st_size / 2**20 for file in (folder / name).iterdir()] for name in runs]
    for name, files, cost in zip(runs, sizes, best):
        print(
            f"A report on {name} ({len(files):,} files, {sum(files):,.0f} MiB): "
            f"{cost.seconds:.2f} s, {cost.peak_mib:.0f} MiB"
        )
    small, large, loose, _ = best
    return [
        ("the files of 10,000 ranks", len(sizes[1]), 300),
        ("their size, MiB", sum(sizes[1]), 300),
        ("a report on them, s", large.seconds, 10),
        ("the same over that with a file for each rank", large.seconds / loose.seconds, 1),
        ("its memory, MiB", large.peak_mib, 1024),
        ("a report on 1,000 ranks, over that", small.seconds / large.seconds, 0.125),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--only", choices=["recording", "reporting"])
    arguments = parser.parse_args()

    build, rounds = arguments.build.resolve(), max(arguments.rounds, 1)
    targets = recording(build, rounds) if arguments.only != "reporting" else []
    if arguments.only != "recording":
        with tempfile.TemporaryDirectory() as folder:
            targets += reporting(build, Path(folder), min(rounds, 3))
    return check(targets)


if __name__ == "__main__":
    sys.exit(main())
