#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Holds quern-fft-bench against its library called directly, and its first case against a repeat.

The two take turns. A ratio is of their fastest calls in any round, since a shared machine changes
its pace between one process and the next. Rounds go on until each side has come within 2% of its
own fastest twice more. With --median it is the median ratio of their median calls.
"""
import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from running import DEV_BUILD
from targets import Target, check

KINDS = ["forward", "inverse", "real", "inverse_real"]
SHAPES = [(1, 4096), (1, 65536), (2, 256), (2, 1024), (2, 4096)]


def output_of(*command: object) -> str:
    one_thread = {**os.environ, "OMP_NUM_THREADS": "1", "OMP_PROC_BIND": "false"}
    words = list(map(str, command))
    return subprocess.run(words, env=one_thread, text=True, capture_output=True, check=True).stdout


def suite(build: Path, case: str, seconds: float, *flags: str) -> list[dict[str, Any]]:
    text = output_of(
        build / "bin/quern-fft-bench",
        f"--benchmark_filter=^{case}/",
        f"--benchmark_min_time={seconds}",
        "--benchmark_format=json",
        "--quern_copy_bandwidth=0",
        *flags,
    )
    return list(json.loads(text)["benchmarks"])


def has_floor(times: Sequence[float]) -> bool:
    return len(times) >= 3 and sorted(times)[2] <= 1.02 * min(times)


def take_turns(
    arguments: argparse.Namespace, case: str, job: list[object]
) -> list[tuple[float, float]]:
    """The suite's time and the direct call's, in each round."""
    build, seconds = arguments.build, arguments.seconds
    key, word = ("median_s", 0) if arguments.median else ("min_s", 1)
    times: list[tuple[float, float]] = []
    end = time.monotonic() + (0 if arguments.median else arguments.patience)
    while len(times) < max(arguments.rounds, 1) or (
        time.monotonic() < end and not all(map(has_floor, zip(*times)))
    ):
        direct = output_of(build / "benchmarks/fft_direct", *job, seconds)
        times.append((suite(build, case, seconds)[0][key], float(direct.split()[word])))
    return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--rounds", type=int, default=9, help="at least")
    parser.add_argument("--patience", type=float, default=90, help="seconds for a case's rounds")
    parser.add_argument("--seconds", type=float, default=0.1, help="for each case in a round")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--median", action="store_true", help="for a quiet machine")
    arguments = parser.parse_args()
    build, seconds, rounds = arguments.build, arguments.seconds, range(max(arguments.rounds, 1))

    targets: list[Target] = []
    # Precisions and layouts take turns, so that each meets every kind and every shape.
    for row, kind in enumerate(arguments.kinds):
        for column, (rank, size) in enumerate(SHAPES):
            real = ["float", "double"][(row + column) % 2]
            layout = ["LayoutLeft", "LayoutRight"][(row + column) // 2 % 2]
            case = f"{kind}_{rank}d<{real},{layout}>/{size}"
            times = take_turns(arguments, case, [kind, real, rank, size])
            ours, theirs = (
                1e6 * (statistics.median(side) if arguments.median else min(side))
                for side in zip(*times)
            )
            ratio = (
                statistics.median(a / b for a, b in times) if arguments.median else ours / theirs
            )
            print(
                f"{case}: {ours:.2f} µs, directly {theirs:.2f}, in {len(times)} rounds",
                flush=True,
            )
            targets.append((f"{case}: percent from direct", 100 * abs(ratio - 1), 5))

    first = "forward_1d<float,LayoutLeft>/4096"
    pairs = [suite(build, first, seconds, "--benchmark_repetitions=2")[:2] for _ in rounds]
    ratio = statistics.median(one["real_time"] / two["real_time"] for one, two in pairs)
    targets.append(("the first case, over its repeat", ratio, 1.02))
    return check(targets)


if __name__ == "__main__":
    sys.exit(main())
