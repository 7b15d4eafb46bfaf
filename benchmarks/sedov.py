#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Compares quern-sedov's figure of merit with that of LULESH programs, on one thread and on all.

Build all of them with the same compiler flags. Each figure is the best of interleaved rounds.
"""
import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

LEAST_RATIO = 1.5


def solve(program: Path, flags: list[str], threads: int) -> tuple[float, float]:
    """The figure of merit and the origin energy, even of a program that aborts at exit."""
    variables = {"OMP_NUM_THREADS": str(threads), "OMP_PROC_BIND": "spread", "OMP_PLACES": "cores"}
    command = ["stdbuf", "-oL", str(program.resolve()), *flags]
    result = subprocess.run(command, env=os.environ | variables, text=True, capture_output=True)
    found = re.search(r"Origin Energy\s*=\s*(\S+).*FOM\s*=\s*(\S+)", result.stdout, re.DOTALL)
    if found is None:
        sys.exit(f"{program} gave no result:\n{result.stderr}")
    return float(found[2]), float(found[1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sedov", type=Path, metavar="QUERN-SEDOV")
    parser.add_argument("peers", nargs="+", type=Path, metavar="LULESH")
    parser.add_argument("--flags", default="-s 45 -i 200")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    programs: list[Path] = [arguments.sedov, *arguments.peers]

    print("| Threads | " + " | ".join(program.name for program in programs) + " | Ratio |")
    print("|---:|" + "---:|" * (len(programs) + 1))
    ratios = []
    for threads in sorted({1, len(os.sched_getaffinity(0))}):
        best = [0.0] * len(programs)
        for _ in range(max(arguments.rounds, 1)):
            results = [solve(program, arguments.flags.split(), threads) for program in programs]
            energies = [energy for _, energy in results]
            if max(energies) > min(energies) * (1 + 2e-6):
                sys.exit(f"The programs disagree on the origin energy: {energies}")
            best = [max(old, merit) for old, (merit, _) in zip(best, results)]
        ratios.append(best[0] / max(best[1:]))
        cells = " | ".join(f"{merit:,.0f}" for merit in best)
        print(f"| {threads} | {cells} | {ratios[-1]:.2f} |", flush=True)
    return 0 if min(ratios) >= LEAST_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
