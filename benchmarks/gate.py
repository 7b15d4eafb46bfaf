#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Counts how often `quern diff --fail-over 5` is wrong about a program of 20 kernels.

A neighbour that streams through memory comes and goes meanwhile. The program is compared with
itself, and with a version in which one kernel does a tenth more work.
"""
import argparse
import json
import multiprocessing
import random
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
MOST_MISSED = {"stored": 100, "history": 20, "run": 5}  # of 100; two stored runs have no target
STEPS = {"stored": 20, "history": 250, "run": 10}
HISTORY = 30
FAILED, INCONCLUSIVE = 1, 3


def be_a_neighbour(mean_seconds: float) -> None:
    source, target = bytearray(128 << 20), bytearray(128 << 20)
    while True:
        end = time.monotonic() + random.expovariate(1 / mean_seconds)
        while time.monotonic() < end:
            target[:] = source
        time.sleep(random.expovariate(1 / mean_seconds))


@dataclass
class Trial:
    build: Path
    program: str
    folder: Path
    steps: int
    executions: int
    budget: str

    def command(self, steps: int, slowed: int) -> list[str]:
        program = self.build / "benchmarks/twenty_kernels"
        return [str(program), self.program, str(steps), str(slowed)]

    def quern(self, *arguments: object) -> "subprocess.CompletedProcess[str]":
        words = [str(word) for word in (self.build / "bin/quern", *arguments)]
        result = subprocess.run(words, cwd=self.folder, text=True, capture_output=True)
        if result.returncode == 2:
            sys.exit(result.stderr)
        return result

    def stored(self, name: str, slowed: int, executions: int) -> str:
        """What the folder already holds is not recorded again."""
        report = self.folder / f"{name}.json"
        if not report.exists():
            command = self.command(self.steps, slowed)
            self.quern(
                "run", "-q", "--force", f"--repeat={executions}", "-o", "run", "--", *command
            )
            report.write_text(self.quern("report", "--json", "run").stdout)
        return report.name

    def history(self, number: int) -> str:
        """The unchanged results before the one of that number."""
        folder = self.folder / "history"
        folder.mkdir(exist_ok=True)
        for link in folder.iterdir():
            link.unlink()
        for earlier in range(number - HISTORY, number):
            name = self.stored(f"past-{earlier}", -1, self.executions)
            (folder / name).symlink_to(self.folder / name)
        return folder.name

    def sides(self, mode: str, number: int, slowed: int) -> list[str]:
        if mode == "run":
            commands = [shlex.join(self.command(self.steps, each)) for each in (-1, slowed)]
            return ["--run", f"--budget={self.budget}", *commands]
        suffix = "-slowed" if slowed >= 0 else ""
        if mode == "history":
            place = HISTORY + number
            return [
                self.history(place),
                self.stored(f"past-{place}{suffix}", slowed, self.executions),
            ]
        base = self.stored(f"seven-{number}", -1, 7)
        return [base, self.stored(f"seven-{number + 1}{suffix}", slowed, 7)]

    def judge(self, mode: str, number: int, slowed: int) -> tuple[int, list[str]]:
        """The gate's status, and what it names."""
        result = self.quern("diff", "--fail-over=5", "--json", *self.sides(mode, number, slowed))
        return result.returncode, json.loads(result.stdout)["gate"]["too_slow"]


def measure(trial: Trial, mode: str, rounds: int) -> list[Target]:
    """Each round has one comparison of unchanged code, and every third has a slowdown too."""
    kinds = FIRST_KINDS[trial.program] + OTHER_KINDS
    kernels = [f"{size} {kind}" for size in ("small", "large") for kind in kinds]
    alarms: Counter[str] = Counter()
    missed: Counter[str] = Counter()
    unchanged: Counter[int] = Counter()
    changed: Counter[int] = Counter()
    start = time.monotonic()
    for number in range(rounds):
        if number % 3 == 0:
            slowed = number // 3 * 7 % len(kernels)
            status, named = trial.judge(mode, number, slowed)
            changed[status] += 1
            missed[kernels[slowed]] += status != FAILED or kernels[slowed] not in named
        status, named = trial.judge(mode, number, -1)
        unchanged[status] += 1
        alarms[", ".join(named)] += status == FAILED
        print(
            f"{mode}: {(time.monotonic() - start) / (number + 1 + changed.total()):.1f} s each;",
            f"inconclusive: {unchanged[INCONCLUSIVE]} of {number + 1} unchanged and",
            f"{changed[INCONCLUSIVE]} of {changed.total()} slowed;",
            f"false alarms {dict(+alarms)}; missed {dict(+missed)}",
            file=sys.stdout if number + 1 == rounds else sys.stderr,
            flush=True,
        )
    missed_of_100 = 100 * missed.total() / changed.total()
    return [
        (f"{mode}: unchanged code that failed, of 300", 300 * alarms.total() / rounds, 1),
        (f"{mode}: slowdowns not named, of 100", missed_of_100, MOST_MISSED[mode]),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=DEV_BUILD)
    parser.add_argument("--rounds", type=int, default=300)
    parser.add_argument("--modes", nargs="+", choices=list(MOST_MISSED), default=list(MOST_MISSED))
    parser.add_argument("--program", choices=list(FIRST_KINDS), default="computing")
    parser.add_argument("--steps", type=int, help=f"of an execution; else {STEPS}")
    parser.add_argument("--executions", type=int, default=3, help="of a result in a history")
    parser.add_argument("--budget", default="60s", help="of a comparison with --run")
    parser.add_argument("--stay", type=float, default=4, help="the neighbour's mean, in seconds")
    parser.add_argument("--keep", type=Path, help="a folder for the stored runs, to judge again")
    arguments = parser.parse_args()

    multiprocessing.Process(target=be_a_neighbour, args=[arguments.stay], daemon=True).start()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve() / arguments.program
        folder.mkdir(parents=True, exist_ok=True)
        targets = []
        for mode in arguments.modes:
            sizes = (arguments.steps or STEPS[mode], arguments.executions, arguments.budget)
            trial = Trial(arguments.build.resolve(), arguments.program, folder, *sizes)
            targets += measure(trial, mode, max(arguments.rounds, 1))
        return check(targets)


if __name__ == "__main__":
    sys.exit(main())
