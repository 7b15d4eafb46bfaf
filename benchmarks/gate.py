#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Counts how often `quern diff --fail-over 5` is wrong about a program of 20 kernels.

Each round compares the program with a version in which one kernel does a tenth more work, and then
with itself. Two rounds share that kernel, and a stored run serves in several comparisons.
"""
import argparse
import json
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from running import DEV_BUILD
from targets import Target, check

FIRST_KINDS = {
    "computing": ["sine", "logarithm", "limiter"],
    "streaming": ["copy", "triad", "gather"],
}
OTHER_KINDS = ["stencil", "divide", "root", "exponential", "polynomial", "dot", "prefix"]
MOST_MISSED = {"stored": 10, "run": 5}


@dataclass
class Trial:
    build: Path
    program: str
    folder: Path
    stored_steps: int

    def command(self, steps: int, slowed: int) -> list[str]:
        return [
            str(self.build / "benchmarks/twenty_kernels"),
            self.program,
            str(steps),
            str(slowed),
        ]

    def quern(self, *arguments: object) -> "subprocess.CompletedProcess[str]":
        words = [str(word) for word in (self.build / "bin/quern", *arguments)]
        result = subprocess.run(words, cwd=self.folder, text=True, capture_output=True)
        if result.returncode == 2:
            sys.exit(result.stderr)
        return result

    def stored(self, name: str, slowed: int) -> str:
        """What the folder already holds is not recorded again."""
        if not (self.folder / name).exists():
            command = self.command(self.stored_steps, slowed)
            self.quern("run", "-q", "--repeat=7", "-o", name, "--", *command)
        return name

    def judge(self, mode: str, number: int, slowed: int) -> tuple[int, list[str]]:
        """The gate's status, and what it names."""
        if mode == "run":
            sides = ["--run", *(shlex.join(self.command(20, each)) for each in (-1, slowed))]
        else:
            first, later = divmod(number, 2)
            base = first + later if slowed >= 0 else first
            new = f"slowed-{first}" if slowed >= 0 else f"same-{first + later + 1}"
            sides = [self.stored(f"same-{base}", -1), self.stored(new, slowed)]
        result = self.quern("diff", "--fail-over=5", "--json", *sides)
        return result.returncode, json.loads(result.stdout)["gate"]["too_slow"]


def measure(trial: Trial, mode: str, rounds: int) -> list[Target]:
    kinds = FIRST_KINDS[trial.program] + OTHER_KINDS
    kernels = [f"{size} {kind}" for size in ("small", "large") for kind in kinds]
    alarms: Counter[str] = Counter()
    missed: Counter[str] = Counter()
    start = time.monotonic()
    for number in range(rounds):
        slowed = number // 2 * 7 % len(kernels)
        status, named = trial.judge(mode, number, slowed)
        if status != 1 or kernels[slowed] not in named:
            missed[kernels[slowed]] += 1
        status, named = trial.judge(mode, number, -1)
        if status != 0:
            alarms[", ".join(named) or f"status {status}"] += 1
    seconds = (time.monotonic() - start) / (2 * rounds)
    print(f"{mode}: {seconds:.1f} s each; false alarms {dict(alarms)}; missed {dict(missed)}")
    return [
        (f"{mode}: identical code that did not pass, of 100", 100 * alarms.total() / rounds, 1),
        (f"{mode}: slowdowns not named, of 100", 100 * missed.total() / rounds, MOST_MISSED[mode]),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--modes", nargs="+", choices=list(MOST_MISSED), default=list(MOST_MISSED))
    parser.add_argument("--program", choices=list(FIRST_KINDS), default="computing")
    parser.add_argument("--steps", type=int, default=750, help="of a stored execution")
    parser.add_argument("--keep", type=Path, help="a folder for the stored runs, to judge again")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)) / arguments.program
        folder.mkdir(parents=True, exist_ok=True)
        trial = Trial(arguments.build.resolve(), arguments.program, folder, arguments.steps)
        rounds = max(arguments.rounds, 1)
        return check([each for mode in arguments.modes for each in measure(trial, mode, rounds)])


if __name__ == "__main__":
    sys.exit(main())
