#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Measures what the recorder costs, beside any other Kokkos tools, and checks its targets.

Each target is a ratio within this one run. The rounds interleave all measurements and each figure
is the best of its rounds, so a busy spell of the machine harms no tool more than another.
"""
import argparse
import os
import sys
from pathlib import Path

from measurements import Measurement, Plan, measure, print_table
from running import DEV_BUILD, as_kokkos_tool, existing_file, find_recorder
from targets import Target, check


SHORT = "40 labels of 20 characters, ns"
MANY = "10,000 labels, ns"
SETTLED = "10,000 labels, after 5,000 calls of each, ns"
THREADS = "40 labels on each core at once, ns"
KOKKOS = "through Kokkos, ns"
START = "start and end, ms"
MEMORY = "memory after 0.1 million kernels, KiB"
LATE_MEMORY = "memory after 10 million kernels, KiB"
FLOOR = "two cycle-counter reads, ns"


def plan(build: Path, tools: dict[str, str]) -> Plan:
    direct = str(build / "benchmarks/direct_calls")
    through_kokkos = build / "benchmarks/kokkos_launches"
    measurements = {
        (FLOOR, "no tool"): Measurement([direct, "counter"]),
        ("an annotation, ns", "no tool"): Measurement([direct, "annotation"]),
    }
    for name, path in tools.items():
        for what, arguments in {
            SHORT: "40 20 20 1",
            "40 labels of 6 to 48 characters, ns": "40 6 48 1",
            "40 labels of 150 characters, ns": "40 150 150 1",
            MANY: "10000 20 20 1",
        }.items():
            measurements[what, name] = Measurement([direct, "kernel", path, *arguments.split()])
        measurements[START, name] = Measurement([direct, "start", path])
    quern, cores = tools["quern"], str(len(os.sched_getaffinity(0)))
    measurements[SETTLED, "quern"] = Measurement([direct, "settled", quern, "10000", "500"])
    measurements[THREADS, "quern"] = Measurement([direct, "kernel", quern, "40", "20", "20", cores])
    measurements[MEMORY, "quern"] = Measurement([direct, "memory", quern, "1"])
    measurements[LATE_MEMORY, "quern"] = Measurement([direct, "memory", quern, "100"])
    if through_kokkos.exists():
        measurements[KOKKOS, "no tool"] = Measurement([str(through_kokkos)])
        for name, path in tools.items():
            measurements[KOKKOS, name] = Measurement([str(through_kokkos)], as_kokkos_tool(path))
    return measurements


def targets(measurements: Plan, peers: list[str]) -> list[Target]:
    def best(what: str, tool: str = "quern") -> float:
        return measurements[what, tool].best

    found = [
        ("a kernel over two counter reads", best(SHORT) / best(FLOOR, "no tool"), 1.3),
        ("10,000 labels over 40", best(MANY) / best(SHORT), 60 / 28),
        ("all cores at once over one", best(THREADS) / best(SHORT), 1.1),
        ("start and end, ms", best(START), 5.0),
        ("memory, MiB", best(LATE_MEMORY) / 1024, 4.0),
    ]
    if peers:
        cheapest = min(best(SHORT, peer) for peer in peers)
        found += [
            ("a kernel over the cheapest peer's", best(SHORT) / cheapest, 1 / 4),
            ("10,000 labels over the cheapest peer's 40", best(MANY) / cheapest, 1.0),
        ]
    if peers and (KOKKOS, "quern") in measurements:
        alone = best(KOKKOS, "no tool")
        added = (best(KOKKOS) - alone) / (min(best(KOKKOS, peer) for peer in peers) - alone)
        found.append(("added through Kokkos over the cheapest peer's", added, 1 / 8))
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "peers",
        nargs="*",
        type=existing_file,
        metavar="TOOL.so",
        help="another Kokkos tool; it gets this environment",
    )
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()

    build = arguments.build.resolve()
    peers = {path.stem: str(path) for path in arguments.peers}
    measurements = plan(build, {"quern": find_recorder(build), **peers})
    measure(measurements, arguments.rounds)

    print_table(measurements, ["no tool", "quern", *peers])
    return check(targets(measurements, list(peers)))


if __name__ == "__main__":
    sys.exit(main())
