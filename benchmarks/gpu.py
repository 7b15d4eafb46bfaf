#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Measures what tracing costs on a GPU, beside a fencing Kokkos tool and Nsight Systems.

Each figure is the median of interleaved rounds, and each target a ratio within this one run.
"""
import argparse
import random
import statistics
import sys
from pathlib import Path

from running import figures_of
from targets import Target, check

SHORT = "a launch of a 2 µs kernel, µs"
LONG = "a launch of a 20 µs kernel, µs"
SEDOV = "quern-sedov -s 90, s"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build with tests, on a Kokkos with CUDA")
    parser.add_argument("--timer", type=Path, help="kokkos-tools' kp_kernel_timer.so")
    parser.add_argument("--nsys", type=Path, help="Nsight Systems' nsys")
    parser.add_argument("--cupti", type=Path, help="the libcupti.so to measure alone too")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    build = arguments.build.resolve()
    launches = [str(build / "tests/gpu/gpu_app"), "launches"]
    programs = {
        SHORT: [*launches, "200000", "2000"],
        LONG: [*launches, "30000", "20000"],
        SEDOV: [str(build / "bin/quern-sedov"), "-s", "90"],
    }
    tools: dict[str, list[str]] = {
        "alone": [],
        "quern": [str(build / "bin/quern"), "run", "-q", "--"],
    }
    if arguments.cupti:
        bare = f"KOKKOS_TOOLS_LIBS={build}/benchmarks/libbare_cupti.so"
        tools["cupti"] = ["env", f"LD_PRELOAD={arguments.cupti.resolve()}", bare]
    if arguments.timer:
        tools["timer"] = ["env", f"KOKKOS_TOOLS_LIBS={arguments.timer.resolve()}"]
    if arguments.nsys:
        tools["nsys"] = [
            str(arguments.nsys.resolve()),
            "profile",
            "--trace=cuda",
            "--sample=none",
            "--cpuctxsw=none",
        ]

    samples: dict[tuple[str, str], list[float]] = {}
    for _ in range(max(arguments.rounds, 1)):
        for what, program in programs.items():
            names = [name for name in tools if what == SHORT or name not in ("timer", "nsys")]
            for name in random.sample(names, len(names)):
                samples.setdefault((what, name), []).append(figures_of(tools[name] + program)[0])
    median = {key: statistics.median(values) for key, values in samples.items()}
    for (what, name), values in samples.items():
        print(f"{what}, {name}: {median[what, name]:.3f} ({min(values):.3f} to {max(values):.3f})")

    def added(name: str) -> float:
        return median[SHORT, name] - median[SHORT, "alone"]

    _, early_kib, late_kib = figures_of([*tools["quern"], *launches, "10000000", "1000"])
    targets: list[Target] = [
        (f"{what}: over alone", median[what, "quern"] / median[what, "alone"], 1.01)
        for what in (LONG, SEDOV)
    ]
    targets.append(("resident memory, at 10 million launches over 2", late_kib / early_kib, 1.05))
    if "cupti" in tools:
        targets.append(
            ("added to a launch, µs more than CUPTI", added("quern") - added("cupti"), 0.1)
        )
    if "timer" in tools:
        targets.append(
            ("added to a launch, over the timer's", added("quern") / added("timer"), 0.25)
        )
    if "nsys" in tools:
        targets.append(
            ("added to a launch, µs more than nsys", added("quern") - added("nsys"), 0.5)
        )
    return check(targets)


if __name__ == "__main__":
    sys.exit(main())
