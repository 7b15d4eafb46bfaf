#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Sets each estimate of advice beside what mending the fault really gains.

The programs are those of tests/advice/twins.cpp. Those that this build's Kokkos cannot show are
left out, so it takes builds with Serial, OpenMP and CUDA to see all.
"""
import argparse
import json
import os
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from running import DEV_BUILD, existing_file, output_of
from targets import Target, check

HOST = ("Serial", "OpenMP")
ALL = (*HOST, "Cuda")
BOUND = ["env", "OMP_NUM_THREADS=2", "OMP_PROC_BIND=spread", "OMP_PLACES=threads"]
TWO_RANKS = ["env", "OMP_NUM_THREADS=1", "mpiexec", "-n", "2"]


@dataclass
class Twins:
    code: str
    subject: str
    steps: int
    backends: tuple[str, ...] = ALL
    program: str = ""  # if it is not named as the rule is
    before_both: list[str] = field(default_factory=list)
    before_faulty: list[str] = field(default_factory=list)
    faulty_build: str = "twins"

    @property
    def name(self) -> str:
        return self.code if self.program in ("", "sound") else self.program

    def command(self, build: Path, is_mended: bool) -> list[str]:
        program = build / "tests/advice" / ("twins" if is_mended else self.faulty_build)
        arguments = [
            self.program or self.code,
            "mended" if is_mended else "faulty",
            str(self.steps),
        ]
        before = self.before_both + ([] if is_mended else self.before_faulty)
        return [*BOUND, *before, str(program), *arguments]


ONE_CPU = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
UNBOUND = ["env", "-u", "OMP_PLACES", "OMP_PROC_BIND=false"]
TWINS = [
    Twins("allocation-in-loop", "scratch", 20, HOST),
    Twins("allocation-in-loop", "scratch", 500, ("Cuda",)),
    Twins("needless-initialisation", "buffer", 4, HOST),
    Twins("needless-initialisation", "buffer", 9, ("Cuda",)),
    Twins("round-trip", "field", 40, ("Cuda",)),
    Twins("tiny-copies", "field", 400, HOST),  # advice that saves under 2 ms is left out
    Twins("tiny-copies", "field", 40, ("Cuda",)),
    Twins("launch-bound", "relax", 100),
    Twins("idle-fences", "", 20_000, ("Cuda",)),
    Twins("idle-fences", "", 10_000, ("Cuda",), "scalar-results"),
    Twins("serial-time", "sources", 300, ("OpenMP", "Cuda")),
    Twins("rank-imbalance", "relax", 200, HOST, before_both=TWO_RANKS),
    Twins("slowing-kernel", "relax", 200, HOST),
    Twins("slowing-kernel", "relax", 2000, ("Cuda",)),
    Twins("growing-memory", "state", 200, HOST),
    Twins("growing-memory", "state", 1000, ("Cuda",)),  # to last a tenth of the run
    Twins("never-freed", "table", 10),
    Twins("unlabelled-kernels", "", 300),
    Twins("near-empty-region", "interior", 40, HOST),
    Twins("unbound-threads", "OMP_PROC_BIND", 500, ("OpenMP",), "sound", before_faulty=UNBOUND),
    Twins("oversubscribed", "OMP_NUM_THREADS", 1000, ("OpenMP",), "sound", before_faulty=ONE_CPU),
    Twins("debug-build", "CMAKE_BUILD_TYPE", 50, HOST, "sound", faulty_build="twins_unoptimised"),
]


def report_on(build: Path, command: list[str]) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        quern, run = build / "bin/quern", Path(folder) / "run"
        output_of(quern, "run", "-o", run, "--", *command)
        return json.loads(output_of(quern, "report", "--json", run))


def backend_of(build: Path) -> str:
    report = report_on(build, Twins("sound", "", 1).command(build, True))
    return str(report["kokkos"]["backend"])


def advice_in(report: Any, twins: Twins) -> list[Any]:
    return [advice for advice in report["advice"] if advice["code"] == twins.code]


def seconds_of(command: list[str]) -> float:
    return max(map(float, output_of(*command).split()))


def measure(build: Path, twins: Twins, rounds: int) -> list[Target]:
    commands = [twins.command(build, is_mended) for is_mended in (False, True)]
    estimates, times, wrong = [], [], 0
    for _ in range(rounds):
        faulty, mended = (report_on(build, command) for command in commands)
        found = advice_in(faulty, twins)
        wrong += not found or bool(advice_in(mended, twins))
        estimates.append(sum(each["saves_s"] for each in found) / faulty["time"]["threads"])
        if estimates[-1] > 0:
            times.append([seconds_of(command) for command in commands])
    targets: list[Target] = [(f"{twins.name}: rounds with the wrong answer", wrong, 0)]
    if times:
        # A shared machine changes its pace between rounds, so the fastest of each side counts.
        before, after = (min(pair[side] for pair in times) for side in (0, 1))
        estimate, gain = min(estimates), before - after
        print(
            f"{twins.name}: estimated {1000 * estimate:.1f} ms, gained {1000 * gain:.1f} ms",
            flush=True,
        )
        factor = max(estimate / gain, gain / estimate) if min(gain, estimate) > 0 else float("inf")
        targets.append((f"{twins.name}: the factor between estimate and gain", factor, 2))
    return targets


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument(
        "--checked", type=existing_file, help="twins on a Kokkos that checks bounds"
    )
    arguments = parser.parse_args()

    build = arguments.build.resolve()
    backend = backend_of(build)
    chosen = [twins for twins in TWINS if backend in twins.backends]
    if arguments.checked:
        chosen.append(
            Twins("debug-build", "", 500, program="sound", faulty_build=str(arguments.checked))
        )
    chosen = [twins for twins in chosen if not arguments.only or twins.name in arguments.only]
    return check(
        [each for twins in chosen for each in measure(build, twins, max(arguments.rounds, 1))]
    )


if __name__ == "__main__":
    sys.exit(main())
