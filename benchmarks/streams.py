#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Measures the recorder on the events of real programs, beside any other Kokkos tools.

Each program runs once to have its events written down. They are then replayed into each tool: the
kernels alone, directly and through Kokkos, and then all events. Last, the program itself is timed
under each tool. Give it a problem so small that launches dominate, and name its files by their
absolute paths.
"""
import argparse
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measurements import Measurement, Plan, measure, print_table
from running import (
    AS_ROOT,
    DEV_BUILD,
    ONE_THREAD,
    UNBOUND,
    as_kokkos_tool,
    existing_file,
    find_recorder,
    output_of,
    recording_environment,
)
from targets import Target, check

FLOOR = "two cycle-counter reads, ns", "no tool"
EMPTY = "an empty tool"
KERNEL = "a kernel, ns"
KOKKOS = "a kernel through Kokkos, ns"
CROWDED = "a kernel that fills the first cache, ns"
EVENTS = "any pair of events, ns"


def plan(build: Path, tools: dict[str, str], stream: str) -> Plan:
    direct, launches = (
        str(build / "benchmarks" / name) for name in ("direct_calls", "kokkos_launches")
    )
    cache_kib = str(int(output_of("getconf", "LEVEL1_DCACHE_SIZE")) // 1024)
    measurements = {
        FLOOR: Measurement([direct, "counter"]),
        (KOKKOS, "no tool"): Measurement([launches, stream]),
    }
    for name, path in tools.items():
        measurements[KERNEL, name] = Measurement([direct, "kernels", path, stream])
        measurements[KOKKOS, name] = Measurement([launches, stream], as_kokkos_tool(path))
        measurements[EVENTS, name] = Measurement([direct, "stream", path, stream])
        measurements[CROWDED, name] = Measurement([direct, "crowded", path, stream, cache_kib])
    return measurements


def time_of(command: list[str], environment: dict[str, str], folder: str) -> float:
    """What the program says that its steps took, or else its whole time."""
    start = time.perf_counter()
    result = subprocess.run(
        command, env=environment, cwd=folder, capture_output=True, text=True, errors="replace"
    )
    whole = time.perf_counter() - start
    if result.returncode != 0:
        sys.exit(f"{shlex.join(command)} failed:\n{result.stderr}")
    own = re.findall(r"^(?:Grind time.*?=|Loop time of) *([\d.]+)", result.stdout, re.MULTILINE)
    return float(own[-1]) if own else whole


def slowdowns(
    command: list[str], environments: dict[str, dict[str, str]], folder: str, rounds: int
) -> dict[str, float]:
    """In percent. Each is the median of its rounds, in which the order turns."""
    ratios: dict[str, list[float]] = {name: [] for name in environments}
    for turn in range(max(rounds, 1)):
        order = list(environments)[:: -1 if turn % 2 else 1]
        times = {name: time_of(command, environments[name], folder) for name in order}
        for name in order:
            ratios[name].append(times[name] / times["no tool"])
    return {name: 100 * (statistics.median(each) - 1) for name, each in ratios.items()}


def targets_of(measurements: Plan, peers: list[str]) -> list[Target]:
    def best(what: str, tool: str = "quern") -> float:
        return measurements[what, tool].best

    found = [("a kernel over two counter reads", best(KERNEL) / best(*FLOOR), 1.3)]
    if peers:
        alone = best(KOKKOS, "no tool")
        direct, through = (min(best(what, peer) for peer in peers) for what in (KERNEL, KOKKOS))
        found.append(("a kernel over the cheapest peer's", best(KERNEL) / direct, 0.15))
        found.append(("the same through Kokkos", (best(KOKKOS) - alone) / (through - alone), 0.1))
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", nargs="*", type=existing_file, metavar="TOOL.so")
    parser.add_argument("--program", action="append", required=True, metavar="'COMMAND'")
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--rounds", type=int, default=5, help="of replays")
    parser.add_argument("--runs", type=int, default=15, help="of each program under each tool")
    arguments = parser.parse_args()

    build = arguments.build.resolve()
    os.environ.update({**ONE_THREAD, **UNBOUND, **AS_ROOT, **os.environ})
    peers = {path.stem: str(path) for path in arguments.peers}
    others = {EMPTY: str(build / "benchmarks/libempty_tool.so"), **peers}
    writer = as_kokkos_tool(str(build / "benchmarks/libstream_writer.so"))
    targets: list[Target] = []
    for command in map(shlex.split, arguments.program):
        name = Path(command[0]).name
        with tempfile.TemporaryDirectory() as folder:
            time_of(command, {**os.environ, **writer}, folder)
            measurements = plan(
                build, {"quern": find_recorder(build), **others}, folder + "/stream"
            )
            measure(measurements, arguments.rounds)
            environments = {
                "no tool": dict(os.environ),
                "quern": recording_environment(build / "bin/quern", Path(folder, "run")),
                **{tool: {**os.environ, **as_kokkos_tool(path)} for tool, path in others.items()},
            }
            slower = slowdowns(command, environments, folder, arguments.runs)
        print(f"\n{shlex.join(command)}\n")
        print_table(measurements, list(slower))
        print(
            "| the program is slower by, % | "
            + " | ".join(f"{x:.1f}" for x in slower.values())
            + " |"
        )
        own = targets_of(measurements, list(peers)) + [("slower by, %", slower["quern"], 1)]
        targets += [(f"{name}: {what}", figure, most) for what, figure, most in own]
    return check(targets)


if __name__ == "__main__":
    sys.exit(main())
