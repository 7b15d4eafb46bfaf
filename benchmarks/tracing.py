#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Measures what a trace costs to record, beside other tracing tools, and to export.

The rounds are interleaved, and each figure is the best of its rounds. Exports are written in
$TMPDIR, and the larger takes about 2 GiB there.
"""
import argparse
import json
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measurements import Measurement
from running import DEV_BUILD, cost_of, existing_file, find_recorder
from targets import Target, check

TRACED = {"QUERN_TRACE": "1"}
KERNELS_IN_A_PASS = 100_000


def recording(direct: str, recorder: str, peers: list[Path], rounds: int) -> list[Target]:
    def kernel(tool: str, variables: dict[str, str]) -> Measurement:
        return Measurement([direct, "kernel", tool, "40", "20", "20", "1"], variables)

    costs = {
        "quern's profile": kernel(recorder, {}),
        "quern's trace": kernel(recorder, TRACED),
        **{peer.stem: kernel(str(peer), {}) for peer in peers},
    }
    early, late = (Measurement([direct, "memory", recorder, n], TRACED) for n in ("1", "100"))
    for _ in range(rounds):
        for measurement in (*costs.values(), early, late):
            measurement.repeat()
    for name, measurement in costs.items():
        print(f"A kernel in {name}: {measurement.best:,.1f} ns")
    print(f"Memory after 0.1 and 10 million kernels: {early.best:,.0f} and {late.best:,.0f} KiB")

    profile, trace, *others = (measurement.best for measurement in costs.values())
    targets = [
        ("a traced kernel over a profiled one", trace / profile, 1.5),
        ("memory after 10 million kernels over 0.1", late.best / early.best, 1.1),
    ]
    if others:
        targets.append(("a traced kernel over the cheapest peer's", trace / min(others), 0.1))
    return targets


@dataclass
class Export:
    run: Path
    kernels: int
    seconds: float = math.inf
    peak_mib: float = 0

    def repeat(self, quern: str) -> None:
        output = self.run.with_suffix(".pftrace")
        cost = cost_of(quern, "export", "--quiet", self.run, "-o", output)
        self.seconds = min(self.seconds, cost.seconds)
        self.peak_mib = max(self.peak_mib, cost.peak_mib)
        output.unlink()


def record(quern: str, run: Path, command: list[str]) -> Export:
    """Counts the kernels in the report, which also says whether the trace is whole."""
    start = [quern, "run", "--quiet", "--trace-mib=1024", "-o", str(run), "--"]
    subprocess.run(start + command, check=True, stdout=subprocess.DEVNULL)
    report = json.loads(subprocess.check_output([quern, "report", str(run), "--json"]))
    if any("trace" in warning["code"] for warning in report["warnings"]):
        sys.exit(f"the trace of {' '.join(command)} is not whole")
    return Export(run, sum(kernel["calls"] for kernel in report["kernels"]))


def exporting(quern: str, direct: str, recorder: str, folder: Path, rounds: int) -> list[Target]:
    small, large = (
        record(quern, folder / passes, [direct, "memory", recorder, passes])
        for passes in (str(kernels // KERNELS_IN_A_PASS) for kernels in (5_000_000, 50_000_000))
    )
    for _ in range(rounds):
        small.repeat(quern)
        large.repeat(quern)
    for each in small, large:
        print(
            f"{each.kernels:,} kernels to Perfetto: {each.seconds:.2f} s, "
            f"{each.kernels / each.seconds / 1e6:.1f} million a second, {each.peak_mib:.1f} MiB"
        )
    run_bytes = sum(file.stat().st_size for file in large.run.iterdir())
    return [
        ("bytes of the run for each kernel", run_bytes / large.kernels, 8),
        ("seconds to export 5 million kernels of 50", large.seconds / 10, 1),
        ("memory to export them, MiB", large.peak_mib, 256),
        ("a tenth of the kernels, over all", small.seconds / large.seconds, 0.125),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "peers", nargs="*", type=existing_file, metavar="TOOL.so", help="a tool that traces"
    )
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()

    build, rounds = arguments.build.resolve(), max(arguments.rounds, 1)
    recorder = find_recorder(build)
    direct, quern = str(build / "benchmarks/direct_calls"), str(build / "bin/quern")
    targets = recording(direct, recorder, arguments.peers, rounds)
    with tempfile.TemporaryDirectory() as folder:
        targets += exporting(quern, direct, recorder, Path(folder), min(rounds, 3))
    return check(targets)


if __name__ == "__main__":
    sys.exit(main())
